"""Codex, which sends one file a folder as it stands, up to a number of bytes."""

import codecs
from collections.abc import Iterable, Sequence

from agents_lsp.hosts import search
from agents_lsp.hosts.base import NO_EXPANSION, Added, Host, Load
from agents_lsp.hosts.codex.prompt_settings import file_problems, prompt_sources, startup_errors
from agents_lsp.hosts.codex.settings import (
    FORMAT,
    INSTRUCTIONS,
    MAX_BYTES,
    NAMES,
    PROJECT_FOLDER,
    Settings,
    home_folder,
    notes,
    settings_for,
)
from agents_lsp.hosts.settings import Problem
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.model.sources import Cut, Found, Skip, Source, SourceKind, Why, stripped
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_MAKE_ROOM = f"Shorten the files, or raise {code(MAX_BYTES)} in `.codex/config.toml`"
_BELOW = "it lies below the start folder, so it is not sent at launch"


class Codex(Host):
    id = "codex"
    title = "Codex"
    is_primary = True
    folder_name = PROJECT_FOLDER
    traces = (folder_name,)
    locations = (INSTRUCTIONS,)
    definitions = (
        Location(
            SourceKind.SKILL, (".codex/skills/**/SKILL.md", ".agents/skills/**/SKILL.md"), Search.PROJECT
        ),
        Location(SourceKind.SUBAGENT, (".codex/agents/**/*.toml",), Search.PROJECT),
    )
    settings_format = FORMAT

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return home_folder(snap, start)

    def settings_problems(self, snap: Snapshot, folder: str, path: str) -> Iterable[Problem]:
        return file_problems(snap, folder, path)

    def locations_for(self, snap: Snapshot, start: str) -> tuple[Location, ...]:
        return (settings_for(snap, start).location,)

    def find(self, snap: Snapshot, start: str) -> Load:
        settings, project = settings_for(snap, start), Found()
        for folder in search.searched_folders(snap, start, settings.location):
            # The home file, when it is checked alone, is no project's file as well.
            if not snap.inputs.only or folder != snap.entry(home_folder(snap, start)).real:
                project = project.then(_folder_file(snap, settings.location, folder))
        found = (
            prompt_sources(snap, start).then(self._home_file(snap, start)).then(Found((), project.skipped))
        )
        return Load(snap, self, start, *found.then(_allowed(project.sources, settings)))

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        from agents_lsp.hosts.codex.definitions import find_definitions

        return find_definitions(self, snap, start)

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        from agents_lsp.hosts.codex.roles import parse_role
        from agents_lsp.hosts.codex.skills import parse_skill

        return (parse_skill if file.kind is SourceKind.SKILL else parse_role)(snap, start, file)

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        from agents_lsp.hosts.codex.skills import invoke

        return invoke(load, available, name, arguments)

    def start_subagent(self, load: Load, subagent: Source) -> Added:
        from agents_lsp.hosts.codex.definitions import start_subagent

        return start_subagent(load, subagent)

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        found = _folder_file(snap, settings_for(snap, start).location, folder)
        return Found((), tuple(Skip(source.path, Why.OTHER_START, _BELOW) for source in found.sources))

    def startup_errors(self, load: Load) -> list[str]:
        return startup_errors(load.snap, load.start)

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        snap, start, label = load.snap, load.start, load.snap.label
        cuts = [
            f"Codex cuts the last {plural(cut.lost_bytes, 'byte')} off {label(source.path)}: {cut.reason}."
            for source in load.sources
            if (cut := source.cut)
        ]
        prompt = super().render(load, options)
        return prompt._replace(
            inexact_reasons=tuple(self.startup_errors(load)),
            notes=(*notes(snap, start), *cuts),
        )

    def _home_file(self, snap: Snapshot, start: str) -> Found:
        """Here, unlike in a project, an empty override hides nothing."""
        found = self.search_home(snap, start, INSTRUCTIONS)
        if found.sources and _is_blank(found.sources[0].content):
            found = self.search_home(snap, start, INSTRUCTIONS._replace(home_names=NAMES[1:]))
        sources = (each for each in found.sources if not _is_blank(each.content))
        trimmed = (each._replace(unfollowed=NO_EXPANSION, prepare=stripped) for each in sources)
        return Found(tuple(trimmed), found.skipped)


CODEX = Codex()


@query
def _folder_file(snap: Snapshot, location: Location, folder: str) -> Found:
    """The first file among the names hides the others, even if it is empty."""
    found = search.sources_in(snap, location, folder)
    if not found.sources:
        return found
    (source,) = found.sources
    if not _is_blank(source.content):
        return Found((source._replace(unfollowed=NO_EXPANSION, prepare=_up_to_cut),), found.skipped)
    others = (
        skip._replace(reason=skip.reason + ", although that is empty") if skip.cause else skip
        for skip in found.skipped
    )
    return Found((), (Skip(source.path, Why.EMPTY, "it is empty"), *others))


def _allowed(sources: tuple[Source, ...], settings: Settings) -> Found:
    if settings.is_untrusted:
        why, reason = Why.UNTRUSTED, "the project is marked as untrusted"
        remedy = "Change its `trust_level` in your `config.toml`"
    elif not settings.max_bytes:
        why, reason = Why.DISABLED, f"{code(MAX_BYTES)} is 0, which turns a project's files off"
        remedy = "Raise it"
    else:
        return _within_budget(sources, settings.max_bytes)
    return Found((), tuple(Skip(source.path, why, reason, remedy) for source in sources))


def _within_budget(found: Iterable[Source], budget: int) -> Found:
    reason = f"it sends at most {plural(budget, 'byte')} of the files from the project's root down"
    sent, dropped, room = [], [], budget
    for source in found:
        content = source.content
        if 0 < room < content.size:
            source = source._replace(
                cut=Cut(_offset_at(content, room), content.size - room, reason, _MAKE_ROOM)
            )
        # A file of which only blanks would fit is dropped, and leaves its room to the next.
        if room <= 0 or (source.cut and source.text.isspace()):
            dropped.append(Skip(source.path, Why.CUT, reason, _MAKE_ROOM))
        else:
            sent.append(source)
            room -= content.size
    return Found(tuple(sent), tuple(dropped))


def _offset_at(content: Content, byte_count: int) -> int:
    whole = codecs.getincrementaldecoder("utf-8")().decode(_bytes_of(content)[:byte_count])
    return max(0, len(whole) - content.bom)


def _bytes_of(content: Content) -> bytes:
    """In a file that is not UTF-8, each U+FFFD is taken to stand for one byte."""
    text = content.verbatim.replace("\ufffd", "?") if content.fault else content.verbatim
    return text.encode(errors="replace")


def _is_blank(content: Content) -> bool:
    return content.was_read and not content.bom and (not content.text or content.text.isspace())


def _up_to_cut(source: Source) -> str:
    content, cut = source.content, source.cut
    if cut is None:
        return content.verbatim
    kept = content._replace(text=content.text[: cut.offset])
    splits_character = len(_bytes_of(kept)) < content.size - cut.lost_bytes
    return kept.verbatim + "\ufffd" * splits_character
