"""Which prompt folder applies to a start. Every load imports this, so the parsers come in late."""

from typing import TYPE_CHECKING

from agents_lsp.hosts.pi.bundle.discovery import bundle_root
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, is_trusted
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import json_object

if TYPE_CHECKING:
    from agents_lsp.hosts.pi.bundle.model import Bundle

_MOST_FOLDERS = 5000


def bundle_for(snap: Snapshot, start: str) -> "Bundle | None":
    """The bundle around `start`, as if it were installed; else the last installed one."""
    folder = _enclosing(snap, start)
    if folder and not is_trusted(snap, start):
        folder = None
    if folder is None and snap.reach is not Reach.SHARED:
        from agents_lsp.hosts.pi.resources.resolve import package_folders

        folder = next(
            filter(None, (_prompt_folder(snap, each) for each in package_folders(snap, start)[::-1])), None
        )
    if folder is None:
        return None
    from agents_lsp.hosts.pi.bundle.model import bundle_at

    return bundle_at(snap, folder)


@compared_query
def _enclosing(snap: Snapshot, folder: str) -> str | None:
    if not paths.is_within(folder, snap.root):
        return None
    return _prompt_folder(snap, folder) or (
        None if folder == snap.root else _enclosing(snap, paths.parent(folder))
    )


def _prompt_folder(snap: Snapshot, root: str) -> str | None:
    """Of several, the usual place wins, then the shallowest."""
    usual = paths.resolve(root, "config/prompt")
    if snap.is_folder(paths.parent(usual)) and snap.is_folder(usual) and bundle_root(snap, usual) == root:
        return usual
    if "pi" in json_object(snap, paths.child(root, "package.json")):
        pending = [root]
    else:
        pending = [project] if snap.is_folder(project := paths.child(root, PROJECT_FOLDER)) else []
    for folder in pending:
        if bundle_root(snap, folder) == root:
            return folder
        if len(pending) < _MOST_FOLDERS:
            pending += _subfolders(snap, folder)
    return None


def _subfolders(snap: Snapshot, folder: str) -> list[str]:
    """Without what was installed or built there, unless the package itself was."""
    names = snap.names(folder)
    found = [paths.child(folder, name) for name in sorted(names) if names[name] is Kind.FOLDER]
    found = [path for path in found if not path.endswith(("node_modules", ".git"))]
    if snap.shared.entry(folder).kind is Kind.FOLDER:
        return [path for path in found if snap.shared.is_folder(path)]
    return found
