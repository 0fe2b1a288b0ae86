"""The files of a project map. Every check imports this, so it stays light."""

from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import tree

PAIR_NAMES = (".pi-map.index.md", ".pi-map.md")


def pair_in(folder: str) -> list[str]:
    """The index, then the map, be they there or not."""
    return [paths.child(folder, name) for name in PAIR_NAMES]


@compared_query
def map_folders(snap: Snapshot) -> tuple[str, ...]:
    """Those that hold a pair or half of one."""
    index, chart = PAIR_NAMES
    return tuple(
        folder for folder in tree(snap).folders if index in (names := snap.names(folder)) or chart in names
    )
