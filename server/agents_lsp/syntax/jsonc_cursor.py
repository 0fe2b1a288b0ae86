"""What is being typed at a cursor in JSONC, however unfinished the text is."""

import re
from collections import deque
from typing import NamedTuple

from agents_lsp.syntax.jsonc import TOKEN, Node, parse
from agents_lsp.syntax.lines import Span

_REST_OF_STRING = re.compile(r'[^\s"{}\[\],]*"|[^\s"{}\[\],:]*')
_REST_OF_WORD = re.compile(r'[^\s"{}\[\],:/]*')
# These replace the half-typed text, so that it parses as a key where one belongs and as a value elsewhere.
_DUMMY = '"?"'
_DUMMY_VALUE = ":null"


class Slot(NamedTuple):
    span: Span
    """What a completion replaces, quotes included."""
    is_quoted: bool
    is_key: bool
    path: tuple[str | None, ...]
    """The keys from the root to the value, or to the key's object. None stands for an item of a list."""
    root: Node
    taken: frozenset[str]
    """The other keys of the object, or the other strings of the list."""
    has_colon: bool
    missing_comma: int | None
    """The offset at which a comma is missing before the slot."""
    needs_comma_after: bool


def slot_at(text: str, cursor: int) -> Slot | None:
    """The key or value at the cursor. None in a comment, right after a string, and outside all brackets."""
    before = deque[re.Match[str]](maxlen=2)
    for token in TOKEN.finditer(text, 0, cursor):
        if token.lastgroup == "open_comment" or (token[0].startswith("//") and token.end() == cursor):
            return None
        if token.lastgroup not in ("space", "comment"):
            before.append(token)
    kind = before[-1].lastgroup if before and before[-1].end() == cursor else None
    if kind == "string":
        return None
    is_quoted = kind == "open_string"
    start = before.pop().start() if is_quoted or kind == "word" else cursor
    rest = (_REST_OF_STRING if is_quoted else _REST_OF_WORD).match(text, cursor)
    end = rest.end() if rest else cursor
    following = next(
        (each[0] for each in TOKEN.finditer(text, end) if each.lastgroup not in ("space", "comment")), "}"
    )
    root = parse(text[:start] + _DUMMY + ("" if following == ":" else _DUMMY_VALUE) + text[end:]).root
    found = _find(root, start, ()) if root else None
    if root is None or found is None:
        return None
    return Slot(
        Span(start, end),
        is_quoted,
        found.is_key,
        found.path,
        root,
        found.taken,
        has_colon=following == ":",
        missing_comma=before[-1].end() if before and before[-1][0] not in ("{", "[", ",", ":") else None,
        needs_comma_after=following not in ("}", "]", ",", ":"),
    )


class _Found(NamedTuple):
    is_key: bool
    path: tuple[str | None, ...]
    taken: frozenset[str]


def _find(node: Node, start: int, path: tuple[str | None, ...]) -> _Found | None:
    if any(member.span.start == start for member in node.members):
        return _Found(True, path, frozenset(each.key for each in node.members if each.span.start != start))
    children: list[tuple[str | None, Node]] = [(member.key, member.value) for member in node.members]
    for step, child in (*children, *((None, item) for item in node.items)):
        if child.span.start == start:
            others = (each.value for each in node.items if each is not child)
            return _Found(False, (*path, step), frozenset(each for each in others if isinstance(each, str)))
        if child.span.holds(start):
            return _find(child, start, (*path, step))
    return None
