"""The estimate of how many tokens a text has. It is Pi's own, and serves every host."""

from agents_lsp.syntax.lines import utf16_length

UNITS_PER_TOKEN = 4
"""UTF-16 code units."""


def estimate_tokens(text: str) -> int:
    return tokens_in_units(utf16_length(text))


def tokens_in_units(units: int) -> int:
    return -(-units // UNITS_PER_TOKEN)


def fewest_tokens(byte_count: int) -> int:
    """The lower bound for a text of which only the size is known: a unit takes three bytes at most."""
    return -(-byte_count // (3 * UNITS_PER_TOKEN))
