"""Classes, their instances, and `this`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from agents_lsp.pi_tools.source import variables
from agents_lsp.pi_tools.source.scopes import parameters_of
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    Class,
    Collection,
    Expression,
    Function,
    Instance,
    Items,
    Value,
    either,
    options_of,
)
from agents_lsp.pi_tools.source.writes import Write, write_at
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import (
    CLASSES,
    ancestors,
    call_of,
    contains,
    field,
    has_keyword,
    key_name,
    parts,
    text_of,
)

if TYPE_CHECKING:
    from agents_lsp.pi_tools.source.evaluator import Evaluator

_LONGEST_LINEAGE = 12
_MODIFIERS = ("accessibility_modifier", "readonly")


def construct(evaluator: Evaluator, code: Expression) -> Value:
    if text_of(field(code.node, "constructor")) in ("Map", "WeakMap", "Set"):
        return Collection(code)
    return either(
        Instance(each, evaluator.arguments(code)) if isinstance(each, Class) else UNKNOWN
        for each in options_of(evaluator.field(code, "constructor"))
    )


def this(evaluator: Evaluator, code: Expression) -> Value:
    for holder in ancestors(code.node):
        if holder.type in CLASSES or (
            holder.type in typescript.FUNCTIONS and holder.type != "arrow_function"
        ):
            given = evaluator.bound(code.at(binder_node(holder)))
            return evaluator.value(given.receiver) if isinstance(given, Items) else UNKNOWN
    return UNKNOWN


def binder_node(function: Node) -> Node:
    """A constructor shares its arguments and its `this` with the fields, so the class stands for it."""
    body = function.parent if _is_constructor(function) else None
    return body.parent if body and body.parent and body.type == "class_body" else function


def lineage(evaluator: Evaluator, owner: Instance | Class) -> Iterator[Expression | None]:
    """The class and its bases, each bound to its constructor's arguments. None for an unreadable base."""
    current: Value = owner.of if isinstance(owner, Instance) else owner
    given = owner.arguments if isinstance(owner, Instance) else UNKNOWN
    for _ in range(_LONGEST_LINEAGE):
        if not isinstance(current, Class):
            break
        code = current.code
        given = (
            Items(given.items, owner, given.is_exact) if isinstance(given, Items) else Items((), owner, False)
        )
        code = code._replace(bound={**code.bound, (code.module, code.node): given})
        yield code
        clauses = (each for part in parts(code.node) if part.type == "class_heritage" for each in parts(part))
        extends = next((each for each in clauses if each.type == "extends_clause"), None)
        if extends is None:
            return
        current = evaluator.field(code.at(extends), "value")
        if constructor := _constructor(code.node):
            call = next(filter(None, map(call_of, code.module.script.mentions("super", constructor))), None)
            given = evaluator.arguments(code.at(call)) if call else UNKNOWN
    yield None


def member(evaluator: Evaluator, owner: Instance | Class, key: str) -> Value:
    value: Value = ABSENT
    for code in reversed(list(lineage(evaluator, owner))):
        if code is None:
            value = UNKNOWN
            continue
        if (declared := _declared(evaluator, code, owner, key)) is not None:
            value = declared
        value = variables.altered(evaluator, code, value, _writes(code, key))
    return value


def through_getter(evaluator: Evaluator, value: Value, owner: Value) -> Value:
    if isinstance(value, Function) and has_keyword(value.code.node, "get"):
        return evaluator.apply(value.code, value, Items((), owner))
    return value


def _declared(evaluator: Evaluator, code: Expression, owner: Instance | Class, key: str) -> Value | None:
    for item in parts(field(code.node, "body")):
        if key_name(field(item, "name")) != key or has_keyword(item, "static") != isinstance(owner, Class):
            continue
        if item.type == "method_definition" and not has_keyword(item, "set"):
            return through_getter(evaluator, Function(code.at(item)), owner)
        if field(item, "value"):
            return evaluator.field(code.at(item), "value")
    constructor = _constructor(code.node) if isinstance(owner, Instance) else None
    for parameter in parameters_of(constructor) if constructor else ():
        name = field(parameter, "pattern")
        if name and text_of(name) == key and any(has_keyword(parameter, each) for each in _MODIFIERS):
            return variables.lookup(evaluator, code.at(name), key)
    return None


def _writes(code: Expression, key: str) -> list[Write]:
    """To `this.key`, those of the constructor first."""
    body, writes = field(_constructor(code.node), "body"), []
    for token in code.module.script.mentions(key, code.node):
        access = token.parent
        if access and text_of(field(access, "object")) == "this" and (write := write_at(access)):
            statement = write.node.parent
            writes.append(write._replace(is_sure=statement is not None and statement.parent == body))
    return sorted(writes, key=lambda write: not (body and contains(body, write.node)))


def _constructor(declaration: Node) -> Node | None:
    return next(filter(_is_constructor, parts(field(declaration, "body"))), None)


def _is_constructor(node: Node) -> bool:
    return node.type == "method_definition" and text_of(field(node, "name")) == "constructor"
