"""Which `@` tokens Claude Code takes for imports, and why it passes over the others."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agents_lsp.hosts.claude.frontmatter import body_start
from agents_lsp.hosts.claude.markup import ITEM_TEXT, RUN, TOP_HTML, around_comments, pieces
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

_JS_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_REF = regex(rf"@(?<![^{_JS_SPACE}]@)((?:[^{_JS_SPACE}\\]++|\\ )++)")
_PATH_START = regex(r"[A-Za-z0-9._-]|~/|/.", re.S)
TRAILING = ".,:;!?)]}"
_HTML = (TOP_HTML, "HtmlBlock", "InlineHtml")
_IN_HTML_BLOCK = "it takes no refs in an HTML block, which runs from a tag to the next blank line"
_PLACES = {
    TOP_HTML: _IN_HTML_BLOCK,
    "HtmlBlock": _IN_HTML_BLOCK,
    "InlineHtml": "it takes no refs inside an HTML tag or comment",
    "CodeBlock": "it takes no refs in a code block",
    "Code": "it takes no refs in a code span",
    "Image": "it takes no refs in an image",
    "Link": "it takes no refs in the address or title of a link",
}


class Mention(NamedTuple):
    span: Span
    name: str


def mentions(text: str) -> list[Mention]:
    """In the order of loading. In a list item one `@` can have two readings."""
    found: dict[Mention, None] = {}
    for kind, span in pieces(text) if "@" in text else ():
        if kind in (RUN, ITEM_TEXT):
            found.update(dict.fromkeys(_scan(text[span.start : span.end], span.start)))
        elif kind in _HTML and (left := around_comments(text, span)):
            found.update(dict.fromkeys(_scan_joined(text, left)))
    return list(found)


def why_not_taken(text: str, ref: Span) -> str:
    at = ref.start
    if at < body_start(text):
        return "it strips the frontmatter, refs and all"
    place = _places(text).get(at)
    if place is None:
        return "it takes no refs in a link definition"
    if place.kind in _PLACES:
        return _PLACES[place.kind]
    if place.kind != RUN:
        return "it takes an `@` only after white space, and this one follows Markdown markup"
    if at > place.span.start and not _REF.match(text[at - 1 : at + 1] + "a", 1):
        return f"it takes an `@` only after white space, and this one follows {code(text[at - 1])}"
    first = text[at + 1 : at + 2]
    if first in ('"', "'"):
        return "it knows no quoted paths, and takes a space only as `\\ `"
    if at + 1 == place.span.end:
        return f"it reads the {code(first)} after the `@` as Markdown, and `./` before it may help"
    return f"it takes no path that starts with {code(first)}, unless `./` comes first"


class _Place(NamedTuple):
    kind: str
    span: Span


@lru_cache(maxsize=1)
def _places(text: str) -> dict[int, _Place]:
    """The innermost piece around each `@`. One file's refs are asked about in a row."""
    places = {}
    for kind, span in pieces(text):
        if kind == RUN or kind in _PLACES or kind in ("Paragraph", "Heading", ITEM_TEXT):
            at = span.start - 1
            while (at := text.find("@", at + 1, span.end)) >= 0:
                places[at] = _Place(kind, span)
    return places


def _scan(run: str, offset: int) -> Iterator[Mention]:
    for match in _REF.finditer(run):
        written = match[1].partition("#")[0]
        if (trimmed := written.rstrip(TRAILING)).lower().endswith(".md"):
            written = trimmed
        if _PATH_START.match(written):
            start = offset + match.start()
            yield Mention(Span(start, start + 1 + len(written)), written.replace("\\ ", " "))


def _scan_joined(text: str, spans: list[Span]) -> Iterator[Mention]:
    joined = "".join(text[start:end] for start, end in spans)
    if "@" in joined:
        offsets = [at for start, end in spans for at in range(start, end)]
        for (start, end), name in _scan(joined, 0):
            yield Mention(Span(offsets[start], offsets[end - 1] + 1), name)
