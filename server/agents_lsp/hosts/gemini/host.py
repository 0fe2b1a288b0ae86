"""Gemini CLI behind the interface that all hosts share. Its parsers are imported only where it is enabled."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from agents_lsp.hosts.ancestry import project_top
from agents_lsp.hosts.gemini.settings import FILE_NAME, FOLDER, home_folder, settings_for
from agents_lsp.hosts.named import NamedHost
from agents_lsp.model.sources import Import, Load, Source
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.model.prompt import Prompt, RenderOptions


class Gemini(NamedHost):
    id, title, folder_name = "gemini", "Gemini CLI", FOLDER
    traces = (FILE_NAME, FOLDER)
    file_names = (FILE_NAME,)

    def entry_names(self, snap: Snapshot, folder: str) -> Collection[str]:
        return {name: None for each in (folder, snap.root) for name in settings_for(snap, each).file_names}

    def configured_names(self, snap: Snapshot) -> Collection[str]:
        return [name.partition("/")[0] for name in settings_for(snap, snap.root).file_names]

    def home_folder(self, snap: Snapshot) -> str:
        return home_folder(snap)

    def load(self, snap: Snapshot, start: str) -> Load:
        return _load(snap, start)

    def render(self, snap: Snapshot, start: str, options: "RenderOptions") -> "Prompt":
        from agents_lsp.hosts.gemini.render import render

        return render(snap, self.load(snap, start), options)

    def try_line(self, snap: Snapshot, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.gemini.imports import imports_in

        if source.unfollowed:
            return []
        settings = settings_for(snap, snap.root if source.deferred else load.start)
        entry = next(each for each in load.sources[load.sources.index(source) :: -1] if not each.via)
        boundary = project_top(snap, entry.base, settings.markers)
        return [*imports_in(snap, source.path, line, boundary, settings.is_flat)]

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.gemini import scanner

        return scanner.why_not_taken(text, ref)


GEMINI = Gemini()


@query
def _load(snap: Snapshot, start: str) -> Load:
    from agents_lsp.hosts.gemini.files import files_named_at_the_root, launch_files

    sources, skipped = launch_files(snap, start)
    return Load(GEMINI, start, (*sources, *files_named_at_the_root(snap, start)), tuple(skipped))
