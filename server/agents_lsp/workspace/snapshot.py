"""One consistent view of the files: storage, with unsaved buffers on top."""

import os
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import islice
from typing import TYPE_CHECKING, Any, cast

from agents_lsp.syntax.lines import LineIndex
from agents_lsp.workspace import checkout, content, paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.ignoring import CONFIG_NAME as CONFIG_NAME
from agents_lsp.workspace.ignoring import GitFiles, IgnoreRules
from agents_lsp.workspace.inputs import Inputs as Inputs
from agents_lsp.workspace.limits import FILE_BYTES
from agents_lsp.workspace.memo import compared_query, key_of, query
from agents_lsp.workspace.secrets import MCP_NAMES, is_secret
from agents_lsp.workspace.storage import Disk, Entry, Kind, Storage, leads_to_other_share

if TYPE_CHECKING:
    from agents_lsp.workspace.evidence import Evidence

_PRIVATE_SETTINGS = ("settings.local.json", *MCP_NAMES)
_MAX_LINK_HOPS = 40
_MAX_PATH_DEPTH = 128


class Reach(Enum):
    SHARED = "what every checkout has: the repository without its git-ignored files"
    REPOSITORY = "the whole repository"
    MACHINE = "any file, as a host would find it"


class Snapshot(GitFiles):
    """A cached view of the files below `root`, a real path. Each is read once until `shed` is called."""

    def __init__(
        self,
        root: str,
        inputs: Inputs,
        reach: Reach = Reach.SHARED,
        *,
        storage: Storage | None = None,
        buffers: Mapping[str, str] | None = None,
        tracked: bool = False,
    ) -> None:
        super().__init__(root, inputs, storage or Disk(), buffers or {}, tracked=tracked)
        self.reach = reach
        self._verbatim_buffers: set[str] = set()
        self._shared = self if reach is Reach.SHARED or inputs.only else None

    @property
    def shared(self) -> "Snapshot":
        """The same files as `check` sees them. Discovery and config always come from there."""
        if self._shared is None:
            self._shared = Snapshot(
                self.root, self.inputs, storage=self._storage, buffers=self._buffers, tracked=self.tracked
            )
        return self._shared

    def widened(self, disk: Disk | None = None) -> "Snapshot":
        """A fresh view of the whole machine with the same buffers, for one hover or render."""
        wide = Snapshot(self.root, self.inputs, Reach.MACHINE, storage=disk, buffers=self._buffers)
        wide._shared = self.shared
        return wide

    @compared_query
    def entry(self, path: str) -> Entry:
        """What lies at `path`. Inside the repository letter case counts, whatever the disk thinks."""
        if self.reach is not Reach.MACHINE:
            folder, _, name = path.rpartition(os.sep)
            plain = self._plain_folder(folder) if path.count(os.sep) <= _MAX_PATH_DEPTH else None
            if plain and name != "node_modules":
                names, rules = plain
                for _, patterns in rules:
                    if patterns.may_match(name):
                        break
                else:
                    kind = names.get(name)
                    if kind is None and names and not self._may_be_sparse():
                        return Entry(Kind.MISSING, path)
                    if kind is not None and kind is not Kind.LINK:
                        return Entry(kind, path)
            return self._find(path, 0)
        if self.is_remote(path):
            return Entry(Kind.OUTSIDE, path)
        disk = self._storage if isinstance(self._storage, Disk) else Disk()
        found = disk.entry(path)
        if self.tracked and not disk.finds_changes:
            # Only a listing can tell that this answer has changed.
            self.listing(os.path.realpath(os.path.dirname(path)))
            self.listing(os.path.dirname(found.real))
            if os.path.islink(path):
                self.link_text(paths.child(os.path.realpath(os.path.dirname(path)), os.path.basename(path)))
        return (
            Entry(Kind.FILE, path) if found.kind is Kind.MISSING and self._buffer(path) is not None else found
        )

    def is_remote(self, path: str) -> bool:
        """Whether to look at it would make Windows log in to a machine that the user has not chosen."""
        return os.name == "nt" and leads_to_other_share(path, self.root, self.inputs.home)

    def is_file(self, path: str) -> bool:
        return self.entry(path).kind is Kind.FILE

    def is_folder(self, path: str) -> bool:
        return self.entry(path).kind is Kind.FOLDER

    @query
    def names(self, folder: str) -> Mapping[str, Kind]:
        """What a folder in reach holds. Links are not followed, and git-ignored names are included."""
        kind, real = self.entry(folder)
        return (self.listing(real) or {}) if kind is Kind.FOLDER else {}

    @query
    def read(self, path: str) -> Content:
        """A file's content. Never opens a secret, nor anything but a regular file."""
        if self.is_secret(path):
            return content.SECRET
        return self._read(path)

    def read_settings(self, path: str) -> Content:
        """As `read`, but it opens the secret files that are an agent's own settings. Never show the text."""
        is_own = path.endswith(_PRIVATE_SETTINGS) and self.entry(path).real.endswith(_PRIVATE_SETTINGS)
        return self._read(path) if is_own else self.read(path)

    def _read(self, path: str) -> Content:
        kind, real = self.entry(path)
        if kind is not Kind.FILE:
            return content.unread(kind.value)
        # Opening a buffer refreshes the saved text, so a file without one need not depend on it.
        saved, buffer = self._saved(real), self._buffer(real) if real in self._buffers else None
        if buffer is None:
            return saved
        size = len(buffer.encode(errors="replace"))
        if size > FILE_BYTES:
            return content.too_large(size)
        # An editor hides the BOM and the encoding, and puts both back when it saves.
        bom = (saved.bom and real not in self._verbatim_buffers) or buffer.startswith("\ufeff")
        return Content(buffer.removeprefix("\ufeff"), size, bom, saved.fault if saved.was_read else None)

    @compared_query
    def is_switched_on(self, path: str, keys: tuple[str, ...]) -> bool:
        """Whether a flag in a JSON file is true. The file may hold secrets, so nothing else is returned."""
        import json

        kind, real = self.entry(path)
        try:
            value = json.loads(self._saved(real).text) if kind is Kind.FILE else None
        except (ValueError, RecursionError):
            return False
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value is True

    @compared_query
    def variable_in(self, path: str, name: str) -> str | None:
        """One variable of a `.env` file. The others may be secrets, so nothing else is returned."""
        kind, real = self.entry(path)
        assignment = (
            rf"""^[ \t]*(?:export[ \t]+)?{re.escape(name)}[ \t]*=[ \t]*(?:(['"`])(.*?)\1|([^#\n]*))"""
        )
        found = re.findall(assignment, self._saved(real).text, re.M) if kind is Kind.FILE else []
        return found[-1][1] or found[-1][2].strip() if found else None

    @query
    def lines(self, path: str) -> LineIndex:
        return LineIndex(self.read_settings(path).text)

    def is_secret(self, path: str) -> bool:
        kind, real = self.entry(path)
        if kind is Kind.FOLDER and real.endswith("env"):
            return False  # A virtual environment.
        if real.endswith(MCP_NAMES) and (not paths.is_within(real, self.root) or self.is_ignored(real)):
            return True
        return is_secret(path, self.root) or (real != path and is_secret(real, self.root))

    @compared_query
    def is_sparse(self) -> bool:
        """Whether git has left tracked files out of this checkout."""
        names = self._left_out().sparse if self._may_be_sparse() else ()
        return any(self.entry(paths.resolve(self.root, name)).kind is Kind.NOT_CHECKED_OUT for name in names)

    def label(self, path: str) -> str:
        """A path as messages name it: the same in every checkout."""
        if paths.is_within(path, self.root):
            return paths.relative(path, self.root)
        if paths.is_within(path, self.inputs.home):
            return "~/" + paths.relative(path, self.inputs.home)
        return path

    def set_buffer(self, real_path: str, text: str | None) -> None:
        """Use an editor's text in place of the saved file. None goes back to the saved file."""
        was_open = self._buffers.pop(real_path, None) is not None
        if text is not None:
            self._buffers[real_path] = text
        self._forget([key_of(Snapshot._buffer, real_path)])
        if was_open != (text is not None):
            self.refresh([real_path])

    def swap_buffers(self, buffers: Mapping[str, str]) -> None:
        """Forgets nothing, so the caller must know that no answer given so far would change."""
        for snap in (self, self.shared):
            snap._buffers = dict(buffers)

    @query
    def evidence(self) -> "Evidence | None":
        """That of `inputs`. Rules ask here, so that they run again when the server has read more."""
        return self.inputs.evidence

    def set_evidence(self, evidence: "Evidence | None") -> None:
        self.inputs = self.inputs._replace(evidence=evidence)
        self._forget([key_of(Snapshot.evidence)])

    def set_verbatim(self, real_path: str, text: str) -> None:
        """As `set_buffer`, but the text has a BOM only if it starts with one."""
        self._verbatim_buffers.add(real_path)
        self.set_buffer(real_path, None)
        self.set_buffer(real_path, text)

    def refresh(self, changed: Iterable[str]) -> None:
        """Invalidate what was read from these paths, which changed in storage.

        A folder stands for all that is below it; with a separator at its end, for its names alone.
        """
        readers = [key_of(reader)[0] for reader in (Snapshot.listing, Snapshot._saved, Snapshot.link_text)]
        stale: list[tuple[Any, ...]] = []
        folders = set()
        for path in changed:
            stale += [(reader, path) for reader in readers] + [(readers[0], os.path.dirname(path))]
            if path in self._read_at_or_below:
                folders.add(path + os.sep)
            if os.path.basename(path) in (".git", "index") or paths.is_within(self.root, path):
                stale += map(key_of, (Snapshot.tracked_files, Snapshot._may_be_sparse, Snapshot._left_out))
        if below := tuple(folders):
            stale += [key for reader in readers for key in self._nodes[reader] if key[1].startswith(below)]
        self._forget(stale)

    def shed(self, kept: int) -> None:
        """Free memory in an untracked snapshot: file contents, and cached results after the first `kept`.

        Listings stay, as do answers about the whole repository. A file that is needed again is read again.
        """
        for key in [key for key in islice(self._answers, kept, None) if len(key) > 1]:
            del self._answers[key]
        for method in (self.entry, self.read, self.lines, self._saved, self._plain_folder):
            cast(Any, method).cache_clear()

    @query
    def _plain_folder(self, folder: str) -> tuple[Mapping[str, Kind], IgnoreRules] | None:
        """A fast path for `entry`: the names and ignore rules of a folder that is no link and not ignored."""
        if paths.is_within(folder, self.root) and self.entry(folder) == (Kind.FOLDER, folder):
            is_ignored, rules = self._ignore_rules(folder)
            if not is_ignored and (names := self.listing(folder)) is not None:
                return names, rules
        return None

    def _find(self, path: str, hops: int) -> Entry:
        if path == self.root:
            return Entry(Kind.FOLDER, path)
        if not paths.is_within(path, self.root):
            return Entry(Kind.OUTSIDE, path)
        if path.count(os.sep) > _MAX_PATH_DEPTH:
            return Entry(Kind.MISSING, path)
        folder, _, name = path.rpartition(os.sep)
        folder = folder if len(folder) > len(self.root) else self.root
        parent = self._find(folder, hops) if hops else self.entry(folder)
        real = paths.child(parent.real, name)
        if parent.kind in (Kind.OUTSIDE, Kind.LOOP, Kind.DENIED):
            return Entry(parent.kind, real)
        names = self.listing(parent.real) if parent.kind is Kind.FOLDER else {}
        kind = Kind.DENIED if names is None else names.get(name, Kind.MISSING)
        if self.reach is Reach.SHARED and (
            self.is_ignored(real, is_folder=kind is Kind.FOLDER)
            or (kind is Kind.MISSING and self.is_ignored(real, is_folder=True))
        ):
            return Entry(Kind.IGNORED, real)
        if kind is Kind.MISSING and self.reach is Reach.SHARED and self._is_left_out(real, parent):
            return Entry(Kind.NOT_CHECKED_OUT, real)
        return self._follow(real, hops) if kind is Kind.LINK else Entry(kind, real)

    def _is_left_out(self, path: str, parent: Entry) -> bool:
        name = "/".join(paths.segments(path, self.root))
        # A submodule that is not initialised is an empty folder.
        is_empty = parent.kind is Kind.FOLDER and not self.listing(parent.real)
        if (is_empty or parent.kind is Kind.NOT_CHECKED_OUT) and self._left_out().is_in_submodule(name):
            return True
        return self._may_be_sparse() and checkout.is_listed(self._left_out().sparse, name)

    def _follow(self, link: str, hops: int) -> Entry:
        if hops >= _MAX_LINK_HOPS:
            return Entry(Kind.LOOP, link)
        target = self.link_text(link)
        return (
            self._find(paths.resolve(os.path.dirname(link), target), hops + 1)
            if target
            else Entry(Kind.MISSING, link)
        )
