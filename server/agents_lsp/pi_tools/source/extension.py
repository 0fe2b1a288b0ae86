"""Find an extension's `registerTool` calls, and work out the tools that they register."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.contexts import Contexts, iterated_by
from agents_lsp.pi_tools.source.evaluator import REGISTER_NAME, Evaluator
from agents_lsp.pi_tools.source.library import listed
from agents_lsp.pi_tools.source.model import Extension, Place, Tool, Unresolved
from agents_lsp.pi_tools.source.modules import Module, load, reachable
from agents_lsp.pi_tools.source.routes import Route, Routes
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    BuiltinTool,
    Either,
    Expression,
    Function,
    Items,
    String,
    Value,
    options_of,
    present,
)
from agents_lsp.pi_tools.source.wrapping import unread_code
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_INACTIVE_EXPOSURES = ("deferred", "codemode", "hidden")
_ESCAPE_NODES = (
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
    """The tool definition. None if `registerTool` is passed as a value, or the call is unfinished."""
    is_list: bool = False
    """Whether `definition` is a list of them, as in `tools.forEach(pi.registerTool)`."""


@query
def read_extension(snap: Snapshot, path: str) -> Extension:
    entry = load(snap, path)
    if entry is None:
        return Extension(path, is_read=False)
    modules = reachable(snap, entry)
    contexts = Contexts(snap, modules)
    routes = Routes(snap, entry, modules, contexts)
    found: list[tuple[Route, Tool]] = []
    unresolved = unread_code(snap, entry, modules)
    for site in (site for module in modules for site in _registration_sites(snap, module)):
        for route, tool in _registrations(site, contexts, routes):
            if tool:
                found.append((route, tool._replace(is_certain=tool.is_certain and route.is_certain)))
            else:
                unresolved.append(Unresolved(site.callee.module.place(site.callee.node)))
    tools: dict[tuple[str, Place], Tool] = {}
    for _, tool in sorted(found, key=lambda each: each[0].order):
        first = tools.setdefault((tool.name, tool.place), tool)
        if tool.is_certain and not first.is_certain:
            tools[tool.name, tool.place] = tool
    files = tuple(module.path for module in modules)
    return Extension(path, files, tuple(tools.values()), tuple(dict.fromkeys(unresolved)))


def _registrations(site: Site, contexts: Contexts, routes: Routes) -> Iterator[tuple[Route, Tool | None]]:
    """The tools registered at a site, each with its route. None for a tool whose name is unknown."""
    is_accounted_for = False
    for tools, choices in contexts.cases(partial(_tools, site)):
        route = routes.to(site.callee, choices)
        is_accounted_for |= bool(tools) or route is None
        if route:
            yield from ((route, tool) for tool in tools)
    if not is_accounted_for:
        # A registration that yields nothing must loop over a list that is filled elsewhere.
        yield Route(), None


def _tools(site: Site, evaluator: Evaluator) -> list[Tool | None]:
    value = evaluator.value(site.callee.at(site.definition)) if site.definition else UNKNOWN
    values = map(evaluator.value, listed(evaluator, value).items) if site.is_list else [value]
    return [tool for each in values for tool in _alternatives(site, evaluator, each)]


def _alternatives(site: Site, evaluator: Evaluator, value: Value) -> list[Tool | None]:
    tools: list[Tool | None] = []
    for definition in present(value):
        names = evaluator.member(definition, "name")
        is_certain = not isinstance(value, Either) and not isinstance(names, Either)
        tools += [
            evaluator.leniently(partial(_tool, site, evaluator, definition, name, is_certain))
            if isinstance(name, String) and name.text
            else None
            for name in present(names) or options_of(names)
        ]
    return tools


def _tool(site: Site, evaluator: Evaluator, definition: Value, name: String, is_certain: bool) -> Tool:
    def detail(key: str) -> Value:
        value = evaluator.member(definition, key)
        return Items(tuple(map(evaluator.value, value.items))) if isinstance(value, Items) else value

    wording = detail("promptSnippet"), detail("promptGuidelines"), detail("description")
    read = _text(wording[0]), _texts(wording[1]), _text(wording[2])
    # Name a built-in tool only if all the unknown texts come from that one.
    sources = {
        value.name.text if isinstance(value, BuiltinTool) else None
        for value, text in zip(wording, read, strict=True)
        if text is None
    }
    return Tool(
        name.text,
        name.origin.module.place(name.origin.node),
        site.callee.module.place(site.callee.node),
        *read,
        _is_active(detail("defaultActive"), _text(detail("exposure"))),
        sources.pop() if len(sources) == 1 else None,
        is_certain,
    )


def _text(value: Value) -> str | None:
    return value.text if isinstance(value, String) else "" if value is ABSENT else None


def _texts(value: Value) -> tuple[str, ...] | None:
    if not isinstance(value, Items):
        return () if value is ABSENT else None
    texts = tuple(item.text for item in value.items if isinstance(item, String))
    return texts if len(texts) == len(value.items) else None


def _is_active(default_active: Value, exposure: str | None) -> bool | None:
    if default_active is False or exposure in _INACTIVE_EXPOSURES:
        return False
    return True if (default_active is True or default_active is ABSENT) and exposure is not None else None


def _registration_sites(snap: Snapshot, module: Module) -> Iterator[Site]:
    """Calls of `registerTool` on any receiver, and of the variables that hold it."""
    names: list[tuple[str, Node | None]] = [(REGISTER_NAME, None)]
    for name, scope in names:
        for token in module.script.mentions(name, scope):
            use = ts.reference_at(token)
            if alias := _alias(token, use):
                found = module.scopes.find(alias, token)
                if found and alias != REGISTER_NAME and (alias, found[0]) not in names:
                    names.append((alias, found[0]))
            elif _is_expression(token, use) and (site := _site(snap, Expression(module, use, {}))):
                yield site
            elif _is_misparsed(module, token, use):
                yield Site(Expression(module, token, {}), None)


def _is_expression(token: Node, use: Node) -> bool:
    """Whether the token is a reference, rather than a key, a type, a declaration or a string."""
    if token.type in ("identifier", "shorthand_property_identifier"):
        return ts.field(token.parent, "name") != token
    return use != ts.wrapped(token)


def _is_misparsed(module: Module, token: Node, use: Node) -> bool:
    """Whether a syntax error above, such as an unclosed class, makes a call parse as a declaration."""
    is_misread = module.script.root.has_error and not _is_expression(token, use)
    return is_misread and token.type.endswith("identifier") and module.script.follows_dot(token)


def _alias(token: Node, use: Node) -> str | None:
    holder = _with_method(use, "bind").parent
    if holder and holder.type == "pair_pattern" and ts.field(holder, "key") == token:
        return ts.text_of(ts.field(holder, "value"))
    if holder and holder.type == "variable_declarator" and ts.field(holder, "name") != token:
        return ts.text_of(ts.field(holder, "name"))
    return None


def _with_method(use: Node, method: str) -> Node:
    """`use.method(...)` if that is how it is used, else `use`."""
    access = use.parent
    call = ts.call_of(access) if access and ts.text_of(ts.field(access, "property")) == method else None
    return ts.wrapped(call) if call else use


def _site(snap: Snapshot, use: Expression) -> Site | None:
    # A helper of the same name is read through the call inside it.
    if isinstance(_value(snap, use), Function) or _is_own_method(use):
        return None
    if call := ts.call_of(use.node):
        return Site(use, next(iter(ts.arguments_of(call)), None))
    if (call := _with_method(use.node, "call")) != use.node:
        return Site(use, next(iter(ts.arguments_of(ts.unwrapped(call))[1:]), None))
    if (call := _with_method(use.node, "apply")) != use.node:
        lists = [each for each in ts.arguments_of(ts.unwrapped(call))[1:] if each.type == "array"]
        return Site(use, next(iter(ts.parts(lists[0])), None) if lists else None)
    handed = _with_method(use.node, "bind")
    if call := ts.call_of(handed):
        return Site(use, next(iter(ts.arguments_of(call)), None))
    if receiver := iterated_by(handed):
        return Site(use, receiver, is_list=True)
    while handed.parent and _passes_on(handed.parent, handed):
        handed = ts.wrapped(handed.parent)
    holder = handed.parent
    if holder and (
        holder.type == "variable_declarator"
        or handed in (ts.field(holder, "body"), ts.field(holder, "function"))
    ):
        return Site(use, None)
    if holder is None or holder.type not in _ESCAPE_NODES or ts.field(holder, "left") == handed:
        return None
    following = ts.parts(holder)[ts.parts(holder).index(handed) + 1 :][:1] if holder.type == "ERROR" else []
    return Site(use, next((each for each in following if each.type == "object"), None))


def _passes_on(holder: Node, operand: Node) -> bool:
    """Whether the operand may become the value of the whole."""
    if holder.type == "ternary_expression":
        return ts.field(holder, "condition") != operand
    return holder.type == "binary_expression" and ts.text_of(ts.field(holder, "operator")) in ("??", "||")


def _is_own_method(use: Expression) -> bool:
    if ts.text_of(ts.field(use.node, "object")) != "this":
        return False
    body = next((each for each in ts.ancestors(use.node) if each.type == "class_body"), None)
    methods = (each for each in ts.parts(body) if each.type == "method_definition")
    return any(ts.text_of(ts.field(each, "name")) == REGISTER_NAME for each in methods)


def _value(snap: Snapshot, code: Expression) -> Value:
    return Evaluator(snap, {}, is_lenient=True).value(code)
