"""JSON with comments and trailing commas. Every key and value has a span, and a mistake costs little."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span

DEEPEST_NESTING = 200

TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n]+)
    |(?P<comment>//[^\r\n]*|/\*.*?\*/)
    |(?P<open_comment>/\*.*)
    |(?P<string>"(?:[^"\\\r\n]++|\\[^\r\n])*+")
    |(?P<open_string>"[^\r\n]*)
    |(?P<mark>[{}\[\]:,])
    |(?P<word>[^ \t\r\n{}\[\]:,"/]+|/)""",
    re.S | re.X,
)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_CLOSERS = {"{": "}", "[": "]"}
_ENDS = ("}", "]", "end")

NodeKind = Literal["object", "list", "string", "number", "boolean", "null", "broken"]


class Node(NamedTuple):
    kind: NodeKind
    span: Span
    value: str | float | bool | None = None
    members: tuple["Member", ...] = ()
    items: tuple["Node", ...] = ()
    is_intact: bool = True
    """False from the first syntax error on, where the structure is only our best reading."""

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
    """Of the key, with its quotes."""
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
    """The first one only: those after it are mostly its echoes."""
    duplicates: tuple[tuple[Member, Member], ...] = ()
    """A key's first use, and a later one in the same object."""


def parse(text: str) -> Document:
    parser = _Parser(text, trust_indents=False)
    document = parser.document()
    # A bracket is missing, and only the layout can tell where.
    return _Parser(text, trust_indents=True).document() if parser.left_open else document


class _Token(NamedTuple):
    kind: str
    span: Span
    indent: int
    """Of the line that the token is on."""
    starts_line: bool


class _Parser:
    def __init__(self, text: str, *, trust_indents: bool) -> None:
        self.left_open = False
        self._text = text
        self._trust_indents = trust_indents
        self._comments: list[Span] = []
        self._duplicates: list[tuple[Member, Member]] = []
        self._error: Mistake | None = None
        self._tokens = self._scan()
        self._next = next(self._tokens)
        self._last = self._next

    def document(self) -> Document:
        root = None if self._next.kind == "end" else self._value(1)
        if self._next.kind != "end":
            self._fail(self._next.span, f"{self._quoted(self._next)} follows the end", "Remove it")
        while self._next.kind != "end":
            self._take()
        return Document(root, tuple(self._comments), self._error, tuple(self._duplicates))

    def _scan(self) -> Iterator[_Token]:
        indent, starts_line = 0, True
        for match in TOKEN.finditer(self._text):
            kind, span = match.lastgroup or "", Span(*match.span())
            if kind == "space":
                if (line_end := max(match[0].rfind("\n"), match[0].rfind("\r"))) >= 0:
                    indent, starts_line = len(match[0]) - line_end - 1, True
            elif kind == "comment":
                self._comments.append(span)
            elif kind == "open_comment":
                self._fail(Span(span.start, span.start + 2), "this comment never ends", "Close it with `*/`")
            else:
                yield _Token(match[0] if kind == "mark" else kind, span, indent, starts_line)
                starts_line = False
        while True:
            yield _Token("end", Span(len(self._text), len(self._text)), 0, True)

    def _take(self) -> _Token:
        self._last, self._next = self._next, next(self._tokens)
        return self._last

    def _fail(self, span: Span, cause: str, remedy: str) -> None:
        self._error = self._error or Mistake(span, cause, remedy)

    def _quoted(self, token: _Token) -> str:
        return code(self._text[token.span.start : token.span.end])

    def _value(self, depth: int) -> Node:
        if self._next.kind in (*_ENDS, ",", ":"):
            self._fail(self._last.span, f"a value is missing at {self._quoted(self._last)}", "Add one")
            return Node("broken", self._last.span, is_intact=False)
        token = self._take()
        if token.kind not in _CLOSERS:
            return self._scalar(token)
        return self._container(token, depth) if depth <= DEEPEST_NESTING else self._skip_nested(token)

    def _scalar(self, token: _Token) -> Node:
        raw, intact = self._text[token.span.start : token.span.end], self._error is None
        if token.kind == "string":
            try:
                return Node("string", token.span, json.loads(raw), is_intact=intact)
            except ValueError:
                cause = "this string holds a bad escape or a control character"
                self._fail(token.span, cause, "Write a backslash as `\\\\` and a tab as `\\t`")
        elif token.kind == "open_string":
            self._fail(token.span, "this string does not end on its line", 'Close it with `"`')
        elif raw in ("true", "false"):
            return Node("boolean", token.span, raw == "true", is_intact=intact)
        elif raw == "null":
            return Node("null", token.span, is_intact=intact)
        elif _NUMBER.fullmatch(raw):
            return Node("number", token.span, float(raw), is_intact=intact)
        elif raw[0].isspace() or not raw[0].isprintable():
            self._fail(token.span, f"the invisible character U+{ord(raw[0]):04X} is not allowed", "Remove it")
        else:
            self._fail(token.span, f"{code(raw)} is no JSON value", "Put text in straight double quotes")
        return Node("broken", token.span, raw.strip("\"'"), is_intact=False)

    def _container(self, opener: _Token, depth: int) -> Node:
        closer, members, items = _CLOSERS[opener.kind], list[Member](), list[Node]()
        first_uses: dict[str, Member] = {}
        while not self._ends(opener):
            if self._next.kind in (",", ":"):
                self._fail(self._next.span, f"{self._quoted(self._next)} is out of place", "Remove it")
                self._take()
                continue
            if opener.kind == "[":
                items.append(self._value(depth + 1))
            elif key := self._key(depth):
                member = Member(str(key.value), key.span, self._value(depth + 1))
                members.append(member)
                if (first := first_uses.setdefault(member.key, member)) is not member and key.is_intact:
                    self._duplicates.append((first, member))
            if self._next.kind == ",":
                self._take()
            elif not self._ends(opener):
                self._fail(self._last.span, "a comma is missing after this", "Add one")
        if self._next.kind == closer and not self._is_outdented(opener):
            self._take()
        else:
            self.left_open = True
            self._fail(opener.span, f"this `{opener.kind}` is never closed", f"Add its `{closer}`")
        kind: NodeKind = "list" if opener.kind == "[" else "object"
        span = Span(opener.span.start, self._last.span.end)
        return Node(kind, span, None, tuple(members), tuple(items), self._error is None)

    def _ends(self, opener: _Token) -> bool:
        return self._next.kind in _ENDS or self._is_outdented(opener)

    def _is_outdented(self, opener: _Token) -> bool:
        if not (self._trust_indents and opener.indent and self._next.starts_line):
            return False
        return self._next.indent < opener.indent + (self._next.kind not in _ENDS)

    def _key(self, depth: int) -> Node | None:
        """Takes the colon too. None if there is no colon."""
        if self._next.kind not in ("string", "open_string"):
            cause = f"{self._quoted(self._next)} stands where a key belongs"
            self._fail(self._next.span, cause, "Write the key in straight double quotes")
        key = self._value(depth + 1)
        if self._next.kind != ":":
            self._fail(key.span, "this key has no value", "Add a colon and a value")
            return None
        self._take()
        return key

    def _skip_nested(self, opener: _Token) -> Node:
        self._fail(opener.span, f"it is nested past the limit of {DEEPEST_NESTING} levels", "Flatten it")
        depth = 1
        while depth and self._next.kind != "end":
            kind = self._take().kind
            depth += (kind in _CLOSERS) - (kind in _ENDS)
        return Node("broken", Span(opener.span.start, self._last.span.end), is_intact=False)
