"""Gemini CLI: where it looks. Its parser is imported only where it is enabled."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from agents_lsp.hosts.base import Added, Host, Load, Notation, with_entries
from agents_lsp.hosts.gemini.settings import (
    FORMAT,
    INSTRUCTIONS,
    NAME,
    PROJECT_FOLDER,
    Settings,
    distrust,
    home_folder,
    inexact_reasons,
    inexact_reasons_for_read,
    notes,
    setting,
    settings_for,
    startup_errors,
)
from agents_lsp.hosts.search import expand_names, project_top, sources_in
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import Part, source_part
from agents_lsp.model.sources import Found, Import, InOtherStart, OnRead, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span, utf16_key
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import PROMPT_BYTES
from agents_lsp.workspace.snapshot import Reach, Snapshot

# What it adds is part of the tool's output, and comes after the text of the file.
_TOOL_OUTPUT_BYTES = 65_536
_TOOL_NOTICE_BYTES = 500
_FROM_THE_ROOT = InOtherStart(
    "only a start in the repository's root reads its name in `.gemini/settings.json`, and loads it on demand"
)
_SKILL_FOLDERS = (".gemini/skills", ".agents/skills")
_FOLDERS = (*_SKILL_FOLDERS, ".gemini/commands", ".gemini/agents")
# Each is looked for in the user's home too. Of two skills with one name, the later one wins.
_DEFINITIONS = (
    *(
        Location(SourceKind.SKILL, (f"{top}/SKILL.md", f"{top}/*/SKILL.md"), Search.START)
        for top in _SKILL_FOLDERS
    ),
    Location(SourceKind.COMMAND, (".gemini/commands/**/*.toml",), Search.START),
    Location(SourceKind.SUBAGENT, (".gemini/agents/*.md",), Search.START),
)


class Gemini(Host):
    id = "gemini"
    title = "Gemini CLI"
    is_primary = True
    folder_name = PROJECT_FOLDER
    traces = (NAME, folder_name)
    locations = (INSTRUCTIONS,)
    definitions = _DEFINITIONS
    settings_format = FORMAT

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return home_folder(snap, start)

    def locations_for(self, snap: Snapshot, start: str) -> tuple[Location, ...]:
        return (settings_for(snap, start).location,)

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        from_the_root = expand_names(snap, folder, settings_for(snap, snap.root).location.names)
        return [*super().entry_files(snap, folder), *from_the_root]

    def find(self, snap: Snapshot, start: str) -> Load:
        """The home folder's files, then the project's, sorted by path and not by depth."""
        settings = settings_for(snap, start)
        home = self.search_home(snap, start, settings.location)
        found = home.then(_if_trusted(snap, start, self.search_project(snap, start, settings.location)))
        # Of two paths to one real file, the outer one wins.
        first: dict[str, Source] = {}
        skipped = list(found.skipped)
        for source in found.sources:
            if (earlier := first.setdefault(source.real, source)).path != source.path:
                reason = f"it is the same file as {code(snap.label(earlier.path))}"
                skipped.append(Skip(source.path, Why.ALREADY_SENT, reason))
        entries = sorted(
            first.values(), key=lambda each: b"" if each in home.sources else utf16_key(each.path)
        )
        sources = with_imports(snap, entries, settings) + _named_at_the_root(snap, start)
        from agents_lsp.hosts.gemini import system_prompt

        system = system_prompt.find_system_prompt(snap, start)
        return Load(snap, self, start, system.sources + sources, (*system.skipped, *skipped))

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        if snap.reach is not Reach.MACHINE and not expand_names(snap, start, _FOLDERS):
            return Found()
        from agents_lsp.hosts.gemini.definitions import DefinitionSearch

        return DefinitionSearch(snap, self, start).run()

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        from agents_lsp.hosts.gemini import definitions

        return definitions.parse(snap, start, file)

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        from agents_lsp.hosts.gemini import definitions

        return definitions.invoke(load, available, name, arguments)

    def start_subagent(self, load: Load, subagent: Source) -> Added:
        from agents_lsp.hosts.gemini import subagents

        return subagents.start(load, subagent)

    def startup_errors(self, load: Load) -> list[str]:
        return startup_errors(load.snap, load.start)

    def first_request(self, load: Load, agent: str | None) -> Added:
        from agents_lsp.hosts.gemini import system_prompt

        first, snap, start = super().first_request(load, agent), load.snap, load.start
        doubts = [*first.inexact_reasons, *self.startup_errors(load), *inexact_reasons(snap, start)]
        remarks = [*first.notes, *notes(snap, start)]
        if agent is None:
            doubts += system_prompt.inexact_reasons(load)
            doubts += (
                f"{snap.label(skip.path)} is not listed here: {skip.reason}."
                for skip in load.definitions().skipped
                if skip.why is Why.UNSEEN
            )
            remarks += system_prompt.notes(load)
        return first._replace(inexact_reasons=doubts, notes=remarks)

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        found = _if_trusted(snap, start, super().find_in_subfolder(snap, start, folder))
        # The flat format holds at the start alone.
        sources = with_imports(snap, found.sources, settings_for(snap, start)._replace(is_flat=False))
        return Found(tuple(each._replace(trigger=OnRead(folder)) for each in sources), found.skipped)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        """An entry file is sent once, and its imports each time."""
        snap, real = load.snap, load.snap.entry(path).real
        obeys_git = setting(snap, load.start, "context.fileFiltering.respectGitIgnore").value is not False
        if obeys_git and paths.is_within(real, snap.root) and snap.is_ignored(real):
            return Added([], notes=[f"Gemini CLI refuses to read {snap.label(path)}, as it is git-ignored."])
        known, added = {source.real for source in sent if not source.via}, []
        for folder in load.folders_to(real):
            found = load.in_subfolder(folder).sources
            first = {each.real: each for each in reversed(found) if not each.via and each.real not in known}
            added += [source for entry, source in with_entries(found) if first.get(entry.real) is entry]
            known |= first.keys()
        doubts = [*inexact_reasons_for_read(snap, load.start)] if added else []
        return Added(added, doubts, room=_TOOL_OUTPUT_BYTES - _TOOL_NOTICE_BYTES - snap.read(path).size)

    def blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        for (kind, _), group in groupby(with_entries(sources), key=lambda pair: _block_of(pair[0])):
            members = [source for _, source in group]
            if kind is SourceKind.INSTRUCTIONS:
                yield from self._instruction_blocks(load, members)
            else:
                yield members[0], [source_part(source) for source in members if source.text or source.via]

    def _instruction_blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        from agents_lsp.hosts.gemini.imports import inlined_blocks, refuse_past_limit

        refuse_past_limit(load.snap, sources)
        is_flat = settings_for(load.snap, load.start).is_flat and all(each.is_at_start for each in sources)
        return super().blocks(load, sources) if is_flat else inlined_blocks(iter(sources))

    def describe(self, snap: Snapshot, trigger: OnRead) -> str:
        return "when a tool reads a file in its folder or below"

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.gemini.imports import imports_in

        if source.unfollowed:
            return []
        snap = load.snap
        if source.kind is SourceKind.COMMAND:
            from agents_lsp.hosts.gemini import commands

            return commands.imports_in_line(snap, source, line)
        settings = settings_for(snap, load.start if source.is_at_start else snap.root)
        boundary = project_top(snap, load.entry_of(source).base, settings.location.markers)
        return [*imports_in(snap, source.path, line, boundary, settings.is_flat)]

    def notation(self, kind: SourceKind, path: str, start: str) -> Notation:
        return Notation(has_braces=kind is SourceKind.COMMAND)

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.gemini import imports

        return imports.why_not_taken(text, ref)

    def why_not_taken_in(self, source: Source, ref: Span) -> str:
        if source.kind is SourceKind.COMMAND:
            return "in a command it takes only a path in braces"
        return super().why_not_taken_in(source, ref)


GEMINI = Gemini()


def _block_of(entry: Source) -> tuple[SourceKind, str]:
    """Instruction files are put together in one go. A command comes in pieces, which make one block."""
    return entry.kind, "" if entry.kind is SourceKind.INSTRUCTIONS else entry.path


def _if_trusted(snap: Snapshot, start: str, found: Found) -> Found:
    if reason := distrust(snap, start):
        return Found((), tuple(Skip(each.path, Why.UNTRUSTED, reason, "Trust it") for each in found.sources))
    return found


def _named_at_the_root(snap: Snapshot, start: str) -> tuple[Source, ...]:
    """The files here that only the root's settings name. A start in the root comes to them."""
    own, settings = settings_for(snap, start).location, settings_for(snap, snap.root)
    if own.names == settings.location.names:
        return ()
    loaded = {source.real for source in sources_in(snap, own, start).sources}
    found = (each for each in sources_in(snap, settings.location, start).sources if each.real not in loaded)
    return tuple(source._replace(trigger=_FROM_THE_ROOT) for source in with_imports(snap, found, settings))


def with_imports(snap: Snapshot, entries: Iterable[Source], settings: Settings) -> tuple[Source, ...]:
    from agents_lsp.hosts.gemini.imports import expand

    sources: list[Source] = []
    room = PROMPT_BYTES
    for entry in entries:
        boundary = project_top(snap, paths.parent(entry.path), settings.location.markers)
        # All the starts below a file share the answer for the full room.
        expansion = expand(snap, entry.path, boundary, settings.is_flat, PROMPT_BYTES)
        if room < expansion.size <= PROMPT_BYTES:
            expansion = expand(snap, entry.path, boundary, settings.is_flat, room)
        sources += expansion.sources
        # A file that is past the limit by itself is the one to blame.
        room -= expansion.size if expansion.size <= room else 0
    return tuple(sources)
