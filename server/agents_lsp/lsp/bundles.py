"""The Pi bundle that a document belongs to, and the tool at a position in it.

Most repositories have no bundle, so the readers and the TypeScript parser come in late.
"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from lsprotocol import types

from agents_lsp.hosts.pi import bundles as discovery
from agents_lsp.hosts.pi.bundles import bundle_for
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.lsp.positions import Positions, path_of
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.lsp.view import view_of
from agents_lsp.pi_tools.source import SCRIPT_SUFFIXES
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.pi_tools.bundle.mentions import Mention
    from agents_lsp.pi_tools.bundle.model import Bundle

_CONFIG_FILES = (discovery.TOOLS_FILE, discovery.ROUTING_FILE, discovery.SECTIONS_FILE)


class BundleView(NamedTuple):
    snap: Snapshot
    """The one behind the diagnostics, which has read the extensions already."""
    bundle: "Bundle"
    start: str
    path: str
    positions: Positions


def config_view(session: Session, uri: str) -> BundleView | None:
    """None unless the URI names one of the three JSONC files of a prompt folder."""
    return next(_views(session, uri), None) if uri.endswith(".jsonc") else None


def tool_at(session: Session, uri: str, position: types.Position) -> "tuple[BundleView, Mention] | None":
    for view in _views(session, uri):
        from agents_lsp.pi_tools.bundle import mentions

        offset = view.positions.offset(position)
        if os.path.basename(view.path) in _CONFIG_FILES:
            mention = mentions.in_config(view.bundle, view.path, offset)
        else:
            find = mentions.in_source if view.path.endswith(SCRIPT_SUFFIXES) else mentions.in_markdown
            mention = find(view.snap, view.bundle, view.path, offset)
        if mention:
            return view, mention
    return None


def _views(session: Session, uri: str) -> Iterator[BundleView]:
    spelled = path_of(uri)
    if spelled is None:
        return
    snap, path = session.repository_of(spelled).snap.shared, in_real_folder(spelled)
    start = None
    if os.path.basename(path) in _CONFIG_FILES:
        folders = [os.path.dirname(path)]
    else:
        path, folders = snap.entry(path).real, list(discovery.prompt_folders(snap))
        if folders and not path.endswith(SCRIPT_SUFFIXES):
            if view := view_of(session, uri):
                start = view.start.folder
                folders = [each.folder for each in [bundle_for(snap, start)] if each]
            else:
                folders = [
                    each for each in folders if paths.is_markdown(path) and paths.is_within(path, each)
                ]
    for folder in folders:
        if discovery.bundle_root(snap, folder) and PI in enabled_hosts(snap, folder).hosts:
            from agents_lsp.pi_tools.bundle.model import bundle_at

            if bundle := bundle_at(snap, folder):
                yield BundleView(snap, bundle, start or bundle.root, path, session.positions(snap, path))
