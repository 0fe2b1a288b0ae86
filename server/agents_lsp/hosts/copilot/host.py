"""Copilot CLI: where it looks. Its parsers are imported only where it is enabled."""

import os
from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Added, Host, Load, Sibling
from agents_lsp.hosts.copilot import settings
from agents_lsp.hosts.copilot.files import NAMES, OWN_NAME, RULE_FOLDERS, RULE_SUFFIX, named_files, rule_files
from agents_lsp.hosts.search import ANY_DEPTH, searched_folders
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import Part
from agents_lsp.model.sources import Found, Import, Skip, Source, SourceKind
from agents_lsp.syntax.display import plural
from agents_lsp.syntax.globs import PatternList
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_RULES = tuple(folder + ANY_DEPTH + suffix for folder, suffix in RULE_FOLDERS.items())
_SKILLS = Location(
    SourceKind.SKILL,
    tuple(f"{folder}/skills/**/SKILL.md" for folder in (".github", ".agents", ".claude")),
    Search.PROJECT,
)
_REF_RULES = ("unloaded-ref", "refs-not-expanded", "accidental-ref", "duplicate-ref", "ref-cycle")
_VS_CODE = Sibling(
    "Copilot in VS Code",
    {
        **dict.fromkeys(_REF_RULES, "follows Markdown links, and is not known to expand refs"),
        **dict.fromkeys(("broken-frontmatter", "shadowed-file", "unknown-tool"), "may do otherwise"),
        "lost-scope": "sends no `.instructions.md` by itself unless its `applyTo` matches",
        "missed-instructions": "reads some other files",
    },
)
_NAMES_CHARACTERS = 4_900


class Copilot(Host):
    id = "copilot"
    title = "Copilot CLI"
    folder_name = settings.PROJECT_FOLDER
    traces = (OWN_NAME, ".github/instructions")
    locations = (
        Location(SourceKind.INSTRUCTIONS, NAMES, Search.PROJECT, on_read=True),
        Location(SourceKind.RULE, _RULES, Search.PROJECT, on_read=True),
    )
    definitions = (
        _SKILLS,
        Location(SourceKind.COMMAND, (".claude/commands/*.md",), Search.PROJECT),
        Location(SourceKind.SUBAGENT, (".github/agents/**/*.md", ".claude/agents/**/*.md"), Search.PROJECT),
    )
    scope_key = "applyTo"
    settings_format = settings.FORMAT
    sibling = _VS_CODE

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return settings.home_folder(snap, start)

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        return [*named_files(snap, folder, NAMES), *rule_files(snap, folder)]

    def find(self, snap: Snapshot, start: str) -> Load:
        from agents_lsp.hosts.copilot.loading import find_at_start

        return Load(snap, self, start, *find_at_start(snap, start))

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        from agents_lsp.hosts.copilot.loading import find_on_read

        return find_on_read(snap, start, folder)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        from agents_lsp.hosts.copilot.loading import triggered

        return Added(triggered(load, path, sent))

    def scope_key_in(self, rule: Source) -> str:
        """It reads either key anywhere, and Claude Code only its own."""
        return "paths" if f"{os.sep}.claude{os.sep}rules{os.sep}" in rule.real else self.scope_key

    def scope_of(self, text: str) -> tuple[str, ...]:
        from agents_lsp.hosts.copilot.scopes import read_header

        return read_header(text).globs

    def scope_matcher(self, globs: Sequence[str]) -> PatternList:
        from agents_lsp.hosts.copilot.scopes import Scope

        return Scope(globs)

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        from agents_lsp.hosts.copilot.skills import find_skills
        from agents_lsp.hosts.copilot.subagents import find_subagents

        # Without git, these are looked for further up, unlike instruction files.
        has_git = ".git" in snap.names(settings.top_of(snap, start))
        location = _SKILLS if has_git else _SKILLS._replace(search=Search.ANCESTORS)
        home = snap.inputs.home
        above = reversed(searched_folders(snap, start, location))
        folders = [each for each in above if has_git or each == start or not paths.is_within(home, each)]
        return find_skills(self, snap, start, folders).then(find_subagents(self, snap, start, folders))

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        from agents_lsp.hosts.copilot.skills import parse_skill
        from agents_lsp.hosts.copilot.subagents import parse_subagent

        return parse_subagent(file) if file.kind is SourceKind.SUBAGENT else parse_skill(snap, file)

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        from agents_lsp.hosts.copilot.skills import invoke

        return invoke(available, name)

    def start_subagent(self, load: Load, subagent: Source) -> Added:
        from agents_lsp.hosts.copilot.subagents import start_subagent

        return start_subagent(load, subagent, self.first_request(load, None))

    def first_request(self, load: Load, agent: str | None) -> Added:
        first, snap, start = super().first_request(load, agent), load.snap, load.start
        rules = [source for source in load.sources if source.listing and agent is None]
        notes = [*settings.notes(snap, start)]
        notes += (
            f"{snap.label(rule.path)} has no `applyTo`: {self.title} always sends it, and "
            f"{_VS_CODE.title} does not."
            for rule in first.sources
            if rule.path.endswith(RULE_SUFFIX) and "applyTo" not in rule.content.text
        )
        if bare := [each.name for each in first.listed if each.listing == each.name]:
            notes.append(
                f"{self.title} lists {plural(len(bare), 'skill')} by name alone, as the list with "
                f"descriptions ends at {settings.list_budget(snap):,} characters."
            )
        doubts = [*settings.inexact_reasons(snap, start)]
        if len(", ".join(bare)) > _NAMES_CHARACTERS:
            doubts.append(
                f"{self.title} ends its list of bare names after about {_NAMES_CHARACTERS:,} characters, "
                "which is not shown here."
            )
        return Added(first.sources, doubts, notes, listed=[*first.listed, *rules])

    def blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        from agents_lsp.hosts.copilot.imports import inlined

        remaining = iter(sources)
        return [(entry, [*inlined(load.snap, entry, remaining)]) for entry in remaining]

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.copilot.imports import imports_in

        if source.unfollowed:
            return []
        home, top = self.home_folder(load.snap, load.start), settings.top_of(load.snap, load.start)
        return [*imports_in(load.snap, source, line, home if paths.is_within(source.path, home) else top)]

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.copilot.imports import why_not_taken

        return why_not_taken(text, ref)


COPILOT = Copilot()
