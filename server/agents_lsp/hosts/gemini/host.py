"""Gemini CLI: where it looks, and its settings. Its parser is imported only where it is enabled."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agents_lsp.hosts.base import Added, Host, Load, with_entries
from agents_lsp.hosts.search import expand_names, project_top, sources_in
from agents_lsp.hosts.settings import Syntax, is_string_list, read_settings
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.prompt import Part, Prompt, RenderOptions
from agents_lsp.model.sources import Found, Import, InOtherStart, OnRead, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span, utf16_key
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import PROMPT_BYTES
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot

_NAME = "GEMINI.md"
_INSTRUCTIONS = Location(SourceKind.INSTRUCTIONS, (_NAME,), Search.PROJECT, (_NAME,), on_read=True)
_KEYS = {
    "fileName": ((str, list), "a string or a list of strings"),
    "memoryBoundaryMarkers": ((list,), "a list of strings"),
    "importFormat": ((str,), "a string"),
}
# What it adds is part of the tool's output, and comes after the text of the file.
_TOOL_OUTPUT_BYTES = 65_536
_TOOL_NOTICE_BYTES = 500
_FROM_THE_ROOT = InOtherStart(
    "only a start in the repository's root reads its name in `.gemini/settings.json`, and loads it on demand"
)


class Gemini(Host):
    id = "gemini"
    title = "Gemini CLI"
    folder_name = ".gemini"
    home_variable = "GEMINI_CLI_HOME"
    traces = (_NAME, folder_name)
    locations = (_INSTRUCTIONS,)

    def home_folder(self, snap: Snapshot) -> str:
        """Its variable stands for the user's home, not for the folder in it."""
        home = paths.resolve(snap.inputs.home, snap.inputs.environ.get(self.home_variable) or ".")
        return paths.child(home, self.folder_name)

    def locations_for(self, snap: Snapshot, start: str) -> tuple[Location, ...]:
        return (_settings(snap, start).location,)

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        from_the_root = expand_names(snap, folder, _settings(snap, snap.root).location.names)
        return [*super().entry_files(snap, folder), *from_the_root]

    def find(self, snap: Snapshot, start: str) -> Load:
        """The home folder's files, then the project's, sorted by path and not by depth."""
        settings = _settings(snap, start)
        home = self.search_home(snap, settings.location)
        found = home.then(self.search_project(snap, start, settings.location))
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
        sources = _with_imports(snap, entries, settings) + _named_at_the_root(snap, start)
        return Load(snap, self, start, sources, tuple(skipped))

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        found = super().find_in_subfolder(snap, start, folder)
        # The flat format holds at the start alone.
        sources = _with_imports(snap, found.sources, _settings(snap, start)._replace(is_flat=False))
        return Found(tuple(each._replace(trigger=OnRead(folder)) for each in sources), found.skipped)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        """An entry file is sent once, and its imports each time."""
        snap, real = load.snap, load.snap.entry(path).real
        if paths.is_within(real, snap.root) and snap.is_ignored(real):
            return Added([], notes=[f"Gemini CLI refuses to read {snap.label(path)}, as it is git-ignored."])
        known, added = {source.real for source in sent if not source.via}, []
        for folder in load.folders_to(real):
            found = load.in_subfolder(folder).sources
            first = {each.real: each for each in reversed(found) if not each.via and each.real not in known}
            added += [source for entry, source in with_entries(found) if first.get(entry.real) is entry]
            known |= first.keys()
        return Added(added, room=_TOOL_OUTPUT_BYTES - _TOOL_NOTICE_BYTES - snap.read(path).size)

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        return super().render(load, options)._replace(inexact_reasons=_settings(load.snap, load.start).errors)

    def blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        from agents_lsp.hosts.gemini.imports import inlined_blocks, refuse_past_limit

        refuse_past_limit(load.snap, sources)
        is_flat = _settings(load.snap, load.start).is_flat and all(each.is_at_start for each in sources)
        return super().blocks(load, sources) if is_flat else inlined_blocks(iter(sources))

    def describe(self, snap: Snapshot, trigger: OnRead) -> str:
        return "when a tool reads a file in its folder or below"

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        from agents_lsp.hosts.gemini.imports import imports_in

        if source.unfollowed:
            return []
        snap = load.snap
        settings = _settings(snap, load.start if source.is_at_start else snap.root)
        boundary = project_top(snap, load.entry_of(source).base, settings.location.markers)
        return [*imports_in(snap, source.path, line, boundary, settings.is_flat)]

    def why_not_taken(self, text: str, ref: Span) -> str:
        from agents_lsp.hosts.gemini import imports

        return imports.why_not_taken(text, ref)


GEMINI = Gemini()


class _Settings(NamedTuple):
    location: Location
    is_flat: bool
    errors: tuple[str, ...]


@compared_query
def _settings(snap: Snapshot, start: str) -> _Settings:
    """From the user's file and the start folder's. No folder above is asked, not even the root."""
    folders = [GEMINI.home_folder(snap)] if snap.reach is Reach.MACHINE else []
    folders += expand_names(snap, start, [GEMINI.folder_name])
    values: dict[str, list[str]] = {}
    errors = []
    for folder in dict.fromkeys(folders):
        file = read_settings(snap, paths.child(folder, "settings.json"), Syntax.COMMENTED_JSON)
        name = snap.label(file.path)
        problems = [f"Gemini CLI does not start until {name} is mended: {file.error}."] if file.error else []
        for key, (allowed, wanted) in _KEYS.items():
            value = file.get("context", key)
            items = value if isinstance(value, list) else [value]
            if isinstance(value, allowed) and is_string_list(items):
                values[key] = items
            elif value is not None:
                problems.append(f"Gemini CLI cannot use `context.{key}` in {name}: it must be {wanted}.")
        errors += problems[:1]
    spelled = (os.path.normpath(name.strip()) for name in values.get("fileName", ()))
    given = (name.replace(os.sep, "/").lstrip("/") for name in spelled)
    names = tuple(dict.fromkeys([*(name for name in given if name not in ("", ".")), _NAME]))
    listed = values.get("memoryBoundaryMarkers", GIT_MARKERS)
    markers = tuple(marker for marker in listed if not os.path.isabs(marker) and ".." not in marker)
    location = _INSTRUCTIONS._replace(names=names, home_names=names, markers=markers)
    return _Settings(location, values.get("importFormat") == ["flat"], tuple(errors))


def _named_at_the_root(snap: Snapshot, start: str) -> tuple[Source, ...]:
    """The files here that only the root's settings name. A start in the root comes to them."""
    own, settings = _settings(snap, start).location, _settings(snap, snap.root)
    if own.names == settings.location.names:
        return ()
    loaded = {source.real for source in sources_in(snap, own, start).sources}
    found = (each for each in sources_in(snap, settings.location, start).sources if each.real not in loaded)
    return tuple(source._replace(trigger=_FROM_THE_ROOT) for source in _with_imports(snap, found, settings))


def _with_imports(snap: Snapshot, entries: Iterable[Source], settings: _Settings) -> tuple[Source, ...]:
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
