"""Source files, their exports and relative imports, and which of their code an extension uses."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.model import Place
from agents_lsp.pi_tools.source.scopes import Scopes, declared_by
from agents_lsp.syntax import typescript as ts
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.paths import SCRIPT_SUFFIXES
from agents_lsp.workspace.snapshot import Snapshot

# TypeScript imports a file by the name that it will have once compiled.
_SOURCE_SUFFIXES = {".js": (".ts", ".tsx"), ".mjs": (".mts",), ".cjs": (".cts",), ".jsx": (".tsx",)}
NON_USES = ("import_specifier", "import_clause", "export_specifier", "export_statement", "type_query")
_LARGE_BYTES = 1_000_000
_MAX_MENTIONS = 300


class Export(NamedTuple):
    node: Node
    """With a `name`, the statement that exports it; else the exported expression."""
    name: str | None = None
    """The local name, or the name in `source`. `*` stands for that whole module."""
    source: str | None = None


class Module:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.script = ts.Script(text, jsx=path.endswith("x"))
        self.scopes = Scopes(self.script)
        self.exports: dict[str, Export] = {}
        self.star_sources: list[str] = []
        self.assigned: Node | None = None
        """What CommonJS code assigns to `module.exports`."""
        self.imports = dict(self._specifiers())
        """Each module that it loads when it runs, and where."""
        for statement in self.script.root.named_children:
            if statement.type == "export_statement":
                self._add_exports(statement)
        for token in self.script.mentions("exports"):
            self._add_assigned_export(ts.reference_at(token))

    def place(self, node: Node) -> Place:
        return Place(self.path, self.script.span(node))

    def _specifiers(self) -> Iterator[tuple[str, Node]]:
        for word in ("import", "export", "require"):
            for token in self.script.mentions(word):
                # The keyword of a dynamic import has a node of its own around it.
                call = ts.call_of(token.parent if token.parent and token.parent.type == "import" else token)
                source = next(iter(ts.arguments_of(call)), None) if call else ts.field(token.parent, "source")
                if source and (specifier := ts.literal_text(source)) and not _is_type_only(token):
                    yield specifier, source

    def _add_assigned_export(self, holder: Node) -> None:
        if ts.text_of(holder) not in ("exports", "module.exports") or (parent := holder.parent) is None:
            return
        if ts.field(parent, "left") == holder and ts.text_of(holder) == "module.exports":
            self.assigned = ts.field(parent, "right")
        elif ts.field(parent.parent, "left") == parent and (value := ts.field(parent.parent, "right")):
            key = ts.field(parent, "property") or ts.field(parent, "index")
            self.exports[ts.key_name(key)] = Export(value)

    def _add_exports(self, statement: Node) -> None:
        source, tokens = (
            ts.literal_text(ts.field(statement, "source")),
            {each.type for each in statement.children},
        )
        if "default" in tokens and (
            value := ts.field(statement, "declaration") or ts.field(statement, "value")
        ):
            self.exports["default"] = Export(value)
            return
        if "=" in tokens:
            self.assigned = next(iter(ts.parts(statement)), None)
        self.exports.update((name, Export(statement, name)) for name, _ in declared_by(statement))
        if source and "*" in tokens:
            self.star_sources.append(source)
        for clause in ts.parts(statement):
            for item in ts.parts(clause) if clause.type in ("export_clause", "namespace_export") else ():
                name = ts.field(item, "name")
                exported = ts.key_name(ts.field(item, "alias") or name or item)
                self.exports[exported] = Export(statement, ts.key_name(name) if name else "*", source)


@query
def module_at(snap: Snapshot, real_path: str) -> Module:
    content = snap.read(real_path)
    return Module(real_path, content.text if content.is_legible else "")


def is_own(specifier: str) -> bool:
    """Whether an import names a file of the same package."""
    is_relative = specifier in (".", "..") or specifier.startswith(("./", "../"))
    return is_relative and "node_modules" not in specifier.split("/")


def imported_by(snap: Snapshot, importer: Module, specifier: str) -> Module | None:
    return load(snap, paths.resolve(os.path.dirname(importer.path), specifier)) if is_own(specifier) else None


def load(snap: Snapshot, path: str) -> Module | None:
    """Resolve an import path, with or without its suffix or `index`, to a parsed module."""
    stem, suffix = os.path.splitext(path)
    candidates = (
        *([path] if suffix in SCRIPT_SUFFIXES else []),
        *(stem + each for each in _SOURCE_SUFFIXES.get(suffix, ())),
        *(base + each for base in (path, paths.child(path, "index")) for each in SCRIPT_SUFFIXES),
    )
    real = next((snap.entry(each).real for each in candidates if snap.is_file(each)), None)
    module = module_at(snap, real) if real and snap.read(real).is_legible else None
    return module if module and module.script.is_parsed else None


def reachable(snap: Snapshot, entry: Module) -> list[Module]:
    modules, seen = [entry], {entry.path}
    for module in modules:
        for specifier in module.imports:
            if (found := imported_by(snap, module, specifier)) and found.path not in seen:
                seen.add(found.path)
                modules.append(found)
    return modules


def is_large(modules: Iterable[Module]) -> bool:
    """Whether there is so much code that following all its calls would take seconds."""
    return sum(module.script.root.end_byte for module in modules) > _LARGE_BYTES


def is_used(snap: Snapshot, modules: list[Module], module: Module, node: Node) -> bool:
    """Whether the entry, `modules[0]`, may use this node. It may import the module for something else."""
    pending, seen = [(module, node)], set()
    for module, node in pending:
        if module is modules[0] or len(pending) > _MAX_MENTIONS or ts.function_around(node) is None:
            return True
        statement = [node, *ts.ancestors(node)][-2]
        if statement in seen:
            continue
        seen.add(statement)
        names = {name for name, _ in declared_by(statement)}
        exported = {
            key
            for key, export in module.exports.items()
            if export.source is None and (export.name in names or export.node.parent == statement)
        }
        if not names and not exported:
            return True
        pending += _mentions(module, names)
        for importer in modules if exported else ():
            pending += _uses(snap, importer, module, exported, is_entry=importer is modules[0])
    return False


def _uses(
    snap: Snapshot, importer: Module, module: Module, exported: set[str], *, is_entry: bool
) -> Iterator[tuple[Module, Node]]:
    if importer is module:
        return
    # A named export may be re-exported on the way, but `default` must come from this module.
    names = exported - {"default"}
    for alias, binding in importer.scopes.declared_in(importer.script.root).items():
        key = binding.steps[-1].key if binding.steps else "default"
        source = ts.literal_text(ts.field(binding.source, "source"))
        if source and key in exported and (key != "default" or imported_by(snap, importer, source) is module):
            names.add(alias)
    yield from _mentions(importer, names)
    if (
        is_entry
        and (factory := importer.exports.get("default"))
        and (factory.name or ts.text_of(factory.node)) in names
    ):
        yield importer, factory.node
    for key, export in importer.exports.items():
        is_renamed = export.name in exported and (is_entry or key != export.name or key == "default")
        if is_renamed and export.source and imported_by(snap, importer, export.source) is module:
            yield importer, export.node
    for specifier, source_node in importer.imports.items():
        is_dynamic = source_node.parent and source_node.parent.type == "arguments"
        if is_dynamic and "default" in exported and imported_by(snap, importer, specifier) is module:
            yield importer, source_node


def _mentions(module: Module, names: set[str]) -> Iterator[tuple[Module, Node]]:
    for name in sorted(names):
        for token in module.script.mentions(name):
            holder = token.parent
            is_use = holder and holder.type not in NON_USES and ts.field(holder, "name") != token
            if is_use and token.type.endswith(("identifier", "identifier_pattern")):
                yield module, token


def _is_type_only(keyword: Node) -> bool:
    return ts.text_of(keyword.next_sibling) == "type"
