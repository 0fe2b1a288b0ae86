"""Reports file changes in chosen folders.

Each has a watch of its own, so that ignored trees cost nothing. On Windows that would lock the folders above
against renaming, so there a repository has a recursive watch, and what lies outside is polled.
"""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from agents_lsp.workspace import paths
from agents_lsp.workspace.listener import IS_RECURSIVE, STEP_MS, Interruption, listening
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Disk

# watchfiles sets up watches in one call that stops all other threads, and can add none later.
# So many folders are split into groups, and a new folder restarts only its own.
_FOLDERS_PER_GROUP = 1500
_MAX_GROUPS = 8
_POLL_SECONDS = 1.0
_TIMESTAMP_SLACK_SECONDS = 2.0
_MOUNT_TABLE = "/proc/self/mounts"
# A watch on these succeeds, but misses what another machine, or WSL's or a container's host, changes.
_REMOTE_FILE_SYSTEMS = frozenset(
    ("9p", "afs", "ceph", "cifs", "drvfs", "lustre", "nfs", "nfs4", "prl_fs", "smb3", "vboxsf", "virtiofs")
) | {f"fuse.{name}" for name in ("glusterfs", "rclone", "sshfs", "vmhgfs-fuse")}


def _folders_to_watch(snap: Snapshot) -> set[str]:
    """The folders that a tracked snapshot has read, git's folder, and the root's parent."""
    return snap.folders_read() | {snap.root, os.path.dirname(snap.root), *_git_folder(snap.root)}


class Watcher:
    """Watches folders for changes. Create it before reading them. Both callbacks run in other threads.

    `on_change` gets paths as `Snapshot.refresh` takes them, some of which may not have changed.
    """

    def __init__(self, on_change: Callable[[set[str]], None], on_notice: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._on_notice = on_notice
        self._groups: list[_Group] = []
        self._folders: set[str] = set()
        self._folders_and_ancestors: set[str] = set()
        self._roots: set[str] = set()
        self._last_call = time.time()

    def follow(self, snapshots: Collection[Snapshot]) -> None:
        """Watch what these tracked snapshots have read so far."""
        roots = {snap.root for snap in snapshots if not snap.inputs.only}
        self.watch(set().union(*map(_folders_to_watch, snapshots)), roots)

    def watch(self, folders: set[str], roots: Collection[str] = ()) -> None:
        """Set the folders, which need not exist. Changes in new ones since the last call are reported."""
        since, self._last_call = self._last_call, time.time()
        if (folders, set(roots)) == (self._folders, self._roots):
            return
        self._roots = set(roots)
        self._folders, self._folders_and_ancestors = folders, _with_ancestors(folders)
        kind, most = (_Trees, 1) if IS_RECURSIVE else (_Group, _MAX_GROUPS)
        count = max(len(self._groups), min(1 + len(folders) // _FOLDERS_PER_GROUP, most))
        self._groups += [
            kind(self._on_events, self._on_change, self._on_notice) for _ in range(count - len(self._groups))
        ]
        shares: list[set[str]] = [set() for _ in self._groups]
        for folder in folders:
            shares[hash(folder) % count].add(folder)
        for group, share in zip(self._groups, shares, strict=True):
            group.assign(share, self._roots, since)

    def close(self) -> None:
        for group in self._groups:
            group.stop()
        for group in self._groups:
            group.join()

    def _on_events(self, changed: set[str]) -> None:
        # A watch stays with a folder that is moved, and dies with one that is deleted.
        if replaced := changed & self._folders_and_ancestors:
            for group in self._groups:
                group.restart_if_below(replaced)
        self._on_change(changed)


class _Group(threading.Thread):
    """A thread that watches some of the folders. Changes during a restart are found by their timestamps."""

    def __init__(
        self,
        on_events: Callable[[set[str]], None],
        on_found: Callable[[set[str]], None],
        on_notice: Callable[[str], None],
    ) -> None:
        super().__init__(name="watcher", daemon=True)
        self._on_events, self._on_found, self._on_notice = on_events, on_found, on_notice
        self._lock = threading.Lock()
        self._interrupted = Interruption()
        self._is_stopping = False
        self._checked_until: dict[str, float] = {}
        self._inodes: dict[str, int] = {}
        self.start()

    def assign(self, folders: set[str], roots: set[str], since: float) -> None:
        with self._lock:
            if folders != self._checked_until.keys():
                self._checked_until = {folder: self._checked_until.get(folder, since) for folder in folders}
                self._interrupted.set()

    def restart_if_below(self, replaced: set[str]) -> None:
        if not replaced.isdisjoint(_with_ancestors(self._checked_until)):
            self._interrupted.set()

    def stop(self) -> None:
        with self._lock:
            self._is_stopping = True
            self._interrupted.set()

    def run(self) -> None:
        while True:
            with self._lock:
                if self._is_stopping:
                    return
                self._interrupted.clear()
                folders = list(self._checked_until)
            self._inodes = {folder: self._inodes[folder] for folder in folders if folder in self._inodes}
            try:
                self._listen(folders)
            except FileNotFoundError:
                # A folder was deleted just before its watch was added.
                self._interrupted.wait(STEP_MS / 1000)
            except (OSError, RuntimeError) as error:
                cause = str(error).partition(" about ")[0]
                self._on_notice(
                    f"Folders cannot be watched ({cause}), so they are polled and changes show later. "
                    "On Linux, raise fs.inotify.max_user_watches and fs.inotify.max_user_instances."
                )
                self._catch_up(folders)
                while not self._interrupted.wait(_POLL_SECONDS):
                    self._catch_up(list(self._checked_until))

    def _listen(self, folders: list[str]) -> None:
        nearest = _nearest_existing(folders)
        watchable = [
            each for each in _without_aliases(nearest) if _is_utf8(each) and os.access(each, os.R_OK)
        ]
        mounts = _mounts()
        polled = [folder for folder in folders if not _is_utf8(folder) or _is_remote(folder, mounts)]
        timeout_ms = int(_POLL_SECONDS * 1000) if polled else 0
        with listening(watchable, self._interrupted) as wait:
            self._catch_up(folders)
            if _nearest_existing(folders) != nearest:
                return
            while (changed := wait(timeout_ms)) is not None:
                if changed:
                    self._on_events(changed)
                self._catch_up(polled)
            self._mark_checked(set(folders).difference(polled), time.time())

    def _catch_up(self, folders: list[str]) -> None:
        started, changed = time.time(), set()
        for folder in folders:
            if self._is_stopping:
                return
            since = self._checked_until.get(folder, started) - _TIMESTAMP_SLACK_SECONDS
            try:
                changed.update(self._changes_in(folder, since))
            except OSError:
                if self._inodes.get(folder) != -1:
                    changed.add(folder)
                self._inodes[folder] = -1
        self._mark_checked(folders, started)
        if changed:
            self._on_found(changed)

    def _changes_in(self, folder: str, since: float) -> list[str]:
        status = os.stat(folder)
        inode, self._inodes[folder] = self._inodes.get(folder), status.st_ino
        is_recent = _changed_at(status) >= since
        if inode not in (None, status.st_ino):
            return [folder]
        changed = [paths.child(folder, "")] if is_recent else []
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    # Once a folder's inode is known, its own scan tells whether it was replaced.
                    may_be_new = inode is None or not entry.is_dir(follow_symlinks=False)
                    if may_be_new and _changed_at(entry.stat(follow_symlinks=False)) >= since:
                        changed.append(entry.path)
        return changed

    def _mark_checked(self, folders: Iterable[str], until: float) -> None:
        with self._lock:
            self._checked_until.update({folder: until for folder in folders if folder in self._checked_until})


class _Trees(_Group):
    """For recursive watches. They stay in place as folders come and go, so that no event is lost."""

    _trees: Collection[str] = ()

    def assign(self, folders: set[str], roots: set[str], since: float) -> None:
        with self._lock:
            self._checked_until = {folder: self._checked_until.get(folder, since) for folder in folders}
            if (trees := _outermost(roots)) != self._trees:
                self._trees = trees
                self._interrupted.set()

    def restart_if_below(self, replaced: set[str]) -> None:
        """A recursive watch covers the folder that took their place."""

    def _listen(self, folders: list[str]) -> None:
        # A watch says nothing of its own folder being moved or deleted.
        inodes = {tree: _inode(tree) for tree in self._trees if not paths.is_network(tree)}
        trees = [tree for tree, inode in inodes.items() if inode is not None]
        known, covered, leading = set[str](), set[str](), set[str]()
        changed: set[str] | None = set()
        with listening(trees, self._interrupted) as wait:
            while changed is not None:
                unwatched = known - covered
                if (wanted := set(self._checked_until)) != known:
                    unwatched, known = wanted - covered, wanted
                    covered = {each for each in known if any(paths.is_within(each, tree) for tree in trees)}
                    leading = _with_ancestors(covered)
                if events := {path for path in changed if path in leading or paths.parent(path) in covered}:
                    self._on_events(events)
                if any(_inode(tree) != inode for tree, inode in inodes.items()):
                    return
                self._catch_up(sorted(unwatched))
                changed = wait(int(_POLL_SECONDS * 1000))
            self._mark_checked(covered, time.time())


def _mounts() -> dict[str, bool]:
    """Whether each mount point is remote. Empty where none is, or where the system has no such table."""
    try:
        rows = [line.split(" ") for line in os.fsdecode(Disk().read(_MOUNT_TABLE)).split("\n") if line]
    except OSError:
        return {}
    mounts = {row[1].replace("\\040", " "): row[2] in _REMOTE_FILE_SYSTEMS for row in rows}
    return mounts if any(mounts.values()) else {}


def _is_remote(folder: str, mounts: dict[str, bool]) -> bool:
    return bool(mounts) and next((mounts[each] for each in paths.ancestors(folder) if each in mounts), False)


def _changed_at(status: os.stat_result) -> float:
    return max(status.st_mtime, status.st_ctime)


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _outermost(folders: Collection[str]) -> set[str]:
    return {each for each in folders if not any(paths.is_within(each, top) for top in folders if top != each)}


def _nearest_existing(folders: Iterable[str]) -> set[str]:
    return {found for each in folders if (found := next(filter(os.path.isdir, paths.ancestors(each)), None))}


def _without_aliases(folders: Iterable[str]) -> set[str]:
    """Use the real path of a folder with two names, since both would share one watch."""
    by_inode: dict[int, list[str]] = {}
    for folder in folders:
        with suppress(OSError):
            by_inode.setdefault(os.stat(folder).st_ino, []).append(folder)
    return {
        os.path.realpath(each) if len(names) > 1 else each for names in by_inode.values() for each in names
    }


def _with_ancestors(folders: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for folder in folders:
        while folder not in found:
            found.add(folder)
            folder = os.path.dirname(folder)
    return found


def _is_utf8(path: str) -> bool:
    return path.isascii() or path.encode(errors="replace").decode() == path


def _git_folder(root: str) -> list[str]:
    path = paths.child(root, ".git")
    if os.path.isfile(path):
        with suppress(OSError, ValueError):
            path = os.path.realpath(paths.named_git_folder(root, os.fsdecode(Disk().read(path))) or path)
    return [path] if os.path.isdir(path) else []
