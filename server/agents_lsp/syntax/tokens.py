"""The estimate of how many tokens a text has. It is Pi's own, and serves every host."""

import re

from agents_lsp.syntax.lines import utf16_length

UNITS_PER_TOKEN = 4
"""UTF-16 code units."""
CJK = r"[\u1100-\u11ff\u3000-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]+"
"""Han, kana and Hangul, with their punctuation."""
TOKENS_PER_CJK_CHARACTER = 0.95
"""Fitted by scripts/calibrate_tokens.py."""
_WORTH_TELLING = 1.25


def estimate_tokens(text: str) -> int:
    return tokens_in_units(utf16_length(text))


def tokens_in_units(units: int) -> int:
    return -(-units // UNITS_PER_TOKEN)


def fewest_tokens(byte_count: int) -> int:
    """The lower bound for a text of which only the size is known: a unit takes three bytes at most."""
    return -(-byte_count // (3 * UNITS_PER_TOKEN))


def cjk_tokens(text: str) -> int | None:
    """A closer estimate, where Chinese, Japanese or Korean text makes the usual one far too low."""
    if text.isascii():
        return None
    count = len(text) - len(re.sub(CJK, "", text))
    usual = estimate_tokens(text)
    closer = round(usual + count * (TOKENS_PER_CJK_CHARACTER - 1 / UNITS_PER_TOKEN))
    return closer if closer >= usual * _WORTH_TELLING else None
