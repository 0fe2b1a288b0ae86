"""The folders of a repository that are searched."""

import os
import re
from collections.abc import Callable, Hashable, Iterator
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.installed import is_passed_over
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_PARTS = 128
_Seen = TypeVar("_Seen")


class Tree(NamedTuple):
    folders: tuple[str, ...]
    """Sorted, the root first. Dot folders count; ignored, excluded, installed and linked ones do not."""
    nested_repositories: tuple[str, ...]


class _Stop(Enum):
    """Why a folder is not entered."""

    PACKAGES = "a package manager fills it"
    REPOSITORY = "it is a submodule, a worktree or a clone"


def tree(snap: Snapshot) -> Tree:
    return _walk(snap.shared)


def survey(snap: Snapshot, look: Callable[..., _Seen], *given: Hashable) -> dict[str, _Seen]:
    """What `look(snap, folder, *given)` says of each searched folder, in order, if it says anything.

    Use it in place of a loop over the tree: when a folder changes, the server looks at only a few again.
    """
    if not snap.tracked:
        return {folder: seen for folder in tree(snap).folders if (seen := look(snap, folder, *given))}
    return dict(sorted(pair for part in _parts(snap) for pair in _survey_part(snap, part, look, given)))


@compared_query
def folders_holding(snap: Snapshot, names: frozenset[str]) -> tuple[str, ...]:
    """The searched folders that have any of these names in them."""
    return tuple(survey(snap, _holds, names))


def walk(snap: Snapshot) -> Iterator[tuple[str, bool]]:
    """The work behind `tree`, a step at a time: each folder, and whether it is a repository of its own."""
    pending, near = [snap.root], snap.inputs.near
    while pending:
        folder = pending.pop()
        subfolders = _subfolders(snap, folder)
        if subfolders is not _Stop.PACKAGES:
            yield folder, subfolders is _Stop.REPOSITORY
        if isinstance(subfolders, tuple):
            pending += [each for each in subfolders if paths.is_within(near, each)] if near else subfolders


def git_root(folder: str) -> str | None:
    """The nearest folder at or above `folder` on disk that holds a `.git`."""
    return next((each for each in paths.ancestors(folder) if os.path.exists(paths.child(each, ".git"))), None)


@compared_query
def submodules(snap: Snapshot) -> tuple[str, ...]:
    """Their folders, be they checked out or not."""
    text = snap.read(paths.child(snap.root, ".gitmodules")).text
    names = re.findall(r"^[ \t]*path[ \t]*=(.+)", text, re.M)
    return tuple(paths.resolve(snap.root, name.strip().strip('"')) for name in names)


def json_object(snap: Snapshot, path: str) -> dict[str, Any]:
    """A plain JSON file of someone else's. Like the hosts, we take a broken one as empty."""
    if not snap.is_file(path):
        return {}
    import json

    try:
        value = json.loads(snap.read_settings(path).text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


@compared_query
def _walk(snap: Snapshot) -> Tree:
    if snap.inputs.only:
        return Tree((snap.root,), ())
    folders: list[str] = []
    nested: list[str] = []
    for folder, is_nested in walk(snap):
        (nested if is_nested else folders).append(folder)
    return Tree(tuple(sorted(folders)), tuple(sorted(nested)))


@compared_query
def _subfolders(snap: Snapshot, folder: str) -> tuple[str, ...] | _Stop:
    # This lists the folder, so its parent's step must not ask it for thousands of them.
    if folder != snap.root and is_passed_over(snap, folder):
        return _Stop.PACKAGES
    names = snap.names(folder)
    if ".git" in names and folder != snap.root:
        return _Stop.REPOSITORY
    if Kind.FOLDER not in names.values():
        return ()
    config = config_for(snap, folder)
    found = (
        paths.child(folder, name) for name, kind in names.items() if kind is Kind.FOLDER and name != ".git"
    )
    wanted = (each for each in found if snap.is_folder(each) and not config.excludes(each, is_folder=True))
    return tuple(sorted(wanted))


def _holds(snap: Snapshot, folder: str, names: frozenset[str]) -> bool:
    return not names.isdisjoint(snap.names(folder))


@query
def _parts(snap: Snapshot) -> list[tuple[str, ...]]:
    """By hash, so that a new folder changes one part alone."""
    parts: dict[int, list[str]] = {}
    for folder in tree(snap).folders:
        parts.setdefault(hash(folder) % _PARTS, []).append(folder)
    return [*map(tuple, parts.values())]


@compared_query
def _survey_part(
    snap: Snapshot, folders: tuple[str, ...], look: Callable[..., Any], given: tuple[Hashable, ...]
) -> tuple[tuple[str, Any], ...]:
    return tuple((folder, seen) for folder in folders if (seen := look(snap, folder, *given)))
