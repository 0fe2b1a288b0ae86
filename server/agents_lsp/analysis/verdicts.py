"""Combines every enabled host's `Load` for one start folder, and decides for each ref whether it loads."""

import os
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from agents_lsp.analysis.discovery import invoked_from, own_files
from agents_lsp.hosts.base import Host, Load
from agents_lsp.hosts.registry import HOSTS, Enabled, enabled_hosts
from agents_lsp.model.sources import Import, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import Ref, refs_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Kind

_ADDED_FOLDERS = frozenset(host.folder_name for host in HOSTS.values() if not host.is_primary)
"""A ref in a file there may be meant from the project's folder. For a primary host that is an error."""


class Reading(NamedTuple):
    """One file as one host loads it."""

    load: Load
    source: Source
    sent: frozenset[str]
    """The real paths of all that the host sends from this start, and of the folders it sends."""

    @property
    def host(self) -> Host:
        return self.load.host

    @property
    def follows_refs(self) -> bool:
        return not self.source.unfollowed


class InstructionFile(NamedTuple):
    path: str
    """The real path, unless that is out of reach."""
    content: Content
    bases: tuple[str, ...]
    """The folders from which its refs may be meant: its own, and those of links to it."""
    refs: tuple[Ref, ...]
    readings: tuple[Reading, ...]
    is_imported: bool
    """Whether only a ref makes this an instruction file."""
    definition: SourceKind | None = None
    """Set for a skill, a command or a subagent."""
    skips: tuple[tuple[Load, Skip], ...] = ()
    """For a definition, the hosts that find it and leave it out."""

    @property
    def base(self) -> str:
        """Where a new ref has to start."""
        return next((each.source.base for each in self.readings if each.follows_refs), self.bases[0])

    @property
    def no_host_follows_refs(self) -> bool:
        """In an import or a definition whose refs no host follows, it does not matter what they name."""
        is_secondary = self.is_imported or self.definition is not None
        return is_secondary and all(reading.source.unfollowed for reading in self.readings)


class Start(NamedTuple):
    """All enabled hosts, started in one folder."""

    folder: str
    enabled: Enabled
    loads: tuple[Load, ...]
    files: Mapping[str, InstructionFile]
    """The folder's own files, then the Markdown files that they import."""


class Outcome(Enum):
    LOADS = "loads"
    DROPPED = "dropped"
    NOT_FOLLOWED = "not followed"
    UNKNOWN = "unknown"


class Verdict(NamedTuple):
    """What one host does with one ref."""

    reading: Reading
    outcome: Outcome
    reason: str = ""
    """Why, for the user. With LOADS, it is set only if something other than this ref brings the file in."""
    found: Import | None = None
    """What the host's parser made of the ref, if it took it for the same target."""

    @property
    def skip(self) -> Skip | None:
        return self.found.skip if self.found else None


@query
def start_in(snap: Snapshot, folder: str) -> Start:
    enabled = enabled_hosts(snap, folder)
    loads = tuple(host.load(snap, folder) for host in enabled.hosts)
    bases: dict[str, list[str]] = {}
    for path in own_files(snap, folder):
        kind, real = snap.entry(path)
        known_as = path if kind in ABSENT or kind is Kind.LOOP or snap.is_secret(path) else real
        invoked = invoked_from(snap, path) if os.sep + "." in path else ()
        bases.setdefault(known_as, []).extend(invoked or [paths.parent(path), paths.parent(known_as)])
        if paths.parent(path) != folder and paths.segments(path, folder)[0] in _ADDED_FOLDERS:
            bases[known_as].append(folder)
    own = set(bases)
    readings: dict[str, list[Reading]] = {}
    for load in loads:
        for reading in _own_readings(load, own):
            readings.setdefault(reading.source.real, []).append(reading)
            bases.setdefault(reading.source.real, []).append(reading.source.base)
    files = {}
    for path, folders in bases.items():
        unique = tuple(dict.fromkeys(folders))
        content = snap.read(path)
        refs = refs_of(snap, path, unique) if "@" in content.text else ()
        files[path] = InstructionFile(
            path, content, unique, refs, tuple(readings.get(path, ())), path not in own
        )
    return Start(folder, enabled, loads, files)


def hosts_by_use(start: Start, file: InstructionFile) -> list[Host]:
    """The order in which to tell of a file: those that read it first, but an assumed host always last."""
    readers, enabled = {reading.host for reading in file.readings}, start.enabled
    return sorted(enabled.hosts, key=lambda host: (host is enabled.assumed, host not in readers))


def readings_by_use(start: Start, file: InstructionFile) -> list[Reading]:
    return [each for host in hosts_by_use(start, file) for each in file.readings if each.host is host]


def why_left_out(start: Start, file: InstructionFile, host: Host) -> Skip | None:
    """For a host that has no reading of the file. None if it does not look there."""
    own = (skip for load, skip in file.skips if load.host is host)
    skips = (skip for load in start.loads if load.host is host for skip in load.skipped)
    return next(own, None) or next((skip for skip in skips if skip.path == file.path), None)


def verdicts(snap: Snapshot, file: InstructionFile, ref: Ref) -> list[Verdict]:
    return [verdict(snap, reading, ref) for reading in file.readings]


def verdict(snap: Snapshot, reading: Reading, ref: Ref) -> Verdict:
    load, source, sent = reading
    taken = source.imports.get(ref.span.start)
    found = taken if taken and snap.entry(taken.target).real == ref.entry.real else None
    if found and found.files:
        return Verdict(reading, Outcome.LOADS, "", found)
    if ref.entry.real in sent:
        return Verdict(reading, Outcome.LOADS, "it is in the prompt already", found)
    if source.unfollowed:
        return Verdict(reading, Outcome.NOT_FOLLOWED, source.unfollowed.text)
    is_unseen = ref.entry.kind in UNSEEN and not _is_refused_anywhere(load, ref, taken)
    if is_unseen or (found and any(skip.why is Why.UNSEEN for skip in found.left_out)):
        return Verdict(reading, Outcome.UNKNOWN, "that depends on the machine", found)
    if found and found.skip:
        return Verdict(reading, Outcome.DROPPED, found.skip.reason, found)
    if taken is None:
        return Verdict(reading, Outcome.DROPPED, load.host.why_not_taken_in(source, ref.span))
    if taken.spelling == ref.name:
        return Verdict(reading, Outcome.DROPPED, f"it is looked for at {code(snap.label(taken.target))}")
    return Verdict(reading, Outcome.DROPPED, f"the name is read as {code(taken.spelling)}")


def _is_refused_anywhere(load: Load, ref: Ref, taken: Import | None) -> bool:
    """Whether the host drops a ref that leaves the repository, whatever lies there."""
    # On another machine an absolute path may lead into the repository.
    if ref.entry.kind is not Kind.OUTSIDE or load.assumption or ref.name.startswith("/"):
        return False
    return taken is None or (taken.skip is not None and taken.skip.why in (Why.OUTSIDE, Why.APPROVAL))


def readings_of(load: Load) -> list[Reading]:
    """One for each file that is sent; for a file sent twice, the first time."""
    first: dict[str, Source] = {}
    folders = set()
    for source in load.sources:
        first.setdefault(source.real, source)
        if source.via and source.via.target != source.path:
            folders.add(load.snap.entry(source.via.target).real)
    sent = frozenset({source.real for source in load.sources if source.is_at_start} | folders)
    return [Reading(load, source, sent) for source in first.values()]


def _own_readings(load: Load, own: set[str]) -> list[Reading]:
    """A start reports on its folder's files and their imports, and leaves its ancestors' to them."""
    readings = []
    holders = set()
    for reading in readings_of(load):
        source = reading.source
        if source.real in own or (source.via and source.via.holder in holders and _is_document(source)):
            holders.add(source.path)
            readings.append(reading)
    return readings


def _is_document(source: Source) -> bool:
    return source.content.is_legible and paths.is_markdown(source.real)
