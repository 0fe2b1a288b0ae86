"""The places in a module at which tools may get registered."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.evaluator import REGISTER_NAME, Evaluator
from agents_lsp.pi_tools.source.modules import Module
from agents_lsp.pi_tools.source.uses import iterated_by
from agents_lsp.pi_tools.source.values import Expression, Function, Value
from agents_lsp.syntax import typescript
from agents_lsp.syntax.typescript import arguments_of, call_of, field, parts, text_of, unwrapped, wrapped
from agents_lsp.workspace.snapshot import Snapshot

_HANDED_ON = (
    "arguments",
    "pair",
    "object",
    "array",
    "return_statement",
    "assignment_expression",
    "public_field_definition",
    "ERROR",
)


class Site(NamedTuple):
    callee: Expression
    definition: Node | None
    """None where `registerTool` is handed on, or its call is only half typed."""
    is_list: bool = False
    """Whether `definition` is a list of them, as in `tools.forEach(pi.registerTool)`."""


def registration_sites(snap: Snapshot, module: Module) -> Iterator[Site]:
    """Calls of `registerTool` on any receiver, and of the variables that hold it."""
    names: list[tuple[str, Node | None]] = [(REGISTER_NAME, None)]
    for name, scope in names:
        for token in module.script.mentions(name, scope):
            use = typescript.reference_at(token)
            if alias := _alias(token, use):
                found = module.scopes.find(alias, token)
                if found and alias != REGISTER_NAME and (alias, found[0]) not in names:
                    names.append((alias, found[0]))
            elif _is_expression(token, use) and (site := _site(snap, Expression(module, use, {}))):
                yield site
            elif _is_swallowed(module, token, use):
                yield Site(Expression(module, token, {}), None)


def _is_expression(token: Node, use: Node) -> bool:
    """Not a key, a type, a declaration or a string that happens to spell the name."""
    if token.type in ("identifier", "shorthand_property_identifier"):
        return field(token.parent, "name") != token
    return use != wrapped(token)


def _is_swallowed(module: Module, token: Node, use: Node) -> bool:
    """A call that half-typed code above it makes look like a declaration, as in an unclosed class."""
    is_misread = module.script.root.has_error and not _is_expression(token, use)
    return is_misread and token.type.endswith("identifier") and module.script.follows_dot(token)


def _alias(token: Node, use: Node) -> str | None:
    holder = _with_method(use, "bind").parent
    if holder and holder.type == "pair_pattern" and field(holder, "key") == token:
        return text_of(field(holder, "value"))
    if holder and holder.type == "variable_declarator" and field(holder, "name") != token:
        return text_of(field(holder, "name"))
    return None


def _with_method(use: Node, method: str) -> Node:
    """`use.method(...)` if that is how it is used, else `use`."""
    access = use.parent
    call = call_of(access) if access and text_of(field(access, "property")) == method else None
    return wrapped(call) if call else use


def _site(snap: Snapshot, use: Expression) -> Site | None:
    # A helper of the same name is read through the call inside it.
    if isinstance(_value(snap, use), Function) or _is_own_method(use):
        return None
    if call := call_of(use.node):
        return Site(use, next(iter(arguments_of(call)), None))
    if (call := _with_method(use.node, "call")) != use.node:
        return Site(use, next(iter(arguments_of(unwrapped(call))[1:]), None))
    if (call := _with_method(use.node, "apply")) != use.node:
        lists = [each for each in arguments_of(unwrapped(call))[1:] if each.type == "array"]
        return Site(use, next(iter(parts(lists[0])), None) if lists else None)
    handed = _with_method(use.node, "bind")
    if call := call_of(handed):
        return Site(use, next(iter(arguments_of(call)), None))
    if receiver := iterated_by(handed):
        return Site(use, receiver, is_list=True)
    while handed.parent and _passes_on(handed.parent, handed):
        handed = wrapped(handed.parent)
    holder = handed.parent
    if holder and (
        holder.type == "variable_declarator" or handed in (field(holder, "body"), field(holder, "function"))
    ):
        return Site(use, None)
    if holder is None or holder.type not in _HANDED_ON or field(holder, "left") == handed:
        return None
    following = parts(holder)[parts(holder).index(handed) + 1 :][:1] if holder.type == "ERROR" else []
    return Site(use, next((each for each in following if each.type == "object"), None))


def _passes_on(holder: Node, operand: Node) -> bool:
    """Whether the operand may become the value of the whole."""
    if holder.type == "ternary_expression":
        return field(holder, "condition") != operand
    return holder.type == "binary_expression" and text_of(field(holder, "operator")) in ("??", "||")


def _is_own_method(use: Expression) -> bool:
    if text_of(field(use.node, "object")) != "this":
        return False
    body = next((each for each in typescript.ancestors(use.node) if each.type == "class_body"), None)
    methods = (each for each in parts(body) if each.type == "method_definition")
    return any(text_of(field(each, "name")) == REGISTER_NAME for each in methods)


def _value(snap: Snapshot, code: Expression) -> Value:
    return Evaluator(snap, {}, is_lenient=True).value(code)
