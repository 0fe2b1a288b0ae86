"""What a start loads: each entry file, and after it its imports, depth first and once each."""

import os

from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.entries import Entries, home_entries, project_entries
from agents_lsp.hosts.claude.imports import deferral, imports_of, refusal
from agents_lsp.hosts.claude.markup import text_as_sent
from agents_lsp.hosts.claude.settings import Mode
from agents_lsp.hosts.model import Import, Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import MIB, PROMPT_BYTES
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT

MOST_HOPS = 4
_LAST_HOP = f"it follows imports for {MOST_HOPS} hops, and this file is at the last"
_TOO_LARGE = f"it takes the prompt past the limit of {PROMPT_BYTES // MIB} MiB"
_OUTSIDE = "it lies outside the start folder, and such imports wait for the user's approval"


class Loading:
    def __init__(self, snap: Snapshot, start: str) -> None:
        self.sources: list[Source] = []
        self.skipped: list[Skip] = []
        self._snap = snap
        self._start = start
        self._excludes = settings.excludes(snap, start)
        self._met: dict[str, Source] = {}
        self._room = PROMPT_BYTES

    def load_all(self) -> None:
        snap = self._snap
        sees_all = snap.reach is Reach.MACHINE
        if sees_all:
            self._load_own(home_entries(snap, settings.MANAGED_FOLDER), is_users=True)
        if settings.mode(snap) is Mode.MANAGED_ONLY:
            self._skip_all()
            return
        if sees_all:
            self._load_own(home_entries(snap, settings.home_folder(snap)), is_users=True)
        levels = self._levels()
        for entries in levels:
            self._load_own(entries)
            for path in entries.agents:
                if skip := self._agents_refusal(path, entries, levels):
                    self.skipped.append(skip)
                else:
                    self._load_entry(path)
        self.skipped = [skip for skip in self.skipped if snap.entry(skip.path).real not in self._met]

    def barrier(self, path: str, *, is_users: bool) -> Skip | None:
        """What keeps this start from importing a file that another start could."""
        snap = self._snap
        is_inside = paths.is_within(path, self._start) and paths.is_within(snap.entry(path).real, self._start)
        if not (is_inside or is_users or settings.approves_external_imports(snap, self._start)):
            remedy = "Approve external imports when Claude Code asks, or move the file into the start folder"
            return Skip(path, Why.APPROVAL, _OUTSIDE, remedy)
        return self._exclusion(path)

    def _levels(self) -> list[Entries]:
        top = None if self._snap.reach is Reach.MACHINE else self._snap.root
        return [project_entries(self._snap, folder) for folder in paths.ancestors(self._start, top)][::-1]

    def _skip_all(self) -> None:
        reason = f"the user's `instructionFiles` option is {code(Mode.MANAGED_ONLY.value)}"
        self.skipped += [
            Skip(path, Why.REFUSED, reason) for level in self._levels() for files in level for path in files
        ]

    def _load_own(self, entries: Entries, *, is_users: bool = False) -> None:
        for path in entries.shared:
            self._load_entry(path, is_users=is_users)
        for path in entries.rules:
            self._load_entry(path, is_users=is_users, is_rule=True)
        for path in entries.local:
            self._load_entry(path)

    def _load_entry(self, path: str, *, is_users: bool = False, is_rule: bool = False) -> None:
        real = self._snap.entry(path).real
        if real in self._met:
            return
        skip = self._entry_refusal(path)
        if is_rule and real != path and not skip:
            skip = self.barrier(real, is_users=is_users)
        if skip:
            self.skipped.append(skip._replace(path=path))
        else:
            self._send(path, None, (), is_users, is_rule)

    def _entry_refusal(self, path: str) -> Skip | None:
        """A link that leads out of reach is taken to load."""
        skip = refusal(self._snap, path)
        return skip if skip and skip.why is not Why.UNSEEN else self._exclusion(path)

    def _agents_refusal(self, path: str, beside: Entries, levels: list[Entries]) -> Skip | None:
        snap = self._snap
        mode = settings.mode(snap)
        if mode is Mode.CLAUDE_ONLY:
            return Skip(path, Why.REFUSED, f"the user's `instructionFiles` option is {code(mode.value)}")
        if mode is Mode.BOTH:
            text = text_as_sent(snap.read(path).text)
            for source in self.sources:
                if text and not source.deferred and text_as_sent(source.content.text) == text:
                    return Skip(path, Why.ALREADY_SENT, f"{code(snap.label(source.path))} has the same text")
            return None
        candidates = (each for level in (beside, *reversed(levels)) for each in level.claude)
        cause = next((each for each in candidates if not self._entry_refusal(each)), None)
        if cause is None:
            return None
        name = code(snap.label(cause))
        remedy = f"Add {code('@' + paths.relative(path, paths.parent(snap.entry(cause).real)))} to {name}"
        if cause in beside.claude:
            return Skip(path, Why.SHADOWED, f"it is only a fallback, and {name} comes first", remedy, cause)
        remedy = f"Put a `CLAUDE.md` that holds {code('@' + os.path.basename(path))} beside it"
        return Skip(path, Why.REFUSED, f"it is only a fallback, which {name} switches off", remedy, cause)

    def _exclusion(self, path: str) -> Skip | None:
        for exclude in self._excludes:
            if exclude.matches(path):
                where = code(self._snap.label(exclude.settings_file))
                reason = f"`claudeMdExcludes` in {where} lists {code(exclude.pattern)}"
                return Skip(path, Why.REFUSED, reason, "Narrow that pattern", exclude.settings_file)
        return None

    def _send(
        self, path: str, via: Import | None, way: tuple[str, ...], is_users: bool, is_rule: bool
    ) -> None:
        snap = self._snap
        real, content = snap.entry(path).real, snap.read(path)
        imports: dict[int, Import] = {}
        source = Source(
            "reference" if via else "instructions",
            path,
            real,
            content,
            paths.parent(real),
            via,
            imports,
            unfollowed=_LAST_HOP if len(way) == MOST_HOPS else None,
            deferred=deferral(snap, path) if is_rule else None,
        )
        self.sources.append(source)
        self._met[real] = source
        self._room -= content.size * content.was_read
        if source.unfollowed or "@" not in content.text:
            return
        way = (*way, real)
        for found in imports_of(snap, path):
            if skip := self._import_refusal(found, way, is_users):
                found = found._replace(files=(), skip=skip)
            else:
                self._send(found.target, found, way, is_users, is_rule)
            # Of two readings of one `@`, the one that names a file counts.
            earlier = imports.get(found.span.start)
            if earlier is None or snap.entry(earlier.target).kind in ABSENT:
                imports[found.span.start] = found

    def _import_refusal(self, found: Import, way: tuple[str, ...], is_users: bool) -> Skip | None:
        if found.skip:
            return found.skip
        target = found.target
        real = self._snap.entry(target).real
        if real in way:
            return Skip(target, Why.CYCLE, "the imports have come back to it", "Remove one ref of the loop")
        if earlier := self._met.get(real):
            if earlier.deferred:
                return Skip(target, Why.DEFERRED, earlier.deferred)
            return Skip(target, Why.ALREADY_SENT, "it is in the prompt already")
        if self._room < 0:
            return Skip(target, Why.LIMIT, _TOO_LARGE, "Refer to the files that matter")
        return self.barrier(target, is_users=is_users)
