"""Claude Code behind the interface that all hosts share. Its parsers load only where it is enabled."""

from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Added, Host, Load, Notation
from agents_lsp.hosts.claude import settings
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, refuse_if_too_large
from agents_lsp.model.sources import Found, Import, OnInvoke, OnRead, Skip, Source, SourceKind, Why
from agents_lsp.syntax.globs import PatternList
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


class Claude(Host):
    id = "claude"
    title = "Claude Code"
    is_primary = True
    folder_name = settings.PROJECT_FOLDER
    traces = ("CLAUDE.md", folder_name)
    locations = settings.LOCATIONS
    definitions = settings.DEFINITIONS
    scope_key = "paths"
    settings_format = settings.FORMAT

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return settings.home_folder(snap, start)

    def find(self, snap: Snapshot, start: str) -> Load:
        from agents_lsp.hosts.claude.loading import Loading

        load = Load(snap, self, start, *Loading(snap, start).at_start())
        if not any(settings.setting(snap, start, key).value for key in ("outputStyle", "agent")):
            return load
        from agents_lsp.hosts.claude.definitions.chosen import with_chosen

        return with_chosen(load)

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        if not settings.may_have_definitions(snap, start):
            return Found()
        from agents_lsp.hosts.claude.definitions import chosen, finding

        unused = chosen.styles(snap, self, start).skipped
        return finding.find_definitions(snap, self, start).then(Found((), unused))

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        from agents_lsp.hosts.claude.definitions import finding

        return finding.parse_definition(snap, self, start, file)

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        from agents_lsp.hosts.claude.definitions import events

        return events.invoke(load, available, name, arguments)

    def start_subagent(self, load: Load, subagent: Source) -> Added:
        from agents_lsp.hosts.claude.definitions import events

        return events.start_subagent(load, subagent)

    def first_request(self, load: Load, agent: str | None) -> Added:
        from agents_lsp.hosts.claude.definitions import chosen, events

        first = super().first_request(load, agent and events.subagent_meant(load, agent))
        first = first if agent else chosen.for_main_agent(load, first)
        return events.within_list_cap(load, events.if_skills_are_allowed(load, first))

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        from agents_lsp.hosts.claude.loading import Loading

        found = Loading(snap, start, OnRead(folder)).in_subfolder(folder)
        if "skills" not in snap.names(paths.child(folder, self.folder_name)):
            return found
        from agents_lsp.hosts.claude.definitions.finding import skills_in

        return found.then(skills_in(snap, self, start, folder))

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        from agents_lsp.hosts.claude.definitions.finding import listed_after_read
        from agents_lsp.hosts.claude.permissions import read_denial, tool_denial
        from agents_lsp.hosts.claude.reading import after_read

        if denial := read_denial(load.snap, load.start, path):
            return Added([], notes=[f"Claude Code cannot read {load.snap.label(path)}: {denial.reason}."])
        listed = [] if tool_denial(load.snap, load.start, "Skill") else listed_after_read(load, path)
        added = after_read(load, path, sent)._replace(listed=listed)
        doubts = settings.inexact_reasons_for_read(load.snap, load.start)
        return added._replace(inexact_reasons=(*added.inexact_reasons, *doubts))

    def scope_of(self, text: str) -> tuple[str, ...]:
        from agents_lsp.hosts.claude.frontmatter import path_patterns

        return tuple(path_patterns(text))

    def scope_matcher(self, globs: Sequence[str]) -> PatternList:
        from agents_lsp.hosts.claude.frontmatter import scope_matcher

        return scope_matcher(globs)

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        snap, start, prompt = load.snap, load.start, super().render(load, options)
        doubts = (*settings.inexact_reasons(snap, start), *prompt.inexact_reasons)
        return prompt._replace(inexact_reasons=doubts, notes=(*settings.notes(snap, start), *prompt.notes))

    def blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        imports = (found for source in sources for found in source.imports.values())
        if left_out := [each.target for each in imports if each.skip and each.skip.why is Why.LIMIT]:
            # Claude Code would send them: the limit is ours.
            refuse_if_too_large(
                load.snap.read(path).size for path in [each.path for each in sources] + left_out
            )
        return super().blocks(load, sources)

    def describe(self, snap: Snapshot, trigger: OnRead) -> str:
        from agents_lsp.hosts.claude.frontmatter import MOST_ALTERNATIVES, unexpanded

        remark = f" (past {MOST_ALTERNATIVES:,} alternatives, braces count as plain characters)"
        return super().describe(snap, trigger) + (remark if unexpanded(trigger.globs) else "")

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.claude.loading import Loading

        if source.unfollowed:
            return []
        if isinstance(source.trigger, OnInvoke):
            from agents_lsp.hosts.claude.definitions.mentions import scan

            return scan(load.snap, source, line)
        is_users = paths.is_within(load.entry_of(source).path, self.home_folder(load.snap, load.start))
        return Loading(load.snap, load.start).try_line(source.path, line, is_users=is_users)

    def notation(self, kind: SourceKind, path: str, start: str) -> Notation:
        own = {"${CLAUDE_SKILL_DIR}": paths.parent(path)} if kind is SourceKind.SKILL else {}
        return Notation(
            variables={} if kind is SourceKind.SUBAGENT else own | {"${CLAUDE_PROJECT_DIR}": start}
        )

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.claude import parser

        return parser.why_not_taken(text, ref)

    def why_not_taken_in(self, source: Source, ref: Span) -> str:
        if not isinstance(source.trigger, OnInvoke):
            return super().why_not_taken_in(source, ref)
        from agents_lsp.hosts.claude.definitions import mentions

        return mentions.why_not_taken(source.content.text, ref)


CLAUDE = Claude()
