"""The settings with which Claude Code runs in the copy."""

import os
import re
from collections.abc import Iterator
from typing import Any

from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.settings import SettingsFile, is_string_list, not_shown
from agents_lsp.live.copy import Copy
from agents_lsp.live.settings import keep, picked, write
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_TURNED_OFF = (
    *("CLAUDE_MDS", "ATTACHMENTS", "AUTO_MEMORY", "GIT_INSTRUCTIONS", "BUNDLED_SKILLS", "POLICY_SKILLS"),
    *("BACKGROUND_TASKS", "CRON", "WEB_FETCH", "WORKFLOWS", "1M_CONTEXT"),
)
VARIABLES = (
    *settings.MODES_WITHOUT_FILES,
    *(f"CLAUDE_CODE_DISABLE_{name}" for name in _TURNED_OFF),
    *(f"ANTHROPIC_DEFAULT_{name}_MODEL" for name in ("FABLE", "OPUS", "SONNET", "HAIKU")),
    *("ANTHROPIC_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL", "CLAUDE_CODE_EFFORT_LEVEL", "ENABLE_TOOL_SEARCH"),
    *("SLASH_COMMAND_TOOL_CHAR_BUDGET", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"),
    *("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "CLAUDE_CODE_ENABLE_TASKS", "CLAUDE_CODE_ENABLE_TODO_TOOLS"),
)
"""They choose a model or change the prompt, and do no more."""
KEYS = (
    *("claudeMdExcludes", settings.MODE_KEY, "autoMemoryEnabled", "outputStyle", "agent", "language"),
    *("skillOverrides", "skillListingBudgetFraction", "skillListingMaxDescChars", "disableBundledSkills"),
    *("model", "effortLevel", "attribution", "includeCoAuthoredBy", "includeGitInstructions"),
    *("permissions.deny", "permissions.additionalDirectories"),
    *(f"env.{name}" for name in VARIABLES),
)
_NOT_CARRIED = {
    "sandbox.enabled": "adds text about the sandbox",
    "permissions.defaultMode": "can add text about the mode",
}


def carry_over(copy: Copy) -> None:
    snap, start = copy.snap, copy.start
    managed = settings.managed_layers(snap)
    files = [file for file in settings.layers(snap, start) if file not in managed]
    for file in files:
        keep(
            copy, file._replace(values=_with_moved_excludes(copy, _with_moved_permissions(copy, file))), KEYS
        )
    # The static notes tell only of the project's hooks and plugins.
    copy.notes += not_shown(snap, settings.user_layers(snap, start), settings.NOT_RUN)
    copy.notes += not_shown(snap, files, _NOT_CARRIED)
    project = copy.moved(settings.project(snap, start)).replace(os.sep, "/")
    flags = {settings.APPROVAL_KEY: settings.approves_external_imports(snap, start)}
    write(
        copy, paths.child(settings.home_folder(snap, start), ".claude.json"), {"projects": {project: flags}}
    )


def write_overrides(copy: Copy) -> str:
    """A file for `--settings`, which outranks the user's and the project's. Returns its path in the copy."""
    path = paths.child(settings.home_folder(copy.snap, copy.start), "agents-lsp.json")
    values = {
        "disableAllHooks": True,
        "disableSkillShellExecution": True,
        # By itself it would name the folder after the copy.
        "autoMemoryDirectory": copy.moved(memory_folder(copy.snap, copy.start)),
        # Nobody is there to approve the read of `--for`.
        "permissions": {"allow": [_read_rule(copy.root)], "deny": [*map(_read_rule, _outside(copy))]},
    }
    write(copy, path, values)
    return copy.moved(path)


def memory_folder(snap: Snapshot, start: str) -> str:
    """A file that is checked in has no say in it."""
    shared = os.path.join(start, settings.PROJECT_FOLDER, settings.FORMAT.names[0])
    for file in reversed(settings.layers(snap, start)):
        named = file.get("autoMemoryDirectory")
        is_own = file.path != shared or file in settings.user_layers(snap, start)
        if is_own and isinstance(named, str) and (named.startswith("~/") or paths.is_absolute(named)):
            return _resolved(snap, start, named)
    return settings.memory_folder(snap, start)


def _with_moved_permissions(copy: Copy, file: SettingsFile) -> dict[str, Any]:
    snap, values = copy.snap, picked(file.values, KEYS)
    permissions = values.get("permissions", {})
    if is_string_list(rules := permissions.get("deny")):
        permissions["deny"] = [rule.replace("(//", f"({_in_rule(copy.root)}/", 1) for rule in rules]
    # A relative one could lead out of the copy. `keep` moves those that are absolute.
    if is_string_list(names := permissions.pop("additionalDirectories", None)):
        folders = (_resolved(snap, copy.start, name) for name in names)
        found = [each for each in folders if not each.startswith("\\\\") and snap.is_folder(each)]
        permissions["additionalDirectories"] = [*map(copy.folder, found)]
    return values


def _with_moved_excludes(copy: Copy, values: dict[str, Any]) -> dict[str, Any]:
    """`**/tmp/**` would match all of a copy in `/tmp`. Made absolute, it is moved into the copy."""
    above = set(copy.root.split(os.sep))
    for at, pattern in enumerate(patterns := [*values.get("claudeMdExcludes", ())]):
        if pattern.startswith("**/") and not above.isdisjoint(pattern.split("/")):
            patterns[at] = f"/{pattern}"
    return values | {"claudeMdExcludes": patterns} if patterns else values


def _resolved(snap: Snapshot, start: str, name: str) -> str:
    is_at_home = name == "~" or name.startswith("~/")
    return paths.resolve(snap.inputs.home, name[2:]) if is_at_home else paths.resolve(start, name)


def _outside(copy: Copy) -> Iterator[str]:
    """A ref in a skill can be put together from variables and arguments, and so name any real file."""
    top = os.path.splitdrive(copy.root)[0] + os.sep
    tops = (each.path for each in os.scandir(top) if each.is_dir(follow_symlinks=False))
    for folder in (*tops, os.path.realpath(copy.snap.inputs.home), copy.snap.root):
        if not any(paths.is_within(own, folder) for own in (copy.root, settings.MANAGED_FOLDER)):
            yield folder


def _read_rule(folder: str) -> str:
    return f"Read({_in_rule(folder)}/**)"


def _in_rule(folder: str) -> str:
    """Two slashes start an absolute path, and `C:` is written `c`."""
    drive, rest = os.path.splitdrive(folder)
    return "/" + f"/{drive[:1].lower()}" * bool(drive) + re.sub(r"[\[\]()]", "?", rest.replace(os.sep, "/"))
