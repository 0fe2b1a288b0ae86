"""Offsets, lines and columns. An offset counts code points in text without its BOM."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from agents_lsp.syntax.patterns import regex

_LINE_END = regex(r"\r\n?|\n")
_STRIDE = 256
# What JavaScript trims.
JS_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end


class LineIndex:
    """Lines as editors count them: only LF, CRLF and CR end one. Lines and columns start at 0."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
        self._sizes: dict[str, list[int]] = {}
        """For each codec, the bytes before every `_STRIDE`th offset."""

    def __len__(self) -> int:
        return len(self._starts)

    @property
    def line_end(self) -> str:
        """The one that the text uses first."""
        return self.text[self.span(0).end : self.span(1).start] or "\n"

    def position(self, offset: int) -> tuple[int, int]:
        offset = max(0, min(offset, len(self.text)))
        line = bisect_right(self._starts, offset) - 1
        return line, offset - self._starts[line]

    def line_of(self, offset: int) -> int:
        return self.position(offset)[0]

    def span(self, line: int) -> Span:
        """The line without its line end; past the last line, the end of the text."""
        if line >= len(self._starts):
            return Span(len(self.text), len(self.text))
        if line + 1 == len(self._starts):
            return Span(self._starts[line], len(self.text))
        start, following = self._starts[line], self._starts[line + 1]
        return Span(start, following - (2 if self.text.endswith("\r\n", start, following) else 1))

    def line(self, line: int) -> str:
        start, end = self.span(line)
        return self.text[start:end]

    def encoded_size(self, start: int, end: int, codec: str) -> int:
        """In bytes. The time does not grow with the span, as one long line may hold many findings."""
        if end - start <= _STRIDE:
            return len(self.text[start:end].encode(codec, "surrogatepass"))
        return self._size_before(end, codec) - self._size_before(start, codec)

    def _size_before(self, offset: int, codec: str) -> int:
        if codec not in self._sizes:
            strides = (self.encoded_size(at, at + _STRIDE, codec) for at in range(0, len(self.text), _STRIDE))
            self._sizes[codec] = [0, *accumulate(strides)]
        whole, rest = divmod(offset, _STRIDE)
        return self._sizes[codec][whole] + self.encoded_size(offset - rest, offset, codec)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(utf16_key(text)) // 2


def utf16_key(text: str) -> bytes:
    """Sorts strings as JavaScript does."""
    return text.encode("utf-16-be", "surrogatepass")


def code_point_offsets(data: bytes, byte_offsets: set[int]) -> dict[int, int]:
    """Translate offsets into UTF-8 `data`, all in one pass."""
    offsets = {}
    previous = count = 0
    for offset in sorted(byte_offsets):
        count += len(data[previous:offset].decode("utf-8", "replace"))
        offsets[offset] = count
        previous = offset
    return offsets
