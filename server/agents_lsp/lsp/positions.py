"""Between our paths and offsets and the client's URIs and positions."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from lsprotocol import types

from agents_lsp.syntax.lines import LineIndex, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
BOM = "\ufeff"


class Positions(NamedTuple):
    """For one file as it is now."""

    lines: LineIndex
    encoding: str
    shows_bom: bool = False
    """Whether the client's text starts with U+FEFF, which offsets do not count."""

    def position(self, offset: int) -> types.Position:
        line, column = self.lines.position(offset)
        start = self.lines.span(line).start
        codec, unit_bytes = _CODECS[self.encoding]
        units = self.lines.encoded_size(start, start + column, codec) // unit_bytes
        return types.Position(line, self._indent(line) + units)

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def offset(self, position: types.Position) -> int:
        """Past the end of a line is its end, and inside a character is its start."""
        start, end = self.lines.span(position.line)
        units = max(0, position.character - self._indent(position.line))
        text = self.lines.text[start : min(end, start + units)]
        if text.isascii():
            return start + len(text)
        for column, character in enumerate(text):
            units -= self._width(character)
            if units < 0:
                return start + column
        return start + len(text)

    def _indent(self, line: int) -> int:
        return self._width(BOM) if self.shows_bom and line == 0 else 0

    def _width(self, text: str) -> int:
        codec, unit_bytes = _CODECS[self.encoding]
        return len(text.encode(codec, "surrogatepass")) // unit_bytes


def path_of(uri: str) -> str | None:
    """The path as the client spells it, or None if the URI names no file."""
    try:
        scheme, host, path, _, _ = urlsplit(uri)
    except ValueError:
        return None
    path = unquote(path, errors="surrogateescape")
    if scheme != "file" or "\0" in path or not path.startswith("/"):
        return None
    if host not in ("", "localhost"):
        return os.path.normpath(f"//{host}{path}") if os.name == "nt" else None
    if os.name == "nt" and path[2:3] == ":":
        path = path[1].upper() + path[2:]
    return os.path.normpath(path)


def uri_of(path: str) -> str:
    return Path(path).as_uri()
