"""Codex behind the interface that all hosts share."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from agents_lsp.hosts.codex.files import FILE_NAMES, home_file, project_files
from agents_lsp.hosts.codex.settings import FOLDER, home_folder, settings_for
from agents_lsp.hosts.named import NamedHost
from agents_lsp.model.sources import Load
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.model.prompt import Prompt, RenderOptions


class Codex(NamedHost):
    id, title, folder_name = "codex", "Codex", FOLDER
    traces = (FOLDER,)
    file_names = FILE_NAMES

    def entry_names(self, snap: Snapshot, folder: str) -> Collection[str]:
        return dict.fromkeys((*FILE_NAMES, *settings_for(snap, folder).fallback_names))

    def configured_names(self, snap: Snapshot) -> Collection[str]:
        return settings_for(snap, snap.root).fallback_names

    def home_folder(self, snap: Snapshot) -> str:
        return home_folder(snap)

    def load(self, snap: Snapshot, start: str) -> Load:
        return _load(snap, start)

    def render(self, snap: Snapshot, start: str, options: "RenderOptions") -> "Prompt":
        from agents_lsp.hosts.codex.render import render

        return render(snap, self.load(snap, start), options)


CODEX = Codex()


@query
def _load(snap: Snapshot, start: str) -> Load:
    home, skipped_at_home = home_file(snap)
    project, skipped = project_files(snap, start)
    return Load(CODEX, start, (*home, *project), (*skipped_at_home, *skipped))
