"""Finding the parts of a static render in the text that Pi really built."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence

from agents_lsp.model.prompt import Part

UNTRACED = "live"
"""The kind of a part that only running Pi showed."""
_SHORTEST_ALONE = 24
_TAG = r'</?[a-z][a-z_-]*(?: path="[^"\n]*")?>'
_TAG_LINE = re.compile(f"^({_TAG})$", re.M)
_MARKUP = re.compile(rf"{_TAG}|^- (?:\S+: )?\Z|\s", re.M)


def trace(text: str, static: Sequence[Part]) -> list[Part]:
    """Parts that spell `text`. Sections may have moved, so each static part is sought on its own."""
    known = [index for index, part in enumerate(static) if part.kind and part.exact and part.text]
    found: list[tuple[int, int, int]] = []
    # Long ones first, as a file may quote a shorter part.
    for index in sorted(known, key=lambda each: -len(static[each].text)):
        length = len(static[index].text)
        for start in _occurrences(text, static, index):
            after = bisect_left(found, (start + length,))
            if after == 0 or found[after - 1][1] <= start:
                insort(found, (start, start + length, index))
                break
    parts, position = [], 0
    for start, end, index in found:
        parts += [*_untraced(text[position:start]), static[index]]
        position = end
    return [*parts, *_untraced(text[position:])]


def _occurrences(text: str, static: Sequence[Part], index: int) -> Iterator[int]:
    """A short part counts only behind what introduces it: a tag, a path or a tool's name."""
    part = static[index]
    before = static[index - 1].text if index and not static[index - 1].kind else ""
    leads = [before] if before.strip() else []
    leads += [f'{part.path}">\n'] if part.path else []
    # A block with another file's name may hold the same text.
    is_labelled = part.path is not None and part.path in before
    if index == 0 or (len(part.text) >= _SHORTEST_ALONE and (not is_labelled or part.kind == "reference")):
        leads.append("")
    for lead in leads or [before]:
        start = text.find(lead + part.text)
        while start >= 0:
            end = start + len(lead) + len(part.text)
            # Alone it must end a line: the working folder is also the start of many a path.
            if lead or part.text.endswith("\n") or text[end : end + 1] in "\r\n":
                yield start + len(lead)
            start = text.find(lead + part.text, start + 1)


def _untraced(text: str) -> Iterator[Part]:
    """Cut at the tags, which like separators are no content."""
    for piece in filter(None, _TAG_LINE.split(text)):
        body = piece.strip() if _MARKUP.sub("", piece) else ""
        before, _, after = piece.partition(body) if body else (piece, "", "")
        yield from (part for part in (Part(before), Part(body, UNTRACED), Part(after)) if part.text)
