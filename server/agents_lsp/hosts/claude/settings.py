"""Where Claude Code looks for instruction files, and the settings that change which it loads."""

import os
import re
import sys
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from agents_lsp.hosts.search import main_checkout, project_top
from agents_lsp.hosts.settings import (
    BOOLEAN,
    OBJECT,
    STRING,
    STRINGS,
    Format,
    Setting,
    SettingsFile,
    Syntax,
    Type,
    effective,
    environment,
    not_shown,
    origin,
    read_settings,
)
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.globs import expand_braces, matches_path
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot

PROJECT_FOLDER = ".claude"
HOME_VARIABLE = "CLAUDE_CONFIG_DIR"
MEMORY_NAME = "MEMORY.md"
APPROVAL_KEY = "hasClaudeMdExternalIncludesApproved"

SHARED = Location(
    SourceKind.INSTRUCTIONS,
    ("CLAUDE.md", ".claude/CLAUDE.md"),
    Search.ANCESTORS,
    ("CLAUDE.md",),
    on_read=True,
)
RULES = Location(
    SourceKind.RULE, (".claude/rules/**/*.md",), Search.ANCESTORS, ("rules/**/*.md",), on_read=True
)
LOCAL = Location(SourceKind.INSTRUCTIONS, ("CLAUDE.local.md",), Search.ANCESTORS, on_read=True)
FALLBACK = Location(
    SourceKind.INSTRUCTIONS, ("AGENTS.md", ".claude/AGENTS.md"), Search.ANCESTORS, on_read=True
)
LOCATIONS = (SHARED, RULES, LOCAL, FALLBACK)

SKILLS = Location(
    SourceKind.SKILL, (".claude/skills/*/SKILL.md",), Search.PROJECT, ("skills/*/SKILL.md",), on_read=True
)
COMMANDS = Location(SourceKind.COMMAND, (".claude/commands/**/*.md",), Search.PROJECT, ("commands/**/*.md",))
SUBAGENTS = Location(SourceKind.SUBAGENT, (".claude/agents/**/*.md",), Search.PROJECT, ("agents/**/*.md",))
STYLES = Location(
    SourceKind.STYLE, (".claude/output-styles/**/*.md",), Search.PROJECT, ("output-styles/**/*.md",)
)
DEFINITIONS = (SKILLS, COMMANDS, SUBAGENTS)
_DEFINITION_FOLDERS = frozenset(each.names[0].split("/")[1] for each in (*DEFINITIONS, STYLES))

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}
MANAGED_FOLDER = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
_GROUP = regex(r"@?\(([^()|]*+\|[^()]*+)\)")
MODE_KEY = "pluginConfigs.cc-plugin-agents-md@builtin.options.instructionFiles"

FORMAT = Format(
    ("settings.json", "settings.local.json"),
    types={
        "claudeMdExcludes": STRINGS,
        "permissions.allow": Type("a list", lambda value: isinstance(value, list)),
        "cleanupPeriodDays": Type("a number", lambda value: type(value) in (int, float)),
        **dict.fromkeys(("agent", "language", "model", "outputStyle"), STRING),
        **dict.fromkeys(("autoMemoryEnabled", "disableAllHooks", "includeCoAuthoredBy"), BOOLEAN),
        **dict.fromkeys(("enabledPlugins", "env", "permissions", "statusLine"), OBJECT),
    },
)
# These turn all instruction files off. They are read too early for `env` in a settings file to count.
MODES_WITHOUT_FILES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_RESTRICTED")
_NOT_MODELLED = {
    "autoMemoryDirectory": "can add the text of that folder's `MEMORY.md`",
}
_NOT_MODELLED_IF_MANAGED = {"claudeMd": "adds text"}
NOT_RUN = {
    "hooks": "runs commands that can add text",
    "enabledPlugins": "names plugins that can add text",
    "mcpServers": "starts servers that can add text",
}


class Mode(Enum):
    """The values of the `instructionFiles` option."""

    FALLBACK = "claude-md-or-agents-md"
    BOTH = "claude-md-and-agents-md"
    CLAUDE_ONLY = "claude-md"
    MANAGED_ONLY = "managed-only"


class Exclude(NamedTuple):
    pattern: str
    settings_file: str
    alternatives: tuple[list[str], ...]
    """Each split into its segments."""

    def matches(self, path: str) -> bool:
        segments = path.replace(os.sep, "/").split("/")
        # A `*` does not stand for the nothing before the first slash.
        return any(
            matches_path(each, segments) and (segments[0] or each[0] in ("", "**"))
            for each in self.alternatives
        )


def home_folder(snap: Snapshot, start: str) -> str:
    named = snap.inputs.environ.get(HOME_VARIABLE)
    return paths.resolve(start, named) if named else paths.child(snap.inputs.home, PROJECT_FOLDER)


def setting(snap: Snapshot, start: str, key: str) -> Setting:
    """The value in force for this start, and its file. Not for lists, which add up over the layers."""
    return effective(layers(snap, start), key, FORMAT.types.get(key))


def variable(snap: Snapshot, start: str, name: str) -> Setting:
    """`env` in the settings wins over the process."""
    found = setting(snap, start, f"env.{name}")
    return found if found.path else Setting(environment(snap).get(name))


def mode(snap: Snapshot, start: str) -> Mode:
    """A project's settings have no say in this."""
    value = effective([*user_layers(snap, start), *managed_layers(snap)], MODE_KEY).value
    return next((each for each in Mode if each.value == value), Mode.FALLBACK) if value else Mode.FALLBACK


def switched_off(snap: Snapshot, start: str) -> str | None:
    """Why no instruction file at all is sent."""
    switches = {name: Setting(environment(snap).get(name)) for name in MODES_WITHOUT_FILES}
    switches["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] = variable(snap, start, "CLAUDE_CODE_DISABLE_CLAUDE_MDS")
    for name, switch in switches.items():
        if switch.value and _is_on(switch):
            return f"{origin(snap, name, switch)} turns instruction files off"
    return None


@compared_query
def excludes(snap: Snapshot, start: str) -> tuple[Exclude, ...]:
    return tuple(exclude for file in layers(snap, start) for exclude in _excludes_in(file))


def inexact_reasons(snap: Snapshot, start: str) -> Iterator[str]:
    for file in layers(snap, start):
        if file.error and not snap.read_settings(file.path).was_read:
            yield f"The settings in {snap.label(file.path)} are not followed here, as {file.error}."
    for key, effect in _NOT_MODELLED.items():
        if (found := setting(snap, start, key)).value not in (None, "", "default"):
            yield f"{origin(snap, key, found)} {effect}, which is not shown here."
    yield from not_shown(snap, managed_layers(snap), _NOT_MODELLED_IF_MANAGED)
    if memory := _memory_file(snap, start):
        yield f"Claude Code adds its notes on this project from {snap.label(memory)}, not shown here."


def inexact_reasons_for_read(snap: Snapshot, start: str) -> Iterator[str]:
    name = "CLAUDE_CODE_DISABLE_ATTACHMENTS"
    if _is_on(switch := variable(snap, start, name)):
        yield f"{origin(snap, name, switch)} can keep a read from adding files, which is not shown here."


def notes(snap: Snapshot, start: str) -> Iterator[str]:
    for file in layers(snap, start):
        if file.error and snap.read_settings(file.path).was_read:
            yield f"Claude Code disregards {snap.label(file.path)}: {file.error}."
    if reason := switched_off(snap, start):
        yield f"{reason}."
    folders = paths.ancestors(start, project_top(snap, start, GIT_MARKERS))
    servers = (read_settings(snap, paths.child(each, ".mcp.json"), Syntax.JSON) for each in folders)
    yield from not_shown(snap, (*project_layers(snap, start), *servers), NOT_RUN)


def may_have_definitions(snap: Snapshot, folder: str) -> bool:
    """A quick look in and above `folder`, which spares `check` the parsers if there are none."""
    return snap.reach is Reach.MACHINE or any(
        PROJECT_FOLDER in snap.names(each)
        and not _DEFINITION_FOLDERS.isdisjoint(snap.names(paths.child(each, PROJECT_FOLDER)))
        for each in paths.ancestors(folder, snap.root)
    )


def skill_overrides(snap: Snapshot, start: str) -> dict[str, Setting]:
    maps = ((file.path, file.get("skillOverrides")) for file in layers(snap, start))
    return {
        name: Setting(value, path)
        for path, each in maps
        if OBJECT.accepts(each)
        for name, value in each.items()
    }


def approves_external_imports(snap: Snapshot, start: str) -> bool:
    if snap.reach is not Reach.MACHINE:
        return False
    folder = home_folder(snap, start) if snap.inputs.environ.get(HOME_VARIABLE) else snap.inputs.home
    keys = ("projects", project(snap, start).replace(os.sep, "/"), APPROVAL_KEY)
    return snap.is_switched_on(paths.child(folder, ".claude.json"), keys)


def memory_folder(snap: Snapshot, start: str) -> str:
    """Unless `autoMemoryDirectory` names another."""
    name = re.sub(r"[^A-Za-z0-9]", "-", project(snap, start))
    return os.path.join(home_folder(snap, start), "projects", name, "memory")


def _as_braces(group: re.Match[str]) -> str:
    return "{" + group[1].replace("|", ",") + "}"


@compared_query
def layers(snap: Snapshot, start: str) -> tuple[SettingsFile, ...]:
    """The weakest first."""
    files = (*user_layers(snap, start), *project_layers(snap, start), *managed_layers(snap))
    return tuple({file.path: file for file in files}.values())


def user_layers(snap: Snapshot, start: str) -> list[SettingsFile]:
    is_seen = snap.reach is Reach.MACHINE
    return [_read(snap, paths.child(home_folder(snap, start), "settings.json"))] if is_seen else []


def project_layers(snap: Snapshot, start: str) -> list[SettingsFile]:
    """`settings.json` counts in the start folder alone, `settings.local.json` at the git root too."""
    shared, local = FORMAT.names
    places = dict.fromkeys([(start, shared), (start, local), (project_top(snap, start, GIT_MARKERS), local)])
    return [
        _read(snap, os.path.join(folder, PROJECT_FOLDER, name))
        for folder, name in places
        if PROJECT_FOLDER in snap.names(folder)
    ]


def managed_layers(snap: Snapshot) -> list[SettingsFile]:
    if snap.reach is not Reach.MACHINE:
        return []
    parts = paths.child(MANAGED_FOLDER, "managed-settings.d")
    names = (name for name in sorted(snap.names(parts)) if name.endswith(".json") and name[0] != ".")
    files = (
        paths.child(MANAGED_FOLDER, "managed-settings.json"),
        *(paths.child(parts, name) for name in names),
    )
    return [read_settings(snap, path, Syntax.JSON) for path in files]


@compared_query
def _read(snap: Snapshot, path: str) -> SettingsFile:
    file = read_settings(snap, path, Syntax.JSON)
    return SettingsFile(path, {}, error) if (error := FORMAT.type_error(file)) else file


def _is_on(variable: Setting) -> bool:
    return str(variable.value).strip().lower() in ("1", "true", "yes", "on")


def _memory_file(snap: Snapshot, start: str) -> str | None:
    """The notes that Claude Code keeps on a project, if it sends any."""
    if (
        snap.reach is not Reach.MACHINE
        or setting(snap, start, "autoMemoryEnabled").value is False
        or _is_on(variable(snap, start, "CLAUDE_CODE_DISABLE_AUTO_MEMORY"))
    ):
        return None
    path = paths.child(memory_folder(snap, start), MEMORY_NAME)
    return path if snap.is_file(path) else None


def project(snap: Snapshot, start: str) -> str:
    """The folder under which Claude Code files what it knows of a start."""
    checkout = project_top(snap, start, GIT_MARKERS)
    return main_checkout(snap, checkout) or checkout


def _excludes_in(file: SettingsFile) -> tuple[Exclude, ...]:
    path, patterns = file.path, file.get("claudeMdExcludes")
    return tuple(
        Exclude(
            pattern, path, tuple(each.split("/") for each in expand_braces(_GROUP.sub(_as_braces, pattern)))
        )
        for pattern in (patterns if isinstance(patterns, list) else ())
        if isinstance(pattern, str) and pattern
    )
