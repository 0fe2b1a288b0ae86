"""What a reader of the prompt should know about trust, settings and packages."""

import os
import re
from collections.abc import Iterator

from agents_lsp.hosts.pi.context import PROMPT_FILES
from agents_lsp.hosts.pi.resources.model import ResourceType
from agents_lsp.hosts.pi.resources.resolve import package_doubts, project_resources
from agents_lsp.hosts.pi.settings import (
    PROJECT_FOLDER,
    agent_folder,
    is_trusted,
    project_settings,
    trust_decision,
)
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.tree import json_object

_EMPTY_OBJECT = re.compile(r"\s*\{\s*\}\s*")


def settings_notes(snap: Snapshot, start: str) -> Iterator[str]:
    """None of these costs exactness."""
    if snap.reach is Reach.MACHINE and trust_decision(snap, start) is None and _needs_trust(snap, start):
        yield (
            "This is the prompt once the project is trusted. Pi has no decision on that yet: it will ask, "
            "and with `--print` it leaves out the project's settings, skills, extensions and prompt files."
        )
    project = [paths.child(start, PROJECT_FOLDER)] if is_trusted(snap, start) else []
    for folder in (agent_folder(snap), *project):
        if _is_broken(snap, path := paths.child(folder, "settings.json")):
            yield f"Pi disregards {snap.label(path)}, as it is not an object in strict JSON."


def settings_doubts(snap: Snapshot, start: str) -> Iterator[str]:
    path = paths.child(agent_folder(snap), "trust.json")
    decisions = json_object(snap, path).values()
    if _is_broken(snap, path) or not all(each is None or isinstance(each, bool) for each in decisions):
        yield f"Pi refuses {snap.label(path)}, which must map folders to true or false in strict JSON."
    named = snap.inputs.environ.get("PI_CODING_AGENT_DIR")
    if named and start != snap.root and not os.path.isabs(named) and not named.startswith("~"):
        yield "`PI_CODING_AGENT_DIR` is read from the repository's root here, but by Pi from where it starts."
    yield from package_doubts(snap, start)


def _needs_trust(snap: Snapshot, start: str) -> bool:
    names = snap.names(paths.child(start, PROJECT_FOLDER))
    return (
        any(name in names for name in (*PROMPT_FILES.values(), "mcp.json"))
        or bool(project_settings(snap, start))
        or any(project_resources(snap, start, wanted) for wanted in ResourceType)
    )


def _is_broken(snap: Snapshot, path: str) -> bool:
    text = snap.read(path).text
    return bool(text) and not json_object(snap, path) and not _EMPTY_OBJECT.fullmatch(text)
