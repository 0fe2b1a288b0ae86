"""Claude Code behind the interface that all hosts share. Its parsers load only where it is enabled."""

from typing import TYPE_CHECKING

from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.entries import project_entries
from agents_lsp.hosts.named import NamedHost
from agents_lsp.model.sources import Import, Load, Source
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT

if TYPE_CHECKING:
    from agents_lsp.model.prompt import Prompt, RenderOptions


class Claude(NamedHost):
    id = "claude"
    title = "Claude Code"
    folder_name = settings.PROJECT_FOLDER
    home_variable = settings.HOME_VARIABLE
    traces = ("CLAUDE.md", ".claude")
    file_names = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/AGENTS.md")

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        files = super().entry_files(snap, folder)
        return (
            [*files, *project_entries(snap, folder).rules]
            if self.folder_name in snap.names(folder)
            else files
        )

    def load(self, snap: Snapshot, start: str) -> Load:
        return _load(snap, start)

    def render(self, snap: Snapshot, start: str, options: "RenderOptions") -> "Prompt":
        from agents_lsp.hosts.claude.render import render

        return render(snap, self.load(snap, start), options)

    def try_line(self, snap: Snapshot, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.claude.imports import scan
        from agents_lsp.hosts.claude.loading import Loading

        if source.unfollowed:
            return []
        loading = Loading(snap, load.start)
        is_users = paths.is_within(_entry_file(load, source), self.home_folder(snap))
        readings: dict[int, Import] = {}
        # The indent of a nested item, taken alone, would make a code block of it.
        indent = len(line) - len(line.lstrip(" \t"))
        for found in scan(snap, source.path, line[indent:]):
            skip = found.skip or loading.barrier(found.target, is_users=is_users)
            span = Span(found.span.start + indent, found.span.end + indent)
            earlier = readings.get(span.start)
            if earlier is None or snap.entry(earlier.target).kind in ABSENT:
                readings[span.start] = found._replace(span=span, files=() if skip else found.files, skip=skip)
        return list(readings.values())

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.claude import parser

        return parser.why_not_taken(text, ref)


CLAUDE = Claude()


@query
def _load(snap: Snapshot, start: str) -> Load:
    from agents_lsp.hosts.claude.loading import Loading

    loading = Loading(snap, start)
    loading.load_all()
    return Load(CLAUDE, start, tuple(loading.sources), tuple(loading.skipped))


def _entry_file(load: Load, source: Source) -> str:
    """Imports come right after the entry file that they hang from."""
    entry = source.path
    for each in load.sources:
        entry = entry if each.via else each.path
        if each.real == source.real:
            break
    return entry
