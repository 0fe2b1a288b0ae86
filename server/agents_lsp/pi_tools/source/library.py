"""Evaluate JavaScript's string, list and map methods, and Pi's tool factories."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from tree_sitter import Node

from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS
from agents_lsp.pi_tools.source import conditions
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    BuiltinTool,
    Collection,
    Either,
    Expression,
    External,
    Items,
    String,
    SupportsEval,
    Value,
    either,
    is_opaque,
    options_of,
    present,
)
from agents_lsp.syntax import typescript as ts

PI_PACKAGE = re.compile(r"@[\w-]+/pi-(?:coding-agent|ai|tui|agent-core)(?:/|$)")
ANY_LIST = Items((UNKNOWN,), is_exact=False)
_BUILTIN_FACTORY = re.compile(r"create(\w+)Tool(?:Definition)?")
_MAX_STRING_LENGTH = 1 << 20
_MAX_LIST_LENGTH = 5_000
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
    # Two choices may depend on one condition, so their product could hold impossible texts.
    if (
        sum(len(texts) > 1 for texts in known) > 1
        or sum(len(text) for texts in known for text in texts) > _MAX_STRING_LENGTH
    ):
        return UNKNOWN
    is_complete = all(
        len(texts) == len(options_of(piece)) for texts, piece in zip(known, pieces, strict=True)
    )
    strings = [String(ts.joined(list(texts)), origin) for texts in product(*known)]
    return either([*strings, *([] if is_complete else [UNKNOWN])])


def listed(evaluator: SupportsEval, value: Value) -> Items:
    """The items that iterating over the value yields."""
    match value:
        case Items():
            return value
        case Either():
            return concatenated(optional(evaluator, listed(evaluator, each)) for each in present(value))
        case Collection(code):
            return _contents(evaluator, code)
    return ANY_LIST


def optional(evaluator: SupportsEval, items: Items) -> Items:
    return Items(tuple(either([evaluator.value(each), ABSENT]) for each in items.items), is_exact=False)


def concatenated(lists: Iterable[Items]) -> Items:
    items: list[Value | Expression] = []
    is_exact = True
    for each in lists:
        if len(items) > _MAX_LIST_LENGTH:
            return Items((*items[:_MAX_LIST_LENGTH], UNKNOWN), is_exact=False)
        items += each.items
        is_exact &= each.is_exact
    return Items(tuple(items), is_exact=is_exact)


def call_external(evaluator: SupportsEval, code: Expression, callee: External, arguments: Value) -> Value:
    if callee.name and PI_PACKAGE.match(callee.package):
        if callee.name == "defineTool":
            return evaluator.member(arguments, "0")
        if (factory := _BUILTIN_FACTORY.fullmatch(callee.name)) and factory[1].lower() in BUILTIN_TOOLS:
            is_listed = callee.name.endswith("Definition") or factory[1] == "Bash"
            return BuiltinTool(String(factory[1].lower(), code), is_listed)
    return UNKNOWN


def call_method(
    evaluator: SupportsEval, code: Expression, receiver: Value, method: str, arguments: Items
) -> Value:
    match receiver:
        case String(text) if method in _TEXT_METHODS:
            return String(_TEXT_METHODS[method](text), code)
        case String(text) if method in ("replace", "replaceAll"):
            match [evaluator.value(each) for each in arguments.items]:
                case [String(old), String(new)] if (
                    "$" not in new and len(text) * len(new) < _MAX_STRING_LENGTH
                ):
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
    evaluator: SupportsEval, code: Expression, items: Items, method: str, arguments: Items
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
            is_plain = [ts.text_of(each) for each in ts.arguments_of(code.node)] == ["Boolean"]
            kept = []
            for item in items.items:
                holds = conditions.truth_of(
                    evaluator.as_condition(partial(evaluator.value if is_plain else result, item))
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


def _flattened(evaluator: SupportsEval, value: Value) -> Items:
    may_be_list = any(isinstance(each, Items) or is_opaque(each) for each in options_of(value))
    return listed(evaluator, value) if may_be_list else Items((value,))


def _map_method(evaluator: SupportsEval, made: Expression, method: str, arguments: Items) -> Value:
    kind, contents = ts.text_of(ts.field(made.node, "constructor")), _contents(evaluator, made)
    if kind == "Set":
        return contents if method in ("keys", "values") else UNKNOWN
    if method == "entries":
        return contents
    pairs = [evaluator.value(each) for each in contents.items]
    if method in ("keys", "values"):
        column = Items(tuple(evaluator.member(pair, "0" if method == "keys" else "1") for pair in pairs))
        return column if contents.is_exact else optional(evaluator, column)
    if method != "get" or evaluator.in_condition:
        return UNKNOWN
    wanted = UNKNOWN if kind == "WeakMap" else evaluator.member(arguments, "0")
    found: list[Value] = [] if contents.is_exact and isinstance(wanted, String) else [ABSENT]
    for pair in pairs:
        key = evaluator.member(pair, "0") if isinstance(wanted, String) else UNKNOWN
        if not (isinstance(key, String) and isinstance(wanted, String)) or key.text == wanted.text:
            found.append(evaluator.member(pair, "1"))
    return either(found)


def _contents(evaluator: SupportsEval, made: Expression) -> Items:
    """The items of a Map or Set: the initial ones, and those added through the name that holds it."""
    initial = evaluator.member(evaluator.arguments(made), "0")
    lists = [] if initial is ABSENT else [listed(evaluator, initial)]
    holder = ts.wrapped(made.node).parent
    name = ts.field(holder, "name") or ts.field(holder, "key") or ts.field(holder, "left")
    for reference in _references(made.module, ts.field(name, "property") or name) if name else ():
        method, call = ts.method_call(reference) or ("", None)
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
    """References to the same variable, or to any member of that name."""
    word, is_variable = ts.text_of(name), name.type == "identifier"
    for token in module.script.mentions(word):
        if is_variable != (token.type == "identifier"):
            continue
        if not is_variable or module.scopes.find(word, token) == module.scopes.find(word, name):
            yield ts.reference_at(token)
