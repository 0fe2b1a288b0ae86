"""The headings of a Markdown text, and the anchors that lead to them, which are GitHub's."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple
from unicodedata import category

import pyromark

from agents_lsp.syntax.frontmatter import COMMON
from agents_lsp.syntax.lines import LineIndex
from agents_lsp.syntax.markdown import OPTIONS, for_parser
from agents_lsp.syntax.patterns import regex

LONGEST_ANCHOR = 200
_LINE_ANCHOR = regex(r"L?([0-9]{1,9})(?:-L?[0-9]+)?")


class Heading(NamedTuple):
    line: int
    title: str
    """Without its markup."""
    anchor: str


def headings_in(text: str) -> list[Heading]:
    """A repeated anchor gets `-1`, `-2` and so on."""
    headings, repeats = [], dict[str, int]()
    for line, title in _titles(text):
        anchor = slug = "".join(filter(_is_in_anchor, title.lower().replace(" ", "-")))
        while anchor in repeats:
            repeats[slug] += 1
            anchor = f"{slug}-{repeats[slug]}"
        repeats[anchor] = 0
        headings.append(Heading(line, title, anchor))
    return headings


def anchor_at(text: str, start: int) -> str:
    """The anchor that is written from an offset on."""
    return "".join(takewhile(_is_in_anchor, text[start : start + LONGEST_ANCHOR]))


def line_of_anchor(lines: LineIndex, headings: list[Heading], written: str) -> int:
    """Where `#anchor`, `#L12` or `:12` leads. The first line if it leads nowhere."""
    number, wanted = _LINE_ANCHOR.fullmatch(written, 1), written[1:].lower()
    # A heading may be a number too, as in `#2024`.
    is_line = number and written.startswith((":", "#L"))
    if not is_line and (exact := next((each for each in headings if each.anchor == wanted), None)):
        return exact.line
    if number:
        return max(0, min(int(number[1]), len(lines)) - 1)
    # People leave out what remains of an emoji beside the title.
    return next((each.line for each in headings if each.anchor.strip("-\ufe0f") == wanted), 0)


def _is_in_anchor(character: str) -> bool:
    """Many scripts write their vowels as marks, which `\\w` does not match."""
    return character in "-_" or category(character)[0] in "LMN"


def _titles(text: str) -> Iterator[tuple[int, str]]:
    text = for_parser(text)
    skipped = COMMON.body_start(text)
    data = text[skipped:].encode("utf-8", "replace")
    line, counted = text.count("\n", 0, skipped), 0
    pieces: list[str] | None = None
    event: Any
    for event, at in pyromark.events_with_range(data.decode(), options=OPTIONS, merge_text=True):
        if isinstance(event, str):
            continue
        if "Heading" in event.get("Start", ()):
            line, counted, pieces = line + data.count(b"\n", counted, at["start"]), at["start"], []
        elif pieces is not None and "Heading" in event.get("End", ()):
            yield line, "".join(pieces).strip()
            pieces = None
        elif pieces is not None:
            pieces.append(event.get("Text") or event.get("Code") or "")
