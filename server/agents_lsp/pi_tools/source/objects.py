"""Evaluate objects, classes, `this`, and global functions such as `Object.keys`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from tree_sitter import Node

from agents_lsp.pi_tools.source import library, variables
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.scopes import Write, binder_node, is_constructor, parameters_of, write_at
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    REGISTER,
    UNKNOWN,
    BuiltinTool,
    Class,
    Collection,
    Either,
    Expression,
    External,
    Function,
    Instance,
    Items,
    Merged,
    Patched,
    Record,
    String,
    SupportsEval,
    Value,
    either,
    is_opaque,
    options_of,
    present,
)
from agents_lsp.syntax import typescript as ts

_WORDING = ("description", "promptSnippet", "promptGuidelines")
_MAX_LINEAGE = 12
_MODIFIERS = ("accessibility_modifier", "readonly")


def member(evaluator: SupportsEval, owner: Value, key: str) -> Value:
    match owner:
        case Record(code):
            # Any code may have changed a named object, so a branch is never ruled out by one.
            if evaluator.in_condition and not _is_inline(code.node):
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
            return UNKNOWN if evaluator.in_condition else _class_member(evaluator, owner, key)
        case Module():
            return evaluator.export(owner, key, set())
        case Items(items, is_exact=True) if key.isdecimal():
            return evaluator.value(items[int(key)]) if int(key) < len(items) else ABSENT
        case Either():
            found = [evaluator.member(each, key) for each in present(owner)]
            # Code that reads a member has ruled out that the owner is absent, unless it is testing just that.
            return either(
                [*found, ABSENT] if evaluator.in_condition and len(found) < len(owner.options) else found
            )
        case External(package, None):
            return External(package, key)
        case BuiltinTool(name) if key == "name":
            return name
        case BuiltinTool() if key in (*_WORDING, "exposure", "defaultActive"):
            return owner if key == "description" or (key in _WORDING and owner.is_listed) else ABSENT
    return REGISTER if key == "registerTool" else ABSENT if owner is ABSENT else UNKNOWN


def keys(evaluator: SupportsEval, owner: Value) -> Items:
    """The object's keys in order. UNKNOWN stands for any number of keys that cannot be read."""
    found = {each.text if isinstance(each, String) else None: each for each in _keys(evaluator, owner)}
    return Items(tuple(found.values()), is_exact=None not in found)


def construct(evaluator: SupportsEval, code: Expression) -> Value:
    if ts.text_of(ts.field(code.node, "constructor")) in ("Map", "WeakMap", "Set"):
        return Collection(code)
    return either(
        Instance(each, evaluator.arguments(code)) if isinstance(each, Class) else UNKNOWN
        for each in options_of(evaluator.field(code, "constructor"))
    )


def this(evaluator: SupportsEval, code: Expression) -> Value:
    for holder in ts.ancestors(code.node):
        if holder.type in ts.CLASSES or (holder.type in ts.FUNCTIONS and holder.type != "arrow_function"):
            given = evaluator.bound(code.at(binder_node(holder)))
            return evaluator.value(given.receiver) if isinstance(given, Items) else UNKNOWN
    return UNKNOWN


def lineage(evaluator: SupportsEval, owner: Instance | Class) -> Iterator[Expression | None]:
    """The class and its bases, each bound to its constructor's arguments. None for an unreadable base."""
    current: Value = owner.of if isinstance(owner, Instance) else owner
    given = owner.arguments if isinstance(owner, Instance) else UNKNOWN
    for _ in range(_MAX_LINEAGE):
        if not isinstance(current, Class):
            break
        code = current.code
        given = (
            Items(given.items, owner, given.is_exact) if isinstance(given, Items) else Items((), owner, False)
        )
        code = code._replace(bound={**code.bound, (code.module, code.node): given})
        yield code
        clauses = (
            each for part in ts.parts(code.node) if part.type == "class_heritage" for each in ts.parts(part)
        )
        extends = next((each for each in clauses if each.type == "extends_clause"), None)
        if extends is None:
            return
        current = evaluator.field(code.at(extends), "value")
        if constructor := _constructor(code.node):
            call = next(
                filter(None, map(ts.call_of, code.module.script.mentions("super", constructor))), None
            )
            given = evaluator.arguments(code.at(call)) if call else UNKNOWN
    yield None


def _keys(evaluator: SupportsEval, owner: Value) -> Iterator[Value]:
    def inner(source: Value) -> Iterator[Value]:
        found = evaluator.deeper(keys, evaluator, source)
        return map(evaluator.value, found.items if isinstance(found, Items) else [UNKNOWN])

    match owner:
        case Record(code):
            for item in ts.parts(ts.field(code.node, "body") or code.node):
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


def _key(evaluator: SupportsEval, item: Expression) -> Value:
    name = ts.field(item.node, "key") or ts.field(item.node, "name") or item.node
    if name.type == "computed_property_name":
        return evaluator.operand(item.at(name))
    return String(ts.key_name(name), item.at(name))


def _candidates(evaluator: SupportsEval, code: Expression, key: str) -> Iterator[Value]:
    for item in map(code.at, reversed(ts.parts(ts.field(code.node, "body") or code.node))):
        if item.node.type == "spread_element":
            yield _spread(evaluator, evaluator.operand(item), key)
        elif not isinstance(name := _key(evaluator, item), String):
            yield Either((UNKNOWN, ABSENT))
        elif name.text == key:
            value = evaluator.value(item.at(ts.field(item.node, "value") or item.node))
            yield _through_getter(evaluator, value, Record(code))
            return
    if code.node.has_error:
        yield UNKNOWN


def _spread(evaluator: SupportsEval, source: Value, key: str) -> Value:
    """The value that `...source` gives the key. An opaque source may lack the key."""
    found: list[Value] = []
    for each in options_of(source):
        found.append(ABSENT if each is False else evaluator.member(each, key))
        if is_opaque(each):
            found.append(ABSENT)
    return either(found)


def _last(candidates: Iterable[Value]) -> Value:
    """The value of a key, from its definitions in reverse order: the first that is surely present ends it."""
    found: list[Value] = []
    for candidate in candidates:
        options = options_of(candidate)
        found += [each for each in options if each is not ABSENT]
        if ABSENT not in options:
            return either(found)
    return either([*found, ABSENT])


def _patched(evaluator: SupportsEval, owner: Patched, key: str) -> Value:
    writes = []
    for write in owner.writes:
        name = evaluator.leniently(partial(evaluator.key, owner.context.at(write.path[0])))
        if name == key:
            writes.append(write._replace(path=write.path[1:]))
        elif name is None:
            writes.append(Write(write.node, "=", write.path[1:]))
    return variables.altered(evaluator, owner.context, evaluator.member(owner.base, key), writes)


def _is_inline(literal: Node) -> bool:
    holder = ts.wrapped(literal).parent
    return holder is not None and holder.type in (
        "array",
        "arguments",
        "required_parameter",
        "optional_parameter",
    )


def _class_member(evaluator: SupportsEval, owner: Instance | Class, key: str) -> Value:
    value: Value = ABSENT
    for code in reversed(list(lineage(evaluator, owner))):
        if code is None:
            value = UNKNOWN
            continue
        if (declared := _declared(evaluator, code, owner, key)) is not None:
            value = declared
        value = variables.altered(evaluator, code, value, _writes(code, key))
    return value


def _through_getter(evaluator: SupportsEval, value: Value, owner: Value) -> Value:
    if isinstance(value, Function) and ts.has_keyword(value.code.node, "get"):
        return evaluator.apply(value.code, value, Items((), owner))
    return value


def _declared(evaluator: SupportsEval, code: Expression, owner: Instance | Class, key: str) -> Value | None:
    for item in ts.parts(ts.field(code.node, "body")):
        if ts.key_name(ts.field(item, "name")) != key or ts.has_keyword(item, "static") != isinstance(
            owner, Class
        ):
            continue
        if item.type == "method_definition" and not ts.has_keyword(item, "set"):
            return _through_getter(evaluator, Function(code.at(item)), owner)
        if ts.field(item, "value"):
            return evaluator.field(code.at(item), "value")
    constructor = _constructor(code.node) if isinstance(owner, Instance) else None
    for parameter in parameters_of(constructor) if constructor else ():
        name = ts.field(parameter, "pattern")
        if name and ts.text_of(name) == key and any(ts.has_keyword(parameter, each) for each in _MODIFIERS):
            return variables.lookup(evaluator, code.at(name), key)
    return None


def _writes(code: Expression, key: str) -> list[Write]:
    """The writes to `this.key`, those in the constructor first."""
    body, writes = ts.field(_constructor(code.node), "body"), []
    for token in code.module.script.mentions(key, code.node):
        access = token.parent
        if access and ts.text_of(ts.field(access, "object")) == "this" and (write := write_at(access)):
            statement = write.node.parent
            writes.append(write._replace(is_sure=statement is not None and statement.parent == body))
    return sorted(writes, key=lambda write: not (body and ts.contains(body, write.node)))


def _constructor(declaration: Node) -> Node | None:
    return next(filter(is_constructor, ts.parts(ts.field(declaration, "body"))), None)


def _first_argument(evaluator: SupportsEval, arguments: Items) -> Value:
    return evaluator.member(arguments, "0")


def _object_keys(evaluator: SupportsEval, arguments: Items) -> Value:
    owner = _first_argument(evaluator, arguments)
    names = keys(evaluator, owner)
    return library.optional(evaluator, names) if isinstance(owner, Either) else names


def _object_entries(evaluator: SupportsEval, arguments: Items, *, with_keys: bool = True) -> Value:
    owner = _first_argument(evaluator, arguments)
    names = keys(evaluator, owner)
    items: list[Value] = []
    for key in names.items:
        value = evaluator.member(owner, key.text) if isinstance(key, String) else UNKNOWN
        items.append(Items((key, value)) if with_keys else value)
    entries = Items(tuple(items), is_exact=names.is_exact)
    return library.optional(evaluator, entries) if isinstance(owner, Either) else entries


def _array_from(evaluator: SupportsEval, arguments: Items) -> Value:
    return (
        library.listed(evaluator, _first_argument(evaluator, arguments))
        if len(arguments.items) == 1
        else UNKNOWN
    )


GLOBAL_FUNCTIONS: dict[str, Callable[[SupportsEval, Items], Value]] = {
    "Object.freeze": _first_argument,
    "Object.seal": _first_argument,
    "Promise.resolve": _first_argument,
    "Promise.all": _first_argument,
    "structuredClone": _first_argument,
    "Object.keys": _object_keys,
    "Object.entries": _object_entries,
    "Object.values": partial(_object_entries, with_keys=False),
    "Object.assign": lambda evaluator, arguments: Merged(tuple(map(evaluator.value, arguments.items))),
    "Array.from": _array_from,
}
