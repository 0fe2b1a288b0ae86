"""Pi's folders, its settings files and its trust decisions."""

from typing import Any

from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

PROJECT_FOLDER = ".pi"
RESOURCE_KEYS = ("extensions", "skills", "prompts", "themes")
_NEED_TRUST = ("settings.json", "mcp.json", *RESOURCE_KEYS, "SYSTEM.md", "APPEND_SYSTEM.md")


@query
def agent_folder(snap: Snapshot) -> str:
    named = snap.inputs.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"
    return target_of(snap, snap.root, "~/" if named == "~" else named)


def own_folders(snap: Snapshot, start: str) -> list[str]:
    """The agent folder, and the project's `.pi` if that is trusted."""
    return [agent_folder(snap), *([paths.child(start, PROJECT_FOLDER)] if is_trusted(snap, start) else [])]


def is_trusted(snap: Snapshot, start: str) -> bool:
    """Where Pi would ask, the answer is taken to be yes."""
    return trust_decision(snap, start) is not False


def trust_decision(snap: Snapshot, start: str) -> bool | None:
    """The nearest one in `trust.json`, else the user's default. None if Pi would ask.

    A running Pi's word holds, unless it trusts only because the project has nothing of its own to guard.
    """
    decisions, default = _users_trust(snap)
    found = (decisions.get(folder) for folder in paths.ancestors(start)) if decisions else ()
    decided = next((decision for decision in found if isinstance(decision, bool)), None)
    running = snap.inputs.trusted
    if running is None:
        return default if decided is None else decided
    if running and decided is None and default is False:
        return any(name in _NEED_TRUST for name in snap.names(paths.child(start, PROJECT_FOLDER)))
    return running


@query
def _users_trust(snap: Snapshot) -> tuple[dict[str, Any], bool | None]:
    """The decisions by folder, and the default."""
    default = {"always": True, "never": False}.get(str(user_settings(snap).get("defaultProjectTrust")))
    return json_object(snap, paths.child(agent_folder(snap), "trust.json")), default


def project_settings(snap: Snapshot, start: str) -> dict[str, Any]:
    """Pi reads them in the start folder alone."""
    folder = paths.child(start, PROJECT_FOLDER)
    if not snap.is_folder(folder) or not is_trusted(snap, start):
        return {}
    return json_object(snap, paths.child(folder, "settings.json"))


def user_settings(snap: Snapshot) -> dict[str, Any]:
    return json_object(snap, paths.child(agent_folder(snap), "settings.json"))
