"""OpenCode, which sends one name of instruction file, and then the files that its settings list."""

from collections.abc import Iterable, Sequence

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.opencode import instructions, settings
from agents_lsp.hosts.settings import Problem
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.model.sources import Found, Import, Skip, Source, SourceKind, Why
from agents_lsp.workspace.snapshot import Snapshot


def _in_own_folder(name: str, pattern: str) -> tuple[str, ...]:
    return tuple(f"{settings.PROJECT_FOLDER}/{folder}/{pattern}" for folder in (f"{name}s", name))


class OpenCode(Host):
    id = "opencode"
    title = "OpenCode"
    folder_name = settings.PROJECT_FOLDER
    traces = (*settings.FILE_NAMES, folder_name)
    # `CONTEXT.md` is left out: it is a common name, and a slip of it is no sign of an instruction file.
    locations = (instructions.LOCATION._replace(names=instructions.LOCATION.names[:2]),)
    definitions = (
        Location(
            SourceKind.SKILL,
            (
                *_in_own_folder("skill", "**/SKILL.md"),
                ".claude/skills/**/SKILL.md",
                ".agents/skills/**/SKILL.md",
            ),
            Search.PROJECT,
        ),
        Location(SourceKind.COMMAND, _in_own_folder("command", "**/*.md"), Search.PROJECT),
        Location(SourceKind.SUBAGENT, _in_own_folder("agent", "**/*.md"), Search.PROJECT),
    )
    settings_format = settings.FORMAT

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return settings.home_folder(snap, start)

    def locations_for(self, snap: Snapshot, start: str) -> tuple[Location, ...]:
        return (instructions.location(snap),)

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        return instructions.entry_files(snap, folder, self.settings_files(snap, folder))

    def settings_problems(self, snap: Snapshot, folder: str, path: str) -> Iterable[Problem]:
        from agents_lsp.hosts.opencode.problems import problems

        return problems(snap, folder, path)

    def find(self, snap: Snapshot, start: str) -> Load:
        from agents_lsp.hosts.opencode.agents import system_prompt

        return Load(snap, self, start, *system_prompt(snap, start).then(instructions.at_start(snap, start)))

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        return instructions.on_read(snap, folder)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        return Added([] if self.startup_errors(load) else instructions.after_read(load, path, sent))

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        from agents_lsp.hosts.opencode.definitions import find_definitions

        return find_definitions(self, snap, start)

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        from agents_lsp.hosts.opencode.definitions import parse_definition

        return parse_definition(snap, start, file)

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        from agents_lsp.hosts.opencode.commands import invoke

        return Added([]) if self.startup_errors(load) else invoke(load, available, name, arguments)

    def start_subagent(self, load: Load, subagent: Source) -> Added:
        from agents_lsp.hosts.opencode.definitions import start_subagent

        return start_subagent(load, subagent)

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.opencode.commands import imports_in

        if source.unfollowed or source.kind not in (SourceKind.COMMAND, SourceKind.SKILL):
            return []
        return [*imports_in(load.snap, source, line).values()]

    def startup_errors(self, load: Load) -> list[str]:
        from agents_lsp.hosts.opencode.problems import startup_errors

        return startup_errors(load.snap, load.start)

    def first_request(self, load: Load, agent: str | None) -> Added:
        from agents_lsp.hosts.opencode.notes import inexact_reasons, notes

        if errors := self.startup_errors(load):
            return Added([], errors)
        first = super().first_request(load, agent)
        return first._replace(
            inexact_reasons=(*inexact_reasons(load, first.sources), *first.inexact_reasons),
            notes=(*notes(load), *first.notes),
        )

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        lost = (*load.sources, *load.definitions().sources) if self.startup_errors(load) else ()
        skipped = (Skip(each.path, Why.INVALID, f"OpenCode {settings.DOES_NOT_START}") for each in lost)
        return super().render(load, options)._replace(skipped=tuple(skipped))


OPENCODE = OpenCode()
