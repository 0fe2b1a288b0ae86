"""All instruction files of a repository, and those that refer to one file."""

from collections.abc import Iterator

from agents_lsp.analysis.definitions import TOP_FOLDERS, definitions_in, has_definitions
from agents_lsp.analysis.discovery import own_files, start_folders
from agents_lsp.analysis.verdicts import InstructionFile, Start, start_in, verdicts
from agents_lsp.hosts.registry import MARKER_NAMES
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import tree


def all_starts(snap: Snapshot, within: str | None = None) -> Iterator[Start]:
    """Parents first. If the snapshot reaches them, git-ignored files such as `CLAUDE.local.md` count."""
    known = set(start_folders(snap.shared))
    for folder in tree(snap).folders:
        if within and not paths.is_within(folder, within):
            continue
        names = snap.shared.names(folder)
        if (folder in known or not MARKER_NAMES.isdisjoint(names)) and own_files(snap, folder):
            yield start_in(snap, folder)
        if not TOP_FOLDERS.isdisjoint(names) and has_definitions(snap, folder):
            yield definitions_in(snap, folder)


def referrers(snap: Snapshot, real: str) -> set[tuple[str, Span]]:
    """Each ref to `real` or to the folder that brings it in, and each stray `@` that a host loads it for."""
    found = set()
    for start in all_starts(snap):
        for file in start.files.values():
            spans = {ref.span.start: ref.span for ref in file.refs if _reaches(snap, file, ref, real)}
            for reading in file.readings:
                for at, taken in reading.source.imports.items():
                    if any(snap.entry(path).real == real for path in taken.files):
                        spans.setdefault(at, taken.span)
            found |= {(file.path, span) for span in spans.values()}
    return found


def _reaches(snap: Snapshot, file: InstructionFile, ref: Ref, real: str) -> bool:
    if ref.entry.kind is not Kind.FOLDER or ref.entry.real != paths.parent(real):
        return ref.entry.real == real
    left_out = (skip for each in verdicts(snap, file, ref) if each.found for skip in each.found.left_out)
    return snap.is_file(real) and all(snap.entry(skip.path).real != real for skip in left_out)
