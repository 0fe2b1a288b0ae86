"""Folders that a package manager fills. What is in them is not the user's to change."""

import os

from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_NAMES = frozenset(
    ("node_modules", "bower_components", "jspm_packages", "site-packages", "dist-packages", "__pypackages__")
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
# People use these names for their own folders too, so the package manager's own file must be there.
_VENDOR_MARKERS = {"vendor": ("modules.txt", "autoload.php", "bundle"), "Pods": ("Manifest.lock",)}


def holds_packages(snap: Snapshot, folder: str) -> bool:
    name = folder.rpartition(os.sep)[2]
    if name in _NAMES:
        return True
    return not snap.names(folder).keys().isdisjoint(_VENDOR_MARKERS.get(name, _ENVIRONMENT_MARKERS))


def is_passed_over(snap: Snapshot, folder: str) -> bool:
    """Whether the search skips a folder of packages. It enters one that git tracks."""
    if not holds_packages(snap, folder):
        return False
    # Vendored packages are often committed, and `check` should not have to start git for them.
    is_vendored = os.path.basename(folder) in _VENDOR_MARKERS and ".git" in snap.names(snap.root)
    return not (is_vendored or snap.is_tracked(folder))


def is_installed(snap: Snapshot, path: str) -> bool:
    """The folders that hold the repository itself do not count."""
    folders = paths.ancestors(paths.parent(path))
    return any(holds_packages(snap, each) for each in folders if not paths.is_within(snap.root, each))
