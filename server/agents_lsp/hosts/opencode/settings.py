"""OpenCode's settings: which files it reads, in which order, and what it demands of them."""

from collections.abc import Iterable, Mapping
from typing import Any

from agents_lsp.hosts.search import existing
from agents_lsp.hosts.settings import (
    OBJECT,
    STRING,
    STRINGS,
    Format,
    SettingsFile,
    Syntax,
    Type,
    environment,
    read_settings,
)
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Reach, Snapshot

PROJECT_FOLDER = ".opencode"
FILE_NAMES = ("opencode.json", "opencode.jsonc")
NO_PROJECT_CONFIG = "OPENCODE_DISABLE_PROJECT_CONFIG"
DOES_NOT_START = "does not start"
PLACEHOLDER = regex(r"\{(env|file):([^}\n]{1,1000})\}")
"""OpenCode fills these in before it parses a file. We never do, as they are there to keep secrets out."""


def _is_action(value: object) -> bool:
    return isinstance(value, str) and (value in ("allow", "ask", "deny") or bool(PLACEHOLDER.search(value)))


def _is_permission(value: object, levels: int = 2) -> bool:
    if isinstance(value, dict) and levels:
        return all(_is_permission(each, levels - 1) for each in value.values())
    return _is_action(value)


PERMISSION = Type("`allow`, `ask` or `deny`, or an object of these", _is_permission)
TOOLS = Type(
    "an object that gives each tool true or false",
    lambda value: isinstance(value, dict) and all(isinstance(each, bool) for each in value.values()),
)
FORMAT = Format(
    FILE_NAMES,
    Syntax.JSONC,
    on_error=DOES_NOT_START,
    on_wrong_type=DOES_NOT_START,
    types={
        "instructions": STRINGS,
        "skills": Type(
            "an object or a list of strings", lambda value: OBJECT.accepts(value) or STRINGS.accepts(value)
        ),
        "skills.paths": STRINGS,
        "skills.urls": STRINGS,
        "agent": OBJECT,
        "mode": OBJECT,
        "command": OBJECT,
        "default_agent": STRING,
        "permission": PERMISSION,
        "tools": TOOLS,
        "mcp": OBJECT,
        "provider": OBJECT,
        "plugin": Type("a list", lambda value: isinstance(value, list)),
    },
    project_names=FILE_NAMES,
)


def is_set(snap: Snapshot, *variables: str) -> bool:
    return any(environment(snap).get(name, "").lower() in ("1", "true") for name in variables)


def named_path(snap: Snapshot, folder: str, name: str) -> str:
    return paths.resolve(snap.inputs.home, name[2:]) if name.startswith("~/") else paths.resolve(folder, name)


def home_folder(snap: Snapshot, start: str) -> str:
    """Where the user's `AGENTS.md` is."""
    return _extra_folder(snap, start) or user_folder(snap)


@compared_query
def project_folders(snap: Snapshot, start: str) -> tuple[str, ...]:
    """From the start up to the repository's root. Without git, that is the root of the disk."""
    folders = []
    for folder in paths.ancestors(start, None if snap.reach is Reach.MACHINE else snap.root):
        folders.append(folder)
        if ".git" in snap.names(folder):
            break
    return tuple(folders)


@compared_query
def config_folders(snap: Snapshot, start: str) -> tuple[str, ...]:
    """Those that can hold agents, commands and skills. The last wins, so the root beats the start."""
    above = () if is_set(snap, NO_PROJECT_CONFIG) else project_folders(snap, start)
    folders = [path for folder in above for path in existing(snap, folder, [PROJECT_FOLDER])]
    if snap.reach is Reach.MACHINE:
        home = paths.child(snap.inputs.home, PROJECT_FOLDER)
        folders = [user_folder(snap), *folders, home, *filter(None, [_extra_folder(snap, start)])]
    return tuple(dict.fromkeys(folders))


def first_layers(snap: Snapshot, start: str) -> list[SettingsFile]:
    """The files that it reads before it goes through its config folders."""
    user, files = [], []
    if snap.reach is Reach.MACHINE:
        user = _user_layers(snap)
        files += [paths.resolve(start, name) for name in [environment(snap).get("OPENCODE_CONFIG")] if name]
    for folder in () if is_set(snap, NO_PROJECT_CONFIG) else reversed(project_folders(snap, start)):
        files += existing(snap, folder, FILE_NAMES)
    return user + [read_settings(snap, path, Syntax.JSONC) for path in files]


def layers_in(snap: Snapshot, folder: str) -> list[SettingsFile]:
    """The files of a config folder."""
    files = () if folder == user_folder(snap) else existing(snap, folder, FILE_NAMES)
    return [read_settings(snap, path, Syntax.JSONC) for path in files]


@query
def layers(snap: Snapshot, start: str) -> tuple[SettingsFile, ...]:
    later = (file for folder in config_folders(snap, start) for file in layers_in(snap, folder))
    return (*first_layers(snap, start), *later)


def strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def is_url(entry: str) -> bool:
    return entry.startswith(("http://", "https://"))


def merged(tables: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Objects are merged, and any other value replaces the one before it. A key keeps its first place."""
    result: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            is_merged = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged([result[key], value]) if is_merged else value
    return result


def _user_layers(snap: Snapshot) -> list[SettingsFile]:
    """Among these files alone, a list of instructions replaces the one before it."""
    names = existing(snap, user_folder(snap), ("config.json", *FILE_NAMES))
    files = [read_settings(snap, path, Syntax.JSONC) for path in names]
    replaced = [file for file in files if "instructions" in file.values][:-1]
    return [
        each._replace(values={**each.values, "instructions": []}) if each in replaced else each
        for each in files
    ]


def user_folder(snap: Snapshot) -> str:
    base = environment(snap).get("XDG_CONFIG_HOME") or ".config"
    return paths.child(paths.resolve(snap.inputs.home, base), "opencode")


def _extra_folder(snap: Snapshot, start: str) -> str | None:
    name = environment(snap).get("OPENCODE_CONFIG_DIR")
    return paths.resolve(start, name) if name else None
