"""Where a Markdown text holds code, comments, frontmatter and links, and where a link leads."""

import re
from bisect import bisect_right
from enum import Enum
from operator import attrgetter
from typing import Any, NamedTuple

import pyromark

from agents_lsp.syntax.frontmatter import COMMON
from agents_lsp.syntax.lines import Span, code_point_offsets
from agents_lsp.syntax.patterns import regex

_START = attrgetter("span.start")
OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
_LONE_CR = regex(r"\r(?!\n)")
_FENCE = regex(r"`{3,}|~{3,}")
_AFTER_FENCE = regex(r"(?<=```|~~~)[ \t]++(?![^\r\n])")
_COMMENT = regex(r"<!--.*?(?:-->|\Z)", re.S)
_NOT_LOCAL = regex(r"[A-Za-z][A-Za-z0-9+.-]*:(?!L?\d)|//|www\.|[~@]|[\w-]+\.(?:com|org|net|io|dev)(?:/|\Z)")
_FRAGMENT = regex(r"[#?]")
_LINE_NUMBER = regex(r":L?\d")


class Inert(Enum):
    """The kinds of text in which an author means no ref."""

    CODE_SPAN = "a code span"
    CODE_BLOCK = "a code block"
    COMMENT = "a comment"
    FRONTMATTER = "the frontmatter"


class Region(NamedTuple):
    span: Span
    kind: Inert


class Link(NamedTuple):
    span: Span
    destination: str


class Markdown(NamedTuple):
    regions: tuple[Region, ...] = ()
    links: tuple[Link, ...] = ()
    unclosed_fence: Span | None = None
    """The opening marks of a fence that runs to the end of the text."""

    def region_at(self, offset: int) -> Region | None:
        index = bisect_right(self.regions, offset, key=_START) - 1
        return self.regions[index] if index >= 0 and offset < self.regions[index].span.end else None

    def inert_at(self, offset: int) -> Inert | None:
        region = self.region_at(offset)
        return region.kind if region else None


def for_parser(text: str) -> str:
    """The text with the same offsets, as the parser needs it. It misses fences after a lone CR."""
    text = _LONE_CR.sub("\n", text) if "\r" in text else text
    if "\t" in text:
        # The parser alone lets no tab follow a closing fence.
        text = _AFTER_FENCE.sub(lambda blanks: " " * len(blanks[0]), text)
    return text


def parse_markdown(text: str) -> Markdown:
    text = for_parser(text)
    skipped = COMMON.body_start(text)
    # The parser rejects lone surrogates.
    data = text[skipped:].encode("utf-8", "replace")
    marks = _marks(data.decode())
    if len(data) != len(text) - skipped:
        offsets = code_point_offsets(data, {offset for start, end, _ in marks for offset in (start, end)})
        marks = [(offsets[start], offsets[end], what) for start, end, what in marks]

    regions = [Region(Span(0, skipped), Inert.FRONTMATTER)] if skipped else []
    links = []
    for start, end, what in marks:
        span = Span(start + skipped, end + skipped)
        if isinstance(what, str):
            links.append(Link(span, what))
        elif what is Inert.COMMENT:
            regions += [Region(Span(*found.span()), what) for found in _COMMENT.finditer(text, *span)]
        else:
            regions.append(Region(span, what))
    unclosed = _unclosed_fence(text, regions[-1]) if regions else None
    return Markdown(tuple(regions), tuple(links), unclosed)


def _marks(source: str) -> list[tuple[int, int, Inert | str]]:
    """Byte ranges of inert text, of HTML that may hold comments, and of links with their destinations."""
    marks: list[tuple[int, int, Inert | str]] = []
    event: Any
    for event, at in pyromark.events_with_range(source, options=OPTIONS, merge_text=True):
        if "Text" in event or "End" in event:
            continue
        tag = event if isinstance(event, str) else event.get("Start", event)
        if "Code" in event:
            marks.append((at["start"], at["end"], Inert.CODE_SPAN))
        elif tag == "HtmlBlock" or "InlineHtml" in event:
            marks.append((at["start"], at["end"], Inert.COMMENT))
        elif isinstance(tag, str):
            continue
        elif "CodeBlock" in tag:
            marks.append((at["start"], at["end"], Inert.CODE_BLOCK))
        elif (link := tag.get("Link") or tag.get("Image")) and link["link_type"] == "Inline":
            marks.append((at["start"], at["end"], link["dest_url"]))
    if "]:" in source:
        definitions = pyromark.reference_definitions(source, options=OPTIONS).values()
        marks += [(found["span"]["start"], found["span"]["end"], found["dest"]) for found in definitions]
    return marks


def _unclosed_fence(text: str, last: Region) -> Span | None:
    start, end = last.span
    opening = _FENCE.match(text, start)
    if last.kind is not Inert.CODE_BLOCK or not opening or text[end:].strip():
        return None
    _, has_body, last_line = text[start:end].rstrip().rpartition("\n")
    closing = last_line.lstrip("> \t")
    closed = closing.startswith(opening[0]) and not closing.strip(opening[0][0])
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    is_indented_code = len(indent.expandtabs(4)) >= 4 and not indent.strip()
    return None if closed or not has_body or is_indented_code else Span(*opening.span())


def local_path(destination: str) -> str:
    """As it is written, without a line number, query or fragment. Empty for a URL or an anchor."""
    if _NOT_LOCAL.match(destination):
        return ""
    path = _FRAGMENT.split(destination, maxsplit=1)[0]
    number = _LINE_NUMBER.search(path, len(path.rstrip("0123456789:L-")))
    return path[: number.start()] if number else path
