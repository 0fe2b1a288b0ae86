"""Find how an extension affects Pi's start-up, apart from its tools and prompt hooks."""

import os
import re
from collections.abc import Iterator

from agents_lsp.pi_tools.source.model import Place
from agents_lsp.pi_tools.source.modules import Module, imported_by, is_own, is_used, module_at
from agents_lsp.syntax import typescript as ts
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_OTHER_APIS = (
    *("setModel", "registerMcpServer", "registerPendingNamespace"),
    *("registerVirtualModel", "prepareLoadout", "project_trust"),
)
_ON_DEMAND = ("registerCommand", "registerShortcut")
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*(?=/|\Z)")
_PROVIDED_PACKAGES = re.compile(
    r"typebox|@sinclair/typebox|assert|async_hooks|buffer|child_process|cluster|console|constants|crypto"
    r"|dgram|diagnostics_channel|dns|domain|events|fs|http[2s]?|inspector|module|net|os|path|perf_hooks"
    r"|process|punycode|querystring|readline|repl|stream|string_decoder|timers|tls|tty|url|util|v8|vm"
    r"|wasi|worker_threads|zlib|@(?:earendil-works|mariozechner)/pi-[\w-]+"
)


def load_failures(snap: Snapshot, files: tuple[str, ...]) -> Iterator[str]:
    """Why Pi cannot load the extension whose entry is `files[0]`, as clauses for a message."""
    modules = [module_at(snap, path) for path in files]
    entry = modules[0]
    if broken := [module for module in modules if module.script.root.has_error]:
        yield f"seems to have a syntax error in {snap.label(broken[0].path)}"
    elif "default" not in entry.exports and entry.assigned is None:
        yield "has no default export"
    elif (export := entry.exports.get("default")) and export.node.type in ("object", "string", "number"):
        yield "has a default export that is no function"
    for module in modules:
        for specifier, node in module.imports.items():
            is_static = node.parent is not None and node.parent.type != "arguments"
            if is_static and _is_missing(snap, module, specifier):
                yield f"imports {code(specifier)}, which was not found"


def other_apis_used(snap: Snapshot, files: tuple[str, ...]) -> Iterator[str]:
    """The Pi APIs that the extension uses and that can change the model, the tools or project trust."""
    modules = [module_at(snap, path) for path in files]
    for api in _OTHER_APIS:
        if any(
            is_used(snap, modules, module, token) and not is_on_demand(snap, module.place(token))
            for module in modules
            for token in module.script.mentions(api)
        ):
            yield api


def registers_providers(snap: Snapshot, files: tuple[str, ...]) -> bool:
    scripts = (module_at(snap, path).script for path in files)
    return any(
        ts.call_of(ts.reference_at(each))
        for script in scripts
        for each in script.mentions("registerProvider")
    )


def is_on_demand(snap: Snapshot, place: Place) -> bool:
    """Whether the code is in a command or a shortcut, and so cannot run before the first request."""
    module = module_at(snap, place.path)
    offset = len(snap.read(place.path).text[: place.span.start].encode(errors="replace"))
    node = module.script.root.descendant_for_byte_range(offset, offset)
    return node is not None and any(
        each.type == "arguments"
        and ts.text_of(ts.field(ts.field(each.parent, "function"), "property")) in _ON_DEMAND
        for each in ts.ancestors(node)
    )


def _is_missing(snap: Snapshot, module: Module, specifier: str) -> bool:
    folder = os.path.dirname(module.path)
    if is_own(specifier):
        is_absent = snap.entry(paths.resolve(folder, specifier)).kind is Kind.MISSING
        return is_absent and not imported_by(snap, module, specifier)
    package = _PACKAGE.match(specifier)
    if package is None or _PROVIDED_PACKAGES.fullmatch(package[0]):
        return False
    return all(
        snap.entry(paths.resolve(each, f"node_modules/{package[0]}")).kind is Kind.MISSING
        for each in paths.ancestors(folder)
    )
