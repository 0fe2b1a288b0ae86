"""Python judges a file as the Pi package's `read_full` does: both are tested on these cases."""

import json
from pathlib import Path

import pytest

from agents_lsp.model.prompt import Budget
from agents_lsp.model.sources import Source, SourceKind
from agents_lsp.workspace.content import decode, too_large

CASES = json.loads((Path(__file__).parents[2] / "editors/pi/test/read-full-cases.json").read_bytes())


def tokens_of(content):
    return Source(SourceKind.REFERENCE, "a", "a", content, "").tokens


def verdict(data, budget, used):
    if not budget.fits(tokens_of(too_large(len(data))), used):
        return "too large"
    content = decode(data)
    if content.fault:
        return "not text"
    assert content.verbatim.encode() == data
    return "whole" if budget.fits(tokens_of(content), used) else "too large"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_verdict_is_that_of_read_full(case):
    data = bytes.fromhex(case["hex"]) if "hex" in case else case["text"].encode()
    budget = Budget(case.get("window"), case.get("reserve", Budget().reserve))
    assert verdict(data * case.get("times", 1), budget, case.get("used", 0)) == case["verdict"]
