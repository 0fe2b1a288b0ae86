"""Fits the estimate for Chinese, Japanese and Korean text to a real tokenizer, and prints its errors.

    pip install --target /tmp/tokenizers 'tokenizers<1'
    PYTHONPATH=/tmp/tokenizers python scripts/calibrate_tokens.py FOLDER...

Each folder is one group of samples, and is searched for Markdown files.
"""

import argparse
import re
from importlib import import_module
from pathlib import Path
from statistics import median, quantiles

from agents_lsp.syntax.tokens import CJK, UNITS_PER_TOKEN, cjk_tokens, estimate_tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM3-3B", help="a model on Hugging Face")
    arguments = parser.parse_args()
    tokenizer = import_module("tokenizers").Tokenizer.from_pretrained(arguments.tokenizer)
    print("Samples | Files | Best weight | Usual / real | Closer / real (5th to 95th percentile)")
    for folder in arguments.folders:
        weights, usual, closer = [], [], []
        for path in sorted(filter(Path.is_file, folder.rglob("*.md"))):
            text = path.read_text(encoding="utf-8", errors="replace")
            if estimate := cjk_tokens(text):
                real = len(tokenizer.encode(text, add_special_tokens=False).ids)
                count = sum(map(len, re.findall(CJK, text)))
                weights.append((real - estimate_tokens(text)) / count + 1 / UNITS_PER_TOKEN)
                usual.append(estimate_tokens(text) / real)
                closer.append(estimate / real)
        if len(closer) < 2:
            print(f"{folder} | too few files in these languages")
            continue
        low, *_, high = quantiles(closer, n=20)
        figures = " | ".join(f"{median(each):.2f}" for each in (weights, usual, closer))
        print(f"{folder.name} | {len(closer)} | {figures} ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()
