"""One table of files against hosts."""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from agents_lsp.analysis.discovery import is_in_skill, own_files
from agents_lsp.analysis.misplaced import folders_with_misplaced, misplaced_in
from agents_lsp.analysis.scopes import is_dead, scope_of
from agents_lsp.analysis.states import FileState, HostState, State, host_state
from agents_lsp.analysis.withholding import without_credentials
from agents_lsp.hosts.base import Host, first_segments
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.hosts.search import expand_names, searched_folders
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import OnRead, SourceKind, Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.globs import matches_path
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import tree

NOT_LOOKED_FOR = "it does not look for this file"
READ = "read"
"""The word for a file that is sent only because another was read."""
_ABOUT_THE_VENDORS_TEXT = regex("own wording|<model>")
_ORDER = [*State]
_KIND_ORDER = [*SourceKind]


class FileRow(NamedTuple):
    real: str
    kind: SourceKind
    cells: tuple[FileState, ...]
    """One for each host."""
    links: tuple[str, ...]
    """The other paths under which hosts find it."""


class Comparison(NamedTuple):
    snap: Snapshot
    start: str
    states: list[HostState]
    rows: list[FileRow]
    notes: list[str]

    @property
    def hosts(self) -> list[Host]:
        return [state.load.host for state in self.states]

    def to_json(self, spell: Callable[[str], str]) -> dict[str, Any]:
        ids = [host.id for host in self.hosts]
        files = [
            {
                "path": redact(spell(row.real)),
                "kind": row.kind.value,
                "hosts": {
                    host: {"state": cell.state.value, "tokens": cell.tokens, "reason": redact(cell.reason)}
                    for host, cell in zip(ids, row.cells, strict=True)
                },
            }
            for row in self.rows
        ]
        return {"version": 1, "hosts": ids, "files": files}


def compare_hosts(snap: Snapshot, start: str, options: RenderOptions) -> Comparison:
    """Of the enabled hosts. Raises `RefusalError` where `render` would for one of them."""
    enabled = enabled_hosts(snap, start)
    hosts = enabled.hosts or (enabled.default,)
    states = [host_state(snap, start, host, options) for host in hosts]
    by_real: dict[str, list[list[FileState]]] = {}
    for index, state in enumerate(states):
        for file in state.files.values():
            by_real.setdefault(file.real, [[] for _ in states])[index].append(_with_scope(state, file))
    meant: dict[str, FileState] = {}
    for file in _meant_for_agents(snap.shared, start):
        meant.setdefault(file.real, file)
        by_real.setdefault(file.real, [[] for _ in states])
    rows = [_row(snap, real, files, meant.get(real)) for real, files in by_real.items()]
    rows.sort(key=lambda row: (_KIND_ORDER.index(row.kind), row.real.count(os.sep), row.real))
    notes = [*_notes(states)]
    if untraced := [host for host in enabled.untraced if host.load(snap.shared, start).sources]:
        flags = " ".join(f"--host {host.id}" for host in (*hosts, *untraced))
        titles = listed([each.title for each in untraced])
        notes.append(f"Nothing shows whether {titles} is in use. To add it, pass `{flags}`.")
    return Comparison(snap, start, states, rows, notes)


def word_for(file: FileState) -> str:
    return READ if file.why is Why.DEFERRED else file.state.value


def is_telling(file: FileState, *, is_grouped: bool) -> bool:
    """Whether the reason says more than the legend does."""
    if file.reason in ("", NOT_LOOKED_FOR) or file.why is Why.DEFERRED:
        return False
    if file.why or file.state is State.NEVER:
        return True
    if file.source and (file.source.listed_on or file.source.trigger) == OnRead(paths.parent(file.path)):
        return False
    is_called = file.name and file.source and not file.source.listed_on
    return not (is_called or is_grouped)


def totals_of(comparison: Comparison, *, has_read: bool) -> Iterator[tuple[str, list[int]]]:
    root = comparison.snap.root
    added = [
        sum(
            each.tokens
            for each in state.files.values()
            if word_for(each) == READ and paths.is_within(each.real, root)
        )
        for state in comparison.states
    ]
    yield (
        "Total at the start",
        [state.start_tokens - own for state, own in zip(comparison.states, added, strict=True)],
    )
    if has_read:
        yield "Added by the read", added


def _with_scope(state: HostState, file: FileState) -> FileState:
    """A file that waits for a read which cannot happen must not look as if it were in order."""
    scope = scope_of(file.source) if file.source and file.state is State.LATER else None
    if scope and is_dead(state.load.snap.shared, state.load.host, scope):
        return file._replace(reason=f"{file.reason}, but no file matches")
    return file


def _row(snap: Snapshot, real: str, found: list[list[FileState]], meant: FileState | None) -> FileRow:
    files = [file for own in found for file in own]
    # A file that one host imports and another finds by its name is more than a reference.
    kinds = [each.kind for each in (*sorted(files, key=_rank), *filter(None, [meant]))]
    kind = next((each for each in kinds if each is not SourceKind.REFERENCE), SourceKind.REFERENCE)
    reason = meant.reason if meant else NOT_LOOKED_FOR
    holder = next((each.source.via.holder for each in files if each.source and each.source.via), None)
    if holder and kind is SourceKind.REFERENCE:
        reason = f"it comes in through a ref in {code(snap.label(holder))}, which this agent does not follow"
    absent = FileState(real, real, kind, State.NEVER, reason=reason)
    links = tuple(sorted({each.path for each in files} - {real}))
    return FileRow(real, kind, tuple(_cell(own) if own else absent for own in found), links)


def _rank(file: FileState) -> int:
    return _ORDER.index(file.state)


def _cell(files: list[FileState]) -> FileState:
    """A host that sends a file under two names pays for it twice."""
    best = min(files, key=lambda each: (_rank(each), each.path != each.real))
    alike = [each for each in files if each.state is best.state]
    if len(alike) == 1 or best.state not in (State.START, State.LISTED):
        return best
    reason = f"it is {'sent' if best.state is State.START else 'listed'} under {len(alike)} names"
    return best._replace(tokens=sum(each.tokens for each in alike), reason=reason, why=Why.ALREADY_SENT)


def _meant_for_agents(snap: Snapshot, start: str) -> Iterator[FileState]:
    """The files above and below the start that some host, enabled or not, has a place for."""
    locations = [each for host in HOSTS.values() for each in (*host.locations, *host.definitions)]
    names = first_segments(locations)
    above = searched_folders(snap, start, Location(SourceKind.INSTRUCTIONS, (), Search.ANCESTORS))
    below = [each for each in tree(snap).folders if each != start and paths.is_within(each, start)]

    def unread(path: str, kind: SourceKind, reason: str = NOT_LOOKED_FOR) -> Iterator[FileState]:
        if snap.is_file(path) and not config_for(snap, paths.parent(path)).excludes(path):
            yield FileState(path, snap.entry(path).real, kind, State.NEVER, reason=reason)

    for folder in (*above, *below):
        if not names.isdisjoint(snap.names(folder)) and not is_in_skill(snap, folder):
            for location in locations:
                for path in expand_names(snap, folder, location.names):
                    yield from unread(path, location.kind)
    for path in (path for folder in above for path in own_files(snap, folder)):
        yield from unread(path, SourceKind.INSTRUCTIONS)
    for folder in folders_with_misplaced(snap):
        for each in misplaced_in(snap, folder):
            if each.project in above or paths.is_within(each.project, start):
                kind = next(
                    (row.kind for row in locations if _fits(row, each.project, each.meant)),
                    SourceKind.INSTRUCTIONS,
                )
                yield from unread(each.path, kind, f"it would have to be {code(snap.label(each.meant))}")


def _fits(location: Location, project: str, path: str) -> bool:
    return any(matches_path(name.split("/"), paths.segments(path, project)) for name in location.names)


def _notes(states: list[HostState]) -> Iterator[str]:
    """What makes a host's column less than certain. Its own prompt is in no column."""
    told: dict[str, list[str]] = {}
    for state in states:
        for reason in without_credentials(state.load.snap, state.prompt).inexact_reasons:
            if not _ABOUT_THE_VENDORS_TEXT.search(reason):
                told.setdefault(reason, []).append(state.load.host.title)
    for reason, titles in told.items():
        is_plain = len(titles) == len(states) or titles[0] in reason
        yield reason if is_plain else f"{listed(titles)}: {reason}"
