"""A parser for JSON with comments and trailing commas. It keeps spans and recovers from errors."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

DEEPEST_NESTING = 200

TOKEN = regex(
    r"""(?P<space>[ \t\r\n]+)
    |(?P<comment>//[^\r\n]*|/\*.*?\*/)
    |(?P<open_comment>/\*.*)
    |(?P<string>"(?:[^"\\\r\n]++|\\[^\r\n])*+")
    |(?P<open_string>"[^\r\n]*)
    |(?P<mark>[{}\[\]:,])
    |(?P<word>[^ \t\r\n{}\[\]:,"/]+|/)""",
    re.S | re.X,
)
_NUMBER = regex(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_LONGEST_QUOTE = len("False")
_CLOSERS = {"{": "}", "[": "]"}
_ENDS = frozenset({"}", "]", "end"})
_NO_VALUES = _ENDS | {",", ":"}
_TRIVIA = frozenset({"space", "comment", "open_comment"})
_INDENTED_LINE = regex(r"[\r\n][ \t]")

NodeKind = Literal["object", "list", "string", "number", "boolean", "null", "broken"]


class Node(NamedTuple):
    kind: NodeKind
    span: Span
    value: str | float | bool | None = None
    members: tuple["Member", ...] = ()
    items: tuple["Node", ...] = ()
    is_intact: bool = True
    """False from the first syntax error on, where the structure is only a best guess."""

    def get(self, key: str) -> "Node | None":
        return next((member.value for member in reversed(self.members) if member.key == key), None)

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += [*node.items, *(member.value for member in node.members)]


class Member(NamedTuple):
    key: str
    span: Span
    """The span of the key, with its quotes."""
    value: Node


class Mistake(NamedTuple):
    span: Span
    cause: str
    remedy: str


class Document(NamedTuple):
    root: Node | None
    """None if the text is empty or holds only comments."""
    comments: tuple[Span, ...] = ()
    error: Mistake | None = None
    """The first syntax error. Later ones mostly follow from it."""
    duplicates: tuple[tuple[Member, Member], ...] = ()
    """A key's first use, and a later one in the same object."""


def parse(text: str) -> Document:
    parser = _Parser(text, trust_indents=False)
    document = parser.document()
    if parser.has_unclosed_bracket and _INDENTED_LINE.search(text):
        # A bracket is missing, and only the layout can tell where.
        return _Parser(text, trust_indents=True).document()
    return document


def plain(node: Node) -> object:
    """The node as dicts, lists and scalars."""
    if node.kind == "object":
        return {member.key: plain(member.value) for member in node.members}
    return [*map(plain, node.items)] if node.kind == "list" else node.value


def member_at(node: Node, keys: tuple[str, ...]) -> Member | None:
    member = next((each for each in reversed(node.members) if each.key == keys[0]), None)
    return member_at(member.value, keys[1:]) if member and keys[1:] else member


def trailing_commas(text: str) -> tuple[Span, ...]:
    pairs = pairwise(token for token in TOKEN.finditer(text) if token.lastgroup not in _TRIVIA)
    return tuple(Span(*first.span()) for first, second in pairs if first[0] == "," and second[0] in "}]")


class _Parser:
    """Recursive descent. The next token is kept in fields, as an object for each would double the time."""

    def __init__(self, text: str, *, trust_indents: bool) -> None:
        self.has_unclosed_bracket = False
        self._text = text
        self._trust_indents = trust_indents
        self._comments: list[Span] = []
        self._duplicates: list[tuple[Member, Member]] = []
        self._error: Mistake | None = None
        self._matches = TOKEN.finditer(text)
        self._kind = ""
        self._next = self._last = (0, 0)
        self._indent = 0
        """The indent of the next token's line; 0 unless indents are trusted."""
        self._starts_line = False
        self._advance()
        self._last = self._next

    def document(self) -> Document:
        root = None if self._kind == "end" else self._value(1)
        if self._kind != "end":
            self._fail(self._next, f"{self._quoted(self._next)} follows the end", "Remove it")
        while self._kind != "end":
            self._advance()
        return Document(root, tuple(self._comments), self._error, tuple(self._duplicates))

    def _advance(self) -> None:
        self._last, self._starts_line = self._next, False
        for match in self._matches:
            kind = match.lastgroup or ""
            if kind not in _TRIVIA:
                self._kind, self._next = match[0] if kind == "mark" else kind, match.span()
                return
            if kind == "comment":
                self._comments.append(Span(*match.span()))
            elif kind == "open_comment":
                self._fail(
                    (match.start(), match.start() + 2), "this comment never ends", "Close it with `*/`"
                )
            elif self._trust_indents and (line_end := max(match[0].rfind("\n"), match[0].rfind("\r"))) >= 0:
                self._indent, self._starts_line = len(match[0]) - line_end - 1, True
        self._kind, self._next = "end", (len(self._text), len(self._text))

    def _fail(self, span: tuple[int, int], cause: str, remedy: str) -> None:
        self._error = self._error or Mistake(Span(*span), cause, remedy)

    def _quoted(self, span: tuple[int, int]) -> str:
        """A span as an error message names it. Any but a short word could be a credential."""
        text = self._text[span[0] : span[1]]
        return code(text) if len(text) <= _LONGEST_QUOTE else "this text"

    def _value(self, depth: int) -> Node:
        if self._kind in _CLOSERS:
            return self._container(depth) if depth <= DEEPEST_NESTING else self._skip_nested()
        if self._kind in _NO_VALUES:
            self._fail(self._last, f"a value is missing at {self._quoted(self._last)}", "Add one")
            return Node("broken", Span(*self._last), is_intact=False)
        return self._scalar()

    def _scalar(self) -> Node:
        kind, (start, end) = self._kind, self._next
        self._advance()
        raw, span, intact = self._text[start:end], Span(start, end), self._error is None
        if kind == "string":
            try:
                value = raw[1:-1] if "\\" not in raw and raw.isprintable() else json.loads(raw)
                return Node("string", span, value, (), (), intact)
            except ValueError:
                cause = "this string holds a bad escape or a control character"
                self._fail(span, cause, "Write a backslash as `\\\\` and a tab as `\\t`")
        elif kind == "open_string":
            self._fail(span, "this string does not end on its line", 'Close it with `"`')
        elif raw in ("true", "false"):
            return Node("boolean", span, raw == "true", is_intact=intact)
        elif raw == "null":
            return Node("null", span, is_intact=intact)
        elif _NUMBER.fullmatch(raw):
            return Node("number", span, float(raw), (), (), intact)
        elif raw[0].isspace() or not raw[0].isprintable():
            self._fail(span, f"the invisible character U+{ord(raw[0]):04X} is not allowed", "Remove it")
        else:
            self._fail(span, f"{self._quoted(span)} is no JSON value", "Put text in straight double quotes")
        return Node("broken", span, raw.strip("\"'"), is_intact=False)

    def _container(self, depth: int) -> Node:
        opener, opening, indent = self._kind, self._next, self._indent
        self._advance()
        members: list[Member] = []
        items: list[Node] = []
        first_uses: dict[str, Member] = {}
        while not self._ends(indent):
            if self._kind in (",", ":"):
                self._fail(self._next, f"{self._quoted(self._next)} is out of place", "Remove it")
                self._advance()
                continue
            if opener == "[":
                items.append(self._value(depth + 1))
            elif key := self._key(depth):
                member = Member(str(key.value), key.span, self._value(depth + 1))
                members.append(member)
                if (first := first_uses.setdefault(member.key, member)) is not member and key.is_intact:
                    self._duplicates.append((first, member))
            if self._kind == ",":
                self._advance()
            elif not self._ends(indent):
                self._fail(self._last, "a comma is missing after this", "Add one")
        if self._kind == _CLOSERS[opener] and not self._is_outdented(indent):
            self._advance()
        else:
            self.has_unclosed_bracket = True
            self._fail(opening, f"this `{opener}` is never closed", f"Add its `{_CLOSERS[opener]}`")
        kind: NodeKind = "list" if opener == "[" else "object"
        span = Span(opening[0], self._last[1])
        return Node(kind, span, None, tuple(members), tuple(items), self._error is None)

    def _ends(self, indent: int) -> bool:
        return self._kind in _ENDS or (self._starts_line and self._is_outdented(indent))

    def _is_outdented(self, indent: int) -> bool:
        return self._starts_line and indent > 0 and self._indent < indent + (self._kind not in _ENDS)

    def _key(self, depth: int) -> Node | None:
        """Parse a key and its colon. None if there is no colon."""
        if self._kind not in ("string", "open_string"):
            cause = f"{self._quoted(self._next)} stands where a key belongs"
            self._fail(self._next, cause, "Write the key in straight double quotes")
        key = self._value(depth + 1)
        if self._kind != ":":
            self._fail(key.span, "this key has no value", "Add a colon and a value")
            return None
        self._advance()
        return key

    def _skip_nested(self) -> Node:
        opening = self._next
        self._advance()
        self._fail(opening, f"it is nested past the limit of {DEEPEST_NESTING} levels", "Flatten it")
        depth = 1
        while depth and self._kind != "end":
            depth += (self._kind in _CLOSERS) - (self._kind in _ENDS)
            self._advance()
        return Node("broken", Span(opening[0], self._last[1]), is_intact=False)
