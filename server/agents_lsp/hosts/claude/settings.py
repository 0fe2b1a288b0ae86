"""Where Claude Code looks for instruction files, and the settings that change which it loads."""

import os
import re
import sys
from enum import Enum
from typing import NamedTuple

from agents_lsp.hosts.search import main_checkout, project_top
from agents_lsp.hosts.settings import Syntax, read_settings
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.globs import expand_braces, matches_path
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot

PROJECT_FOLDER = ".claude"
HOME_VARIABLE = "CLAUDE_CONFIG_DIR"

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

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}
MANAGED_FOLDER = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
_GROUP = re.compile(r"@?\(([^()|]*+\|[^()]*+)\)")
_MODE_KEYS = ("pluginConfigs", "cc-plugin-agents-md@builtin", "options", "instructionFiles")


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


def home_folder(snap: Snapshot) -> str:
    return paths.resolve(snap.inputs.home, snap.inputs.environ.get(HOME_VARIABLE) or PROJECT_FOLDER)


@compared_query
def mode(snap: Snapshot) -> Mode:
    """A project's settings have no say in this."""
    sees_home = snap.reach is Reach.MACHINE
    value = read_settings(snap, _user_settings(snap), Syntax.JSON).get(*_MODE_KEYS) if sees_home else None
    return next((each for each in Mode if each.value == value), Mode.FALLBACK)


@compared_query
def excludes(snap: Snapshot, start: str) -> tuple[Exclude, ...]:
    """`settings.json` counts in the start folder alone, `settings.local.json` at the git root too."""
    files = [_user_settings(snap)] if snap.reach is Reach.MACHINE else []
    for folder, name in (
        (start, "settings.json"),
        (start, "settings.local.json"),
        (project_top(snap, start, GIT_MARKERS), "settings.local.json"),
    ):
        if PROJECT_FOLDER in snap.names(folder):
            files.append(os.path.join(folder, PROJECT_FOLDER, name))
    return tuple(exclude for path in dict.fromkeys(files) for exclude in _excludes_in(snap, path))


def approves_external_imports(snap: Snapshot, start: str) -> bool:
    if snap.reach is not Reach.MACHINE:
        return False
    folder = home_folder(snap) if snap.inputs.environ.get(HOME_VARIABLE) else snap.inputs.home
    checkout = project_top(snap, start, GIT_MARKERS)
    project = (main_checkout(snap, checkout) or checkout).replace(os.sep, "/")
    keys = ("projects", project, "hasClaudeMdExternalIncludesApproved")
    return snap.is_switched_on(paths.child(folder, ".claude.json"), keys)


def _as_braces(group: re.Match[str]) -> str:
    return "{" + group[1].replace("|", ",") + "}"


def _user_settings(snap: Snapshot) -> str:
    return paths.child(home_folder(snap), "settings.json")


@compared_query
def _excludes_in(snap: Snapshot, path: str) -> tuple[Exclude, ...]:
    patterns = read_settings(snap, path, Syntax.JSON).get("claudeMdExcludes")
    return tuple(
        Exclude(
            pattern, path, tuple(each.split("/") for each in expand_braces(_GROUP.sub(_as_braces, pattern)))
        )
        for pattern in (patterns if isinstance(patterns, list) else ())
        if isinstance(pattern, str) and pattern
    )
