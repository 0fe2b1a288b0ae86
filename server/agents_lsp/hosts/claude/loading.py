"""What a start loads: each entry file, and after it its imports, depth first and once each."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from agents_lsp.hosts.base import deferral, describe_read
from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.imports import imports_of, refusal, scan, scope_of
from agents_lsp.hosts.claude.markup import text_as_sent
from agents_lsp.hosts.claude.permissions import read_denial
from agents_lsp.hosts.claude.reading import fallback_text, late_text
from agents_lsp.hosts.claude.settings import Mode
from agents_lsp.hosts.search import existing, main_checkout, project_top, searched_folders
from agents_lsp.model.locations import GIT_MARKERS
from agents_lsp.model.sources import (
    AT_START,
    Found,
    Import,
    OnRead,
    Reason,
    Skip,
    Source,
    SourceKind,
    Trigger,
    Why,
)
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import MIB, PROMPT_BYTES
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, Kind

MOST_HOPS = 4
_LAST_HOP = Reason(Why.TOO_DEEP, f"it follows imports for {MOST_HOPS} hops, and this file is at the last")
_TOO_LARGE = f"it takes the prompt past the limit of {PROMPT_BYTES // MIB} MiB"
_MANAGED_ONLY = f"the user's `instructionFiles` option is {code(Mode.MANAGED_ONLY.value)}"
_OUTSIDE = "it lies outside the start folder, and such imports wait for the user's approval"
_LINKED_OUTSIDE = "it links out of the start folder, and such imports wait for the user's approval"


class Entries(NamedTuple):
    """The entry files of one folder, for each row of `settings.LOCATIONS`."""

    shared: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    local: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()

    @property
    def claude(self) -> tuple[str, ...]:
        """Any of these, with text in it, ends the fallback to `AGENTS.md`."""
        return self.shared + self.local


@compared_query
def _entries(snap: Snapshot, folder: str, is_home: bool) -> Entries:
    rows = (each.home_names if is_home else each.names for each in settings.LOCATIONS)
    return Entries(*(tuple(existing(snap, folder, names)) for names in rows))


class _Origin(NamedTuple):
    """What a file inherits from the entry file that leads to it."""

    is_users: bool = False
    """It lies in the user's own folder, whose imports need no approval."""
    scope_base: str | None = None
    """For a rule, the folder from which its `paths:` start."""


class Loading:
    def __init__(self, snap: Snapshot, start: str, trigger: Trigger = AT_START) -> None:
        """`trigger` is that of the files which have no scope of their own."""
        self._trigger = trigger
        self._honours_approval = True
        self._sources: list[Source] = []
        self._skipped: list[Skip] = []
        self._snap = snap
        self._start = start
        self._excludes = settings.excludes(snap, start)
        self._met: dict[str, Source] = {}
        self._texts: dict[str, str] = {}
        """What `AGENTS.md` files and their imports may not repeat, with the file that has it."""
        self._room = PROMPT_BYTES

    def at_start(self) -> Found:
        snap = self._snap
        sees_all, levels = snap.reach is Reach.MACHINE, self._levels()
        home = [_entries(snap, settings.home_folder(snap, self._start), True)] if sees_all else []
        if reason := settings.switched_off(snap, self._start):
            return self._skip_all([*home, *levels.values()], reason)
        if sees_all:
            self._load_own(_entries(snap, settings.MANAGED_FOLDER, True), self._start, is_users=True)
        if settings.mode(snap, self._start) is Mode.MANAGED_ONLY:
            return self._skip_all(levels.values(), _MANAGED_ONLY)
        for entries in home:
            self._load_own(entries, self._start, is_users=True)
        ends = [len(self._sources)]
        for folder, entries in levels.items():
            self._load_own(entries, folder)
            ends.append(len(self._sources))
        self._load_agents_files(list(levels.values()), ends)
        return self._found()

    def in_subfolder(self, folder: str) -> Found:
        entries = _entries(self._snap, folder, False)
        if reason := settings.switched_off(self._snap, self._start):
            return self._skip_all([entries], reason)
        if settings.mode(self._snap, self._start) is Mode.MANAGED_ONLY:
            return self._skip_all([entries], _MANAGED_ONLY)
        self._honours_approval = False
        self._load_own(entries._replace(rules=()), folder)
        self._load_own(Entries(rules=entries.rules), folder)
        self._honours_approval, self._met, own = True, {}, len(self._sources)
        self._load_fallbacks(entries, list(self._levels().values()))
        self._sources[own:] = [each._replace(prepare=fallback_text) for each in self._sources[own:]]
        return self._found()

    def try_line(self, holder: str, line: str, *, is_users: bool) -> list[Import]:
        readings: dict[int, Import] = {}
        # The indent of a nested item, taken alone, would make a code block of it.
        indent = len(line) - len(line.lstrip(" \t"))
        for found in scan(self._snap, holder, line[indent:]):
            skip = found.skip or self._barrier(found.target, is_users=is_users)
            span = Span(found.span.start + indent, found.span.end + indent)
            self._record(readings, found._replace(span=span, files=() if skip else found.files, skip=skip))
        return list(readings.values())

    def _found(self) -> Found:
        sent = {source.real for source in self._sources}
        skipped = (skip for skip in self._skipped if self._snap.entry(skip.path).real not in sent)
        return Found(tuple(self._sources), tuple(skipped))

    def _barrier(self, path: str, *, is_users: bool) -> Skip | None:
        """What keeps this start from importing a file that another start could."""
        snap = self._snap
        is_inside = paths.is_within(path, self._start) and paths.is_within(snap.entry(path).real, self._start)
        if not (is_inside or is_users or self._honours_approval):
            return Skip(path, Why.OUTSIDE, "it lies outside the start folder, which a late import may not")
        if not (is_inside or is_users or settings.approves_external_imports(snap, self._start)):
            remedy = "Approve external imports when Claude Code asks, or move the file into the start folder"
            is_link = paths.is_within(path, self._start)
            return Skip(path, Why.APPROVAL, _LINKED_OUTSIDE if is_link else _OUTSIDE, remedy)
        return self._exclusion(path, is_users=is_users)

    def _levels(self) -> dict[str, Entries]:
        """The entry files of each folder from the outermost down to the start."""
        snap = self._snap
        levels = {
            each: _entries(snap, each, False) for each in searched_folders(snap, self._start, settings.SHARED)
        }
        main = snap.reach is Reach.MACHINE and main_checkout(
            snap, project_top(snap, self._start, GIT_MARKERS)
        )
        if main and main in levels:
            # A worktree inside its main checkout has its own copy of what is checked in.
            levels[main] = Entries(local=levels[main].local)
        return levels

    def _skip_all(self, levels: Iterable[Entries], reason: str) -> Found:
        skipped = (Skip(path, Why.DISABLED, reason) for level in levels for files in level for path in files)
        return Found(tuple(self._sources), (*self._skipped, *skipped))

    def _load_own(self, entries: Entries, folder: str, *, is_users: bool = False) -> None:
        for path in entries.shared:
            self._load_entry(path, _Origin(is_users))
        for path in entries.rules:
            self._load_entry(path, _Origin(is_users, folder))
        for path in entries.local:
            self._load_entry(path, _Origin())

    def _load_fallbacks(self, entries: Entries, levels: list[Entries]) -> None:
        for path in entries.agents:
            if skip := self._agents_refusal(path, entries, levels):
                self._skipped.append(skip)
            else:
                self._load_entry(path, _Origin())

    def _load_agents_files(self, levels: list[Entries], ends: list[int]) -> None:
        """They are read after all the others, and then slotted in at the end of their folder's."""
        own, self._sources = self._sources, []
        self._met = {real: source for real, source in self._met.items() if source.is_at_start}
        if any(entries.agents for entries in levels):
            sent = (each for each in own[ends[0] :] if each.content.was_read and each.is_at_start)
            self._texts = {each.text: each.path for each in sent}
        ends = self._before_deeper_rules(own, ends)
        self._sources += own[: ends[0]]
        for entries, start, end in zip(levels, ends, ends[1:], strict=False):
            self._sources += own[start:end]
            self._load_fallbacks(entries, levels)
        self._sources += own[ends[-1] :]
        self._sources = [each for each in self._sources if self._met.setdefault(each.real, each) is each]

    def _before_deeper_rules(self, own: list[Source], ends: list[int]) -> list[int]:
        """A linked rule counts as a file of its target's folder, so an `AGENTS.md` above that goes first.

        Likewise the import of a scoped file counts as a file of that one's folder.
        """
        inner = os.sep + settings.PROJECT_FOLDER + os.sep
        ends = list(ends)
        scoped = {source.path: source.base for source in own if not source.is_at_start}
        for at, source in enumerate(own[ends[0] :], ends[0]):
            is_linked_rule = source.kind is SourceKind.RULE and source.real != source.path
            base = scoped.get(source.via.holder) if source.via else source.base if is_linked_rule else None
            if base and (source.is_at_start or not source.via):
                owner = (base + os.sep).partition(inner)[0].rstrip(os.sep)
                for level, folder in zip(
                    range(len(ends) - 1, 0, -1), paths.ancestors(self._start), strict=False
                ):
                    if owner != folder and paths.is_within(owner, folder):
                        ends[level] = min(ends[level], at)
        return ends

    def _load_entry(self, path: str, origin: _Origin) -> None:
        real = self._snap.entry(path).real
        if real in self._met:
            return
        skip = self._entry_refusal(path, is_users=origin.is_users)
        if origin.scope_base and real != path and not skip:
            skip = self._barrier(real, is_users=origin.is_users)
        if skip:
            self._skipped.append(skip._replace(path=path))
        else:
            self._send(path, None, (), origin)

    def _entry_refusal(self, path: str, *, is_users: bool = False) -> Skip | None:
        """A link that leads out of reach is taken to load."""
        skip = refusal(self._snap, path)
        return skip if skip and skip.why is not Why.UNSEEN else self._exclusion(path, is_users=is_users)

    def _agents_refusal(self, path: str, beside: Entries, levels: list[Entries]) -> Skip | None:
        snap = self._snap
        mode = settings.mode(snap, self._start)
        if mode is Mode.CLAUDE_ONLY:
            return Skip(path, Why.DISABLED, f"the user's `instructionFiles` option is {code(mode.value)}")
        # Below the home folder, the user's own file turns up again as an ancestor's.
        users = snap.reach is Reach.MACHINE and paths.child(
            settings.home_folder(snap, self._start), "CLAUDE.md"
        )
        candidates = (each for level in (beside, *reversed(levels)) for each in level.claude if each != users)
        cause = next((each for each in candidates if not self._entry_refusal(each)), None)
        if cause is None or mode is Mode.BOTH:
            return None
        name = code(snap.label(cause))
        remedy = f"Add {code('@' + paths.relative(path, paths.parent(snap.entry(cause).real)))} to {name}"
        if cause in beside.claude:
            return Skip(path, Why.SHADOWED, f"it is only a fallback, and {name} comes first", remedy, cause)
        remedy = f"Put a `CLAUDE.md` that holds {code('@' + os.path.basename(path))} beside it"
        return Skip(path, Why.OVERRIDDEN, f"it is only a fallback, which {name} switches off", remedy, cause)

    def _copy_refusal(self, path: str) -> Skip | None:
        original = self._texts.get(text_as_sent(self._snap.read(path).text)) if self._texts else None
        if original is None:
            return None
        return Skip(path, Why.ALREADY_SENT, f"{code(self._snap.label(original))} has the same text")

    def _exclusion(self, path: str, *, is_users: bool) -> Skip | None:
        for exclude in self._excludes:
            if exclude.matches(path):
                where = code(self._snap.label(exclude.settings_file))
                reason = f"`claudeMdExcludes` in {where} lists {code(exclude.pattern)}"
                return Skip(path, Why.DISABLED, reason, "Narrow that pattern", exclude.settings_file)
        return None if is_users else read_denial(self._snap, self._start, path)

    def _send(self, path: str, via: Import | None, way: tuple[str, ...], origin: _Origin) -> None:
        """`way` has the real paths of the files whose refs lead here."""
        snap, base = self._snap, origin.scope_base
        real, content = snap.entry(path).real, snap.read(path)
        trigger = OnRead(base, globs) if base and (globs := scope_of(snap, path)) else self._trigger
        imports: dict[int, Import] = {}
        source = Source(
            SourceKind.REFERENCE if via else SourceKind.RULE if base else SourceKind.INSTRUCTIONS,
            path,
            real,
            content,
            paths.parent(real),
            via,
            imports,
            unfollowed=_LAST_HOP if len(way) == MOST_HOPS else None,
            trigger=trigger,
            prepare=_start_text if trigger is AT_START else late_text,
        )
        self._met[real] = source
        if not (copy := self._copy_refusal(path)):
            self._sources.append(source)
        elif not via:
            self._skipped.append(copy)
        self._room -= content.size * content.was_read
        if source.unfollowed or "@" not in content.text:
            return
        way = (*way, real)
        for found in imports_of(snap, path):
            if skip := self._import_refusal(found, way, origin.is_users):
                found = found._replace(files=(), skip=skip)
            else:
                self._send(found.target, found, way, origin)
                if copy := self._copy_refusal(found.target):
                    found = found._replace(files=(), skip=copy)
            self._record(imports, found)

    def _record(self, imports: dict[int, Import], found: Import) -> None:
        """Of two readings of one `@`, the one that names a file counts."""
        earlier = imports.get(found.span.start)
        if earlier is None or self._snap.entry(earlier.target).kind in ABSENT:
            imports[found.span.start] = found

    def _import_refusal(self, found: Import, way: tuple[str, ...], is_users: bool) -> Skip | None:
        target = found.target
        if found.skip:
            # A link out of the repository looks like one of its files, and is in every checkout.
            leads_out = self._snap.entry(target).kind is Kind.OUTSIDE and paths.is_within(
                target, self._snap.root
            )
            return (self._barrier(target, is_users=is_users) if leads_out else None) or found.skip
        real = self._snap.entry(target).real
        if real in way:
            return Skip(target, Why.CYCLE, "the imports have come back to it", "Remove one ref of the loop")
        if earlier := self._met.get(real):
            if isinstance(earlier.trigger, OnRead) and earlier.trigger.globs:
                return deferral(earlier, describe_read(self._snap, earlier.trigger))._replace(path=target)
            return Skip(target, Why.ALREADY_SENT, "it is in the prompt already")
        if barrier := self._barrier(target, is_users=is_users):
            return barrier
        content = self._snap.read(target)
        if self._room < content.size * content.was_read:
            return Skip(target, Why.LIMIT, _TOO_LARGE, "Refer to the files that matter")
        return None


def _start_text(source: Source) -> str:
    return text_as_sent(source.content.text)
