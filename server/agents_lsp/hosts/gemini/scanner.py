"""Which `@` words Gemini CLI takes for imports. It knows no Markdown beyond pairs of backticks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import LineIndex, Span

_BLANKS = " \t\r\n"
_WORD = re.compile(r"@(?<![^ \t\r\n]@)[A-Za-z./][^ \t\r\n]*")
_BACKTICKS = re.compile("`+")


def scan(text: str) -> Iterator[Span]:
    words = [Span(*match.span()) for match in _WORD.finditer(text)]
    hidden = _code_spans(text) if words else []
    return (word for word in words if _around(hidden, word.start) is None)


def why_not_taken(text: str, ref: Span) -> str:
    before = text[ref.start - 1] if ref.start else "\n"
    first = text[ref.start + 1 : ref.start + 2]
    if before not in _BLANKS:
        shown = code(before) if before.isprintable() else f"U+{ord(before):04X}"
        return f"it takes an `@` only after a space, a tab or a line break, and this one follows {shown}"
    if first == "~":
        return "it never follows a path that starts with `~`"
    if first in ('"', "'", "<"):
        return "it takes no quoted path, and has no way to spell a space in one"
    if not _WORD.match(text, ref.start):
        return f"it takes only paths that start with an ASCII letter, `.` or `/`, not with {code(first)}"
    hidden, index = _layout(text)
    if pair := _around(hidden, ref.start):
        opens, closes = (index.line_of(edge) + 1 for edge in pair)
        lines = f"line {opens}" if opens == closes else f"lines {opens} and {closes}"
        return f"it pairs the backticks on {lines}, and takes all between them for code"
    return "the file's byte order mark stands directly before the `@`"


@lru_cache(maxsize=1)
def _layout(text: str) -> tuple[list[Span], LineIndex]:
    """One file's refs are asked about in a row."""
    return _code_spans(text), LineIndex(text)


def _around(spans: list[Span], offset: int) -> Span | None:
    after = bisect_right(spans, offset, key=lambda span: span.start)
    return spans[after - 1] if after and offset < spans[after - 1].end else None


def _code_spans(text: str) -> list[Span]:
    """Backticks pair with the next as many in a row. Where none follow, fewer of them open the span."""
    runs = [match.span() for match in _BACKTICKS.finditer(text)]
    longest_after = [0] * len(runs)
    for index in range(len(runs) - 1, 0, -1):
        longest_after[index - 1] = max(longest_after[index], runs[index][1] - runs[index][0])
    spans, index, done = [], 0, 0
    while index < len(runs):
        start, end = max(done, runs[index][0]), runs[index][1]
        left = end - start
        width = max(min(left, longest_after[index]), left // 2)
        if not width:
            index += 1
            continue
        if 2 * width <= left:
            done = start + 2 * width
        else:
            index += 1
            while runs[index][1] - runs[index][0] < width:
                index += 1
            done = runs[index][0] + width
        spans.append(Span(start, done))
    return spans
