"""The fix that gives tools an entry in `tools.jsonc`."""

from collections.abc import Sequence

from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.catalog import Catalog
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.jsonc_edits import add_members, string_literal
from agents_lsp.workspace.snapshot import Snapshot

_INHERIT = '"inherit": true'


def new_entry(name: str) -> str:
    return f"{string_literal(name)}: {{ {_INHERIT} }}"


def registration_fixes(snap: Snapshot, catalog: Catalog, names: Sequence[str]) -> tuple[Fix, ...]:
    """Never safe: `inherit` claims that someone has read the wording."""
    path = catalog.file.path
    lines, document = snap.lines(path), jsonc_of(snap, path)
    if document.error or catalog.doubtful is None:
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
