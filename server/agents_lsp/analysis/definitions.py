"""A project's own skills, commands and subagents, as files that rules and the editor can work on."""

import os
from collections.abc import Iterator, Mapping
from itertools import takewhile

from agents_lsp.analysis.discovery import is_in_skill
from agents_lsp.analysis.verdicts import InstructionFile, Reading, Start
from agents_lsp.hosts.base import Load
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.hosts.search import choose, entry_source, expand_names
from agents_lsp.model.sources import Found, Skip, Source, Why
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.refs import Ref, refs_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Entry, Kind
from agents_lsp.workspace.tree import folders_holding

_PLACES = {
    host.id: frozenset(
        "/".join(takewhile(lambda segment: "*" not in segment, name.split("/")))
        for location in host.definitions
        for name in location.names
    )
    for host in HOSTS.values()
}
"""For each host, the folders that hold its definitions, such as `.claude/skills`."""
TOP_FOLDERS = frozenset(place.partition("/")[0] for places in _PLACES.values() for place in places)
_ALL_PLACES = frozenset[str]().union(*_PLACES.values())


@compared_query
def definition_folders(snap: Snapshot) -> tuple[str, ...]:
    """The projects, and the packages in them, that have definitions for an enabled host."""
    return tuple(folder for folder in folders_holding(snap, TOP_FOLDERS) if has_definitions(snap, folder))


def has_definitions(snap: Snapshot, folder: str) -> bool:
    places = [place for host in enabled_hosts(snap, folder).hosts for place in _PLACES[host.id]]
    return bool(expand_names(snap, folder, places)) and not is_in_skill(snap, folder)


def likely_folders(snap: Snapshot, path: str) -> Iterator[str]:
    """The projects whose definitions may include this file, nearest first. None of them is read to tell."""
    if not (path.endswith((".md", ".toml")) and paths.is_within(path, snap.root)):
        return
    for folder in paths.ancestors(paths.parent(path), snap.root):
        if TOP_FOLDERS.isdisjoint(snap.names(folder)) or is_in_skill(snap, folder):
            continue
        places = expand_names(snap, folder, _ALL_PLACES)
        tops = (top for place in places for top in (place, snap.entry(place).real))
        # Skills are often kept elsewhere, with a link to each.
        if (places and os.path.basename(path) == "SKILL.md") or any(paths.is_within(path, x) for x in tops):
            yield folder


@query
def definitions_in(snap: Snapshot, folder: str) -> Start:
    """A start whose `files` are the definitions in `folder`. Those of its ancestors are left to them.

    Its loads hold no instruction files, so that an edit to one leaves thousands of definitions alone.
    """
    enabled, config = enabled_hosts(snap, folder), config_for(snap, folder)
    loads = tuple(Load(snap, host, folder, ()) for host in enabled.hosts)
    readings: dict[str, list[Reading]] = {}
    skips: dict[str, list[tuple[Load, Skip]]] = {}

    def is_own(path: str) -> bool:
        is_here = paths.is_within(path, folder) and not config.excludes(path)
        return is_here and snap.entry(path).kind not in ABSENT and not snap.is_folder(path)

    for load in loads:
        found, settings = load.definitions(), load.host.settings_files(snap, folder)
        for source in found.sources:
            # One that is a value of a settings file does not make all of that file a text for the model.
            if is_own(source.path) and source.path not in settings:
                readings.setdefault(source.real, []).append(Reading(load, source, frozenset()))
        for skip in found.skipped:
            if skip.kind and skip.why is not Why.DEFERRED and is_own(skip.path):
                skips.setdefault(snap.entry(skip.path).real, []).append((load, skip))
    return Start(folder, enabled, loads, _OnDemand(snap, folder, readings, skips))


@query
def read_alone(snap: Snapshot, earlier: Start, path: str) -> Start | None:
    """An earlier answer of `definitions_in` with just this file, as it is now. No other one is looked at.

    None if a host gives it another name or finds other faults, as it may then stand otherwise among them.
    """
    assert isinstance(earlier.files, _OnDemand)
    skips, readings = earlier.files.skips.get(path, []), []
    invalid = [(load, skip) for load, skip in skips if skip.why is Why.INVALID]

    def parsed(load: Load, before: Source | Skip) -> Found:
        assert before.kind
        file = entry_source(snap, before.kind, before.path)
        return load.host.read_definitions(snap, load.start, before.kind, Found((file,)))

    for load, before, sent in earlier.files.readings.get(path, []):
        now = parsed(load, before).sources
        if not now or (now[0].name, now[0].flaws) != (before.name, before.flaws):
            return None
        readings.append(Reading(load, now[0], sent))
    if not (readings or invalid) or any(parsed(load, skip).skipped != (skip,) for load, skip in invalid):
        return None
    return earlier._replace(files=_OnDemand(snap, earlier.folder, {path: readings}, {path: skips}))


def read_ahead(snap: Snapshot, folder: str) -> Iterator[None]:
    """Most of the work behind `definitions_in`, a file at a time."""
    for host in enabled_hosts(snap, folder).hosts:
        for location in host.definitions:
            for path in choose(snap, location, folder)[0]:
                file = entry_source(snap, location.kind, path)
                host.read_definitions(snap, folder, location.kind, Found((file,)))
                yield


class _OnDemand(Mapping[str, InstructionFile]):
    """The editor asks for one file of thousands, and must not wait for the refs of the others."""

    def __init__(
        self,
        snap: Snapshot,
        folder: str,
        readings: Mapping[str, list[Reading]],
        skips: Mapping[str, list[tuple[Load, Skip]]],
    ) -> None:
        self._snap, self._folder, self.readings, self.skips = snap, folder, readings, skips
        self._known = dict.fromkeys(sorted({*readings, *skips}))

    # By identity, so that a query can take it.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getitem__(self, path: str) -> InstructionFile:
        if path not in self._known:
            raise KeyError(path)
        return _file(self._snap, self._folder, path, self.readings.get(path, []), self.skips.get(path, []))

    def __contains__(self, path: object) -> bool:
        return path in self._known

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)


def _file(
    snap: Snapshot, folder: str, path: str, readings: list[Reading], skips: list[tuple[Load, Skip]]
) -> InstructionFile:
    kind = readings[0].source.kind if readings else skips[0][1].kind
    # An author may mean the file's own folder, although no host starts there.
    bases = tuple(
        dict.fromkeys(
            [*(each.source.base for each in readings if each.follows_refs), folder, paths.parent(path)]
        )
    )
    content = snap.read(path)
    refs = _refs(snap, path, bases, readings) if "@" in content.text else ()
    whole = tuple(_with_prompt(snap, each, refs) for each in readings)
    return InstructionFile(path, content, bases, refs, whole, False, kind, tuple(skips))


def _with_prompt(snap: Snapshot, reading: Reading, refs: tuple[Ref, ...]) -> Reading:
    """For a ref that loads nothing, it matters whether the prompt has the target already."""
    imports = reading.source.imports
    if all((found := imports.get(ref.span.start)) and found.files for ref in refs):
        return reading
    load = reading.host.load(snap, reading.load.start)
    return Reading(load, reading.source, frozenset(each.real for each in load.sources if each.is_at_start))


def _refs(snap: Snapshot, path: str, bases: tuple[str, ...], readings: list[Reading]) -> tuple[Ref, ...]:
    """Those that any reader would see, and those in a host's own notation."""
    refs = {ref.span.start: ref for ref in refs_of(snap, path, bases)}
    for reading in readings:
        for at, found in reading.source.imports.items():
            if found.is_explicit:
                entry = snap.entry(found.target)
                refs[at] = Ref(
                    found.span, found.spelling, found.target, entry, is_portable=entry.kind not in UNSEEN
                )
            elif (ref := refs.get(at)) and ref.name == found.spelling and ref.target != found.target:
                # It fits only from another folder than the one where the host looks.
                refs[at] = ref._replace(
                    target=found.target, entry=Entry(Kind.MISSING, found.target), is_portable=True
                )
    return tuple(sorted(refs.values()))
