"""Whether an extension uses a piece of a module. It may import the module for something else."""

from collections.abc import Iterator

from tree_sitter import Node

from agents_lsp.pi_tools.source.flow import enclosing_function
from agents_lsp.pi_tools.source.modules import Module, imported_by
from agents_lsp.pi_tools.source.scopes import declared_by
from agents_lsp.syntax.typescript import ancestors, field, literal_text, text_of
from agents_lsp.workspace.snapshot import Snapshot

_NO_USES = ("import_specifier", "import_clause", "export_specifier", "export_statement", "type_query")
_MOST_MENTIONS = 300


def is_used(snap: Snapshot, modules: list[Module], module: Module, node: Node) -> bool:
    """`modules` starts with the entry, all of which counts as used. So does whatever is in doubt."""
    pending, seen = [(module, node)], set()
    for module, node in pending:
        if module is modules[0] or len(pending) > _MOST_MENTIONS or enclosing_function(node) is None:
            return True
        statement = [node, *ancestors(node)][-2]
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
    # A name may come by way of other modules, but `default` is taken from this one.
    names = exported - {"default"}
    for alias, binding in importer.scopes.declared_in(importer.script.root).items():
        key = binding.steps[-1].key if binding.steps else "default"
        source = literal_text(field(binding.source, "source"))
        if source and key in exported and (key != "default" or imported_by(snap, importer, source) is module):
            names.add(alias)
    yield from _mentions(importer, names)
    if (
        is_entry
        and (factory := importer.exports.get("default"))
        and (factory.name or text_of(factory.node)) in names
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
            is_use = holder and holder.type not in _NO_USES and field(holder, "name") != token
            if is_use and token.type.endswith(("identifier", "identifier_pattern")):
                yield module, token
