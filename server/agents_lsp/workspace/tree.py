"""The folders of a repository that are searched."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.installed import is_passed_over
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind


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
