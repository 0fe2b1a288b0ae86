"""Editing JSONC: what is being typed at a cursor, and adding members in the text's own style."""

import json
import re
from collections import deque
from typing import NamedTuple

from agents_lsp.syntax.jsonc import TOKEN, Document, Node, member_at, parse
from agents_lsp.syntax.lines import LineIndex, Span
from agents_lsp.syntax.patterns import regex

_REST_OF_STRING = regex(r'[^\s"{}\[\],]*"|[^\s"{}\[\],:]*')
_REST_OF_WORD = regex(r'[^\s"{}\[\],:/]*')
# These replace the half-typed text, so that it parses as a key where one belongs and as a value elsewhere.
_DUMMY = '"?"'
_DUMMY_VALUE = ":null"
Insertion = tuple[Span, str]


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


def string_literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def add_members(
    lines: LineIndex, document: Document, table: Node | None, members: list[str]
) -> list[Insertion]:
    """Insertions that put `members` at the end of an intact object, or into a file that has none."""
    text, newline = lines.text, lines.line_end
    if table is None:
        gap = newline if text and not text.endswith(("\n", "\r")) else ""
        return [
            _at(
                len(text),
                gap + "{" + ",".join(f"{newline}  {each}" for each in members) + f"{newline}}}{newline}",
            )
        ]
    closer = table.span.end - 1
    last_end = table.members[-1].value.span.end if table.members else table.span.start + 1
    comments = [span for span in document.comments if last_end <= span.start < closer]
    has_comma = any(
        text[at] == "," and not any(span.holds(at) for span in comments) for at in range(last_end, closer)
    )
    end = len(text[:closer].rstrip())
    if table.members:
        outer, inner = _indent(lines, closer), _indent(lines, table.members[-1].span.start)
    else:
        outer = _indent(lines, table.span.start)
        inner = outer + ("\t" if "\t" in outer else "  ")
    if lines.line_of(end) != lines.line_of(closer):
        lead, tail = newline + inner, ""
    elif table.members or comments:
        lead, tail = " ", ""
    elif table is document.root:
        lead, tail = newline + inner, newline + outer
    else:
        lead, tail = " ", " " * (end == closer)
    addition = ",".join(lead + each for each in members) + tail
    if has_comma or not table.members:
        return [_at(end, addition + "," * has_comma)]
    return [_at(end, "," + addition)] if end == last_end else [_at(last_end, ","), _at(end, addition)]


def move_member(lines: LineIndex, old: str, table: str, new: str) -> list[Insertion]:
    """Edits that make the top-level key `old` the key `new` of the object `table`, which may be absent."""
    text, document = lines.text, parse(lines.text)
    member = member_at(document.root, (old,)) if document.root else None
    if document.root is None or member is None:
        return []
    target, key = document.root.get(table), string_literal(new)
    if target is None:
        return [(member.span, f"{string_literal(table)}: {{ {key}"), _at(member.value.span.end, " }")]
    if target.kind != "object":
        return []
    start, end = member.span.start, member.value.span.end
    commas = [Span(*token.span()) for token in TOKEN.finditer(text) if token[0] == ","]
    is_last = member is document.root.members[-1]
    comma = (
        max(each for each in commas if each.end <= start)
        if is_last
        else min(each for each in commas if each.start >= end)
    )
    # The white space in front goes too, unless it ends a comment.
    bare = len(text[:start].rstrip())
    removed = Span(start if any(bare - 1 in range(*each) for each in document.comments) else bare, end)
    added = add_members(lines, document, target, [key + text[member.span.end : end]])
    return sorted([(removed, ""), (comma, ""), *added])


def _at(offset: int, text: str) -> Insertion:
    return Span(offset, offset), text


def _indent(lines: LineIndex, offset: int) -> str:
    line = lines.line(lines.line_of(offset))
    return line[: len(line) - len(line.lstrip())]
