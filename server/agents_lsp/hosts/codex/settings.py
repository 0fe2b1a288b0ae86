"""Codex's `config.toml` files, and whether it trusts a project."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from agents_lsp.hosts.ancestry import GIT_MARKERS, folders_down_to, project_top
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Reach, Snapshot

FOLDER = ".codex"
MAX_BYTES = "project_doc_max_bytes"
_FALLBACKS = "project_doc_fallback_filenames"
_MARKERS = "project_root_markers"


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    MAX_BYTES: (lambda value: type(value) is int and value >= 0, "a whole number, 0 or more"),
    _FALLBACKS: (_is_texts, "a list of strings"),
    _MARKERS: (_is_texts, "a list of strings"),
    "projects": (lambda value: isinstance(value, dict), "a table"),
}


class Settings(NamedTuple):
    markers: tuple[str, ...]
    fallback_names: tuple[str, ...]
    max_bytes: int
    is_untrusted: bool
    inexact_reasons: tuple[str, ...]
    notes: tuple[str, ...]


class _File(NamedTuple):
    values: Mapping[str, Any] = {}
    """Only those that bear on instructions, and are of the right type."""
    problem: str | None = None


def home_folder(snap: Snapshot) -> str:
    return paths.resolve(snap.inputs.home, snap.inputs.environ.get("CODEX_HOME") or FOLDER)


@compared_query
def settings_for(snap: Snapshot, start: str) -> Settings:
    """The user's file, under those of the project from its top down. Only the user's can set the markers."""
    user = _user_file(snap)
    markers = tuple(user.values.get(_MARKERS, GIT_MARKERS))
    files, notes = [user], []
    folders = folders_down_to(snap, start, markers)
    for folder in folders:
        own = paths.child(folder, FOLDER)
        if not snap.is_folder(own) or snap.entry(own).real == snap.entry(home_folder(snap)).real:
            continue
        path = paths.child(own, "config.toml")
        # Trust is recorded in the home folder. Without that in view, a team's settings are meant to count.
        if snap.reach is not Reach.MACHINE or _trust(snap, folder, folders[0]) == "trusted":
            files.append(_read(snap, path))
        elif _read(snap, path).values.keys() & {MAX_BYTES, _FALLBACKS}:
            notes.append(f"Codex disregards {snap.label(path)} until you mark the project as trusted.")
    values = {key: value for file in files for key, value in file.values.items()}
    names = (name.strip() for name in values.get(_FALLBACKS, ()))
    return Settings(
        markers,
        tuple(name for name in names if name.strip(".") and os.path.basename(name) == name),
        values.get(MAX_BYTES, 32_768),
        _trust(snap, start) == "untrusted",
        tuple(file.problem for file in files if file.problem),
        tuple(notes),
    )


def _user_file(snap: Snapshot) -> _File:
    is_in_reach = snap.reach is Reach.MACHINE
    return _read(snap, paths.child(home_folder(snap), "config.toml")) if is_in_reach else _File()


def _trust(snap: Snapshot, *folders: str) -> object:
    """The decision on the first of `folders` that has one, else on its repository. No other folder counts."""
    if not (projects := _user_file(snap).values.get("projects")):
        return None
    levels = {
        os.path.normcase(folder): table.get("trust_level")
        for folder, table in projects.items()
        if isinstance(table, dict)
    }
    candidates = (*folders, _main_checkout(snap, project_top(snap, folders[0], GIT_MARKERS)))
    return next(filter(None, (levels.get(os.path.normcase(folder)) for folder in candidates)), None)


def _main_checkout(snap: Snapshot, checkout: str) -> str:
    """A worktree shares the trust of the checkout that it was made from."""
    pointer = snap.read(paths.child(checkout, ".git")).text.strip().removeprefix("gitdir:").strip()
    worktrees = os.path.dirname(paths.resolve(checkout, pointer))
    is_worktree = pointer and os.path.basename(worktrees) == "worktrees"
    return os.path.dirname(os.path.dirname(worktrees)) if is_worktree else checkout


@query
def _read(snap: Snapshot, path: str) -> _File:
    if not snap.is_file(path):
        return _File()
    import tomllib

    content, values = snap.read(path), {}
    cause = f"it is {content.fault.cause}" if content.fault else None
    try:
        table = tomllib.loads(content.text)
    except (ValueError, RecursionError) as error:
        table, cause = {}, cause or f"it is not valid TOML: {error}"
    for key, (is_right, wanted) in _KEYS.items():
        if is_right(table.get(key)):
            values[key] = table[key]
        elif key in table:
            cause = cause or f"{code(key)} must be {wanted}"
    return _File(values, cause and f"Codex does not start until {snap.label(path)} is mended: {cause}.")
