"""Helpers that several bundle rules share."""

from collections.abc import Iterator, Sequence

from agents_lsp.hosts.pi.resources.model import Resource
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.catalog import Catalog
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.origins import source_files
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.pi_tools.source.effects import Effect, Kind, effects_of
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.jsonc_edits import add_members, string_literal
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_INHERIT = '"inherit": true'


def own_effects(snap: Snapshot, bundle: Bundle, *kinds: Kind) -> Iterator[tuple[Resource, Effect]]:
    """What each of the bundle's own extensions does. Third-party code is not read."""
    for entry in bundle.entries:
        for path in source_files(snap, entry):
            yield from ((entry, each) for each in effects_of(snap, path) if each.kind in kinds)


def name_of(bundle: Bundle, entry: Resource) -> str:
    return code(paths.relative(entry.path, bundle.root))


def new_entry(name: str) -> str:
    return f"{string_literal(name)}: {{ {_INHERIT} }}"


def registration_fixes(snap: Snapshot, catalog: Catalog, names: Sequence[str]) -> tuple[Fix, ...]:
    """The fix that adds tools to `tools.jsonc`. Unsafe, as `inherit` claims that the wording was reviewed."""
    path = catalog.file.path
    lines, document = snap.lines(path), jsonc_of(snap, path)
    if document.error or catalog.uncertain_keys is None:
        return ()
    absent, changes = [], []
    for name in names:
        body = catalog.table.get(name) if catalog.table else None
        if body is None:
            absent.append(new_entry(name))
        elif inherit := body.get("inherit"):
            changes.append((inherit.span, "true"))
        else:
            changes += add_members(lines, document, body, [_INHERIT])
    if absent:
        changes += add_members(lines, document, catalog.table, absent)
    title = f"Register {listed([*map(code, names)])} in `tools.jsonc` as reviewed"
    return (Fix(title, tuple(Edit(snap.entry(path).real, span, text) for span, text in changes)),)
