"""Claude Code behind the interface that all hosts share. Its parsers load only where it is enabled."""

from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.claude import settings
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, refuse_if_too_large
from agents_lsp.model.sources import Found, Import, OnRead, Source, Why
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


class Claude(Host):
    id = "claude"
    title = "Claude Code"
    folder_name = settings.PROJECT_FOLDER
    traces = ("CLAUDE.md", folder_name)
    locations = settings.LOCATIONS
    settings_format = settings.FORMAT

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return settings.home_folder(snap, start)

    def find(self, snap: Snapshot, start: str) -> Load:
        from agents_lsp.hosts.claude.loading import Loading

        return Load(snap, self, start, *Loading(snap, start).at_start())

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        from agents_lsp.hosts.claude.loading import Loading

        return Loading(snap, start, OnRead(folder)).in_subfolder(folder)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        from agents_lsp.hosts.claude.reading import after_read

        added = after_read(load, path, sent)
        doubts = settings.inexact_reasons_for_read(load.snap, load.start)
        return added._replace(inexact_reasons=(*added.inexact_reasons, *doubts))

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        snap, start, prompt = load.snap, load.start, super().render(load, options)
        doubts = tuple(settings.inexact_reasons(snap, start))
        return prompt._replace(inexact_reasons=doubts, notes=tuple(settings.notes(snap, start)))

    def blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        imports = (found for source in sources for found in source.imports.values())
        if left_out := [each.target for each in imports if each.skip and each.skip.why is Why.LIMIT]:
            # Claude Code would send them: the limit is ours.
            refuse_if_too_large(
                load.snap.read(path).size for path in [each.path for each in sources] + left_out
            )
        return super().blocks(load, sources)

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.claude.loading import Loading

        if source.unfollowed:
            return []
        is_users = paths.is_within(load.entry_of(source).path, self.home_folder(load.snap, load.start))
        return Loading(load.snap, load.start).try_line(source.path, line, is_users=is_users)

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.claude import parser

        return parser.why_not_taken(text, ref)


CLAUDE = Claude()
