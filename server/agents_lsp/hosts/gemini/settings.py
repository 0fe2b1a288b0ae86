"""Gemini CLI's settings: their layers, its variables, the folder's trust, and what we do not model."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from agents_lsp.hosts.search import expand_names
from agents_lsp.hosts.settings import (
    STRING,
    STRINGS,
    Format,
    Renamed,
    Setting,
    SettingsFile,
    Syntax,
    Type,
    effective,
    environment,
    is_string_list,
    not_shown,
    read_settings,
)
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot

PROJECT_FOLDER = ".gemini"
SYSTEM_FOLDER = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": r"C:\ProgramData\gemini-cli",
}.get(sys.platform, "/etc/gemini-cli")
NAME = "GEMINI.md"
INSTRUCTIONS = Location(SourceKind.INSTRUCTIONS, (NAME,), Search.PROJECT, (NAME,), on_read=True)
_FILE = "settings.json"

FORMAT = Format(
    (_FILE,),
    Syntax.COMMENTED_JSON,
    on_error="does not start",
    on_wrong_type="cannot use it",
    types={
        "context.fileName": Type(
            "a string or a list of strings", lambda value: isinstance(value, str) or is_string_list(value)
        ),
        "context.memoryBoundaryMarkers": STRINGS,
        "context.importFormat": STRING,
        "context.includeDirectories": STRINGS,
    },
    renamed=(
        Renamed(("contextFileName",), ("context", "fileName"), NAME),
        Renamed(("context.fileName",), ("context", "fileName"), NAME),
        Renamed(("context", "contextFileName"), ("context", "fileName"), NAME),
        Renamed(("memoryImportFormat",), ("context", "importFormat"), "tree"),
        Renamed(("includeDirectories",), ("context", "includeDirectories")),
    ),
)
_NOT_MODELLED = {"context.includeDirectories": "adds the text of other folders' instruction files"}
_NOT_MODELLED_IN_READS = {
    "context.fileFiltering.customIgnoreFilePaths": "can make Gemini CLI refuse the read",
    "tools.truncateToolOutputThreshold": "can change where the text is cut",
}
_NOT_RUN = {"hooks": "runs commands that can add text", "mcpServers": "starts servers that can add text"}
_VARIABLE = regex(r"\$(?:(\w+)|\{([^}$]+?)(?::-([^}]*))?\})", re.ASCII)


class Settings(NamedTuple):
    location: Location
    is_flat: bool


def home_folder(snap: Snapshot, start: str) -> str:
    """Its variable stands for the user's home, not for the folder in it."""
    named = snap.inputs.environ.get("GEMINI_CLI_HOME")
    return paths.child(paths.resolve(start, named) if named else snap.inputs.home, PROJECT_FOLDER)


def setting(snap: Snapshot, start: str, key: str) -> Setting:
    """The value in force for this start, with its variables filled in, and its file."""
    value, path = effective(layers_for(snap, start), key, FORMAT.types.get(key))

    def filled(text: object) -> object:
        return _fill(text, lambda name: variable(snap, start, name).value) if isinstance(text, str) else text

    return Setting([*map(filled, value)] if isinstance(value, list) else filled(value), path)


def joined_lists(snap: Snapshot, start: str, key: str) -> list[str]:
    """For a setting whose layers add up."""
    values = (file.get(*key.split(".")) for file in layers_for(snap, start))
    return [item for value in values if is_string_list(value) for item in value]


def variable(snap: Snapshot, start: str, name: str) -> Setting:
    """From the process, else from the one `.env` file that this start reads. It may be a secret."""
    if name in environment(snap):
        return Setting(environment(snap)[name])
    path = env_file(snap, start)
    value = snap.variable_in(path, name) if path else None
    return Setting() if value is None else Setting(value, path)


@compared_query
def settings_for(snap: Snapshot, start: str) -> Settings:
    if snap.reach is not Reach.MACHINE and not _project_layers(snap, start):
        return Settings(INSTRUCTIONS, False)
    named = setting(snap, start, "context.fileName").value or ()
    spelled = (os.path.normpath(name.strip()) for name in ([named] if isinstance(named, str) else named))
    given = (name.replace(os.sep, "/").lstrip("/") for name in spelled)
    names = tuple(dict.fromkeys([*(name for name in given if name not in ("", ".")), NAME]))
    listed = setting(snap, start, "context.memoryBoundaryMarkers").value
    markers = (
        GIT_MARKERS
        if listed is None
        else tuple(marker for marker in listed if not paths.is_absolute(marker) and ".." not in marker)
    )
    location = INSTRUCTIONS._replace(names=names, home_names=names, markers=markers)
    return Settings(location, setting(snap, start, "context.importFormat").value == "flat")


@compared_query
def distrust(snap: Snapshot, start: str) -> str | None:
    """Why the start folder is not trusted. Where Gemini CLI would ask, the answer is taken to be yes."""
    if snap.reach is not Reach.MACHINE:
        return None
    environ = environment(snap)
    for name, value in (("GEMINI_RESTRICTED_MODE", "true"), ("GEMINI_CLI_TRUST_WORKSPACE", "false")):
        if environ.get(name) == value:
            return f"{code(name)} in the environment makes the folder untrusted"
    file = _trust_file(snap, start)
    rules = [
        (rule, level)
        for rule, level in file.values.items()
        if _covers(
            snap, paths.resolve(start, os.path.dirname(rule) if level == "TRUST_PARENT" else rule), start
        )
    ]
    if rules and max(rules, key=lambda each: len(each[0]))[1] == "DO_NOT_TRUST":
        return f"{code(snap.label(file.path))} marks the folder as untrusted"
    return None


def startup_errors(snap: Snapshot, start: str) -> list[str]:
    return [
        f"Gemini CLI does not start until {snap.label(file.path)} is mended: {file.error}."
        for file in _files_parsed(snap, start)
        if file.error
    ]


def _files_parsed(snap: Snapshot, start: str) -> Iterable[SettingsFile]:
    trust = _trust_file(snap, start)
    if any(level not in ("TRUST_FOLDER", "TRUST_PARENT", "DO_NOT_TRUST") for level in trust.values.values()):
        trust = trust._replace(error="it has an unknown level of trust")
    # Even an untrusted folder's file has to parse.
    files = (*layers_for(snap, start), *_project_layers(snap, start), trust)
    return {each.path: each for each in files}.values()


def inexact_reasons(snap: Snapshot, start: str) -> Iterator[str]:
    for file in _files_parsed(snap, start):
        if not file.error and (error := FORMAT.type_error(file)):
            yield f"Gemini CLI cannot use a setting in {snap.label(file.path)}: {error}."
    yield from not_shown(snap, layers_for(snap, start), _NOT_MODELLED)
    if snap.reach is Reach.MACHINE:
        yield from _additions_of_the_machine(snap, start)


def inexact_reasons_for_read(snap: Snapshot, start: str) -> Iterator[str]:
    yield from not_shown(snap, layers_for(snap, start), _NOT_MODELLED_IN_READS)
    if snap.is_file(ignore_file := paths.child(start, ".geminiignore")):
        yield f"{snap.label(ignore_file)} can make Gemini CLI refuse the read, which is not shown here."


def notes(snap: Snapshot, start: str) -> Iterator[str]:
    if reason := distrust(snap, start):
        yield f"Gemini CLI leaves out the project's files and settings, as {reason}."
    else:
        yield from not_shown(snap, _project_layers(snap, start), _NOT_RUN)


def _additions_of_the_machine(snap: Snapshot, start: str) -> Iterator[str]:
    home = home_folder(snap, start)
    defaults, _, system = machine_layers(snap, start)
    for file in (defaults, system):
        if file.get("context") or file.get("security", "folderTrust"):
            name = snap.label(file.path)
            yield f"{name} is followed here, but by Gemini CLI only if an administrator alone can change it."
    extensions = paths.child(home, "extensions")
    for name in sorted(snap.names(extensions)):
        if _has_instructions(snap, folder := paths.child(extensions, name)):
            yield f"The extension in {snap.label(folder)} can add instructions, which are not shown here."
    project = read_settings(snap, paths.child(home, "projects.json"), Syntax.JSON).get("projects", start)
    if isinstance(project, str) and snap.names(memory := paths.resolve(home, f"tmp/{project}/memory")):
        yield f"Gemini CLI adds its notes on this project from {snap.label(memory)}, not shown here."
    open_folders = environment(snap).get("GEMINI_CLI_IDE_WORKSPACE_PATH", "").split(os.pathsep)
    if any(each and snap.entry(paths.resolve(start, each)).real != start for each in open_folders):
        yield "`GEMINI_CLI_IDE_WORKSPACE_PATH` adds other folders' instructions, which are not shown here."


def _has_instructions(snap: Snapshot, extension: str) -> bool:
    manifest = paths.child(extension, "gemini-extension.json")
    if not snap.is_file(manifest):
        # A linked extension keeps its files elsewhere.
        return snap.is_file(paths.child(extension, ".gemini-extension-install.json"))
    named = read_settings(snap, manifest, Syntax.JSON).get("contextFileName")
    return bool(named) or snap.is_file(paths.child(extension, NAME))


@compared_query
def layers_for(snap: Snapshot, start: str) -> tuple[SettingsFile, ...]:
    """The weakest first."""
    machine = machine_layers(snap, start)
    project = () if distrust(snap, start) else _project_layers(snap, start)
    return (*machine[:-1], *(file for file in project if file not in machine), *machine[-1:])


def _project_layers(snap: Snapshot, start: str) -> list[SettingsFile]:
    """The start folder's file. No folder above is asked, not even the root."""
    folders = expand_names(snap, start, [PROJECT_FOLDER])
    return [read_settings(snap, paths.child(folder, _FILE), FORMAT.syntax) for folder in folders]


def machine_layers(snap: Snapshot, start: str) -> list[SettingsFile]:
    """The system's defaults, the user's file, and the system's, which wins even over the project's."""
    if snap.reach is not Reach.MACHINE:
        return []
    system = _moved(snap, start, "GEMINI_CLI_SYSTEM_SETTINGS_PATH", paths.child(SYSTEM_FOLDER, _FILE))
    beside = paths.child(paths.parent(system), "system-defaults.json")
    defaults = _moved(snap, start, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", beside)
    files = (defaults, paths.child(home_folder(snap, start), _FILE), system)
    return [read_settings(snap, path, FORMAT.syntax) for path in files]


def _trust_file(snap: Snapshot, start: str) -> SettingsFile:
    """Empty where it is not asked."""
    if (
        snap.reach is not Reach.MACHINE
        or environment(snap).get("GEMINI_CLI_TRUST_WORKSPACE") == "true"
        or effective(machine_layers(snap, start), "security.folderTrust.enabled").value is False
    ):
        return SettingsFile("")
    usual = paths.child(home_folder(snap, start), "trustedFolders.json")
    return read_settings(snap, _moved(snap, start, "GEMINI_CLI_TRUSTED_FOLDERS_PATH", usual), FORMAT.syntax)


def _moved(snap: Snapshot, start: str, name: str, usual: str) -> str:
    return paths.resolve(start, environment(snap).get(name) or usual)


def _covers(snap: Snapshot, folder: str, start: str) -> bool:
    return paths.is_within(os.path.normcase(start), os.path.normcase(snap.entry(folder).real))


def env_file(snap: Snapshot, start: str) -> str | None:
    """The nearest. An untrusted folder gets only the variables for signing in."""
    if distrust(snap, start):
        return None
    home = paths.parent(home_folder(snap, start)) if snap.reach is Reach.MACHINE else None
    ignores_plain = effective(layers_for(snap, start), "advanced.ignoreLocalEnv").value
    for folder in (*paths.ancestors(start), home) if home else paths.ancestors(start, snap.root):
        names = [f"{PROJECT_FOLDER}/.env", *[".env"] * (folder == home or not ignores_plain)]
        for name in names:
            if snap.is_file(path := paths.resolve(folder, name)):
                return path
    return None


def _fill(text: str, lookup: Callable[[str], str | None]) -> str:
    """A variable with neither a value nor a default stays as written."""

    def replacement(match: re.Match[str]) -> str:
        value, default = lookup(match[1] or match[2]), match[3]
        if default is not None:
            return value or default
        return match[0] if value is None else value

    return _VARIABLE.sub(replacement, text)
