"""What the functions of JavaScript and of Pi do to strings, lists and maps."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from tree_sitter import Node

from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS
from agents_lsp.pi_tools.source import conditions, objects
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    BuiltinTool,
    Collection,
    Either,
    Expression,
    Foreign,
    Items,
    Merged,
    String,
    Value,
    either,
    is_opaque,
    options_of,
    present,
)
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import (
    arguments_of,
    field,
    method_call,
    text_of,
    wrapped,
)

if TYPE_CHECKING:
    from agents_lsp.pi_tools.source.evaluator import Evaluator

PI_PACKAGE = re.compile(r"@[\w-]+/pi-(?:coding-agent|ai|tui|agent-core)(?:/|$)")
ANY_LIST = Items((UNKNOWN,), is_exact=False)
_BUILTIN_FACTORY = re.compile(r"create(\w+)Tool(?:Definition)?")
_LONGEST_STRING = 1 << 20
_LONGEST_LIST = 5_000
_TEXT_METHODS: dict[str, Callable[[str], str]] = {
    "trim": str.strip,
    "trimStart": str.lstrip,
    "trimEnd": str.rstrip,
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
}
METHODS = frozenset(
    {
        "bind",
        "join",
        "map",
        "flatMap",
        "filter",
        "concat",
        "get",
        "keys",
        "values",
        "entries",
        "replace",
        "replaceAll",
        *_TEXT_METHODS,
    }
)


def joined(pieces: list[Value], origin: Expression) -> Value:
    known = [[each.text for each in options_of(piece) if isinstance(each, String)] for piece in pieces]
    # Two choices may hang on one condition, so their product could hold texts that never occur.
    if (
        sum(len(texts) > 1 for texts in known) > 1
        or sum(len(text) for texts in known for text in texts) > _LONGEST_STRING
    ):
        return UNKNOWN
    is_complete = all(
        len(texts) == len(options_of(piece)) for texts, piece in zip(known, pieces, strict=True)
    )
    strings = [String(typescript.joined(list(texts)), origin) for texts in product(*known)]
    return either([*strings, *([] if is_complete else [UNKNOWN])])


def listed(evaluator: Evaluator, value: Value) -> Items:
    """What a loop over the value meets."""
    match value:
        case Items():
            return value
        case Either():
            return concatenated(optional(evaluator, listed(evaluator, each)) for each in present(value))
        case Collection(code):
            return _contents(evaluator, code)
    return ANY_LIST


def optional(evaluator: Evaluator, items: Items) -> Items:
    return Items(tuple(either([evaluator.value(each), ABSENT]) for each in items.items), is_exact=False)


def concatenated(lists: Iterable[Items]) -> Items:
    items: list[Value | Expression] = []
    is_exact = True
    for each in lists:
        if len(items) > _LONGEST_LIST:
            return Items((*items[:_LONGEST_LIST], UNKNOWN), is_exact=False)
        items += each.items
        is_exact &= each.is_exact
    return Items(tuple(items), is_exact=is_exact)


def call_foreign(evaluator: Evaluator, code: Expression, callee: Foreign, arguments: Value) -> Value:
    if callee.name and PI_PACKAGE.match(callee.package):
        if callee.name == "defineTool":
            return evaluator.member(arguments, "0")
        if (factory := _BUILTIN_FACTORY.fullmatch(callee.name)) and factory[1].lower() in BUILTIN_TOOLS:
            is_listed = callee.name.endswith("Definition") or factory[1] == "Bash"
            return BuiltinTool(String(factory[1].lower(), code), is_listed)
    return UNKNOWN


def call_method(
    evaluator: Evaluator, code: Expression, receiver: Value, method: str, arguments: Items
) -> Value:
    match receiver:
        case String(text) if method in _TEXT_METHODS:
            return String(_TEXT_METHODS[method](text), code)
        case String(text) if method in ("replace", "replaceAll"):
            match [evaluator.value(each) for each in arguments.items]:
                case [String(old), String(new)] if "$" not in new and len(text) * len(new) < _LONGEST_STRING:
                    return String(text.replace(old, new, 1 if method == "replace" else -1), code)
            return UNKNOWN
        case Items():
            return _list_method(evaluator, code, receiver, method, arguments)
        case Collection(made):
            return _map_method(evaluator, made, method, arguments)
    if method == "bind":
        return receiver if len(arguments.items) == 1 else UNKNOWN
    return evaluator.apply(code, evaluator.member(receiver, method), arguments)


def _list_method(
    evaluator: Evaluator, code: Expression, items: Items, method: str, arguments: Items
) -> Value:
    first = evaluator.member(arguments, "0")

    def result(item: Value | Expression) -> Value:
        given = (item,) if items.is_exact else options_of(evaluator.value(item))
        return either(
            ABSENT if each is ABSENT else evaluator.apply(code, first, Items((each, UNKNOWN, items)))
            for each in given
        )

    match method:
        case "map":
            return Items(tuple(map(result, items.items)), is_exact=items.is_exact)
        case "flatMap":
            return concatenated(_flattened(evaluator, result(item)) for item in items.items)
        case "concat":
            return concatenated(
                [items, *(_flattened(evaluator, evaluator.value(each)) for each in arguments.items)]
            )
        case "filter":
            is_plain = [text_of(each) for each in arguments_of(code.node)] == ["Boolean"]
            kept = []
            for item in items.items:
                holds = conditions.truth_of(
                    evaluator.deciding(partial(evaluator.value if is_plain else result, item))
                )
                if holds is not False:
                    kept.append(Items((item,)) if holds else optional(evaluator, Items((item,))))
            return concatenated([Items((), is_exact=items.is_exact), *kept])
        case "join" if items.is_exact:
            glue = String(",", code) if first is ABSENT else first
            return joined(
                [piece for item in items.items for piece in (glue, evaluator.value(item))][1:], code
            )
        case "values":
            return items
        case "entries":
            return Items(tuple(Items((UNKNOWN, item)) for item in items.items), is_exact=items.is_exact)
    return UNKNOWN


def _flattened(evaluator: Evaluator, value: Value) -> Items:
    may_be_list = any(isinstance(each, Items) or is_opaque(each) for each in options_of(value))
    return listed(evaluator, value) if may_be_list else Items((value,))


def _map_method(evaluator: Evaluator, made: Expression, method: str, arguments: Items) -> Value:
    kind, contents = text_of(field(made.node, "constructor")), _contents(evaluator, made)
    if kind == "Set":
        return contents if method in ("keys", "values") else UNKNOWN
    if method == "entries":
        return contents
    pairs = [evaluator.value(each) for each in contents.items]
    if method in ("keys", "values"):
        column = Items(tuple(evaluator.member(pair, "0" if method == "keys" else "1") for pair in pairs))
        return column if contents.is_exact else optional(evaluator, column)
    if method != "get" or evaluator.is_deciding:
        return UNKNOWN
    wanted = UNKNOWN if kind == "WeakMap" else evaluator.member(arguments, "0")
    found: list[Value] = [] if contents.is_exact and isinstance(wanted, String) else [ABSENT]
    for pair in pairs:
        key = evaluator.member(pair, "0") if isinstance(wanted, String) else UNKNOWN
        if not (isinstance(key, String) and isinstance(wanted, String)) or key.text == wanted.text:
            found.append(evaluator.member(pair, "1"))
    return either(found)


def _contents(evaluator: Evaluator, made: Expression) -> Items:
    """What it starts with, and what is put into it under the name of the variable or member that holds it."""
    initial = evaluator.member(evaluator.arguments(made), "0")
    lists = [] if initial is ABSENT else [listed(evaluator, initial)]
    holder = wrapped(made.node).parent
    name = field(holder, "name") or field(holder, "key") or field(holder, "left")
    for reference in _references(made.module, field(name, "property") or name) if name else ():
        method, call = method_call(reference) or ("", None)
        if call is None or method not in ("set", "add"):
            continue
        receivers = options_of(evaluator.value(made.at(reference)))
        if any(isinstance(each, Collection) and each.code.node == made.node for each in receivers):
            given = evaluator.arguments(made.at(call))
            lists.append(optional(evaluator, Items((given,)) if method == "set" else given))
        elif any(map(is_opaque, receivers)):
            lists.append(ANY_LIST)
    return concatenated(lists)


def _references(module: Module, name: Node) -> Iterator[Node]:
    """To the same variable, or to any member of that name."""
    word, is_variable = text_of(name), name.type == "identifier"
    for token in module.script.mentions(word):
        if is_variable != (token.type == "identifier"):
            continue
        if not is_variable or module.scopes.find(word, token) == module.scopes.find(word, name):
            yield typescript.reference_at(token)


def _first(evaluator: Evaluator, arguments: Items) -> Value:
    return evaluator.member(arguments, "0")


def _keys(evaluator: Evaluator, arguments: Items) -> Value:
    owner = _first(evaluator, arguments)
    keys = objects.keys(evaluator, owner)
    return optional(evaluator, keys) if isinstance(owner, Either) else keys


def _entries(evaluator: Evaluator, arguments: Items, *, with_keys: bool = True) -> Value:
    owner = _first(evaluator, arguments)
    keys = objects.keys(evaluator, owner)
    items: list[Value] = []
    for key in keys.items:
        value = evaluator.member(owner, key.text) if isinstance(key, String) else UNKNOWN
        items.append(Items((key, value)) if with_keys else value)
    entries = Items(tuple(items), is_exact=keys.is_exact)
    return optional(evaluator, entries) if isinstance(owner, Either) else entries


def _array_from(evaluator: Evaluator, arguments: Items) -> Value:
    return listed(evaluator, _first(evaluator, arguments)) if len(arguments.items) == 1 else UNKNOWN


FUNCTIONS: dict[str, Callable[[Evaluator, Items], Value]] = {
    "Object.freeze": _first,
    "Object.seal": _first,
    "Promise.resolve": _first,
    "Promise.all": _first,
    "structuredClone": _first,
    "Object.keys": _keys,
    "Object.entries": _entries,
    "Object.values": partial(_entries, with_keys=False),
    "Object.assign": lambda evaluator, arguments: Merged(tuple(map(evaluator.value, arguments.items))),
    "Array.from": _array_from,
}
