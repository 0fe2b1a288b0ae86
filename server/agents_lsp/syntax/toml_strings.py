"""Where the strings of a valid TOML text stand, which `tomllib` does not tell."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.patterns import regex

_STRING = (
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|'
    r"'''(?:[^']|'(?!''))*+'{3,5}|"
    r'"(?:[^"\\\n]|\\.)*+"|'
    r"'[^'\n]*'"
)
_TOKEN = regex(rf"""\#[^\n]*|(?:^[ \t]*+["']?([\w-]++)["']?[ \t]*+=[ \t]*+)?({_STRING})""", re.M | re.S)
_ESCAPE = regex(r"\\(?:([ \t\r\n]+)|u.{4}|U.{8}|.)")


class TomlString(NamedTuple):
    key: str | None
    """Of a string that is the whole value on its line."""
    start: int
    spelling: str
    """With its quotes."""

    def decoded(self) -> "Decoded":
        """Line ends stay as they are written."""
        quotes = 3 if self.spelling[:3] in ('"""', "'''") else 1
        inner = self.spelling[quotes:-quotes]
        raw = inner.removeprefix("\r").removeprefix("\n") if quotes == 3 else inner
        start = self.start + quotes + len(inner) - len(raw)
        pieces, shifts, done, length = [], [(0, start)], 0, 0
        for escape in _ESCAPE.finditer(raw) if self.spelling[0] == '"' else ():
            meaning = "" if escape[1] else escape[0].encode().decode("unicode_escape")
            pieces.append(raw[done : escape.start()] + meaning)
            done, length = escape.end(), length + len(pieces[-1])
            shifts.append((length, start + done))
        return Decoded("".join(pieces) + raw[done:], shifts)


class Decoded(NamedTuple):
    text: str
    shifts: list[tuple[int, int]]
    """Offsets in `text` and in the file that belong together: the start, and the end of each escape."""

    def file_offset(self, offset: int) -> int:
        own, in_file = self.shifts[bisect_right(self.shifts, offset, key=lambda pair: pair[0]) - 1]
        return in_file + offset - own


def strings_in(text: str) -> Iterator[TomlString]:
    return (TomlString(match[1], match.start(2), match[2]) for match in _TOKEN.finditer(text) if match[2])
