"""What this checkout keeps `check` from seeing."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.hosts.registry import MARKER_NAMES
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import tree

_MOST_NAMED = 5


class Note(NamedTuple):
    """Something that was not checked, and why. It is no finding, and leaves the exit code alone."""

    path: str
    """The file or folder that it concerns."""
    message: str


def checkout_notes(snap: Snapshot) -> Iterator[Note]:
    """Call it after the search, which asks git only where it has to."""
    if snap.is_sparse():
        yield Note(snap.root, "This is a sparse checkout. The files that it leaves out were not checked.")
    if reason := snap.why_unsure_what_is_missing():
        effect = "a file that a sparse checkout or a submodule leaves out counts as missing"
        yield Note(snap.root, f"git could not be asked ({reason}), so {effect}.")
    if (reason := snap.git_failures.get("tracked")) and (skipped := [*_ignored(snap)]):
        effect = f"what matches an ignore pattern was not checked, even if it is tracked: {_some(skipped)}"
        yield Note(snap.root, f"git could not be asked ({reason}), so {effect}.")


def left_out_notes(files: Iterable[InstructionFile]) -> tuple[Note, ...]:
    return tuple([note for file in files if file.refs for note in _file_notes(file)])


def _file_notes(file: InstructionFile) -> Iterator[Note]:
    if names := [ref.name for ref in file.refs if ref.entry.kind is Kind.NOT_CHECKED_OUT]:
        cause = "as a sparse checkout or an uninitialised submodule leaves the target out"
        yield Note(file.path, f"Not checked, {cause}: {_some(names)}.")


def _ignored(snap: Snapshot) -> Iterator[str]:
    """The folders and instruction files that the search passed over."""
    for folder in tree(snap).folders:
        for name, kind in sorted(snap.names(folder).items()):
            path = paths.child(folder, name)
            is_folder = kind is Kind.FOLDER
            is_sought = name not in (".git", "node_modules") if is_folder else name in MARKER_NAMES
            if is_sought and snap.is_ignored(path, is_folder=is_folder):
                yield snap.label(path)


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(map(code, names[:_MOST_NAMED])) + (f" and {more:,} more" if more > 0 else "")
