"""The tools that one extension registers."""

from functools import partial

from agents_lsp.hosts.pi.source.contexts import Contexts
from agents_lsp.hosts.pi.source.evaluator import Evaluator
from agents_lsp.hosts.pi.source.model import Extension, Place, Tool, Unresolved
from agents_lsp.hosts.pi.source.modules import load, reachable
from agents_lsp.hosts.pi.source.sites import Site, registration_sites, unread_code
from agents_lsp.hosts.pi.source.values import ABSENT, UNKNOWN, Items, String, UnboundError, Value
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
    tools: dict[tuple[str, Place], Tool] = {}
    unresolved = list(unread_code(snap, entry, modules))
    for module in modules:
        for site in registration_sites(snap, module):
            for tool in contexts.answers(partial(_tool, site)):
                if tool:
                    tools.setdefault((tool.name, tool.place), tool)
                else:
                    unresolved.append(Unresolved(module.place(site.callee.node)))
    files = tuple(module.path for module in modules)
    return Extension(path, files, tuple(tools.values()), tuple(dict.fromkeys(unresolved)))


def _tool(site: Site, evaluator: Evaluator) -> Tool | None:
    definition = evaluator.value(site.callee.at(site.definition)) if site.definition else UNKNOWN
    name = evaluator.member(definition, "name")
    if not isinstance(name, String) or not name.text:
        return None

    def detail(key: str) -> Value:
        # Only the name is worth a search for callers.
        try:
            value = evaluator.member(definition, key)
            return Items(tuple(map(evaluator.value, value.items))) if isinstance(value, Items) else value
        except UnboundError:
            return UNKNOWN

    return Tool(
        name.text,
        name.origin.module.place(name.origin.node),
        site.callee.module.place(site.callee.node),
        _text(detail("promptSnippet")),
        _texts(detail("promptGuidelines")),
        _text(detail("description")),
        _is_active(detail("defaultActive"), _text(detail("exposure"))),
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
