"""The files of one folder that Claude Code starts from."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.claude.settings import PROJECT_FOLDER
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, Kind


class Entries(NamedTuple):
    """In the order of loading."""

    shared: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    local: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()

    @property
    def claude(self) -> tuple[str, ...]:
        """Any of these, with text in it, ends the fallback to `AGENTS.md`."""
        return self.shared + self.local


@compared_query
def project_entries(snap: Snapshot, folder: str) -> Entries:
    inner = _present(snap, [folder], PROJECT_FOLDER)
    return Entries(
        _present(snap, [folder, *inner], "CLAUDE.md"),
        tuple(rule for each in inner for rule in _rules(snap, each)),
        _present(snap, [folder], "CLAUDE.local.md"),
        _present(snap, [folder, *inner], "AGENTS.md"),
    )


def home_entries(snap: Snapshot, folder: str) -> Entries:
    return Entries(_present(snap, [folder], "CLAUDE.md"), tuple(_rules(snap, folder)))


def _present(snap: Snapshot, folders: list[str], name: str) -> tuple[str, ...]:
    """A link that leads out of reach counts, as every checkout has it."""
    found = []
    for folder in folders:
        if snap.reach is Reach.MACHINE or name in snap.names(folder):
            path = paths.child(folder, name)
            kind, real = snap.entry(path)
            if kind not in ABSENT or (kind is not Kind.MISSING and real != path):
                found.append(path)
    return tuple(found)


def _rules(snap: Snapshot, folder: str) -> Iterator[str]:
    """Depth first, in the order of the disk. `check` sorts, so that all machines agree."""
    seen = set()
    pending = list(_present(snap, [folder], "rules"))
    while pending:
        path = pending.pop()
        kind, real = snap.entry(path)
        if kind is Kind.FOLDER and real not in seen:
            seen.add(real)
            names = list(snap.names(path)) if snap.reach is Reach.MACHINE else sorted(snap.names(path))
            pending += [paths.child(path, name) for name in reversed(names)]
        elif kind is not Kind.FOLDER and path.endswith(".md"):
            yield from _present(snap, [paths.parent(path)], os.path.basename(path))
