"""Markdown as Claude Code sees it: the runs of text that it scans for refs, and the comments that it strips."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from agents_lsp.hosts.claude.frontmatter import body_start
from agents_lsp.syntax.lines import Span, code_point_offsets

_LONE_CR = re.compile(r"\r(?!\n)")
_LINE_ENDS = re.compile(r"(?:\r\n?|\n)*")
_COMMENT_START = re.compile(r"\s*<!--")
_INLINE = frozenset({"Emphasis", "Strong", "Link", "Image"})
_LEAVES = frozenset({"Text", "SoftBreak", "HardBreak", "Code", "InlineHtml"})
_BACKSLASH = ord("\\")

RUN = "Run"
"""Plain text between two pieces of inline markup."""
ITEM_TEXT = "ItemText"
"""The text of a list item, which is scanned once more with its markup left in."""
TOP_HTML = "TopHtml"
"""An HTML block that lies in no list or quote."""


class Piece(NamedTuple):
    kind: str
    """One of the three above, or the parser's name for an element."""
    span: Span


def pieces(text: str) -> list[Piece]:
    """In the order in which Claude Code comes to them."""
    skipped = body_start(text)
    # The parser misses fences after a lone CR and rejects lone surrogates. Both swaps keep offsets.
    body = _LONE_CR.sub("\n", text[skipped:]) if "\r" in text else text[skipped:]
    data = body.encode("utf-8", "replace")
    marks = _Walk(data).marks
    if len(data) != len(body):
        offsets = code_point_offsets(data, {at for mark in marks for at in (mark.start, mark.end)})
        for mark in marks:
            mark.start, mark.end = offsets[mark.start], offsets[mark.end]
    return [Piece(mark.kind, Span(mark.start + skipped, mark.end + skipped)) for mark in marks]


def around_comments(text: str, html: Span) -> list[Span] | None:
    """What is left of HTML without its comments. None unless it starts with a whole one."""
    start, end = html
    if not _COMMENT_START.match(text, start, end) or text.find("-->", start, end) < 0:
        return None
    left = []
    while (opening := text.find("<!--", start, end)) >= 0:
        if (closing := text.find("-->", opening + 4, end)) < 0:
            break
        left.append(Span(start, opening))
        start = closing + 3
    return [*left, Span(start, end)]


def text_as_sent(text: str) -> str:
    """Without the frontmatter, the comments that are blocks of their own, and white space at either end."""
    if "<!--" not in text:
        return text[body_start(text) :].strip()
    return "".join(_kept(text)).replace("\r\n", "\n").replace("\r", "\n").strip()


def _kept(text: str) -> Iterator[str]:
    at = body_start(text)
    for kind, (start, end) in pieces(text):
        if kind != TOP_HTML:
            continue
        start = at + len(text[at:start].rstrip(" "))
        yield text[at:start]
        at = start
        blank_lines = _LINE_ENDS.match(text, end)
        end = blank_lines.end() if blank_lines else end
        if left := around_comments(text, Span(start, end)):
            rest = "".join(text[slice(*span)] for span in left)
            yield rest if rest.strip() else ""
            at = end
    yield text[at:]


class _Mark:
    """A piece in bytes, which may still grow."""

    __slots__ = ("end", "kind", "start")

    def __init__(self, kind: str, start: int, end: int) -> None:
        self.kind, self.start, self.end = kind, start, end


class _Walk:
    def __init__(self, data: bytes) -> None:
        self.marks: list[_Mark] = []
        self._data = data
        self._open: list[str] = []
        self._images = 0
        self._run: _Mark | None = None
        self._item_text: _Mark | None = None
        event: Any
        for event, at in pyromark.events_with_range(data.decode(), merge_text=False):
            name, start, end = _name(event), at["start"], at["end"]
            if name == "End":
                self._leave()
            elif name == "Start":
                self._enter(_name(event["Start"]), start, end)
            elif name in _LEAVES and not self._images and self._open[-1:] != ["CodeBlock"]:
                self._leaf(name, start, end)

    def _enter(self, name: str, start: int, end: int) -> None:
        self._run = None
        if name in _INLINE:
            self._extend_item_text(start, end)
        else:
            self._item_text = None
        self._images += name == "Image"
        is_top_html = name == "HtmlBlock" and not self._open
        self.marks.append(_Mark(TOP_HTML if is_top_html else name, start, end))
        self._open.append(name)

    def _leave(self) -> None:
        name = self._open.pop()
        self._images -= name == "Image"
        self._run = None
        if name not in _INLINE:
            self._item_text = None

    def _leaf(self, name: str, start: int, end: int) -> None:
        if self._open[-1:] == ["HtmlBlock"]:
            return
        self._extend_item_text(start, end)
        if name not in ("Text", "SoftBreak"):
            self._run = None
            self.marks.append(_Mark(name, start, end))
            return
        # The backslash of an escape is in no event, and what it escapes is in no run.
        if start and self._data[start - 1] == _BACKSLASH and not (self._run and self._run.end == start):
            self._run, start = None, start + 1
        if self._run:
            self._run.end = end
        else:
            self._run = _Mark(RUN, start, end)
            self.marks.append(self._run)

    def _extend_item_text(self, start: int, end: int) -> None:
        if self._item_text:
            self._item_text.end = max(end, self._item_text.end)
        elif self._open[-1:] == ["Item"] or self._open[-2:] == ["Item", "Paragraph"]:
            is_escaped = start and self._data[start - 1] == _BACKSLASH
            self._item_text = _Mark(ITEM_TEXT, start - bool(is_escaped), end)
            self.marks.append(self._item_text)


def _name(node: Any) -> str:
    return node if isinstance(node, str) else str(next(iter(node)))
