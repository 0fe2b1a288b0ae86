"""The members of objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from tree_sitter import Node

from agents_lsp.pi_tools.source import classes, variables
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    REGISTER,
    UNKNOWN,
    BuiltinTool,
    Class,
    Either,
    Expression,
    Foreign,
    Instance,
    Items,
    Merged,
    Patched,
    Record,
    String,
    Value,
    either,
    is_opaque,
    options_of,
    present,
)
from agents_lsp.pi_tools.source.writes import Write
from agents_lsp.syntax.typescript import (
    field,
    key_name,
    parts,
    wrapped,
)

if TYPE_CHECKING:
    from agents_lsp.pi_tools.source.evaluator import Evaluator

_WORDING = ("description", "promptSnippet", "promptGuidelines")


def member(evaluator: Evaluator, owner: Value, key: str) -> Value:
    match owner:
        case Record(code):
            # Any code may have changed a named object, so a branch is never ruled out by one.
            if evaluator.is_deciding and not _is_inline(code.node):
                return UNKNOWN
            return _last(_candidates(evaluator, code, key))
        case Merged(sources, omitted):
            return (
                ABSENT
                if key in omitted
                else _last(_spread(evaluator, each, key) for each in reversed(sources))
            )
        case Patched():
            return _patched(evaluator, owner, key)
        case Instance() | Class():
            return UNKNOWN if evaluator.is_deciding else classes.member(evaluator, owner, key)
        case Module():
            return evaluator.export(owner, key, set())
        case Items(items, is_exact=True) if key.isdecimal():
            return evaluator.value(items[int(key)]) if int(key) < len(items) else ABSENT
        case Either():
            found = [evaluator.member(each, key) for each in present(owner)]
            # Code that reads a member has ruled out that the owner is absent, unless it is testing just that.
            return either(
                [*found, ABSENT] if evaluator.is_deciding and len(found) < len(owner.options) else found
            )
        case Foreign(package, None):
            return Foreign(package, key)
        case BuiltinTool(name) if key == "name":
            return name
        case BuiltinTool() if key in (*_WORDING, "exposure", "defaultActive"):
            return owner if key == "description" or (key in _WORDING and owner.is_listed) else ABSENT
    return REGISTER if key == "registerTool" else ABSENT if owner is ABSENT else UNKNOWN


def keys(evaluator: Evaluator, owner: Value) -> Items:
    """In order. UNKNOWN stands for any number of keys that cannot be read."""
    found = {each.text if isinstance(each, String) else None: each for each in _keys(evaluator, owner)}
    return Items(tuple(found.values()), is_exact=None not in found)


def _keys(evaluator: Evaluator, owner: Value) -> Iterator[Value]:
    def inner(source: Value) -> Iterator[Value]:
        found = evaluator.deeper(keys, evaluator, source)
        return map(evaluator.value, found.items if isinstance(found, Items) else [UNKNOWN])

    match owner:
        case Record(code):
            for item in parts(field(code.node, "body") or code.node):
                if item.type == "spread_element":
                    yield from inner(evaluator.operand(code.at(item)))
                else:
                    yield _key(evaluator, code.at(item))
        case Merged(sources, omitted):
            for key in (key for source in sources for key in inner(source)):
                if not (isinstance(key, String) and key.text in omitted):
                    yield key
        case Either():
            yield from (key for each in present(owner) for key in inner(each))
        case Patched(base, writes, context):
            yield from inner(base)
            for access in (context.at(write.path[0]) for write in writes):
                name = evaluator.key(access)
                yield UNKNOWN if name is None else String(name, access)
        case Module():
            for name, export in sorted(owner.exports.items()):
                yield String(name, Expression(owner, export.node, {}))
            yield from (key for each in owner.star_sources for key in inner(evaluator.imported(owner, each)))
        case _ if present(owner):
            yield UNKNOWN


def _key(evaluator: Evaluator, item: Expression) -> Value:
    name = field(item.node, "key") or field(item.node, "name") or item.node
    if name.type == "computed_property_name":
        return evaluator.operand(item.at(name))
    return String(key_name(name), item.at(name))


def _candidates(evaluator: Evaluator, code: Expression, key: str) -> Iterator[Value]:
    for item in map(code.at, reversed(parts(field(code.node, "body") or code.node))):
        if item.node.type == "spread_element":
            yield _spread(evaluator, evaluator.operand(item), key)
        elif not isinstance(name := _key(evaluator, item), String):
            yield Either((UNKNOWN, ABSENT))
        elif name.text == key:
            value = evaluator.value(item.at(field(item.node, "value") or item.node))
            yield classes.through_getter(evaluator, value, Record(code))
            return
    if code.node.has_error:
        yield UNKNOWN


def _spread(evaluator: Evaluator, source: Value, key: str) -> Value:
    """What a spread gives the key. An object that cannot be read may well give nothing."""
    found: list[Value] = []
    for each in options_of(source):
        found.append(ABSENT if each is False else evaluator.member(each, key))
        if is_opaque(each):
            found.append(ABSENT)
    return either(found)


def _last(candidates: Iterable[Value]) -> Value:
    """The first candidate stands, unless it may be absent."""
    found: list[Value] = []
    for candidate in candidates:
        options = options_of(candidate)
        found += [each for each in options if each is not ABSENT]
        if ABSENT not in options:
            return either(found)
    return either([*found, ABSENT])


def _patched(evaluator: Evaluator, owner: Patched, key: str) -> Value:
    writes = []
    for write in owner.writes:
        name = evaluator.leniently(partial(evaluator.key, owner.context.at(write.path[0])))
        if name == key:
            writes.append(write._replace(path=write.path[1:]))
        elif name is None:
            writes.append(Write(write.node, "=", write.path[1:]))
    return variables.altered(evaluator, owner.context, evaluator.member(owner.base, key), writes)


def _is_inline(literal: Node) -> bool:
    holder = wrapped(literal).parent
    return holder is not None and holder.type in (
        "array",
        "arguments",
        "required_parameter",
        "optional_parameter",
    )
