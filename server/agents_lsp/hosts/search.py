"""Finding the files that a host's table of locations names."""

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile

from agents_lsp.model.locations import Location, Search
from agents_lsp.model.sources import Found, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.syntax.globs import matches_path
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.refs import is_link
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Kind

ANY_DEPTH = "/**/*"


def sources_in(snap: Snapshot, location: Location, folder: str) -> Found:
    chosen, skipped = choose(snap, location, folder)
    if not chosen:
        return Found((), skipped)
    return Found(tuple([entry_source(snap, location.kind, path) for path in chosen]), skipped)


def entry_source(snap: Snapshot, kind: SourceKind, path: str) -> Source:
    return Source(kind, path, snap.entry(path).real, snap.read(path), paths.parent(path))


def value_source(snap: Snapshot, kind: SourceKind, settings_file: str, text: str) -> Source:
    """It holds that one value, so that nothing else of the file can be shown."""
    content = Content(text, len(text.encode(errors="replace")))
    return Source(kind, settings_file, snap.entry(settings_file).real, content, paths.parent(settings_file))


@compared_query
def choose(snap: Snapshot, location: Location, folder: str) -> tuple[tuple[str, ...], tuple[Skip, ...]]:
    """The files that a host takes from one folder, and what has such a name but is passed over."""
    chosen: list[str] = []
    skipped = []
    for path in existing(snap, folder, location.names):
        kind = snap.entry(path).kind
        if kind is not Kind.FILE and kind not in UNSEEN:
            skipped.append(not_a_file(path, kind))
        elif not (chosen and location.first_only):
            chosen.append(path)
        elif not _is_found_again(snap, chosen[0], path):
            reason = f"{code(os.path.basename(chosen[0]))} beside it comes first"
            skipped.append(Skip(path, Why.SHADOWED, reason, cause=chosen[0]))
    return tuple(chosen), tuple(skipped)


def existing(snap: Snapshot, folder: str, names: Iterable[str]) -> list[str]:
    """The paths among `names` at which there is something."""
    sees_all = snap.reach is Reach.MACHINE
    return [path for path in expand_names(snap, folder, names, unlisted=sees_all) if _exists(snap, path)]


def expand_names(snap: Snapshot, folder: str, names: Iterable[str], *, unlisted: bool = False) -> list[str]:
    """The paths for `names` that a folder listing shows, broken links included.

    With `unlisted` the other plain names count too, as a disk may ignore letter case.
    """
    found: list[str] = []
    here = () if unlisted else snap.names(folder)
    for name in names:
        first, nested, _ = name.partition("/")
        if not (unlisted or first in here):
            continue
        path = paths.resolve(folder, name)
        if nested and "*" in name:
            found += _matching(snap, folder, name.split("/"))
        elif unlisted or not nested or os.path.basename(path) in snap.names(paths.parent(path)):
            found.append(path)
    return found


def searched_folders(snap: Snapshot, start: str, location: Location) -> list[str]:
    """Outermost first, and only those in the snapshot's reach."""
    if location.search is Search.ANCESTORS:
        top = None if snap.reach is Reach.MACHINE else snap.root
    else:
        top = start if location.search is Search.START else project_top(snap, start, location.markers)
    return [*paths.ancestors(start, top)][::-1]


@compared_query
def project_top(snap: Snapshot, folder: str, markers: tuple[str, ...]) -> str:
    """The nearest folder at or above `folder` that holds a marker; with none, `folder` itself."""
    above = paths.ancestors(folder, None if snap.reach is Reach.MACHINE else snap.root)
    return next((each for each in above if _is_marked(snap, each, markers)), folder)


def shared_git_folder(snap: Snapshot, checkout: str) -> str | None:
    """The repository that `checkout` belongs to, if it is a linked worktree."""
    own = paths.named_git_folder(checkout, snap.read(paths.child(checkout, ".git")).text)
    is_worktree = own and os.path.basename(paths.parent(own)) == "worktrees"
    return snap.entry(paths.parent(paths.parent(own))).real if own and is_worktree else None


def main_checkout(snap: Snapshot, checkout: str) -> str | None:
    """The checkout that a worktree was made from. A bare repository has none."""
    shared = shared_git_folder(snap, checkout)
    return paths.parent(shared) if shared and os.path.basename(shared) == ".git" else None


def _exists(snap: Snapshot, path: str) -> bool:
    """A link that leads out of reach is part of every checkout. A git-ignored file is not."""
    kind, real = snap.entry(path)
    return kind not in ABSENT or (kind is not Kind.MISSING and real != path)


def _is_found_again(snap: Snapshot, first: str, second: str) -> bool:
    """Where letter case does not count, `AGENTS.MD` finds `AGENTS.md` again."""
    return first.lower() == second.lower() and os.path.basename(second) not in snap.names(paths.parent(first))


def _matching(snap: Snapshot, folder: str, pattern: list[str]) -> Iterator[str]:
    """Depth first, in the order of the disk. `check` sorts, so that all machines agree."""
    top = paths.resolve(folder, "/".join(takewhile(lambda segment: "*" not in segment, pattern)))
    seen, is_recursive = set(), "**" in pattern
    pending = [top]
    while pending:
        path = pending.pop()
        (kind, real), segments = snap.entry(path), paths.segments(path, folder)
        if kind is not Kind.FOLDER:
            # A link that leads out of reach, probably to a folder, stands for the files in that.
            is_folder_link = kind is Kind.OUTSIDE and is_link(snap, path) and not os.path.splitext(path)[1]
            if is_folder_link or (matches_path(pattern, segments) and _exists(snap, path)):
                yield path
        elif real not in seen if is_recursive else len(segments) < len(pattern):
            seen.add(real)
            names = list(snap.names(path)) if snap.reach is Reach.MACHINE else sorted(snap.names(path))
            pending += [paths.child(path, name) for name in reversed(names)]


@compared_query
def _is_marked(snap: Snapshot, folder: str, markers: tuple[str, ...]) -> bool:
    return any(
        name in snap.names(folder)
        if snap.reach is not Reach.MACHINE and "/" not in name
        else snap.entry(paths.resolve(folder, name)).kind not in ABSENT
        for name in markers
    )
