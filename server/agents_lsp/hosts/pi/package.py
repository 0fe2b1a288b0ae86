"""Recognising our own Pi package among the extensions of a start."""

from itertools import islice
from typing import Any

from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import resources
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

NAME = "agents-lsp-pi"
TOOLS = ("read_full", "project_map_init")
_USUAL_PLACE = regex(rf"/(?:{NAME}|editors/pi)(?:/src(?:/index\.ts)?)?\Z")
_ENTRY_TO_PACKAGE = 3


def is_installed(snap: Snapshot, start: str) -> bool:
    entries = resources(snap, start, ResourceType.EXTENSIONS)
    return any(entry.presence is not Presence.MISSING and is_ours(snap, entry) for entry in entries)


def is_ours(snap: Snapshot, entry: Resource) -> bool:
    """By the name in its manifest. Where that cannot be read, by the way it is listed."""
    if entry.presence is not Presence.FOUND:
        return entry.package_name == NAME or bool(_USUAL_PLACE.search(entry.path.replace("\\", "/")))
    return manifest_around(snap, entry).get("name") == NAME


def manifest_around(snap: Snapshot, entry: Resource) -> dict[str, Any]:
    for folder in islice(paths.ancestors(snap.entry(entry.path).real), _ENTRY_TO_PACKAGE):
        if snap.is_file(manifest := paths.child(folder, "package.json")):
            return json_object(snap, manifest)
    return {}
