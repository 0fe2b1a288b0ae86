"""The folders that a host searches when it stops at a marker such as `.git`, and the files in them."""

import os
from collections.abc import Iterable

from agents_lsp.model.sources import Skip, Source, Why
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Kind
from agents_lsp.workspace.tree import tree

GIT_MARKERS = (".git",)


@compared_query
def project_top(snap: Snapshot, folder: str, markers: tuple[str, ...]) -> str:
    """The nearest folder at or above `folder` that holds a marker; with none, `folder` itself."""
    above = paths.ancestors(folder, None if snap.reach is Reach.MACHINE else snap.root)
    return next((each for each in above if _is_marked(snap, each, markers)), folder)


def folders_down_to(snap: Snapshot, start: str, markers: tuple[str, ...]) -> list[str]:
    return [*paths.ancestors(start, project_top(snap, start, markers))][::-1]


def folders_below(snap: Snapshot, start: str) -> list[str]:
    return [folder for folder in tree(snap).folders if folder != start and paths.is_within(folder, start)]


def files_named(snap: Snapshot, folder: str, names: Iterable[str]) -> tuple[list[Source], list[Skip]]:
    """The files that are there, and what has such a name but is no file."""
    sources, skipped = [], []
    for name in dict.fromkeys(names):
        if snap.reach is not Reach.MACHINE and name.partition("/")[0] not in snap.names(folder):
            continue
        path = paths.resolve(folder, name)
        kind, real = snap.entry(path)
        # A link that leads out of reach is part of every checkout; a git-ignored file is not.
        if kind is Kind.FILE or (kind in UNSEEN and real != path):
            sources.append(Source("instructions", path, real, snap.read(path), os.path.dirname(path)))
        elif kind not in ABSENT:
            skipped.append(Skip(path, Why.UNREADABLE, f"it is {kind.value}"))
    return sources, skipped


@compared_query
def _is_marked(snap: Snapshot, folder: str, markers: tuple[str, ...]) -> bool:
    return any(
        name in snap.names(folder)
        if snap.reach is not Reach.MACHINE and "/" not in name
        else snap.entry(paths.resolve(folder, name)).kind not in ABSENT
        for name in markers
    )
