"""The tools that one extension registers."""

from collections.abc import Iterator
from functools import partial

from agents_lsp.pi_tools.source.contexts import Contexts
from agents_lsp.pi_tools.source.evaluator import Evaluator
from agents_lsp.pi_tools.source.library import listed
from agents_lsp.pi_tools.source.model import Extension, Place, Tool, Unresolved
from agents_lsp.pi_tools.source.modules import load, reachable
from agents_lsp.pi_tools.source.routes import Route, Routes
from agents_lsp.pi_tools.source.sites import Site, registration_sites
from agents_lsp.pi_tools.source.values import (
    ABSENT,
    UNKNOWN,
    BuiltinTool,
    Either,
    Items,
    String,
    Value,
    options_of,
    present,
)
from agents_lsp.pi_tools.source.wrapping import unread_code
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_INACTIVE_EXPOSURES = ("deferred", "codemode", "hidden")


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
    for site in (site for module in modules for site in registration_sites(snap, module)):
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
    """None stands for a name that cannot be known."""
    is_accounted_for = False
    for tools, choices in contexts.cases(partial(_tools, site)):
        route = routes.to(site.callee, choices)
        is_accounted_for |= bool(tools) or route is None
        if route:
            yield from ((route, tool) for tool in tools)
    if not is_accounted_for:
        # Nobody writes a registration for nothing, so its list is filled out of our sight.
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
    # A built-in's wording may stand in for what is missing only if all of that comes from it.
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
