"""Where `#L12` or `#a-heading` leads in a file."""

import re

from agents_lsp.syntax.lines import LineIndex

_LINE_NUMBER = re.compile(r"L?([0-9]{1,9})(?:-L?[0-9]+)?")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.+)", re.M)
_NOT_IN_SLUG = re.compile(r"[^\w -]")


def line_of_anchor(lines: LineIndex, anchor: str) -> int:
    """The first line if it leads nowhere."""
    if number := _LINE_NUMBER.fullmatch(anchor):
        return max(0, min(int(number[1]), len(lines)) - 1)
    for heading in _HEADING.finditer(lines.text):
        if _NOT_IN_SLUG.sub("", heading[1]).strip().lower().replace(" ", "-") == anchor.lower():
            return lines.line_of(heading.start())
    return 0
