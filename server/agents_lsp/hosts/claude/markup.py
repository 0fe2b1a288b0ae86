"""Markdown as Claude Code sees it: the text that it scans for refs, and the comments that it strips."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyromark

from agents_lsp.hosts.claude.frontmatter import body_start
from agents_lsp.syntax.lines import Span, code_point_offsets
from agents_lsp.syntax.patterns import regex

_LONE_CR = regex(r"\r(?!\n)")
_TAG_NAME = regex(r"</?[A-Za-z][A-Za-z0-9-]*+_[A-Za-z0-9_-]*+(?=[\s/>])")
_INLINE = frozenset({"Emphasis", "Strong", "Link", "Image"})
_LEAVES = frozenset({"Text", "SoftBreak", "HardBreak", "Code", "InlineHtml"})
_INDENT = re.compile(rb" *")
_LINE_REST = re.compile(rb"[ \t]*+(?:[\r\n]|\Z)")
_ESCAPE = re.compile(rb"\\[!-/:-@\[-`{-~]")
_BACKSLASH = ord("\\")

RUN = "Run"
"""Plain text between two pieces of inline markup."""
ITEM_TEXT = "ItemText"
"""The text of a list item, which is scanned once more with its markup left in."""
TOP_HTML = "TopHtml"
"""An HTML block that lies in no list or quote."""
_OPAQUE = frozenset({"Image", "CodeBlock", "HtmlBlock", TOP_HTML})
_LINE_ENDS = regex(r"(?:\r\n?|\n)*")
_COMMENT_START = regex(r"\s*<!--")


class Piece(NamedTuple):
    kind: str
    """One of the three above, or the parser's name for an element."""
    span: Span


def pieces(text: str) -> list[Piece]:
    """In the order in which Claude Code comes to them."""
    skipped = body_start(text)
    # The parser misses fences after a lone CR and rejects lone surrogates. Both swaps keep offsets.
    body = _LONE_CR.sub("\n", text[skipped:]) if "\r" in text else text[skipped:]
    # Unlike CommonMark, Claude Code allows an underscore in a tag's name.
    body = _TAG_NAME.sub(lambda name: name[0].replace("_", "-"), body)
    data = body.encode("utf-8", "replace")
    walk = _Walk(data)
    marks = _Walk(_patched(data, walk.patches)).marks if walk.patches else walk.marks
    if len(data) != len(body):
        offsets = code_point_offsets(data, {at for mark in marks for at in (mark.start, mark.end)})
        for mark in marks:
            mark.start, mark.end = offsets[mark.start], offsets[mark.end]
    return [Piece(mark.kind, Span(mark.start + skipped, mark.end + skipped)) for mark in marks]


def _patched(data: bytes, patches: dict[int, bytes]) -> bytes:
    patched = bytearray(data)
    for at, patch in patches.items():
        patched[at : at + len(patch)] = patch
    return bytes(patched)


class _Mark:
    """A piece in bytes, which may still grow."""

    __slots__ = ("end", "kind", "start")

    def __init__(self, kind: str, start: int, end: int) -> None:
        self.kind, self.start, self.end = kind, start, end


class _Walk:
    def __init__(self, data: bytes) -> None:
        self.marks: list[_Mark] = []
        self.patches: dict[int, bytes] = {}
        """Bytes to lay over the text, so that CommonMark finds the HTML blocks that Claude Code does."""
        self._data = data
        self._block = _Mark("", 0, 0)
        """The one that was opened last."""
        self._block_home: str | None = None
        self._lazy_html: _Mark | None = None
        self._lists = 0
        self._open: list[str] = []
        self._opaque = 0
        self._item_text: _Mark | None = None
        event: Any
        for event, at in pyromark.events_with_range(data.decode(), merge_text=True):
            name, start, end = _name(event), at["start"], at["end"]
            if name == "End":
                self._leave()
            elif name == "Start":
                self._enter(_name(event["Start"]), start, end)
            elif name in _LEAVES and not self._opaque:
                self._leaf(name, start, end)

    def _enter(self, name: str, start: int, end: int) -> None:
        if name in _INLINE:
            self._extend_item_text(start, end)
        else:
            self._item_text = self._lazy_html = None
        self._lists += name == "List"
        if name in ("BlockQuote", "Item") and self._data.startswith(b" \t", start + 1):
            # After a marker and its space, a tab is a whole indent, and so starts a code block.
            self.patches[start + 1] = b"\t"
        mark = self._add(self._kind_of(name, start), start, end)
        if name not in _INLINE:
            self._block, self._block_home = mark, self._open[-1] if self._open else None
        self._opaque += mark.kind in _OPAQUE
        self._open.append(mark.kind)

    def _kind_of(self, name: str, start: int) -> str:
        if name == "Paragraph" and self._block_home == "Item" and self._gap_before(start) is not None:
            # A list item takes in the lines right after it, indented or not.
            is_html = self._block.kind == "HtmlBlock" and not self._data.startswith(b"<!", self._block.start)
            return "HtmlBlock" if is_html else "Item"
        if name != "HtmlBlock" or self._open:
            return name
        if self._block.kind == "Paragraph" and not self._block_home and self._gap_before(start):
            # Indented HTML does not end a paragraph.
            self.patches[self._block.end] = b"x"
        return TOP_HTML

    def _gap_before(self, start: int) -> bytes | None:
        """The indent of a block that starts on the line after the latest one."""
        indent = _INDENT.match(self._data, self._block.end)
        return indent[0] if indent and self._block.end <= start <= indent.end() else None

    def _leave(self) -> None:
        name = self._open.pop()
        self._lists -= name == "List"
        if name not in _INLINE:
            self._item_text = self._lazy_html = None
        self._opaque -= name in _OPAQUE
        if name == "List" and self._open[-1:] == ["Item"]:
            # Text that follows an inner list is scanned like any paragraph.
            self._open[-1] = "ItemAfterList"

    def _leaf(self, name: str, start: int, end: int) -> None:
        if name == "InlineHtml" and self._lists and self._fills_line(start, end):
            # In a list, any tag on a line of its own starts an HTML block.
            if self._data.startswith(b"\n</", start - 1):
                # A closing tag does not end the list.
                self._lazy_html = self._lazy_html or self._add("HtmlBlock", start, end)
            else:
                self.patches[start] = b"<p".ljust(end - start - 1) + b">"
        if self._lazy_html:
            self._lazy_html.end = end
            return
        self._extend_item_text(start, end)
        if name != "Text":
            self._add(name, start, end)
            return
        # An escape's backslash and what it escapes are in no run. The event leaves out one at its start.
        before = self._data[start - 1 : start]
        start += before == b"\\"
        is_autolink = before == b"<"
        for escape in () if is_autolink else _ESCAPE.finditer(self._data, start, end):
            if start < escape.start():
                self._add(RUN, start, escape.start())
            start = escape.end()
        self._add(RUN, start, end)

    def _fills_line(self, start: int, end: int) -> bool:
        is_first = self.marks[-1].kind in ("SoftBreak", "HardBreak")
        if "BlockQuote" in self._open and self._data.startswith(b"\n<", start - 1):
            # Without its `>`, the line only continues the quoted text.
            return False
        return is_first and self._data[start + 1] not in b"!?" and bool(_LINE_REST.match(self._data, end))

    def _extend_item_text(self, start: int, end: int) -> None:
        if self._lazy_html:
            return
        if self._item_text:
            self._item_text.end = max(end, self._item_text.end)
        elif self._open[-1:] == ["Item"] or self._open[-2:] == ["Item", "Paragraph"]:
            is_escaped = start and self._data[start - 1] == _BACKSLASH
            self._item_text = self._add(ITEM_TEXT, start - bool(is_escaped), end)

    def _add(self, kind: str, start: int, end: int) -> _Mark:
        self.marks.append(_Mark(kind, start, end))
        return self.marks[-1]


def _name(node: Any) -> str:
    return node if isinstance(node, str) else str(next(iter(node)))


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
    return stripped(text).strip().strip("\ufeff")


def stripped(text: str) -> str:
    """Without the frontmatter, and without the comments that are blocks of their own."""
    body = text[body_start(text) :]
    if "<!--" in body and (kept := "".join(_kept(text))) != body:
        body = kept.replace("\r\n", "\n").replace("\r", "\n")
    return body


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
