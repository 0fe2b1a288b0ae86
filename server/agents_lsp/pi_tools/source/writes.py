"""The code that alters a variable, or something inside it."""

from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.syntax.typescript import arguments_of, call_of, field, text_of, wrapped

_MUTATORS = ("push", "unshift", "splice", "pop", "shift", "sort", "reverse")
_PATTERNS = ("array_pattern", "object_pattern", "pair_pattern", "rest_pattern")


class Write(NamedTuple):
    node: Node
    """The assignment or the call."""
    operation: str
    """An operator, a list's method, `assign` for `Object.assign`, or `argument` for any other call."""
    path: tuple[Node, ...] = ()
    """The accesses that lead from the variable to what is altered."""
    operand: Node | None = None
    """What is assigned, or the argument that is handed on."""
    is_sure: bool = False
    """Whether it has always happened by the time that the variable is read."""


def write_at(reference: Node) -> Write | None:
    target, path = wrapped(reference), list[Node]()
    while (parent := target.parent) and field(parent, "object") == target:
        method = text_of(field(parent, "property"))
        if method in _MUTATORS and (call := call_of(parent)):
            return Write(call, method, tuple(path))
        path.append(parent)
        target = wrapped(parent)
    if parent is None:
        return None
    if parent.type.endswith("assignment_expression") and field(parent, "left") == target:
        return Write(parent, text_of(field(parent, "operator")) or "=", tuple(path), field(parent, "right"))
    if parent.type == "update_expression" or text_of(field(parent, "operator")) == "delete":
        return Write(parent, text_of(field(parent, "operator")), tuple(path))
    if parent.type == "arguments" and (call := parent.parent):
        if text_of(field(call, "function")) == "Object.assign" and arguments_of(call)[0] == target:
            return Write(call, "assign", tuple(path))
        return None if path else Write(call, "argument", operand=target)
    while parent.type in _PATTERNS and parent.parent:
        target, parent = parent, parent.parent
    is_unpacked = parent.type == "assignment_expression" and field(parent, "left") == target
    return Write(parent, "=", tuple(path)) if is_unpacked else None
