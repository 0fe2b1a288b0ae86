"""What a path that names nothing was probably meant to name."""

import os
import re
import unicodedata
from enum import Enum
from itertools import islice
from typing import NamedTuple

from agents_lsp.syntax.display import closest
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import survey

_MOST_GUESSES = 5
_COMMON_NAME = regex(
    r"(?:readme|index|changelog|contributing|license|todo|notes|overview|skill|agents|claude|gemini)\.", re.I
)
"""Any folder may have a file of such a name, so one elsewhere is no sign of a move."""


class Mistake(Enum):
    CASE = "letter case"
    BASE = "written from another folder"
    BESIDE = "written from the file's own folder, where the host starts elsewhere"
    SEPARATOR = "backslashes"
    ENCODED = "URL escapes"
    TYPO = "a near miss"
    MOVED = "a file of that name elsewhere"


class Guess(NamedTuple):
    mistake: Mistake
    target: str
    certain: bool = False
    """The name can mean nothing else."""


@query
def guesses(snap: Snapshot, base: str, name: str) -> list[Guess]:
    """The likeliest first."""
    target = target_of(snap, base, name.replace("\\", "/"))
    found = [Guess(Mistake.CASE, each) for each in _case_variants(snap, target)]
    if "\\" in name:
        found.append(Guess(Mistake.SEPARATOR, target))
    if "%" in name:
        from urllib.parse import unquote

        found.append(Guess(Mistake.ENCODED, target_of(snap, base, unquote(name))))
    if paths.is_within(base, snap.root) and not name.startswith("~/"):
        folders = list(paths.ancestors(base, snap.root))[1:]
        found += [Guess(Mistake.BASE, paths.resolve(folder, name)) for folder in reversed(folders)]
    found = [guess for guess in found if _exists(snap, guess.target)]
    if found:
        return [guess._replace(certain=len(found) == 1) for guess in found[:_MOST_GUESSES]]
    if near := _near_miss(snap, target):
        found.append(Guess(Mistake.TYPO, near))
    if snap.inputs.near:
        return found  # The folders that are not searched yet may hold more of that name.
    name = os.path.basename(target)
    namesakes = (paths.child(folder, name) for folder in _folders_by_markdown_name(snap.shared).get(name, ()))
    elsewhere = list(islice(filter(snap.is_file, namesakes), 2))
    if len(elsewhere) == 1 and elsewhere[0] != near and _is_telling(target, elsewhere[0]):
        found.insert(0, Guess(Mistake.MOVED, elsewhere[0]))
    return found


def overshot(snap: Snapshot, holder: str, name: str) -> str | None:
    """What a path that leaves the repository would name with fewer `../`."""
    target = paths.resolve(paths.parent(holder), name)
    while name.startswith("../") and not paths.is_within(target, snap.root):
        name = name[3:]
        target = paths.resolve(paths.parent(holder), name)
        if _exists(snap, target):
            # `../README.md` may well be that of a repository around this one.
            return (
                target
                if target != holder and (paths.parent(target) != snap.root or not _is_common(name))
                else None
            )
    return None


def _is_common(path: str) -> bool:
    return bool(_COMMON_NAME.match(os.path.basename(path)))


def _is_telling(missing: str, namesake: str) -> bool:
    """A common name tells something only together with that of its folder."""
    folders = {os.path.basename(paths.parent(each)) for each in (missing, namesake)}
    return not _is_common(missing) or len(folders) == 1


def _exists(snap: Snapshot, path: str) -> bool:
    return snap.entry(path).kind in (Kind.FILE, Kind.FOLDER) and not snap.is_secret(path)


def _split_at_missing(snap: Snapshot, target: str) -> tuple[str, list[str]]:
    """The deepest folder on the way that exists, and the names below it."""
    folder = next((each for each in paths.ancestors(os.path.dirname(target)) if snap.is_folder(each)), target)
    return folder, paths.segments(target, folder)


def _case_variants(snap: Snapshot, target: str) -> list[str]:
    folder, missing = _split_at_missing(snap, target)
    variants = [folder]
    for wanted in map(_folded, missing):
        variants = [
            paths.child(at, name) for at in variants for name in _index(snap, at).by_case.get(wanted, ())
        ]
    return sorted(variant for variant in variants if variant != target)


def _folded(name: str) -> str:
    """As the disks of macOS compare names."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def _near_miss(snap: Snapshot, target: str) -> str | None:
    path, missing = _split_at_missing(snap, target)
    for wanted in missing:
        names, _, by_stem = _index(snap, path)
        same_stem = by_stem.get(os.path.splitext(wanted)[0], ())
        name = wanted if wanted in same_stem else next(iter(same_stem), None) or closest(wanted, names)
        if name is None:
            return None
        path = paths.child(path, name)
    return path if _exists(snap, path) else None


class _Index(NamedTuple):
    """A folder's names, so that a guess need not go through them all. Only `by_case` has git-ignored ones."""

    names: list[str]
    by_case: dict[str, list[str]]
    by_stem: dict[str, list[str]]


@query
def _index(snap: Snapshot, folder: str) -> _Index:
    index = _Index([], {}, {})
    for name in sorted(snap.names(folder)):
        index.by_case.setdefault(_folded(name), []).append(name)
        if not snap.is_ignored(paths.child(folder, name)):
            index.names.append(name)
            index.by_stem.setdefault(os.path.splitext(name)[0], []).append(name)
    return index


@compared_query
def _folders_by_markdown_name(snap: Snapshot) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for folder, names in survey(snap, _markdown_names).items():
        for name in names:
            found.setdefault(name, []).append(folder)
    return found


def _markdown_names(snap: Snapshot, folder: str) -> tuple[str, ...]:
    return tuple([name for name in snap.names(folder) if name.endswith(".md")])
