"""Where a key or value stands in TOML text. `tomllib` parses it, but keeps no positions."""

import re
from collections.abc import Sequence

from agents_lsp.syntax.lines import LineIndex, Span

_TOKEN = re.compile(r"""#.*|"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*)'|([\w-]+)""")
_ERROR_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")


def locate(text: str, words: Sequence[str]) -> Span:
    """The last of `words` (keys from the top down, then perhaps a value) that can be found in turn."""
    span = Span(0, 0)
    remaining = list(words)
    for token in _TOKEN.finditer(text):
        if remaining and remaining[0] in token.groups():
            span = Span(*token.span())
            del remaining[0]
    return span


def locate_error(text: str, message: str) -> tuple[Span, str]:
    """Split one of tomllib's messages into its place and its cause."""
    match = _ERROR_POSITION.search(message)
    if not match:
        return Span(0, 0), message
    lines = LineIndex(text)
    line = int(match[1]) - 1 if match[1] else lines.line_of(len(text.rstrip()))
    cause = message[: match.start()]
    found = lines.line(line)[int(match[2]) - 1 :][:1] if match[2] else ""
    if found and found in "“”‘’„":
        cause = "it takes only straight quotes"
    elif not found.isascii() and not found.isprintable():
        cause = f"the invisible character U+{ord(found):04X} is not allowed"
    return lines.span(line), cause
