"""TypeScript and JavaScript as tree-sitter parses them. Importing this loads the parser."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Tree

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

FUNCTIONS = frozenset(
    {"function_declaration", "function_expression", "arrow_function", "method_definition"}
    | {"generator_function", "generator_function_declaration"}
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
LOOPS = frozenset({"for_in_statement", "for_statement", "while_statement", "do_statement"})
# These change a value's type or timing, but not the value.
_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
    | {"await_expression", "type_assertion", "instantiation_expression", "sequence_expression"}
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}
_CODE_POINT = regex(r"\\[ux]\{?[0-9a-fA-F]+\}?")
_COUNTED_LOOP = regex(r"(?:let|var)(\w+)=0;\1<[\w.]+\.length;(?:\1\+\+|\+\+\1|\1\+=1)")
_LINE_END = regex(r"\r\n?")
_CHUNK_BYTES = 1024
_MAX_PASSES = 64
_SPARE_CHUNKS = 16_384


class Script:
    def __init__(self, text: str, *, jsx: bool = False) -> None:
        self._data = text.encode(errors="replace")
        self._is_ascii = len(self._data) == len(text)
        tree = _parse(self._data, jsx)
        self.is_parsed = tree is not None
        """False if the parser gave up, and the tree is that of an empty text."""
        self._tree = tree or Parser(_language(jsx)).parse(b"")
        self.root = self._tree.root_node
        self._exits: dict[tuple[str, int], list[Node]] = {}

    def span(self, node: Node) -> Span:
        if self._is_ascii:
            return Span(node.start_byte, node.end_byte)
        start = len(self._data[: node.start_byte].decode(errors="replace"))
        return Span(start, start + len(text_of(node)))

    def mentions(self, word: str, within: Node | None = None) -> Iterator[Node]:
        """The tokens that are exactly this word. Searching the bytes first spares a walk of the tree."""
        for node in self._nodes_at(re.escape(word) + r"(?![\w$])", within or self.root):
            if node.end_byte - node.start_byte == len(word.encode()) and node.type != "comment":
                yield node

    def exits(self, keyword: str, function: Node) -> list[Node]:
        """A function's own `return`, `break` or `continue` keywords."""
        if (keyword, function.id) not in self._exits:
            self._exits[keyword, function.id] = [
                token
                for token in self.mentions(keyword, function)
                if token.type == keyword and function_around(token) == function
            ]
        return self._exits[keyword, function.id]

    def follows_dot(self, token: Node) -> bool:
        return self._data.endswith(b".", 0, token.start_byte)

    def comments_with(self, marker: str) -> list[Span]:
        found = (node for node in self._nodes_at(re.escape(marker), self.root) if node.type == "comment")
        return list(dict.fromkeys(map(self.span, found)))

    def _nodes_at(self, pattern: str, within: Node) -> Iterator[Node]:
        for match in re.compile(pattern.encode()).finditer(self._data, within.start_byte, within.end_byte):
            before = self._data[max(match.start() - 1, 0) : match.start()]
            if not (before.isalnum() or before in (b"_", b"$")) and (
                node := within.descendant_for_byte_range(*match.span())
            ):
                yield node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in FUNCTIONS), None)


def counted_list(loop: Node) -> Node | None:
    """The `list` of `for (let i = 0; i < list.length; i++)`."""
    if loop.type != "for_statement":
        return None
    head = (text_of(field(loop, name)).rstrip(";") for name in ("initializer", "condition", "increment"))
    is_counted = _COUNTED_LOOP.fullmatch("".join(";".join(head).split()))
    return field(field(field(loop, "condition"), "right"), "object") if is_counted else None


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def has_keyword(node: Node, keyword: str) -> bool:
    return any(child.type == keyword for child in node.children)


def unwrapped(node: Node) -> Node:
    """The expression inside any parentheses, casts and `await`."""
    while node.type in _WRAPPERS and (inner := parts(node)):
        node = inner[-1 if node.type in ("type_assertion", "sequence_expression") else 0]
    return node


def wrapped(node: Node) -> Node:
    """The expression with the parentheses, casts and `await` around it."""
    while (parent := node.parent) and parent.type in _WRAPPERS:
        if parent.type == "sequence_expression" and parts(parent)[-1] != node:
            break
        node = parent
    return node


def reference_at(token: Node) -> Node:
    """The whole expression that ends in this name: `a.b` for the `b` in it."""
    parent = token.parent
    if parent and field(parent, "property") == token:
        return wrapped(parent)
    if (
        parent
        and parent.parent
        and token.type == "string_fragment"
        and field(parent.parent, "index") == parent
    ):
        return wrapped(parent.parent)
    return wrapped(token)


def call_of(callee: Node) -> Node | None:
    parent = callee.parent
    return (
        parent
        if parent and parent.type == "call_expression" and field(parent, "function") == callee
        else None
    )


def method_call(receiver: Node) -> tuple[str, Node] | None:
    """The method's name and the call, if the expression is the `x` of `x.method(...)`."""
    access = receiver.parent
    call = call_of(wrapped(access)) if access and field(access, "object") == receiver else None
    return (text_of(field(access, "property")), call) if call else None


def arguments_of(call: Node) -> list[Node]:
    return parts(field(call, "arguments"))


def literal_text(node: Node | None) -> str | None:
    """The value of a string, or of a template with no substitution."""
    if node is None or node.type not in ("string", "template_string") or node.has_error:
        return None
    pieces = node.named_children
    if any(piece.type == "template_substitution" for piece in pieces):
        return None
    return joined([piece_text(piece) for piece in pieces])


def piece_text(piece: Node) -> str:
    """The value of a run of text, or of one escape, inside a string."""
    text = text_of(piece)
    if piece.type != "escape_sequence":
        return _LINE_END.sub("\n", text)
    if _CODE_POINT.fullmatch(text):
        return chr(min(int(text[2:].strip("{}"), 16), 0x10FFFF))
    return "" if text[1] in "\r\n" else _ESCAPES.get(text[1:], text[1:])


def joined(pieces: list[str]) -> str:
    """Concatenate string pieces, combining surrogate pairs that were written as two escapes."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def key_name(key: Node | None) -> str:
    """The name of a property or an import, quoted or not."""
    return literal_text(key) or text_of(key)


def _parse(data: bytes, jsx: bool) -> Tree | None:
    """Parse the text. None if the parser keeps rereading it, as it does for each unclosed `/*`."""
    chunks_left = _SPARE_CHUNKS + _MAX_PASSES * len(data) // _CHUNK_BYTES
    is_parsing = True

    def read(offset: int, _: object) -> bytes:
        nonlocal chunks_left
        # The tree asks again later, for the text of its nodes.
        chunks_left -= is_parsing
        return data[offset : offset + _CHUNK_BYTES] if chunks_left > 0 else b""

    tree = Parser(_language(jsx)).parse(read)
    is_parsing = False
    return tree if chunks_left > 0 else None


@cache
def _language(jsx: bool) -> Language:
    grammar = tree_sitter_typescript.language_tsx if jsx else tree_sitter_typescript.language_typescript
    return Language(grammar())
