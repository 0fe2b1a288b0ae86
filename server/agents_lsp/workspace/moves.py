"""Moves of files and folders, and a view of the files as they will lie afterwards."""

import errno
import os
from collections.abc import Iterable
from contextlib import suppress

from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Disk, Entry, Kind


class Moves:
    """Several at once, as pairs of an old and a new path, each in its real folder."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.new_by_old = {old: new for old, new in pairs if old != new}
        self._old_by_new = {new: old for old, new in self.new_by_old.items()}
        self.arrivals: dict[str, set[str]] = {}
        """By folder, the names that the moves put there, or that lead down to those."""
        for new in self._old_by_new:
            for path in paths.ancestors(new):
                if name := os.path.basename(path):
                    self.arrivals.setdefault(paths.parent(path), set()).add(name)

    def after(self, path: str) -> str:
        return _translated(path, self.new_by_old)

    def before(self, path: str) -> str | None:
        """None for a path that the moves leave empty."""
        origin = _translated(path, self._old_by_new)
        return origin if self.after(origin) == path else None


class MovedSnapshot(Snapshot):
    """What `original` will show after the moves. Nothing on disk changes, and the config stays as it is."""

    def __init__(self, original: Snapshot, moves: Moves) -> None:
        buffers = {moves.after(path): text for path, text in original._buffers.items()}
        storage = _MovedDisk(moves)
        super().__init__(
            original.root, original.inputs, Reach.MACHINE, storage=storage, buffers=buffers, tracked=True
        )
        self._shared, self._original, self._moves = original.shared, original, moves

    def entry(self, path: str) -> Entry:
        origin = self._moves.before(path)
        found = self._original.entry(origin) if origin else Entry(Kind.MISSING, path)
        if found.kind is Kind.MISSING:
            return Entry(Kind.FOLDER if path in self._moves.arrivals else Kind.MISSING, path)
        return Entry(found.kind, self._moves.after(found.real))


class _MovedDisk(Disk):
    def __init__(self, moves: Moves) -> None:
        self._moves = moves

    def names(self, folder: str) -> dict[str, Kind]:
        names = {}
        with suppress(FileNotFoundError):
            listed = super().names(self._origin(folder)).items()
            names = {name: kind for name, kind in listed if self._moves.before(paths.child(folder, name))}
        for name in self._moves.arrivals.get(folder, set()) - names.keys():
            is_file = os.path.isfile(self._moves.before(paths.child(folder, name)) or "")
            names[name] = Kind.FILE if is_file else Kind.FOLDER
        return names

    def read(self, path: str) -> bytes:
        return super().read(self._origin(path))

    def link_text(self, path: str) -> str:
        return super().link_text(self._origin(path))

    def _origin(self, path: str) -> str:
        if origin := self._moves.before(path):
            return origin
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


def _translated(path: str, table: dict[str, str]) -> str:
    if not path.startswith(tuple(table)):
        return path
    return next((table[each] + path[len(each) :] for each in paths.ancestors(path) if each in table), path)
