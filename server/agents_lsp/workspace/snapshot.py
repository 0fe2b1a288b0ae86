"""One consistent view of the files: storage, with unsaved buffers on top."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from agents_lsp.syntax.globs import PatternList, git_patterns
from agents_lsp.syntax.lines import LineIndex
from agents_lsp.workspace import checkout, content, paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.limits import FILE_BYTES, RefusalError, TooLargeError
from agents_lsp.workspace.memo import Memo, compared_query, key_of, query
from agents_lsp.workspace.names import HISTORY_RULES, RULES_BY_PACKAGE
from agents_lsp.workspace.secrets import MCP_NAMES, is_secret
from agents_lsp.workspace.storage import Disk, Entry, Kind, Storage, leads_to_other_share

if TYPE_CHECKING:
    from agents_lsp.workspace.evidence import Evidence

CONFIG_NAME = ".agents-lsp.toml"
_PRIVATE_SETTINGS = ("settings.local.json", *MCP_NAMES)
_MAX_LINK_HOPS = 40
_MAX_PATH_DEPTH = 128
_MAX_INDEX_SEARCHES = 50
_Answer = TypeVar("_Answer")
_IgnoreRules = tuple[tuple[str, PatternList], ...]


class Reach(Enum):
    SHARED = "what every checkout has: the repository without its git-ignored files"
    REPOSITORY = "the whole repository"
    MACHINE = "any file, as a host would find it"


class Inputs(NamedTuple):
    """What a shell knows besides the files."""

    environ: Mapping[str, str]
    home: str
    hosts: tuple[str, ...] = ()
    """From `--host`."""
    only: str | None = None
    """A file that is checked alone, so that its folder is not searched."""
    near: str | None = None
    """For a first impression of a large repository: search only this folder and those above it."""
    installed: object | None = None
    """What an installed agent answered. Only its own host looks inside."""
    live: object | None = None
    """What an agent showed when the user had it run with the workspace's code."""
    runs: tuple[Any, ...] = ()
    """The `LiveRun` of each agent that the user had run for its drift."""
    trusted: bool | None = None
    """Whether the running agent that asks us trusts the project."""
    evidence: "Evidence | None" = None
    """What git shows was removed. Without it, the rules that need history are left out."""
    checkpoint: Callable[[], None] | None = None
    """Called before each file or folder is read. It raises to end work that was cancelled."""

    @classmethod
    def of_process(cls, hosts: Iterable[str] = ()) -> "Inputs":
        return cls(os.environ, os.path.abspath(os.path.expanduser("~")), tuple(hosts))

    def runs_fully(self, rule: str) -> bool:
        """If not, a suppression or a baseline's entry for it may be needed though it matches nothing."""
        if rule in RULES_BY_PACKAGE["live"]:
            return False  # Another machine has other agents.
        return rule not in HISTORY_RULES or (self.evidence is not None and self.evidence.is_complete)


class Snapshot(Memo):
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
        super().__init__(tracked=tracked)
        self.root = root
        self.inputs = inputs
        self.reach = reach
        self.git_failures: dict[str, str] = {}
        """Why git could not say what is "tracked", or what is "left out", when it was last asked."""
        self._storage = storage or Disk()
        self._buffers = dict(buffers or {})
        self._verbatim_buffers: set[str] = set()
        self._shared = self if reach is Reach.SHARED or inputs.only else None
        self._index_searches = 0
        self._folders_read: set[str] = set()
        self._read_at_or_below: set[str] = set()

    @property
    def shared(self) -> "Snapshot":
        """The same files as `check` sees them. Discovery and config always come from there."""
        if self._shared is None:
            self._shared = Snapshot(
                self.root, self.inputs, storage=self._storage, buffers=self._buffers, tracked=self.tracked
            )
        return self._shared

    @property
    def buffers(self) -> Mapping[str, str]:
        return self._buffers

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

    def is_ignored(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether git ignores a path inside the repository, be it there or not."""
        if path.endswith(os.sep + CONFIG_NAME):
            return self.is_ignored(os.path.dirname(path), is_folder=True)
        if path == self.root or not self._matches_ignore_rules(path, is_folder):
            return False
        return "node_modules" in paths.segments(path, self.root) or not self.is_tracked(path)

    @compared_query
    def is_tracked(self, path: str) -> bool:
        name = "/".join(paths.segments(path, self.root))
        # The server asks git once and for all. A single run seldom has to.
        self._index_searches += 1
        if not self.tracked and self._index_searches < _MAX_INDEX_SEARCHES:
            index = self._plain_index()
            if index and not checkout.may_list(index, name):
                return False
        return checkout.is_listed(self.tracked_files(), name)

    @compared_query
    def is_sparse(self) -> bool:
        """Whether git has left tracked files out of this checkout."""
        names = self._left_out().sparse if self._may_be_sparse() else ()
        return any(self.entry(paths.resolve(self.root, name)).kind is Kind.NOT_CHECKED_OUT for name in names)

    def why_unsure_what_is_missing(self) -> str | None:
        """Git's failure, if it was needed to tell a missing file from one that the checkout leaves out."""
        may_leave_out = self._may_be_sparse() or self._has_file(self.root, ".gitmodules")
        return self.git_failures.get("left out") if may_leave_out else None

    def label(self, path: str) -> str:
        """A path as messages name it: the same in every checkout."""
        if paths.is_within(path, self.root):
            return paths.relative(path, self.root)
        if paths.is_within(path, self.inputs.home):
            return "~/" + paths.relative(path, self.inputs.home)
        return path

    @compared_query
    def listing(self, real_folder: str) -> dict[str, Kind] | None:
        """The names in a folder, with those of unsaved buffers. None if the folder cannot be read."""
        if self.inputs.checkpoint:
            self.inputs.checkpoint()
        self._record_read(real_folder)
        try:
            names = self._storage.names(real_folder)
        except PermissionError:
            return None
        except (OSError, ValueError):
            names = {}
        for path in self._buffers:
            is_here = path.startswith(real_folder) and os.path.dirname(path) == real_folder
            if is_here and os.path.basename(path) not in names:
                names = names | {os.path.basename(path): Kind.FILE}
        return names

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
            stale += [key for key in self._answers if key[0] in readers and key[1].startswith(below)]
        self._forget(stale)

    def folders_read(self) -> set[str]:
        """The folders in which a change could alter an answer that a tracked snapshot has given."""
        return set(self._folders_read)

    def forget_all(self) -> None:
        super().forget_all()
        self._folders_read.clear()
        self._read_at_or_below.clear()

    def shed(self, kept: int) -> None:
        """Free memory in an untracked snapshot: file contents, and cached results after the first `kept`.

        Listings stay, as do answers about the whole repository. A file that is needed again is read again.
        """
        for key in [key for key in islice(self._answers, kept, None) if len(key) > 1]:
            del self._answers[key]
        for method in (self.entry, self.read, self.lines, self._saved, self._plain_folder):
            cast(Any, method).cache_clear()

    def _record_read(self, folder: str) -> None:
        if self.tracked and folder not in self._folders_read:
            self._folders_read.add(folder)
            self._read_at_or_below.update(paths.ancestors(folder))

    @query
    def _plain_folder(self, folder: str) -> tuple[Mapping[str, Kind], _IgnoreRules] | None:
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

    def _matches_ignore_rules(self, path: str, is_folder: bool) -> bool:
        folder, _, name = path.rpartition(os.sep)
        inside_ignored, rules = self._ignore_rules(folder if len(folder) > len(self.root) else self.root)
        if inside_ignored or name == "node_modules":
            return True
        for base, patterns in rules:
            decision = patterns.decide(paths.segments(path, base), is_folder=is_folder)
            if decision is not None:
                return decision
        return False

    @query
    def _ignore_rules(self, folder: str) -> tuple[bool, _IgnoreRules]:
        """Whether the folder itself is ignored, and the patterns in force there, nearest first."""
        if folder == self.root:
            inherited = self._patterns(folder, paths.child(self._git_folders()[1], "info"), "exclude")
        elif self._matches_ignore_rules(folder, is_folder=True):
            return True, ()
        else:
            inherited = self._ignore_rules(paths.parent(folder))[1]
        return False, self._patterns(folder, folder, ".gitignore") + inherited

    def _patterns(self, base: str, folder: str, name: str) -> _IgnoreRules:
        if not self._has_file(folder, name):
            return ()
        lines = [
            line for line in self._saved(paths.child(folder, name)).text.split("\n") if line[:1] not in "#"
        ]
        return ((base, git_patterns(lines, ignore_case=self._ignores_case())),) if lines else ()

    @compared_query
    def _has_file(self, folder: str, name: str) -> bool:
        return (self.listing(folder) or {}).get(name) is Kind.FILE

    @compared_query
    def _git_folders(self) -> tuple[str, str]:
        """This checkout's own, and the one that it shares with other worktrees."""
        own = paths.child(self.root, ".git")
        if self._has_file(self.root, ".git"):
            own = paths.named_git_folder(self.root, self._saved(own).text) or own
        return own, checkout.common_folder(own)

    @compared_query
    def _ignores_case(self) -> bool:
        return checkout.ignores_case(self._saved(paths.child(self._git_folders()[1], "config")).text)

    @compared_query
    def _may_be_sparse(self) -> bool:
        return self._storage.may_be_sparse(self._git_folders()[0])

    @query
    def _plain_index(self) -> bytes | None:
        return self._storage.plain_index(self._git_folders()[0])

    @compared_query
    def tracked_files(self) -> list[str]:
        """Sorted and `/`-separated, from the root. They need not be checked out."""
        return self._ask_git("tracked", self._storage.tracked, [])

    @compared_query
    def _left_out(self) -> checkout.LeftOut:
        return self._ask_git("left out", self._storage.left_out, checkout.LeftOut())

    def _ask_git(self, subject: str, ask: Callable[[str], _Answer], otherwise: _Answer) -> _Answer:
        self.git_failures.pop(subject, None)
        try:
            return ask(self.root) if ".git" in (self.listing(self.root) or {}) else otherwise
        except RefusalError as refusal:
            self.git_failures[subject] = str(refusal).partition("\n")[0]
            return otherwise

    @query
    def _buffer(self, real_path: str) -> str | None:
        return self._buffers.get(real_path)

    @query
    def _saved(self, real_path: str) -> Content:
        if self.inputs.checkpoint:
            self.inputs.checkpoint()
        if self.tracked:
            self._record_read(paths.parent(real_path))
        try:
            return content.decode(self._storage.read(real_path))
        except TooLargeError as error:
            return content.too_large(error.size)
        except FileNotFoundError:
            return content.unread("gone since its folder was listed", "Try again")
        except OSError as error:
            return content.unread(f"unreadable ({error.strerror})", "Check its permissions")

    @compared_query
    def link_text(self, link: str) -> str:
        try:
            return self._storage.link_text(link)
        except OSError:
            return ""
