"""OpenCode's settings in the copy, and an administrator's, which cannot be copied."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from agents_lsp.hosts.opencode import instructions, settings
from agents_lsp.hosts.opencode.declarations import shown_file
from agents_lsp.hosts.opencode.globs import NOT_MODELLED
from agents_lsp.hosts.opencode.settings import PLACEHOLDER, is_url, strings
from agents_lsp.hosts.settings import SettingsFile, Syntax, read_settings
from agents_lsp.live.agents.opencode_texts import defused, is_in_git, without_ways_out
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.live.settings import (
    mac_profiles,
    picked,
    refuse_if_set,
    refuse_if_unreadable,
    with_moved_paths,
)
from agents_lsp.syntax.lines import JS_SPACE
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.secrets import shown_text

_TEXTS = ("description", "prompt", "system", "template")
_FIELDS = (
    *_TEXTS,
    *("name", "model", "mode", "disable", "disabled", "hidden", "steps", "maxSteps"),
    *("permission", "tools", "agent", "subtask"),
)
_TABLES = ("agent", "agents", "mode", "command", "commands")
_KEPT = (
    *("default_agent", "permission", "tools", "subagent_depth", "tool_output", "experimental.primary_tools"),
    *(f"{table}.*.{field}" for table in _TABLES for field in _FIELDS),
)
# A glob has many ways to spell `..`, and braces can hold an absolute path.
_MAY_LEAD_OUT = regex(r"\.\.|[\[\\]|[{,](?:[/~,}]|\w:|\.[,}])|\.\{")
_HARMLESS_IF_MANAGED = (
    *("$schema", "model", "small_model", "default_agent", "permission", "tools", "subagent_depth"),
    *("tool_output", "compaction", "attachment", "autoupdate", "username", "logLevel", "watcher", "layout"),
    *("theme", "keybinds", "tui", "formatter", "disabled_providers"),
)


def carried_over(copy: Copy, file: SettingsFile) -> dict[str, Any]:
    values = _safe(copy, file.path, picked(file.values, _KEPT))
    if "permission" in values:
        values["permission"] = with_moved_paths(copy, values["permission"])
    if "instructions" in file.values:
        entries = instructions.entries([file])
        values["instructions"] = [each for entry in entries for each in _instructions(copy, entry)]
    skills = file.get("skills")
    if (folders := skills if isinstance(skills, list) else file.get("skills", "paths")) is not None:
        names = (name for name in strings(folders) if not is_url(name) and not PLACEHOLDER.search(name))
        values["skills"] = {
            "paths": [copy.moved(settings.named_path(copy.snap, copy.start, name)) for name in names]
        }
    return values


def as_json(values: Mapping[str, Any]) -> str:
    """With no placeholder left for OpenCode to fill in."""
    return re.sub(r"\{(?=env:|file:)", "{" + BREAK, json.dumps(values))


def _safe(copy: Copy, holder: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """Outside a text, a placeholder that stays as it is would not be a valid value."""
    kept: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            kept[key] = _safe(copy, holder, value)
        elif not isinstance(value, str):
            kept[key] = value
        elif key in _TEXTS:
            kept[key] = _text(copy, holder, value)
        elif not PLACEHOLDER.search(value):
            kept[key] = BREAK + value if key == "model" and "/" in value else value
    return kept


def _text(copy: Copy, holder: str, text: str) -> str:
    def filled(match: re.Match[str]) -> str:
        path = shown_file(copy.snap, holder, match)
        return shown_text(path, copy.snap.read(path).text).strip(JS_SPACE) if path else match[0]

    return without_ways_out(copy, defused(copy.confined(PLACEHOLDER.sub(filled, text), copy.start)))


def _instructions(copy: Copy, entry: str) -> list[str]:
    """Where OpenCode's own search could leave the copy, it is given the files that ours finds."""
    if entry.startswith("~/") or paths.is_absolute(entry):
        path = settings.named_path(copy.snap, copy.start, entry)
        if not _MAY_LEAD_OUT.search(os.path.basename(path)):
            return [copy.moved(path)]
    elif is_in_git(copy) and not (_MAY_LEAD_OUT.search(entry) or NOT_MODELLED.search(entry)):
        return [entry]
    found = map(os.path.split, instructions.matches(copy.snap, copy.start, entry))
    return [os.path.join(copy.moved(folder), re.sub(r"[*?\[\]{}()\\]", "?", name)) for folder, name in found]


def refuse_managed(copy: Copy, title: str) -> None:
    """These files have the last word, so only what is known to be harmless may stand in them."""
    for file in _managed(copy):
        refuse_if_unreadable(title, file)
        keys = [key for key, value in file.values.items() if not _is_harmless(key, value)]
        refuse_if_set(copy, title, [file], keys)


def _is_harmless(key: str, value: Any) -> bool:
    if PLACEHOLDER.search(json.dumps(value, default=str)):
        return False
    if key == "instructions":
        return not any(map(is_url, strings(value)))
    if key == "share":
        return bool(value != "auto")
    return key in _HARMLESS_IF_MANAGED or key.startswith(("Payload", "_manualProfile"))


def managed_folder(environ: Mapping[str, str]) -> str:
    if sys.platform == "win32":
        return os.path.join(environ.get("PROGRAMDATA") or r"C:\ProgramData", "opencode")
    return "/Library/Application Support/opencode" if sys.platform == "darwin" else "/etc/opencode"


def _managed(copy: Copy) -> Iterator[SettingsFile]:
    folder = managed_folder(copy.snap.inputs.environ)
    yield from (
        read_settings(copy.snap, os.path.join(folder, name), Syntax.JSONC) for name in settings.FILE_NAMES
    )
    yield from mac_profiles("ai.opencode.managed")
