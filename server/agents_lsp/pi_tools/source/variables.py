"""The value of a variable: what its declaration gives it, and what later code does to it."""

from collections.abc import Iterable

from tree_sitter import Node

from agents_lsp.pi_tools.source import library
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.scopes import Binding, Step, Write, binder_node, parameters_of
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    Either,
    Expression,
    Function,
    Items,
    Merged,
    Patched,
    Record,
    SupportsEval,
    Value,
    either,
    is_opaque,
    options_of,
    present,
)
from agents_lsp.syntax import typescript as ts

_MAX_WRITES = 200


def lookup(evaluator: SupportsEval, code: Expression, name: str) -> Value:
    found = code.module.scopes.find(name, code.node)
    if found is None:
        return code.module if name == "exports" else UNKNOWN
    scope, binding = found
    value = _declared(evaluator, code.at(binding.source), binding)
    for step in binding.steps:
        value = _unpacked(evaluator, code, value, step)
    writes = code.module.scopes.writes(name, scope)
    return altered(evaluator, code, value, _before(code.node, scope, writes))


def altered(evaluator: SupportsEval, context: Expression, value: Value, writes: Iterable[Write]) -> Value:
    for count, write in enumerate(writes):
        if count == _MAX_WRITES:
            return either([value, UNKNOWN])
        if write.path:
            value = either(_patched(each, write, context) for each in options_of(value))
        elif write.operation == "argument":
            if isinstance(value, Items | Record) and _is_altered_by_callee(evaluator, context, write):
                value = (
                    library.concatenated([value, library.ANY_LIST])
                    if isinstance(value, Items)
                    else Merged((value, UNKNOWN))
                )
        elif write.node in evaluator.open_writes:
            value = either([value, UNKNOWN])
        else:
            evaluator.open_writes.add(write.node)
            try:
                value = _written(evaluator, context.at(write.node), value, write)
            finally:
                evaluator.open_writes.remove(write.node)
    return value


def _patched(value: Value, write: Write, context: Expression) -> Value:
    if isinstance(value, Patched) and value.context is context:
        return Patched(value.base, (*value.writes, write), context)
    return (
        value
        if value is ABSENT or isinstance(value, Function | Module)
        else Patched(value, (write,), context)
    )


def _written(evaluator: SupportsEval, code: Expression, old: Value, write: Write) -> Value:
    operand = evaluator.value(code.at(write.operand)) if write.operand else UNKNOWN
    match write.operation:
        case "=":
            new = operand
        case "??=" | "||=":
            new = either([*present(old), operand])
        case "+=" if write.is_sure:
            new = library.joined([old, operand], code)
        case "assign":
            new = Merged((old, *map(evaluator.value, evaluator.arguments(code).items[1:])))
        case "push" | "unshift":
            added = evaluator.arguments(code)
            lists = [
                library.listed(evaluator, old),
                added if write.is_sure else library.optional(evaluator, added),
            ]
            return library.concatenated(lists if write.operation == "push" else reversed(lists))
        case "sort" | "reverse" | "pop" | "shift":
            return library.optional(evaluator, library.listed(evaluator, old))
        case _:
            new = UNKNOWN
    return new if write.is_sure else either([old, new])


def _is_altered_by_callee(evaluator: SupportsEval, context: Expression, write: Write) -> bool:
    name = ts.field(write.node, "function")
    if (
        name is None
        or name.type != "identifier"
        or write.node in evaluator.open_writes
        or write.operand is None
    ):
        return False
    evaluator.open_writes.add(write.node)
    try:
        callee = evaluator.leniently(lambda: evaluator.value(context.at(name)))
    finally:
        evaluator.open_writes.remove(write.node)
    if not isinstance(callee, Function):
        return False
    index = ts.arguments_of(write.node).index(write.operand)
    return any(
        each.operation != "argument" and (each.path or each.operand is None)
        for parameter in parameters_of(callee.code.node)[index : index + 1]
        for each in callee.code.module.scopes.writes(
            ts.text_of(ts.field(parameter, "pattern") or parameter), callee.code.node
        )
    )


def _before(reader: Node, scope: Node, writes: list[Write]) -> list[Write]:
    """The writes that may have happened when the variable is read, those of other functions last."""
    if not writes:
        return []
    around = [each for each in ts.ancestors(reader) if ts.contains(scope, each)]
    function = ts.function_around(reader)
    is_deferred = any(each.type in ts.FUNCTIONS and each != scope for each in around)
    loops = [each for each in around if each.type in ts.LOOPS and each != scope]
    in_order, others = [], []
    for write in writes[: _MAX_WRITES + 1]:
        statement = write.node.parent
        if write.operation == "argument" and ts.contains(write.node, reader):
            continue
        is_earlier = write.node.end_byte <= reader.start_byte or reader.type == "export_statement"
        if (
            is_earlier
            and statement
            and statement.type == "expression_statement"
            and statement.parent in around
        ):
            in_order.append(write._replace(is_sure=True))
        elif ts.function_around(write.node) != function:
            others.append(write)
        elif is_earlier or is_deferred or any(ts.contains(loop, write.node) for loop in loops):
            in_order.append(write)
    return in_order + others


def _declared(evaluator: SupportsEval, code: Expression, binding: Binding) -> Value:
    if binding.is_parameter or code.node.type == "for_in_statement":
        return evaluator.bound(code.at(binder_node(code.node)))
    match code.node.type:
        case "import_statement":
            return evaluator.imported(code.module, ts.literal_text(ts.field(code.node, "source")))
        case "import_require_clause":
            return evaluator.required(code.module, ts.literal_text(ts.field(code.node, "source")))
        case "variable_declarator":
            return evaluator.field(code, "value") if ts.field(code.node, "value") else ABSENT
    return evaluator.value(code)


def _unpacked(evaluator: SupportsEval, code: Expression, whole: Value, step: Step) -> Value:
    if step.key is None:
        return UNKNOWN
    if step.rest_after is not None:
        if not step.key.isdecimal():
            return Merged((whole,), step.rest_after)
        return Items(whole.items[int(step.key) :]) if isinstance(whole, Items) and whole.is_exact else UNKNOWN
    value = evaluator.member(whole, step.key)
    if isinstance(whole, Either) and ABSENT in whole.options:
        value = either([value, ABSENT])
    options = options_of(value)
    if step.default and any(each is ABSENT or is_opaque(each) for each in options):
        return either(
            [*(each for each in options if each is not ABSENT), evaluator.value(code.at(step.default))]
        )
    return value
