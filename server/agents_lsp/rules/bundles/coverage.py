"""What the check of a bundle takes in, and what it cannot."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import Presence
from agents_lsp.pi_tools.bundle.apply import text_files
from agents_lsp.pi_tools.bundle.manifests import listing_faults
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of, owner_of
from agents_lsp.pi_tools.bundle.origins import source_files
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot


class Coverage(NamedTuple):
    files: Sequence[str]
    texts: Sequence[str]
    """Those of `files` whose text goes into the prompt."""
    tools: Sequence[str]
    unresolved: Sequence[str]
    """The extensions, and the broken lists of extensions, that may bring more tools."""
    notes: Sequence[str]


def coverage_of(snap: Snapshot, bundle: Bundle) -> Coverage:
    texts = text_files(snap, bundle)
    # Without a catalog there is nothing to check a tool against.
    has_catalog = bundle.catalog.file.exists
    read = extensions_of(snap, bundle) if has_catalog or owner_of(snap, bundle) else []
    checked, faults = (read, listing_faults(snap, bundle.root)) if has_catalog else ([], ())
    return Coverage(
        [
            *(file.path for file in bundle.config_files),
            *texts,
            *(path for each in read for path in each.files),
        ],
        texts,
        [tool.name for each in checked for tool in each.tools],
        [*(each.path for each in checked if not each.is_resolved), *(each.path for each in faults)],
        [*_built_entry_notes(snap, bundle)] if read and not snap.inputs.live else [],
    )


def _built_entry_notes(snap: Snapshot, bundle: Bundle) -> Iterator[str]:
    for entry in bundle.entries:
        if entry.presence is Presence.UNSEEN and (sources := source_files(snap, entry)):
            names = listed([code(snap.label(path)) for path in sources])
            yield f"{code(snap.label(entry.path))} is git-ignored, so {names} stood in for it in the check."
