"""The sizes past which we refuse, and the estimate of tokens."""

from agents_lsp.syntax.lines import utf16_length

MIB = 1024 * 1024
FILE_BYTES = 8 * MIB
FOLDER_REF_FILES = 1000
PROMPT_BYTES = 64 * MIB
UNITS_A_TOKEN = 4
"""Of UTF-16."""


class RefusalError(Exception):
    """A request that cannot be met. The message is written for the user and names the cause."""


def estimate_tokens(text: str) -> int:
    """Pi's own estimate."""
    return -(-utf16_length(text) // UNITS_A_TOKEN)
