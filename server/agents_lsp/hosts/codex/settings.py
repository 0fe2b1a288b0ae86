"""Codex's settings: their layers, the project's trust, and what we do not model."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts import search
from agents_lsp.hosts.settings import (
    OBJECT,
    STRING,
    STRINGS,
    Format,
    Renamed,
    Setting,
    SettingsFile,
    Syntax,
    Type,
    effective,
    not_shown,
    read_settings,
)
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.sources import SourceKind
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Reach, Snapshot

PROJECT_FOLDER = ".codex"
SYSTEM_FOLDER = r"C:\ProgramData\OpenAI\Codex" if os.name == "nt" else "/etc/codex"
NAMES = ("AGENTS.override.md", "AGENTS.md")
INSTRUCTIONS = Location(SourceKind.INSTRUCTIONS, NAMES, Search.PROJECT, NAMES, first_only=True)
MAX_BYTES = "project_doc_max_bytes"
_FALLBACKS = "project_doc_fallback_filenames"
_MARKERS = "project_root_markers"
_FILE = "config.toml"
_DEFAULT_MAX_BYTES = 32_768

FORMAT = Format(
    (_FILE,),
    Syntax.TOML,
    on_error="does not start in a trusted project",
    on_wrong_type="does not start in a trusted project",
    types={
        MAX_BYTES: Type("a whole number, 0 or more", lambda value: type(value) is int and value >= 0),
        _FALLBACKS: STRINGS,
        _MARKERS: STRINGS,
        "developer_instructions": STRING,
        "model_instructions_file": STRING,
        "instructions": STRING,
        "projects": OBJECT._replace(name="a table"),
    },
    renamed=(Renamed(("experimental_instructions_file",), ("model_instructions_file",)),),
)
_PROMPT_KEYS = ("developer_instructions", "model_instructions_file", "instructions")
_NOT_RUN = {
    "hooks": "runs commands that can add text",
    "mcp_servers": "starts servers that can add text",
    "plugins": "names plugins that can add text",
}


class Settings(NamedTuple):
    location: Location
    max_bytes: int
    is_untrusted: bool


def home_folder(snap: Snapshot, start: str) -> str:
    named = snap.inputs.environ.get("CODEX_HOME")
    return paths.resolve(start, named) if named else paths.child(snap.inputs.home, PROJECT_FOLDER)


def setting(snap: Snapshot, start: str, key: str) -> Setting:
    """The value in force for this start, and its file. A path in it is relative to that file's folder."""
    return effective(layers(snap, start).in_force, key, FORMAT.types.get(key))


def user_settings(snap: Snapshot, start: str) -> SettingsFile:
    path = paths.child(home_folder(snap, start), _FILE)
    return read_settings(snap, path, Syntax.TOML) if snap.reach is Reach.MACHINE else SettingsFile(path)


def path_in(snap: Snapshot, settings_file: str, spelling: str) -> str:
    return target_of(snap, paths.parent(settings_file), spelling)


@compared_query
def settings_for(snap: Snapshot, start: str) -> Settings:
    # `check` asks this for each `AGENTS.md`, and few repositories have any settings.
    if snap.reach is not Reach.MACHINE and not _has_own_folder_above(snap, start):
        return Settings(INSTRUCTIONS, _DEFAULT_MAX_BYTES, is_untrusted=False)
    fallbacks = (name.strip() for name in setting(snap, start, _FALLBACKS).value or ())
    names = (*NAMES, *(name for name in fallbacks if name.strip(".") and os.path.basename(name) == name))
    max_bytes = setting(snap, start, MAX_BYTES).value
    return Settings(
        _location(snap, start)._replace(names=tuple(dict.fromkeys(names))),
        _DEFAULT_MAX_BYTES if max_bytes is None else max_bytes,
        _trust(snap, start, start) == "untrusted",
    )


def config_errors(snap: Snapshot, start: str) -> Iterator[str]:
    found = layers(snap, start)
    for file in found.in_force:
        error = file.error or FORMAT.type_error(file)
        if not error and file not in found.project and file.get("profile"):
            error = "`profile` is no longer supported"
        if error:
            yield f"Codex does not start until {snap.label(file.path)} is mended: {error}."


def notes(snap: Snapshot, start: str) -> Iterator[str]:
    found = layers(snap, start)
    for file in found.untrusted:
        if file.values.keys() & {MAX_BYTES, _FALLBACKS, *_PROMPT_KEYS}:
            yield f"Codex disregards {snap.label(file.path)} until you mark the project as trusted."
    for file in (*found.project, *found.untrusted):
        hooks = read_settings(snap, paths.child(paths.parent(file.path), "hooks.json"), Syntax.JSON)
        yield from not_shown(snap, (file, hooks), _NOT_RUN)


class Layers(NamedTuple):
    in_force: tuple[SettingsFile, ...]
    """The weakest first."""
    project: tuple[SettingsFile, ...]
    """Those among them that are the project's, from its top down."""
    untrusted: tuple[SettingsFile, ...]


@compared_query
def layers(snap: Snapshot, start: str) -> Layers:
    project: list[SettingsFile] = []
    untrusted: list[SettingsFile] = []
    folders = search.searched_folders(snap, start, _location(snap, start))
    for folder in folders:
        own = paths.child(folder, PROJECT_FOLDER)
        if not snap.is_folder(own):
            continue
        file = read_settings(snap, paths.child(own, _FILE), Syntax.TOML)
        # Trust is recorded in the home folder. Without that in view, a team's settings are meant to count.
        if snap.reach is not Reach.MACHINE:
            project.append(file)
        elif snap.entry(own).real != snap.entry(home_folder(snap, start)).real:
            (project if _trust(snap, start, folder, folders[0]) == "trusted" else untrusted).append(file)
    machine = _machine_layers(snap, start)
    return Layers((*machine[:-1], *project, *machine[-1:]), tuple(project), tuple(untrusted))


def _has_own_folder_above(snap: Snapshot, start: str) -> bool:
    return any(PROJECT_FOLDER in snap.names(folder) for folder in paths.ancestors(start, snap.root))


def _machine_layers(snap: Snapshot, start: str) -> list[SettingsFile]:
    """The system's, the user's, and the administrator's, which wins even over the project's."""
    if snap.reach is not Reach.MACHINE:
        return []
    home = home_folder(snap, start)
    managed = paths.child(home if os.name == "nt" else SYSTEM_FOLDER, "managed_config.toml")
    files = (paths.child(SYSTEM_FOLDER, _FILE), paths.child(home, _FILE), managed)
    return [read_settings(snap, path, Syntax.TOML) for path in files]


def _location(snap: Snapshot, start: str) -> Location:
    """A project cannot say where its own top is."""
    markers = effective(_machine_layers(snap, start), _MARKERS, STRINGS).value
    return INSTRUCTIONS if markers is None else INSTRUCTIONS._replace(markers=tuple(markers))


def _trust(snap: Snapshot, start: str, *folders: str) -> object:
    """The decision on the first of `folders` that has one, else on its repository. No other folder counts."""
    levels = {
        os.path.normcase(folder): table.get("trust_level")
        for file in _machine_layers(snap, start)
        if isinstance(projects := file.get("projects"), dict)
        for folder, table in projects.items()
        if isinstance(table, dict)
    }
    if not levels:
        return None
    checkout = search.project_top(snap, folders[0], GIT_MARKERS)
    # A worktree shares the trust of the checkout that it was made from.
    shared = search.shared_git_folder(snap, checkout)
    candidates = (*folders, paths.parent(shared) if shared else checkout)
    return next(filter(None, (levels.get(os.path.normcase(folder)) for folder in candidates)), None)
