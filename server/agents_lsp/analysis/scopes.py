"""Which of a repository's files fall in the scope of a rule."""

import re
from collections.abc import Iterator

from agents_lsp.hosts.base import Host
from agents_lsp.model.sources import OnRead, Source
from agents_lsp.syntax.globs import expand_braces
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind
from agents_lsp.workspace.tree import folders_holding, submodules, survey, tree

_CLASS = regex(r"(?<!\\)\[([^\[\]])[^\[\]]*\]")
_FOLDERS_PER_RUN = 100


def scope_of(source: Source) -> OnRead | None:
    """The read that the file, or its listing, waits for, if globs narrow that."""
    trigger = source.listed_on or source.trigger
    return trigger if isinstance(trigger, OnRead) and trigger.globs else None


def files_in_scope(snap: Snapshot, host: Host, scope: OnRead) -> Iterator[str]:
    """Folder by folder and as they are asked for, so that the first few cost little. None is git-ignored."""
    return _files_among(snap.shared, host, scope, tree(snap).folders)


def _files_among(snap: Snapshot, host: Host, scope: OnRead, folders: tuple[str, ...]) -> Iterator[str]:
    matcher = host.scope_matcher(scope.globs)
    for folder in folders:
        if not paths.is_within(folder, scope.folder):
            continue
        way = _way(folder, scope.folder)
        if not matcher.may_cover_below(way):
            continue
        names = snap.names(folder)
        is_covered = matcher.covers(way, is_folder=True)
        for name in sorted(names if is_covered else filter(matcher.may_match, names)):
            path = paths.child(folder, name)
            if (is_covered or matcher.decide([*way, name], is_folder=False)) and snap.is_file(path):
                yield path


@compared_query
def first_in_scope(snap: Snapshot, host: Host, scope: OnRead) -> str | None:
    folders = tree(snap).folders
    # In runs, so that after a change in one folder the server searches only that one's run again.
    size = _FOLDERS_PER_RUN if snap.shared.tracked else len(folders) or 1
    runs = (folders[at : at + size] for at in range(0, len(folders), size))
    return next(filter(None, (_first_among(snap.shared, host, scope, run) for run in runs)), None)


@compared_query
def _first_among(snap: Snapshot, host: Host, scope: OnRead, folders: tuple[str, ...]) -> str | None:
    return next(_files_among(snap, host, scope, folders), None)


@compared_query
def is_dead(snap: Snapshot, host: Host, scope: OnRead) -> bool:
    """No file matches, and nothing suggests that one would in another checkout."""
    if snap.inputs.only or snap.inputs.near or first_in_scope(snap, host, scope):
        return False
    snap, matcher = snap.shared, host.scope_matcher(scope.globs)
    files, folders = (
        [_way(path, scope.folder) for path in each if paths.is_within(path, scope.folder)]
        for each in (_unseen_files(snap), _unsearched_folders(snap))
    )
    if any(map(matcher.covers, files)) or any(map(matcher.may_cover_below, folders)):
        return False
    return all(snap.entry(path).kind not in UNSEEN for path in _examples(scope))


def made_up_file(host: Host, scope: OnRead) -> str | None:
    """One that would be in the scope. None if the host reads the globs so that none would."""
    matcher = host.scope_matcher(scope.globs)
    inside = (path for path in _examples(scope) if paths.is_within(path, scope.folder))
    return next((path for path in inside if (way := _way(path, scope.folder)) and matcher.covers(way)), None)


def _examples(scope: OnRead) -> Iterator[str]:
    globs = (each for glob in scope.globs for each in expand_braces(glob) if not each.startswith("!"))
    return (paths.resolve(scope.folder, _example(glob)) for glob in globs)


def _way(path: str, folder: str) -> list[str]:
    return [] if path == folder else paths.segments(path, folder)


def _example(glob: str) -> str:
    """A path that the glob matches."""
    name = _CLASS.sub(r"\1", glob.replace("**/", ""))
    return re.sub(r"\*+|\?", "x", name).replace("\\", "").lstrip("/")


@compared_query
def _unseen_files(snap: Snapshot) -> tuple[str, ...]:
    """Tracked files that are excluded or not checked out, and an example for each line of a `.gitignore`."""
    folders = set(tree(snap).folders)
    tracked = (paths.resolve(snap.root, name) for name in snap.tracked_files())
    found = [path for path in tracked if paths.parent(path) not in folders or not snap.is_file(path)]
    for folder in folders_holding(snap, frozenset([".gitignore"])):
        lines = map(str.strip, snap.read(paths.child(folder, ".gitignore")).text.splitlines())
        found += [paths.resolve(folder, _example(line)) for line in lines if line[:1] not in "#!"]
    return tuple(found)


@compared_query
def _unsearched_folders(snap: Snapshot) -> tuple[str, ...]:
    """Other repositories, and links to folders. The links in a dot folder share settings, and not code."""
    links = (link for found in survey(snap, _links_in).values() for link in found)
    return (
        *submodules(snap),
        *tree(snap).nested_repositories,
        *(each for each in links if not snap.is_file(each)),
    )


def _links_in(snap: Snapshot, folder: str) -> list[str]:
    names = snap.names(folder)
    if Kind.LINK not in names.values() or (folder != snap.root and snap.label(folder).startswith(".")):
        return []
    return [
        paths.child(folder, name) for name, kind in names.items() if kind is Kind.LINK and "." not in name
    ]
