"""The tools and extensions that come with Pi, and the MCP servers that one of them starts."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from agents_lsp.hosts.pi.resources.patterns import fits, is_override, passes
from agents_lsp.hosts.pi.settings import agent_folder, own_folders, project_settings, user_settings
from agents_lsp.hosts.pi.wording import wording_of
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

_ACTIVE_BY_DEFAULT = ("read", "bash", "edit", "write")
BUILTIN_TOOLS = (*_ACTIVE_BY_DEFAULT, "powershell", "grep", "find", "ls", "codemode", "tool_search")
_ACTIVE_AGENT = regex(r"""<active_agent\s+name=(?:"[^"]*"|'[^']*')\s*/?>""")
EXTENSION_OF_TOOL = {"codemode": "codemode", "tool_search": "tool-search"}


def active_builtins(*settings: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(name for name in default_tools(*settings) if name in BUILTIN_TOOLS)


def default_tools(*settings: Mapping[str, Any], usual: Sequence[str] = _ACTIVE_BY_DEFAULT) -> tuple[str, ...]:
    """The user's settings come first. Plain names replace the set; `+x` and `-x` adjust it."""
    entries: list[Any] | None = None
    for given in (each["defaultTools"] for each in settings if "defaultTools" in each):
        if not isinstance(given, list):
            entries = []
        elif entries is not None and all(
            isinstance(each, str) and each.startswith(("+", "-")) for each in given
        ):
            entries = [*entries, *given]
        else:
            entries = given
    if entries is None:
        return tuple(usual)
    names = [name for name in entries if isinstance(name, str)]
    plain = [name for name in names if not name.startswith(("+", "-"))]
    active = plain if plain or not names else list(usual)
    for name in names:
        if name.startswith("+"):
            active.append(name[1:])
        elif name.startswith("-"):
            active = [each for each in active if each != name[1:]]
    return tuple(dict.fromkeys(active))


def is_subagent(custom_prompt: str) -> bool:
    """Only the custom prompt can say so. In a context file the tag means nothing."""
    return _ACTIVE_AGENT.search(custom_prompt) is not None


def withheld_tools(snap: Snapshot, start: str, custom_prompt: str) -> Collection[str]:
    return config_for(snap, start).pi.subagent_exclude_tools if is_subagent(custom_prompt) else ()


def tool_states(snap: Snapshot, start: str, registered: Mapping[str, bool]) -> dict[str, bool]:
    """Whether each tool is active, in Pi's order. `registered` says the same of the extensions' tools."""
    wording = wording_of(snap)
    by_default = default_tools(
        user_settings(snap), project_settings(snap, start), usual=wording.default_tools
    )
    builtins = dict.fromkeys((*BUILTIN_TOOLS, *wording.tools))
    for name, extension_name in EXTENSION_OF_TOOL.items():
        if not is_enabled(snap, start, extension_name):
            builtins.pop(name)
    activated = [name for name, is_active in registered.items() if is_active]
    active = [name for name in (*by_default, *activated) if name in registered or name in builtins]
    return {name: name in active for name in (*active, *registered, *builtins)}


def is_enabled(snap: Snapshot, start: str, name: str) -> bool:
    """The project's last word on it stands, and else the user's patterns decide."""
    path, base = f"builtin:{name}", agent_folder(snap)
    user, project = (
        [each for each in _listed(settings.get("extensions")) if is_override(each)]
        for settings in (user_settings(snap), project_settings(snap, start))
    )
    spelled = paths.child(base, path)
    for pattern in reversed(project):
        if fits(spelled, pattern, base):
            return pattern.startswith("+")
    return passes(spelled, user, base)


def mcp_servers(snap: Snapshot, start: str) -> list[str]:
    """The names of those that Pi connects to."""
    enabled: dict[str, bool] = {}
    for folder in own_folders(snap, start):
        servers = json_object(snap, paths.child(folder, "mcp.json")).get("mcpServers")
        for name, server in servers.items() if isinstance(servers, dict) else ():
            if isinstance(server, dict) and ("command" in server or "url" in server):
                enabled[name] = server.get("enabled") is not False
            elif isinstance(server, dict) and name in enabled:
                enabled[name] = server.get("enabled", enabled[name]) is not False
    return [name for name in enabled if enabled[name] and is_enabled(snap, start, "mcp")]


def _listed(value: object) -> Iterator[str]:
    return (each for each in (value if isinstance(value, list) else ()) if isinstance(each, str))
