"""The machine-wide snapshot that hover uses, cached until something that it read changes.

Much of that lies outside the watched folders, so each request validates it with a few calls of `stat`.
"""

import os
import stat
import time
from contextlib import suppress

from agents_lsp.workspace import paths
from agents_lsp.workspace.checkout import LeftOut
from agents_lsp.workspace.limits import TooLargeError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Disk, Entry, Kind

_MAX_STAT_CALLS = 1000
# Within one tick of a file system's clock, a second write leaves no trace.
_TICK_SECONDS = 2.0
_Stamp = tuple[int, ...]


class MachineView:
    def __init__(self, snap: Snapshot) -> None:
        self._snap = snap
        self._cached: tuple[int, Snapshot, RecordingDisk] | None = None

    def current(self) -> Snapshot:
        if self._cached:
            revision, wide, disk = self._cached
            is_same = revision == self._snap.revision and wide.buffers == self._snap.buffers
            if is_same and disk.size <= _MAX_STAT_CALLS and disk.is_unchanged():
                return wide
        disk = RecordingDisk()
        wide = self._snap.widened(disk)
        self._cached = (self._snap.revision, wide, disk)
        return wide


class RecordingDisk(Disk):
    """A disk that records the state of each path. It does so before reading, so that no change is missed."""

    finds_changes = True

    def __init__(self) -> None:
        self._folders: dict[str, tuple[_Stamp | None, dict[str, int]]] = {}
        """Each folder's stamp, and the file types looked up in it, which hold while the stamp does."""
        self._linked: dict[str, Entry] = {}
        self._read: dict[str, _Stamp | None] = {}
        self._listed: dict[str, tuple[_Stamp | None, dict[str, Kind] | None]] = {}

    @property
    def size(self) -> int:
        """About how many calls of `stat` a validation takes."""
        return len(self._folders) + len(self._read) + len(self._linked) + len(self._listed)

    def has_read(self, path: str) -> bool:
        return path in self._read

    def is_unchanged(self) -> bool:
        return (
            all(_stamp(path) == stamp for path, stamp in self._read.items())
            and all(
                _stamp(folder) == stamp or self._has_same_names(folder)
                for folder, (stamp, _) in self._listed.items()
            )
            and all(
                _stamp(folder) == stamp or all(_file_type(path) == found for path, found in types.items())
                for folder, (stamp, types) in self._folders.items()
            )
            and all(Disk.entry(self, path) == entry for path, entry in self._linked.items())
        )

    def entry(self, path: str) -> Entry:
        types = map(self._record_type, reversed([*paths.ancestors(path)]))
        is_plain = next((each for each in types if each != stat.S_IFDIR), None) != stat.S_IFLNK
        entry = super().entry(path)
        if not is_plain or entry.real != path:
            self._linked[path] = entry
        return entry

    def names(self, folder: str) -> dict[str, Kind]:
        stamp, names = self._listed.setdefault(folder, (_settled_stamp(folder), None))
        if names is None:
            names = super().names(folder)
            self._listed[folder] = stamp, names
        return names

    def read(self, path: str) -> bytes:
        self._read.setdefault(path, _settled_stamp(path))
        return super().read(path)

    def tracked(self, root: str) -> list[str]:
        self._record_index(root)
        return super().tracked(root)

    def left_out(self, root: str) -> LeftOut:
        self._record_index(root)
        return super().left_out(root)

    def _record_index(self, root: str) -> None:
        folder = paths.child(root, ".git")
        with suppress(OSError, TooLargeError):
            folder = paths.named_git_folder(root, os.fsdecode(Disk.read(self, folder))) or folder
        index = paths.child(folder, "index")
        self._read.setdefault(index, _settled_stamp(index))

    def _has_same_names(self, folder: str) -> bool:
        """Many editors save a file by replacing it, which changes only the stamp of its folder."""
        stamp, names = _settled_stamp(folder), self._listed[folder][1]
        with suppress(OSError, ValueError):
            if Disk.names(self, folder) == names:
                self._listed[folder] = stamp, names
                return True
        return False

    def _record_type(self, path: str) -> int:
        folder = os.path.dirname(path)
        if folder not in self._folders:
            self._folders[folder] = (_settled_stamp(folder), {})
        types = self._folders[folder][1]
        if path not in types:
            types[path] = _file_type(path)
        return types[path]


def _file_type(path: str) -> int:
    """The file type bits of a path, or a negative error number."""
    try:
        return stat.S_IFMT(os.lstat(path).st_mode)
    except (OSError, ValueError) as error:
        return -(getattr(error, "errno", None) or 1)


def _settled_stamp(path: str) -> _Stamp | None:
    stamp = _stamp(path)
    return None if any(abs(time.time() - each / 1e9) < _TICK_SECONDS for each in stamp[2:]) else stamp


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
