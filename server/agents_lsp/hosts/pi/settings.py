"""Pi's folders, its settings files and its trust decisions."""

import os
import re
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
    return local_path(snap, snap.root, snap.inputs.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def local_path(snap: Snapshot, base: str, spelled: str) -> str:
    """A path from Pi's settings or environment. On Windows, Pi takes the drives of POSIX shells too."""
    if spelled.startswith("file://"):
        from urllib.request import url2pathname

        spelled = url2pathname(spelled.removeprefix("file://"))
    elif os.name == "nt":
        if drive := re.fullmatch(r"(?ai)/(?:mnt/|cygdrive/)?([a-z])(/[^\\]*)?", spelled):
            spelled = f"{drive[1].upper()}:{drive[2] or '/'}"
        spelled = spelled.replace("\\", "/")
    return target_of(snap, base, "~/" if spelled == "~" else spelled)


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
    folders = paths.ancestors(os.path.normcase(start)) if decisions else ()
    decided = next((decisions[folder] for folder in folders if folder in decisions), None)
    running = snap.inputs.trusted
    if running is None:
        return default if decided is None else decided
    if running and decided is None and default is False:
        return any(name in _NEED_TRUST for name in snap.names(paths.child(start, PROJECT_FOLDER)))
    return running


@query
def _users_trust(snap: Snapshot) -> tuple[dict[str, bool], bool | None]:
    """The decisions by folder, and the default. Of several spellings of one folder, the first counts."""
    default = {"always": True, "never": False}.get(str(user_settings(snap).get("defaultProjectTrust")))
    decisions: dict[str, bool] = {}
    for folder, decision in json_object(snap, paths.child(agent_folder(snap), "trust.json")).items():
        if isinstance(decision, bool):
            decisions.setdefault(os.path.normcase(os.path.normpath(folder)), decision)
    return decisions, default


def project_settings(snap: Snapshot, start: str) -> dict[str, Any]:
    """Pi reads them in the start folder alone."""
    folder = paths.child(start, PROJECT_FOLDER)
    if not snap.is_folder(folder) or not is_trusted(snap, start):
        return {}
    return json_object(snap, paths.child(folder, "settings.json"))


def user_settings(snap: Snapshot) -> dict[str, Any]:
    return json_object(snap, paths.child(agent_folder(snap), "settings.json"))
