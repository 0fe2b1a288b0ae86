"""Fuzz one target with atheris: `run.py refs|jsonc|positions FOLDER [libFuzzer options]`.

FOLDER keeps the corpus, and each input that fails. Give such a file as an option to run it again.
"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["agents_lsp"]):
    from invariants import PIECES, TARGETS

LONGEST = {"refs": 512, "jsonc": 512, "positions": 48}


def main(target, folder, *options):
    corpus = Path(folder, target)
    corpus.mkdir(parents=True, exist_ok=True)
    # Coverage stops at regular expressions and native code, so the fuzzer is told the marks they know.
    words = corpus.with_suffix(".dict")
    words.write_text("".join(f'"{_escaped(piece)}"\n' for piece in PIECES[target]))
    settings = [f"-dict={words}", f"-artifact_prefix={corpus}-", f"-max_len={LONGEST[target]}", "-timeout=60"]
    inputs = [] if any(not option.startswith("-") for option in options) else [str(corpus)]
    atheris.Setup([sys.argv[0], *settings, *options, *inputs], lambda data: TARGETS[target](_text(data)))
    atheris.Fuzz()


def _escaped(piece):
    return "".join(f"\\x{byte:02x}" for byte in piece.encode(errors="surrogatepass"))


def _text(data):
    """An editor can send lone surrogates, and a file cannot."""
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return data.decode(errors="replace")


if __name__ == "__main__":
    main(*sys.argv[1:])
