"""Where a Markdown link leads: its local path, and the line of `#L12` or `#a-heading`."""

import re

from agents_lsp.syntax.lines import LineIndex

_NOT_LOCAL = re.compile(
    r"[A-Za-z][A-Za-z0-9+.-]*:(?!L?\d)|//|www\.|[~@]|[\w-]+\.(?:com|org|net|io|dev)(?:/|\Z)"
)
_FRAGMENT = re.compile(r"[#?]")
_LINE_NUMBER = re.compile(r":L?\d")
_LINE_ANCHOR = re.compile(r"L?([0-9]{1,9})(?:-L?[0-9]+)?")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(.+)", re.M)
_NOT_IN_SLUG = re.compile(r"[^\w -]")


def local_path(destination: str) -> str:
    """As it is written, without a line number, query or fragment. Empty for a URL or an anchor."""
    if _NOT_LOCAL.match(destination):
        return ""
    path = _FRAGMENT.split(destination, maxsplit=1)[0]
    number = _LINE_NUMBER.search(path, len(path.rstrip("0123456789:L-")))
    return path[: number.start()] if number else path


def line_of_anchor(lines: LineIndex, anchor: str) -> int:
    """The first line if it leads nowhere."""
    if number := _LINE_ANCHOR.fullmatch(anchor):
        return max(0, min(int(number[1]), len(lines)) - 1)
    for heading in _HEADING.finditer(lines.text):
        if _NOT_IN_SLUG.sub("", heading[1]).strip().lower().replace(" ", "-") == anchor.lower():
            return lines.line_of(heading.start())
    return 0
