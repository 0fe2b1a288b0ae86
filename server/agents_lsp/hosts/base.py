"""What every host has in common: the walk over its table of locations, and the `Load` that results."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import takewhile
from typing import NamedTuple

from agents_lsp.hosts.definitions import first_of_each_name, named
from agents_lsp.hosts.search import entry_source, expand_names, searched_folders, sources_in
from agents_lsp.hosts.settings import Format, Problem
from agents_lsp.model.locations import Location
from agents_lsp.model.prompt import Message, Part, Prompt, RenderOptions, listed_of, source_part
from agents_lsp.model.sources import (
    Found,
    Import,
    InSubagent,
    OnInvoke,
    OnRead,
    Reason,
    Skip,
    Source,
    SourceKind,
    Why,
)
from agents_lsp.syntax.display import code, listed, printable
from agents_lsp.syntax.globs import PatternList
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN
from agents_lsp.workspace.tree import tree


class Load(NamedTuple):
    """All that a host started in one folder sends, and when. Diagnostics, hover and render all read this.

    What takes a further search is behind a method, so that `check` does not pay for it.
    """

    snap: Snapshot
    host: "Host"
    start: str
    sources: tuple[Source, ...]
    """The instruction files and rules in and above the start folder, with their imports, in order."""
    skipped: tuple[Skip, ...] = ()
    """Entry files only; each import holds its own."""
    assumption: str | None = None
    """A sentence for the user, if it is only assumed that refs are expanded."""

    def definitions(self) -> Found:
        """The skills, commands and subagents, in the order of their listing."""
        return _definitions(self.snap, self.host, self.start)

    def in_subfolder(self, folder: str) -> Found:
        """The sources of one folder below the start, which may be git-ignored or absent."""
        return _in_subfolder(self.snap, self.host, self.start, folder)

    def subfolders(self) -> list[str]:
        """The searched folders below the start that have a name from the host's table in them."""
        names = first_segments((*self.host.locations_for(self.snap, self.start), *self.host.definitions))
        below = (each for each in tree(self.snap).folders if paths.is_within(each, self.start))
        return [each for each in below if each != self.start and not names.isdisjoint(self.snap.names(each))]

    def all_skipped(self) -> Iterator[Skip]:
        yield from self.skipped
        for source in self.sources:
            for found in source.imports.values():
                if found.skip:
                    yield found.skip
                yield from found.left_out

    def folders_to(self, path: str) -> list[str]:
        """The folders below the start that lead to a file, outermost first."""
        below = takewhile(lambda folder: folder != self.start, paths.ancestors(paths.parent(path)))
        return [*below][::-1] if path != self.start and paths.is_within(path, self.start) else []

    def entry_of(self, source: Source) -> Source:
        return next(entry for entry, each in with_entries(self.sources) if each.real == source.real)


class SectionTag(NamedTuple):
    """Text that a host's prompt takes for one of its own boundaries."""

    span: Span
    effect: str
    """What goes wrong, worded to follow "This tag"."""


class Notation(NamedTuple):
    """How a host wants the refs in a definition to be written."""

    has_braces: bool = False
    """As in `@{path}`."""
    variables: Mapping[str, str] = {}
    """Those that a path may start with, as they are written, and the folder of each."""


class Added(NamedTuple):
    """What one event adds to the conversation."""

    sources: list[Source]
    inexact_reasons: Sequence[str] = ()
    notes: Sequence[str] = ()
    room: int | None = None
    """About how many bytes of it reach the model, if the host has a limit on them all."""
    listed: Sequence[Source] = ()
    """The skills, commands and subagents that the model is told of."""


class Sibling(NamedTuple):
    """Another agent that leaves the same traces as a host, so that a repository may be meant for either."""

    title: str
    differences: Mapping[str, str]
    """By the id of a rule whose findings may not hold for it: what it does, worded to follow its title."""


class Host:
    """A coding agent. A subclass fills in the attributes, and overrides a method for each of its quirks."""

    id: str
    title: str
    folder_name: str
    """Its own folder, in a project and in the user's home."""
    traces: tuple[str, ...]
    """The names that show that a repository uses it."""
    locations: tuple[Location, ...]
    """Of its instruction files and rules."""
    definitions: tuple[Location, ...] = ()
    """Of its skills, commands and subagents."""
    scope_key = ""
    """The key in a rule's frontmatter that limits it to some files, if the host has one."""
    settings_format = Format()
    sibling: Sibling | None = None
    was_run = True
    """False if all that we know of it is from its documentation."""
    is_primary = False
    """Scripts rely on what the first release did with its four hosts. Any other is `render`'s default only
    where those load nothing, its files count only where it is enabled, and it causes no errors."""

    def __init__(self) -> None:
        self.trace_names = frozenset(name.partition("/")[0] for name in self.traces)
        self.marker_names = first_segments(self.locations) | self.trace_names
        """A folder that holds none of these names has neither a trace nor an entry file."""

    def frontmatter_keys(self) -> Mapping[SourceKind, Mapping[str, str]]:
        """The keys that it reads in each kind of file, with a line on each. Only the editor needs them."""
        keys: Mapping[SourceKind, Mapping[str, str]] = import_module(f"agents_lsp.hosts.{self.id}.keys").KEYS
        return keys

    # Where it looks.

    def has_trace(self, snap: Snapshot, folder: str) -> bool:
        return any(snap.entry(path).kind not in ABSENT for path in expand_names(snap, folder, self.traces))

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return paths.child(snap.inputs.home, self.folder_name)

    def settings_files(self, snap: Snapshot, folder: str) -> list[str]:
        """Those of this project folder."""
        form = self.settings_format
        names = [f"{self.folder_name}/{name}" for name in form.names]
        names += form.project_names if os.path.basename(folder) != self.folder_name else ()
        return [path for path in expand_names(snap, folder, names) if snap.is_file(path)]

    def settings_problems(self, snap: Snapshot, folder: str, path: str) -> Iterable[Problem]:
        """Of one of the `settings_files` of this folder."""
        return ()

    def locations_for(self, snap: Snapshot, start: str) -> tuple[Location, ...]:
        """The table, as the settings of this start change it."""
        return self.locations

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        """The paths in this project folder that the host could start from, hidden ones included."""
        names = [name for location in self.locations_for(snap, folder) for name in location.names]
        return expand_names(snap, folder, names)

    def search_home(self, snap: Snapshot, start: str, location: Location) -> Found:
        if snap.reach is not Reach.MACHINE:
            return Found()
        return sources_in(snap, location._replace(names=location.home_names), self.home_folder(snap, start))

    def search_project(self, snap: Snapshot, start: str, location: Location) -> Found:
        found = Found()
        for folder in searched_folders(snap, start, location):
            found = found.then(sources_in(snap, location, folder))
        return found

    # What it loads. Others ask through `load`, which remembers the answers.

    def load(self, snap: Snapshot, start: str) -> Load:
        return _load(snap, self, start)

    def find(self, snap: Snapshot, start: str) -> Load:
        found = Found()
        for location in self.locations_for(snap, start):
            found = found.then(self.search_home(snap, start, location))
            found = found.then(self.search_project(snap, start, location))
        sources = tuple(source._replace(unfollowed=NO_EXPANSION) for source in found.sources)
        return Load(snap, self, start, sources, found.skipped)

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        """By default the user's come first, and the first of a name wins."""
        found = Found()
        for location in self.definitions:
            files = self.search_home(snap, start, location).then(self.search_project(snap, start, location))
            found = found.then(self.read_definitions(snap, start, location.kind, files))
        return first_of_each_name(snap, found)

    def read_definitions(self, snap: Snapshot, start: str, kind: SourceKind, files: Found) -> Found:
        read = [_definition(snap, self, start, kind, source.path) for source in files.sources]
        skipped = (*files.skipped, *(each for each in read if isinstance(each, Skip)))
        sources = tuple(each for each in read if isinstance(each, Source))
        return Found(sources, tuple(skip._replace(kind=kind) for skip in skipped))

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        """One file with its name, listing, text and refs, or why the host drops it.

        It goes by `file.content` and not by the disk, so that a fix can be tried before it is offered.
        """
        raise NotImplementedError

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        """What calling a skill or a command adds. None if nothing answers to the name."""
        found = named(available, name, OnInvoke)
        return Added([found]) if found else None

    def start_subagent(self, load: Load, subagent: Source) -> Added:
        """All that the subagent gets, in place of what the main agent does."""
        return Added([subagent, *(source for source in load.sources if source.is_at_start)])

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        found = Found()
        for location in self.locations_for(snap, start):
            if location.on_read:
                found = found.then(sources_in(snap, location, folder))
        return Found(tuple(each._replace(trigger=OnRead(folder)) for each in found.sources), found.skipped)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        """What the host adds when the model reads `path`, if it has `sent` already."""
        known = {source.real for source in sent}
        found = (source for folder in load.folders_to(path) for source in load.in_subfolder(folder).sources)
        return Added([source for source in found if source.real not in known])

    def scope_key_in(self, rule: Source) -> str:
        """For a host that reads several keys, the one that suits this file."""
        return self.scope_key

    def scope_of(self, text: str) -> tuple[str, ...]:
        """The globs that a rule with this text would wait for. A fix is tried this way."""
        return ()

    def scope_matcher(self, globs: Sequence[str]) -> PatternList:
        """The globs as the host matches them, against paths from the trigger's folder."""
        return PatternList(globs)

    # Its prompt.

    def startup_errors(self, load: Load) -> list[str]:
        """Why the agent would not start. The `Load` keeps its sources, so that they are still checked."""
        return []

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        """The prompt at the start, without the vendor's own text. Raises `RefusalError` if it cannot."""
        first = self.first_request(load, options.agent)
        parts, listings = self.append(load, (), first.sources), tuple(map(listed_of, first.listed))
        return Prompt(self.id, parts, (), tuple(first.inexact_reasons), tuple(first.notes), listed=listings)

    def first_request(self, load: Load, agent: str | None) -> Added:
        """Of the main agent, or of the subagent of that name."""
        known = load.definitions().sources
        if agent is None:
            sent = [source for source in load.sources if source.is_at_start]
            return Added(sent, listed=[source for source in known if source.is_listed_at_start])
        if subagent := named(known, agent, InSubagent):
            return self.start_subagent(load, subagent)
        raise unknown_name(load, "subagent", agent, self.subagents(load.snap, load.start))

    def append(self, load: Load, earlier: Sequence[Part], sources: list[Source]) -> tuple[Part, ...]:
        """`earlier`, and then the sources, each under a label of ours."""
        parts = list(earlier)
        for source, text in self.blocks(load, sources):
            gap = "" if not parts else "\n" if parts[-1].text.endswith("\n") else "\n\n"
            parts += [Part(f"{gap}==== {printable(load.snap.label(source.path))} ====\n"), *text]
        return tuple(parts)

    def blocks(self, load: Load, sources: list[Source]) -> Iterable[tuple[Source, list[Part]]]:
        """Each file that gets a label, with its text and all that the host inlines in it."""
        return [(source, [source_part(source)]) for source in sources]

    def describe(self, snap: Snapshot, trigger: OnRead) -> str:
        """When a deferred file is sent, for the user."""
        return describe_read(snap, trigger)

    def messages(self, load: Load, window: int | None) -> tuple[list[Message], list[Skip]]:
        """What is sent beside the prompt, and the files that this leaves out."""
        return [], []

    def builtin_prompt_tokens(self, load: Load) -> int:
        """A fixed figure for the host's own wording, so that `check` is the same on every machine."""
        return 0

    def context_window(self, snap: Snapshot, start: str) -> int | None:
        """In tokens, of the model that the host starts with."""
        return None

    def subagents(self, snap: Snapshot, start: str) -> list[str]:
        """The names that `RenderOptions.agent` may take."""
        known = self.load(snap, start).definitions().sources
        return [source.name for source in known if source.kind is SourceKind.SUBAGENT]

    # Its parser for refs.

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        """What the host would make of `line` in `source`. A fix is tried this way before it is offered."""
        return []

    def notation(self, kind: SourceKind, path: str, start: str) -> Notation:
        return Notation()

    def why_not_taken(self, text: str, ref: Span) -> str:
        """Why the host's parser passed over a ref, worded like `Skip.reason`."""
        return "it does not take this for a ref"

    def why_not_taken_in(self, source: Source, ref: Span) -> str:
        """The same, for a host that has another parser for some kinds of source."""
        return self.why_not_taken(source.content.text, ref)

    def section_tags(self, load: Load, source: Source) -> list[SectionTag]:
        return []


NO_EXPANSION = Reason(Why.NOT_EXPANDED, "it never expands refs")
NO_EXPANSION_HERE = Reason(Why.NOT_EXPANDED, "it expands no refs in this kind of file")
"""For a host that does in others."""


def describe_read(snap: Snapshot, trigger: OnRead) -> str:
    if trigger.globs:
        return f"once a file that matches {listed([*map(code, trigger.globs)], 'or')} is read"
    return f"once a file in {code(snap.label(trigger.folder))} is read"


def deferral(source: Source, when: str) -> Skip:
    return Skip(source.path, Why.DEFERRED, f"it loads on demand, {when}", when=when, tokens=source.tokens)


def unknown_name(load: Load, what: str, name: str, known: Iterable[str]) -> RefusalError:
    choices = listed([*map(code, dict.fromkeys(known))], "or", most=200)
    message = f"{load.host.title} has no {what} {code(name)} here" + (f"; use {choices}." if choices else ".")
    for skip in load.definitions().skipped:
        folder, file = os.path.split(skip.path)
        if name in (os.path.basename(folder), os.path.splitext(file)[0]):
            message += f" It leaves out {load.snap.label(skip.path)}: {skip.reason}."
    return RefusalError(message)


def with_entries(sources: Iterable[Source]) -> Iterator[tuple[Source, Source]]:
    """Each source after the entry file that leads to it, for a host that sends imports depth first."""
    entry = None
    for source in sources:
        entry = entry if entry and source.via else source
        yield entry, source


def first_segments(locations: Iterable[Location]) -> frozenset[str]:
    return frozenset(name.partition("/")[0] for location in locations for name in location.names)


@query
def _load(snap: Snapshot, host: Host, start: str) -> Load:
    return host.find(snap, start)


@query
def _definitions(snap: Snapshot, host: Host, start: str) -> Found:
    return host.find_definitions(snap, start)


@query
def _in_subfolder(snap: Snapshot, host: Host, start: str, folder: str) -> Found:
    return host.find_in_subfolder(snap, start, folder)


@query
def _definition(snap: Snapshot, host: Host, start: str, kind: SourceKind, path: str) -> Source | Skip:
    file = entry_source(snap, kind, path)
    if file.content.fault and not file.content.was_read:
        why = Why.UNSEEN if snap.entry(path).kind in UNSEEN else Why.LIMIT
        return Skip(path, why, f"it is {file.content.fault.cause}")
    return host.parse_definition(snap, start, file)
