"""The machine-wide snapshot behind hover, kept for as long as nothing that it looked at has changed.

Much of that lies outside the watched folders, so each request looks again, with a few calls of `stat`.
"""

import os
import stat
import time

from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Disk, Entry, Kind

_MOST_LOOKS = 1000
# Within one tick of a file system's clock, a second write leaves no trace.
_TICK_SECONDS = 2.0
_Stamp = tuple[int, ...]


class MachineView:
    def __init__(self, snap: Snapshot) -> None:
        self._snap = snap
        self._kept: tuple[int, Snapshot, _NotingDisk] | None = None

    def current(self) -> Snapshot:
        if self._kept:
            revision, wide, disk = self._kept
            if revision == self._snap.revision and wide.buffers == self._snap.buffers and disk.is_as_noted():
                return wide
        disk = _NotingDisk()
        wide = self._snap.widened(disk)
        self._kept = (self._snap.revision, wide, disk)
        return wide


class _NotingDisk(Disk):
    """Each note is taken before the look that it is for, so that no change falls between them."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[_Stamp | None, dict[str, int]]] = {}
        """The types of the paths asked for in each. While its stamp holds, they do."""
        self._linked: dict[str, Entry] = {}
        self._read: dict[str, _Stamp | None] = {}

    def is_as_noted(self) -> bool:
        return (
            len(self._folders) + len(self._read) + len(self._linked) <= _MOST_LOOKS
            and all(_stamp(path) == stamp for path, stamp in self._read.items())
            and all(
                _stamp(folder) == stamp or all(_type(path) == found for path, found in types.items())
                for folder, (stamp, types) in self._folders.items()
            )
            and all(Disk.entry(self, path) == entry for path, entry in self._linked.items())
        )

    def entry(self, path: str) -> Entry:
        types = map(self._note_type, reversed([*paths.ancestors(path)]))
        is_plain = next((each for each in types if each != stat.S_IFDIR), None) != stat.S_IFLNK
        entry = super().entry(path)
        if not is_plain or entry.real != path:
            self._linked[path] = entry
        return entry

    def names(self, folder: str) -> dict[str, Kind]:
        self._read.setdefault(folder, _settled_stamp(folder))
        return super().names(folder)

    def read(self, path: str) -> bytes:
        self._read.setdefault(path, _settled_stamp(path))
        return super().read(path)

    def _note_type(self, path: str) -> int:
        folder = os.path.dirname(path)
        if folder not in self._folders:
            self._folders[folder] = (_settled_stamp(folder), {})
        types = self._folders[folder][1]
        if path not in types:
            types[path] = _type(path)
        return types[path]


def _type(path: str) -> int:
    """Negative for an error."""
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
