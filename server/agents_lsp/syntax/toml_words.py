"""The keys and values of a TOML text that may be half typed, each with the keys that lead to it."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

_QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"|'[^'\r\n]*+'"""
_TOKEN = regex(
    r"(?P<comment>#[^\r\n]*)"
    r'|(?P<long>"""(?s:.*?)(?:"{3,5}|\Z)'
    r"|'''(?s:.*?)(?:'{3,5}|\Z))"
    # A quote before a word opens the next string, so this one is not closed yet.
    rf"|(?P<closed>(?:{_QUOTED})(?!\w))"
    r"""|(?P<open>["'][\w-]*)|(?P<bare>[\w-]+)|(?P<mark>[\r\n]|\S)"""
)
_STATEMENT = regex(rf"[ \t]*+(?:\[|(?:(?:[\w-]++|{_QUOTED})[ \t.]*+)++=)")
_NEXT = regex(r"[ \t]*+(.?)")


class Role(Enum):
    HEADER = auto()
    """A key between the brackets that start a table."""
    KEY = auto()
    VALUE = auto()
    ITEM = auto()
    """A value in a list."""


class Word(NamedTuple):
    role: Role
    parents: tuple[str, ...]
    text: str
    span: Span
    """Without quotes."""
    quote: str
    """The one that it starts with, if any."""
    is_unclosed: bool
    follower: str
    """The next character on its line that is no blank."""


def words_in(text: str, cursor: int) -> Iterator[Word]:
    """Where a word could start at the cursor and none does, an empty one stands."""
    table: tuple[str, ...] = ()
    keys, brackets = table, list[tuple[str, tuple[str, ...]]]()
    role, is_due = Role.KEY, True
    for kind, start, end in _tokens(text, cursor):
        mark = text[start:end] if kind == "mark" else ""
        if not mark:
            if is_due and kind != "long":
                yield (word := _word(text, kind, Span(start, end), role, keys))
                keys += (word.text,) if role in (Role.HEADER, Role.KEY) else ()
                table = keys if role is Role.HEADER else table
            is_due = False
        elif mark in "\r\n":
            # Only a list goes on in the next line, unless its end is missing.
            if role is not Role.ITEM or _STATEMENT.match(text, end):
                role, is_due, keys, brackets = Role.KEY, True, table, []
        elif mark == "." and role in (Role.HEADER, Role.KEY):
            is_due = True
        elif mark == "=" and role is Role.KEY:
            role, is_due = Role.VALUE, True
        elif mark == "[" and role is Role.KEY and not brackets:
            role, is_due, keys = Role.HEADER, True, ()
        elif mark in "[{,]}":
            if mark in "[{":
                brackets.append((mark, keys))
            elif mark in "]}":
                brackets = brackets[:-1]
            opening, keys = brackets[-1] if brackets else ("", keys)
            role = {"[": Role.ITEM, "{": Role.KEY}.get(opening, Role.VALUE)
            is_due = bool(brackets) and mark in "[{,"


def _tokens(text: str, cursor: int) -> Iterator[tuple[str, int, int]]:
    is_placed = False
    for token in _TOKEN.finditer(text):
        kind, (start, end) = token.lastgroup or "", token.span()
        if not is_placed and (cursor < start or (cursor == start and kind in ("mark", "comment"))):
            yield "bare", cursor, cursor
        is_placed = is_placed or cursor < end or (cursor == end and kind != "mark")
        if kind != "comment":
            yield kind, start, end
    if not is_placed:
        yield "bare", cursor, cursor


def _word(text: str, kind: str, token: Span, role: Role, parents: tuple[str, ...]) -> Word:
    quote = "" if kind == "bare" else text[token.start]
    span = Span(token.start + len(quote), token.end - (kind == "closed"))
    follower = _NEXT.match(text, token.end)
    return Word(
        role, parents, text[slice(*span)], span, quote, kind == "open", follower[1] if follower else ""
    )
