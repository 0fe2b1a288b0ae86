"""Find the mutations of objects and lists in a function and in the helpers that it calls."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.flow import (
    EventPart,
    Flow,
    Opaque,
    Origin,
    accessed_name,
    descendants,
    method_of,
    properties,
)
from agents_lsp.pi_tools.source.values import Expression, Items
from agents_lsp.syntax import typescript as ts

_FIRST_ADDED = {"push": 0, "unshift": 0, "splice": 2}
_REORDERING_METHODS = ("pop", "shift", "sort", "reverse", "fill", "copyWithin")
_READERS = ("console", "JSON", "Array", "Boolean", "String", "structuredClone")
_OBJECT_READERS = ("keys", "values", "entries", "hasOwn")


class Write(NamedTuple):
    targets: list[Origin]
    name: Expression
    """The property's name or the index, as written."""
    value: Node | None
    """None for `delete`."""
    is_plain: bool = True
    """False for `+=` and the like, where the old value counts too."""


class Insertion(NamedTuple):
    targets: list[Origin]
    method: Expression
    items: list[Node]


class Escape(NamedTuple):
    """Values passed to code that cannot be analysed, and which may mutate them."""

    targets: list[Origin]
    at: Expression


Change = Write | Insertion | Escape


def changes_in(flow: Flow, function: Expression) -> Iterator[Change]:
    pending, seen = [function], set()
    for code in pending:
        for node in descendants(code.node):
            if flow.is_exhausted:
                return
            if node.type in ("assignment_expression", "augmented_assignment_expression"):
                is_plain = node.type == "assignment_expression"
                yield from _write(flow, code, ts.field(node, "left"), ts.field(node, "right"), is_plain)
            elif node.type == "unary_expression" and ts.text_of(ts.field(node, "operator")) == "delete":
                yield from _write(flow, code, ts.field(node, "argument"), None, False)
            elif node.type == "call_expression":
                called = flow.callees(code.at(node))
                # The caller is part of the key, as one call in a helper may serve several of them.
                visit = (node, _argument_nodes(code))
                if called and visit not in seen and ts.arguments_of(node):
                    seen.add(visit)
                    pending += called
                elif not called:
                    yield from _external_call(flow, code.at(node))


def writes_of(flow: Flow, targets: list[Origin], sources: list[Origin]) -> Iterator[Write | Escape]:
    """The writes that result from copying the members of `sources` to `targets`."""
    for source in flow.with_spreads(sources):
        if isinstance(source, Expression) and source.node.type == "object":
            yield from (Write(targets, source.at(name), value) for name, value in properties(source.node))
        elif isinstance(source, EventPart):
            if not any(isinstance(each, EventPart) and each.keys == source.keys for each in targets):
                yield Escape(targets, source.at)
        else:
            yield Escape(targets, source.whole if isinstance(source, Opaque) else source)


def _write(
    flow: Flow, code: Expression, left: Node | None, right: Node | None, is_plain: bool
) -> Iterator[Write]:
    access = ts.unwrapped(left) if left else None
    if access and (name := accessed_name(access)):
        yield Write(flow.origins(code, ts.field(access, "object")), code.at(name), right, is_plain)


def _external_call(flow: Flow, call: Expression) -> Iterator[Change]:
    (receiver, method), arguments = method_of(call.node), ts.arguments_of(call.node)
    callee = ts.field(call.node, "function") or call.node
    owner = ts.text_of(receiver or callee)
    if (owner, method) == ("Object", "assign") and arguments:
        targets = flow.origins(call, arguments[0])
        for source in arguments[1:]:
            yield from writes_of(flow, targets, flow.origins(call, source))
    elif (owner, method) == ("Reflect", "set") and len(arguments) > 2:
        yield Write(flow.origins(call, arguments[0]), call.at(arguments[1]), arguments[2])
    elif method in _FIRST_ADDED or method in _REORDERING_METHODS:
        items = arguments[_FIRST_ADDED.get(method, len(arguments)) :]
        yield Insertion(flow.origins(call, receiver), call.at(accessed_name(callee) or callee), items)
    elif owner not in _READERS and not (owner == "Object" and method in _OBJECT_READERS):
        for argument in arguments:
            for part in ts.parts(argument) if argument.type == "object" else [argument]:
                yield Escape(flow.origins(call, ts.field(part, "value") or part), call.at(callee))


def _argument_nodes(function: Expression) -> tuple[Node, ...]:
    arguments = function.bound.get((function.module, function.node))
    items = arguments.items if isinstance(arguments, Items) else ()
    return tuple(each.node for each in items if isinstance(each, Expression))
