"""The one extension of a bundle that may rewrite the prompt."""

import os

from agents_lsp.hosts.pi.resources.model import Resource
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import Snapshot

_USUAL_NAME = "system-prompt"


def owner_of(snap: Snapshot, bundle: Bundle) -> Resource | None:
    """`pi.owner` is a path from the config's folder, or from the bundle's."""
    own = [entry for entry in bundle.entries if not entry.is_third_party]
    config = config_for(snap, bundle.root)
    if config.pi.owner is None:
        return next((entry for entry in own if _name_of(entry.path) == _USUAL_NAME), None)
    spelled = config.pi.owner.replace("\\", "/")
    named = {snap.entry(paths.resolve(base, spelled)).real for base in (config.folder, bundle.root)}
    return next((entry for entry in own if named & _paths_of(snap.entry(entry.path).real)), None)


def _paths_of(entry: str) -> set[str]:
    """An index file also goes by its folder."""
    return {entry, os.path.dirname(entry)} if _stem(entry) == "index" else {entry}


def _name_of(entry: str) -> str:
    return _stem(os.path.dirname(entry)) if _stem(entry) == "index" else _stem(entry)


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]
