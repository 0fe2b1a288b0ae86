"""What hosts share whose traces and entry files go by their names alone."""

import os
from collections.abc import Collection

from agents_lsp.model.sources import Host
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT


class NamedHost(Host):
    folder_name: str
    traces: tuple[str, ...]
    file_names: tuple[str, ...]
    home_variable: str | None = None

    def __init__(self) -> None:
        self.marker_names = frozenset(name.partition("/")[0] for name in (*self.traces, *self.file_names))

    def has_trace(self, snap: Snapshot, folder: str) -> bool:
        names = snap.names(folder)
        found = [paths.child(folder, name) for name in self.traces if name in names]
        return any(snap.entry(path).kind not in ABSENT for path in found)

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        names, wanted = snap.names(folder), self.entry_names(snap, folder)
        named = [paths.resolve(folder, name) for name in wanted if name.partition("/")[0] in names]
        return [path for path in named if path.rpartition(os.sep)[2] in snap.names(paths.parent(path))]

    def entry_names(self, snap: Snapshot, folder: str) -> Collection[str]:
        return self.file_names

    def home_folder(self, snap: Snapshot) -> str:
        named = snap.inputs.environ.get(self.home_variable or "")
        return paths.resolve(snap.inputs.home, named or self.folder_name)
