"""Which of Gemini CLI's settings and variables a live run gets, and which of an administrator's forbid it."""

import os
import re
from collections.abc import Mapping
from typing import Any

from agents_lsp.hosts.gemini import system_prompt
from agents_lsp.hosts.gemini.settings import (
    SYSTEM_FOLDER,
    home_folder,
    joined_lists,
    layers_for,
    machine_layers,
    setting,
    settings_for,
    variable,
)
from agents_lsp.hosts.search import project_top
from agents_lsp.hosts.settings import Syntax, not_shown, read_settings
from agents_lsp.live import settings
from agents_lsp.live.agents.gemini_files import included_folders
from agents_lsp.live.copy import Copy
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError

_TITLE = "Gemini CLI"
_BY_KEY = "gemini-api-key"
_SHELL = "run_shell_command"
OFFLINE = {
    "security": {"auth": {"selectedType": _BY_KEY}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_KEPT = (
    *("context.includeDirectoryTree", "context.discoveryMaxDirs", "context.loadMemoryFromIncludeDirectories"),
    *("context.fileFiltering", "skills.enabled", "skills.disabled", "agents.overrides.*.enabled"),
    *("general.defaultApprovalMode", "general.plan.enabled", "general.topicUpdateNarration", "useWriteTodos"),
    *(
        "tools.core",
        "tools.allowed",
        "tools.exclude",
        "tools.useRipgrep",
        "tools.truncateToolOutputThreshold",
    ),
    *("experimental.enableAgents", "experimental.taskTracker", "experimental.topicUpdateNarration"),
    "experimental.directWebFetch",
)
_LEFT_OUT = {
    **dict.fromkeys(("tools.discoveryCommand", "mcp.serverCommand"), "runs a command that can add tools"),
    **dict.fromkeys(("tools.sandbox", "security.toolSandboxing"), "can add text on the sandbox"),
    **dict.fromkeys(("policyPaths", "adminPolicyPaths"), "can change the list of tools"),
    "modelConfigs": "can change the model and its request",
    "ide.enabled": "adds the editor's open files",
}
_UNSAFE = (
    *_LEFT_OUT,
    *("hooks", "mcpServers", "admin.mcp.config", "admin.mcp.requiredConfig", "tools.callCommand"),
    *("telemetry.enabled", "privacy.usageStatisticsEnabled", "experimental.gemmaModelRouter.enabled"),
    *("agents.overrides", "context.includeDirectories"),
)
_SYSTEM_VARIABLES = ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
_PROMPT_SECTIONS = (
    *("PREAMBLE", "COREMANDATES", "AGENTCONTEXTS", "AGENTSKILLS", "HOOKCONTEXT", "PRIMARYWORKFLOWS"),
    *("PLANNINGWORKFLOW", "OPERATIONALGUIDELINES", "SANDBOX", "GIT", "FINALREMINDER"),
)
_MODEL = regex(r"(?:auto|pro|flash|gemini|gemma)[\w.-]*")


def merged(own: object, ours: Mapping[str, Any]) -> dict[str, Any]:
    base = own if isinstance(own, dict) else {}
    return base | {
        key: merged(base.get(key), value) if isinstance(value, dict) else value for key, value in ours.items()
    }


def refuse_unsafe_system(copy: Copy) -> None:
    snap = copy.snap
    defaults, _, system = machine_layers(snap, copy.start)
    settings.refuse_if_set(copy, _TITLE, (defaults, system), _UNSAFE)
    for file, key in ((system, "selectedType"), (system, "enforcedType"), (defaults, "enforcedType")):
        if file.get("security", "auth", key) not in (None, _BY_KEY):
            raise RefusalError(
                f"{_TITLE} was not run, as {code('security.auth.' + key)} in {snap.label(file.path)} "
                "would make it sign in."
            )
    policies = paths.child(SYSTEM_FOLDER, "policies")
    for name in sorted(snap.names(policies)):
        file = read_settings(snap, paths.child(policies, name), Syntax.TOML)
        if isinstance(rules := file.get("rule"), list) and any(map(_allows_shell, rules)):
            raise RefusalError(
                f"{_TITLE} was not run, as a `rule` in {snap.label(file.path)} lets it run shell commands."
            )


def _allows_shell(rule: object) -> bool:
    if not isinstance(rule, dict) or rule.get("decision") != "allow":
        return False
    return bool(re.search(r"shell|\*", str(rule.get("toolName", "*"))))


def carry_over(copy: Copy) -> None:
    snap, start = copy.snap, copy.start
    defaults, user, system = machine_layers(snap, start)
    own = [file for file in layers_for(snap, start) if file not in (defaults, system)]
    ours: dict[str, Any] = {**OFFLINE, "hooksConfig": {"enabled": False}, "context": _context(copy)}
    ours["policyPaths"] = [copy.moved(_deny_shell(copy))]
    for file in own:
        if file.error or file != user:
            settings.keep(copy, file, _KEPT)
        else:
            settings.write(copy, file.path, merged(settings.picked(file.values, _KEPT), ours))
    copy.notes += not_shown(snap, own, _LEFT_OUT)


def _context(copy: Copy) -> dict[str, Any]:
    """The values in force, with the variables filled in that the agent does not inherit."""
    snap, start = copy.snap, copy.start
    location = settings_for(snap, start).location
    top = project_top(snap, start, location.markers)

    def is_inside(name: str) -> bool:
        ways = (
            paths.resolve(copy.moved(each), name.strip().lstrip("/"))
            for each in (top, home_folder(snap, start))
        )
        return all(paths.is_within(each, copy.root) for each in ways)

    def is_above_copy(marker: str) -> bool:
        return any(
            os.path.lexists(paths.resolve(each, marker)) for each in paths.ancestors(paths.parent(copy.root))
        )

    named = setting(snap, start, "context.fileName").value or []
    values = {
        "fileName": [*filter(is_inside, [named] if isinstance(named, str) else named)] or None,
        "importFormat": setting(snap, start, "context.importFormat").value,
        "memoryBoundaryMarkers": [each for each in location.markers if not is_above_copy(each)],
        "includeDirectories": [*map(copy.moved, included_folders(snap, start))],
    }
    return {key: value for key, value in values.items() if value is not None}


def _deny_shell(copy: Copy) -> str:
    """As it does by default when it is not interactive. Even a file's name can hold a snippet."""
    snap, home = copy.snap, home_folder(copy.snap, copy.start)
    policies, ours = paths.child(home, "policies"), paths.child(home, "no-shell.toml")
    rule = {"toolName": _SHELL, "decision": "deny", "priority": 999}
    settings.write(copy, ours, {"rule": [rule]}, Syntax.TOML)
    if snap.names(policies):
        copy.notes.append(f"{snap.label(policies)} can change the list of tools, which is not shown here.")
    for key in ("tools.core", "tools.allowed"):
        if any("shell" in name.lower() for name in joined_lists(snap, copy.start, key)):
            copy.notes.append(f"{code(key)} allows the shell tool, which is turned off here.")
    return ours


def add_what_they_name(copy: Copy) -> None:
    snap, start = copy.snap, copy.start
    names = joined_lists(snap, start, "context.fileFiltering.customIgnoreFilePaths")
    copy.add(*(paths.resolve(start, name) for name in names), *included_folders(snap, start))
    for marker in settings_for(snap, start).location.markers:
        for folder in copy.folders:
            if os.path.lexists(path := paths.resolve(folder, marker)):
                (copy.folder if snap.is_folder(path) else copy.add_name)(path)


def variables(copy: Copy) -> dict[str, str]:
    """No `.env` file is left in the copy, so those that it sets come this way too."""
    snap, start, environ = copy.snap, copy.start, copy.snap.inputs.environ

    def value(name: str) -> str:
        is_closed = system_prompt.unopened(snap, start)
        return (environ.get(name) if is_closed else variable(snap, start, name).value) or ""

    model = str(value("GEMINI_MODEL") or setting(snap, start, "model.name").value or "auto").strip()
    # Any other text is an alias from `modelConfigs`, or what a variable has put there.
    if not _MODEL.fullmatch(model):
        model = "auto"
        copy.notes.append(f"The model that is set for {_TITLE} is not one of its own, and is not used here.")
    sections = (f"GEMINI_PROMPT_{name}" for name in _PROMPT_SECTIONS)
    return {
        "GEMINI_MODEL": model,
        **{name: "0" for name in sections if value(name).strip().lower() in ("0", "false")},
        # It obeys these files only where an administrator has put them.
        **{name: paths.resolve(start, environ[name]) for name in _SYSTEM_VARIABLES if environ.get(name)},
    }
