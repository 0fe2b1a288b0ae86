"""Which folders are prompt folders. Every check imports this, so it stays light."""

import os

from agents_lsp.hosts.pi.settings import PROJECT_FOLDER
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import json_object, tree

TOOLS_FILE = "tools.jsonc"
ROUTING_FILE = "routing.jsonc"
SECTIONS_FILE = "sections.jsonc"
_USUAL_PLACE = os.sep + os.path.join("config", "prompt")


@compared_query
def prompt_folders(snap: Snapshot) -> tuple[str, ...]:
    return tuple(folder for folder in tree(snap).folders if bundle_root(snap, folder))


def bundle_root(snap: Snapshot, folder: str) -> str | None:
    """The package or project whose prompt folder this is, if it is one."""
    if folder.endswith(_USUAL_PLACE):
        root = folder.removesuffix(_USUAL_PLACE)
        if os.path.basename(root) == PROJECT_FOLDER:
            return os.path.dirname(root)
        if is_package(snap, root) or snap.is_folder(paths.child(root, PROJECT_FOLDER)):
            return root
    if TOOLS_FILE not in snap.names(folder) or not _is_shared(snap, paths.child(folder, TOOLS_FILE)):
        return None
    for each in paths.ancestors(folder, snap.root):
        if os.path.basename(each) == PROJECT_FOLDER:
            return os.path.dirname(each)
        if "pi" in json_object(snap, paths.child(each, "package.json")):
            return each
    return None


def is_package(snap: Snapshot, folder: str) -> bool:
    """Pi needs no manifest: a package may show itself by its keyword or its `extensions` folder."""
    manifest = json_object(snap, paths.child(folder, "package.json"))
    keywords = manifest.get("keywords")
    return (
        "pi" in manifest
        or (isinstance(keywords, list) and "pi-package" in keywords)
        or snap.is_folder(paths.child(folder, "extensions"))
    )


def _is_shared(snap: Snapshot, path: str) -> bool:
    return snap.entry(path).kind is not Kind.IGNORED
