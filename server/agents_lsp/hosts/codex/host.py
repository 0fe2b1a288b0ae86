"""Codex, which sends one file a folder as it stands, up to a number of bytes."""

import codecs
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from agents_lsp.hosts import search
from agents_lsp.hosts.base import NO_EXPANSION, Host, Load
from agents_lsp.hosts.settings import SettingsFile, Syntax, is_string_list, read_settings
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.model.sources import Cut, Found, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Reach, Snapshot

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_INSTRUCTIONS = Location(SourceKind.INSTRUCTIONS, _NAMES, Search.PROJECT, _NAMES, first_only=True)
_MAX_BYTES = "project_doc_max_bytes"
_FALLBACKS = "project_doc_fallback_filenames"
_MARKERS = "project_root_markers"
_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    _MAX_BYTES: (lambda value: type(value) is int and value >= 0, "a whole number, 0 or more"),
    _FALLBACKS: (is_string_list, "a list of strings"),
    _MARKERS: (is_string_list, "a list of strings"),
    "projects": (lambda value: isinstance(value, dict), "a table"),
}
_MAKE_ROOM = f"Shorten the files, or raise {code(_MAX_BYTES)} in `.codex/config.toml`"
_BELOW = "it lies below the start folder, so it is not sent at launch"


class Codex(Host):
    id = "codex"
    title = "Codex"
    folder_name = ".codex"
    home_variable = "CODEX_HOME"
    traces = (folder_name,)
    locations = (_INSTRUCTIONS,)

    def locations_for(self, snap: Snapshot, start: str) -> tuple[Location, ...]:
        return (_settings(snap, start).location,)

    def find(self, snap: Snapshot, start: str) -> Load:
        settings, project = _settings(snap, start), Found()
        for folder in search.searched_folders(snap, start, settings.location):
            # The home file, when it is checked alone, is no project's file as well.
            if not snap.inputs.only or folder != snap.entry(self.home_folder(snap)).real:
                project = project.then(_folder_file(snap, settings.location, folder))
        found = self._home_file(snap).then(Found((), project.skipped))
        return Load(snap, self, start, *found.then(_allowed(project.sources, settings)))

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        found = _folder_file(snap, _settings(snap, start).location, folder)
        return Found((), tuple(Skip(source.path, Why.OTHER_START, _BELOW) for source in found.sources))

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        settings, label = _settings(load.snap, load.start), load.snap.label
        cuts = [
            f"Codex cuts the last {plural(cut.lost_bytes, 'byte')} off {label(source.path)}: {cut.reason}."
            for source in load.sources
            if (cut := source.cut)
        ]
        prompt = super().render(load, options)
        return prompt._replace(inexact_reasons=settings.errors, notes=(*settings.notes, *cuts))

    def _home_file(self, snap: Snapshot) -> Found:
        """Here, unlike in a project, an empty override hides nothing."""
        found = self.search_home(snap, _INSTRUCTIONS)
        if found.sources and _is_blank(found.sources[0].content):
            found = self.search_home(snap, _INSTRUCTIONS._replace(home_names=_NAMES[1:]))
        sources = (each for each in found.sources if not _is_blank(each.content))
        trimmed = (each._replace(unfollowed=NO_EXPANSION, prepare=_trimmed) for each in sources)
        return Found(tuple(trimmed), found.skipped)


CODEX = Codex()


class _Settings(NamedTuple):
    location: Location
    max_bytes: int
    is_untrusted: bool
    errors: tuple[str, ...]
    notes: tuple[str, ...]


@compared_query
def _settings(snap: Snapshot, start: str) -> _Settings:
    """The user's file, under those of the project from its top down. Only the user's can set the markers."""
    user, home = _user_file(snap), CODEX.home_folder(snap)
    location = _INSTRUCTIONS._replace(markers=tuple(user.values.get(_MARKERS, GIT_MARKERS)))
    files, notes = [user], []
    folders = search.searched_folders(snap, start, location)
    for folder in folders:
        own = paths.child(folder, CODEX.folder_name)
        if not snap.is_folder(own) or snap.entry(own).real == snap.entry(home).real:
            continue
        file = _read(snap, paths.child(own, "config.toml"))
        # Trust is recorded in the home folder. Without that in view, a team's settings are meant to count.
        if snap.reach is not Reach.MACHINE or _trust(snap, folder, folders[0]) == "trusted":
            files.append(file)
        elif file.values.keys() & {_MAX_BYTES, _FALLBACKS}:
            notes.append(f"Codex disregards {snap.label(file.path)} until you mark the project as trusted.")
    values = {key: value for file in files for key, value in file.values.items()}
    fallbacks = (name.strip() for name in values.get(_FALLBACKS, ()))
    names = (*_NAMES, *(name for name in fallbacks if name.strip(".") and os.path.basename(name) == name))
    broken = (file for file in files if file.error)
    return _Settings(
        location._replace(names=tuple(dict.fromkeys(names))),
        values.get(_MAX_BYTES, 32_768),
        _trust(snap, start) == "untrusted",
        tuple(
            f"Codex does not start until {snap.label(each.path)} is mended: {each.error}." for each in broken
        ),
        tuple(notes),
    )


def _user_file(snap: Snapshot) -> SettingsFile:
    if snap.reach is not Reach.MACHINE:
        return SettingsFile("")
    return _read(snap, paths.child(CODEX.home_folder(snap), "config.toml"))


def _read(snap: Snapshot, path: str) -> SettingsFile:
    """With just the keys that bear on instructions, and that have the right type."""
    _, table, error = read_settings(snap, path, Syntax.TOML)
    values = {}
    for key, (is_right, wanted) in _KEYS.items():
        if is_right(table.get(key)):
            values[key] = table[key]
        elif key in table:
            error = error or f"{code(key)} must be {wanted}"
    return SettingsFile(path, values, error)


def _trust(snap: Snapshot, *folders: str) -> object:
    """The decision on the first of `folders` that has one, else on its repository. No other folder counts."""
    if not (projects := _user_file(snap).get("projects")):
        return None
    levels = {
        os.path.normcase(folder): table.get("trust_level")
        for folder, table in projects.items()
        if isinstance(table, dict)
    }
    checkout = search.project_top(snap, folders[0], GIT_MARKERS)
    # A worktree shares the trust of the checkout that it was made from.
    shared = search.shared_git_folder(snap, checkout)
    candidates = (*folders, paths.parent(shared) if shared else checkout)
    return next(filter(None, (levels.get(os.path.normcase(folder)) for folder in candidates)), None)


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


def _allowed(sources: tuple[Source, ...], settings: _Settings) -> Found:
    if settings.is_untrusted:
        why, reason = Why.UNTRUSTED, "the project is marked as untrusted"
        remedy = "Change its `trust_level` in your `config.toml`"
    elif not settings.max_bytes:
        why, reason = Why.DISABLED, f"{code(_MAX_BYTES)} is 0, which turns a project's files off"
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


def _trimmed(source: Source) -> str:
    return source.content.verbatim.strip()
