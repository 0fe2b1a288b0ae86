"""What a start loads: each entry file, and after it its imports, depth first and once each."""

import os

from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.entries import Entries, home_entries, project_entries
from agents_lsp.hosts.claude.imports import deferral, imports_of, refusal, sent_text
from agents_lsp.hosts.claude.settings import Mode
from agents_lsp.model.sources import Import, Skip, Source, Why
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
        self._texts: dict[str, str] = {}
        """What `AGENTS.md` files and their imports may not repeat, with the file that has it."""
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
        ends = [len(self.sources)]
        for entries in levels:
            self._load_own(entries)
            ends.append(len(self.sources))
        self._load_agents_files(levels, ends)
        sent = {source.real for source in self.sources}
        self.skipped = [skip for skip in self.skipped if snap.entry(skip.path).real not in sent]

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
        levels = {folder: project_entries(self._snap, folder) for folder in paths.ancestors(self._start, top)}
        main = settings.main_checkout(self._snap, self._start)
        if main and main in levels:
            # A worktree inside its main checkout has its own copy of what is checked in.
            levels[main] = Entries(local=levels[main].local)
        return list(reversed(levels.values()))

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

    def _load_agents_files(self, levels: list[Entries], ends: list[int]) -> None:
        """They are read after all the others, and then slotted in at the end of their folder's."""
        own, self.sources = self.sources, []
        self._met = {real: source for real, source in self._met.items() if not source.deferred}
        if any(entries.agents for entries in levels):
            sent = (each.path for each in own[ends[0] :] if each.content.was_read and not each.deferred)
            self._texts = {sent_text(self._snap, path): path for path in sent}
        ends = self._before_deeper_rules(own, ends)
        self.sources += own[: ends[0]]
        for entries, start, end in zip(levels, ends, ends[1:], strict=False):
            self.sources += own[start:end]
            for path in entries.agents:
                if skip := self._agents_refusal(path, entries, levels):
                    self.skipped.append(skip)
                else:
                    self._load_entry(path)
        self.sources += own[ends[-1] :]
        self.sources = [each for each in self.sources if self._met.setdefault(each.real, each) is each]

    def _before_deeper_rules(self, own: list[Source], ends: list[int]) -> list[int]:
        """A linked rule counts as a file of its target's folder, so an `AGENTS.md` above that goes first."""
        inner = os.sep + settings.PROJECT_FOLDER + os.sep
        ends = list(ends)
        for at, source in enumerate(own[ends[0] :], ends[0]):
            if source.real != source.path and not source.via and f"{inner}rules{os.sep}" in source.path:
                owner = (source.base + os.sep).partition(inner)[0].rstrip(os.sep)
                for level, folder in zip(
                    range(len(ends) - 1, 0, -1), paths.ancestors(self._start), strict=False
                ):
                    if owner != folder and paths.is_within(owner, folder):
                        ends[level] = min(ends[level], at)
        return ends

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
        # Below the home folder, the user's own file turns up again as an ancestor's.
        users = paths.child(settings.home_folder(snap), "CLAUDE.md")
        candidates = (each for level in (beside, *reversed(levels)) for each in level.claude if each != users)
        cause = next((each for each in candidates if not self._entry_refusal(each)), None)
        if cause is None or mode is Mode.BOTH:
            return None
        name = code(snap.label(cause))
        remedy = f"Add {code('@' + paths.relative(path, paths.parent(snap.entry(cause).real)))} to {name}"
        if cause in beside.claude:
            return Skip(path, Why.SHADOWED, f"it is only a fallback, and {name} comes first", remedy, cause)
        remedy = f"Put a `CLAUDE.md` that holds {code('@' + os.path.basename(path))} beside it"
        return Skip(path, Why.REFUSED, f"it is only a fallback, which {name} switches off", remedy, cause)

    def _copy_refusal(self, path: str) -> Skip | None:
        original = self._texts.get(sent_text(self._snap, path)) if self._texts else None
        if original is None:
            return None
        return Skip(path, Why.ALREADY_SENT, f"{code(self._snap.label(original))} has the same text")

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
        self._met[real] = source
        if not (copy := self._copy_refusal(path)):
            self.sources.append(source)
        elif not via:
            self.skipped.append(copy)
        self._room -= content.size * content.was_read
        if source.unfollowed or "@" not in content.text:
            return
        way = (*way, real)
        for found in imports_of(snap, path):
            if skip := self._import_refusal(found, way, is_users):
                found = found._replace(files=(), skip=skip)
            else:
                self._send(found.target, found, way, is_users, is_rule)
                if copy := self._copy_refusal(found.target):
                    found = found._replace(files=(), skip=copy)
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
        if barrier := self.barrier(target, is_users=is_users):
            return barrier
        content = self._snap.read(target)
        if self._room < content.size * content.was_read:
            return Skip(target, Why.LIMIT, _TOO_LARGE, "Refer to the files that matter")
        return None
