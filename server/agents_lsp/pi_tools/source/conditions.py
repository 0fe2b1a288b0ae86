"""Evaluate conditions and reachability. None means that the answer depends on run-time state."""

from collections.abc import Iterator

from tree_sitter import Node

from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    Either,
    Expression,
    String,
    SupportsEval,
    Value,
    is_opaque,
)
from agents_lsp.syntax import typescript as ts

_EXITS = ("return", "continue", "break")
_BRANCHES = ("switch_case", "switch_default", "catch_clause", "for_statement", "while_statement")
_MAX_EXITS = 50


def truth(evaluator: SupportsEval, code: Expression, condition: Node | None) -> bool | None:
    return (
        truth_of(evaluator.as_condition(lambda: evaluator.value(code.at(condition)))) if condition else None
    )


def truth_of(value: Value) -> bool | None:
    match value:
        case bool():
            return value
        case String(text):
            return bool(text)
        case Either(options):
            answers = set(map(truth_of, options))
            return answers.pop() if len(answers) == 1 else None
    return None if is_opaque(value) else value is not ABSENT


def unary(evaluator: SupportsEval, code: Expression) -> Value:
    operator = ts.text_of(ts.field(code.node, "operator"))
    holds = truth(evaluator, code, ts.field(code.node, "argument")) if operator == "!" else None
    return ABSENT if operator == "void" else UNKNOWN if holds is None else not holds


def compare(evaluator: SupportsEval, code: Expression, operator: str) -> Value:
    if operator not in ("===", "!==", "==", "!="):
        return UNKNOWN
    left, right = evaluator.field(code, "left"), evaluator.field(code, "right")
    if isinstance(left, String) and isinstance(right, String):
        return (left.text == right.text) == operator.startswith("=")
    if isinstance(left, bool) and isinstance(right, bool):
        return (left == right) == operator.startswith("=")
    return UNKNOWN


def is_reached(evaluator: SupportsEval, code: Expression) -> bool | None:
    """Whether the code runs whenever the function around it does. Errors that are thrown do not count."""
    function = ts.function_around(code.node)
    reached = _branches_hold(evaluator, code, function)
    if not reached or function is None:
        return reached
    for count, leaving in enumerate(_earlier_exits(code, function)):
        if count == _MAX_EXITS:
            return None
        leaves = _branches_hold(evaluator, code.at(leaving), function, beside=code.node)
        if leaves is not False:
            return False if leaves else None
    return True


def _branches_hold(
    evaluator: SupportsEval, code: Expression, function: Node | None, beside: Node | None = None
) -> bool | None:
    """Whether the conditions around the code hold, up to its common ancestor with `beside`."""
    result: bool | None = True
    inner = code.node
    for outer in ts.ancestors(code.node):
        if outer == function:
            break
        if beside and ts.contains(outer, beside):
            # Another branch of the same `if` or `switch` does not run before this one.
            return False if outer.type in ("if_statement", "switch_body") else result
        holds = _leads_to(evaluator, code.at(outer), inner)
        if holds is False:
            return False
        if holds is None or (beside and outer.type in (*ts.LOOPS, "try_statement")):
            result = None
        inner = outer
    return result


def _leads_to(evaluator: SupportsEval, outer: Expression, inner: Node) -> bool | None:
    node = outer.node
    if node.type in ("if_statement", "ternary_expression") and inner != ts.field(node, "condition"):
        holds = truth(evaluator, outer, ts.field(node, "condition"))
        return None if holds is None else holds == (inner == ts.field(node, "consequence"))
    if node.type == "binary_expression" and inner == ts.field(node, "right"):
        operator = ts.text_of(ts.field(node, "operator"))
        if operator in ("&&", "||", "??"):
            holds = None if operator == "??" else truth(evaluator, outer, ts.field(node, "left"))
            return None if holds is None else holds == (operator == "&&")
    return None if node.type in _BRANCHES and not ts.counted_list(node) else True


def _earlier_exits(code: Expression, function: Node) -> Iterator[Node]:
    for word in _EXITS:
        for keyword in code.module.script.exits(word, function):
            statement = keyword.parent
            if statement is None or statement.end_byte > code.node.start_byte:
                break
            targets = ts.LOOPS if word == "continue" else (*ts.LOOPS, "switch_statement")
            left = (
                function
                if word == "return"
                else next((each for each in ts.ancestors(statement) if each.type in targets), None)
            )
            if left and ts.contains(left, code.node):
                yield statement
