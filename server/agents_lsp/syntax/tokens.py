"""The estimate of how many tokens a text has. It is Pi's own, and serves every host."""

from agents_lsp.syntax.lines import utf16_length

UNITS_PER_TOKEN = 4
"""UTF-16 code units."""


def estimate_tokens(text: str) -> int:
    return tokens_in_units(utf16_length(text))


def tokens_in_units(units: int) -> int:
    return -(-units // UNITS_PER_TOKEN)
