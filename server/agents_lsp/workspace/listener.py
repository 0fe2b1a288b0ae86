"""The operating system's events for a fixed set of folders.

Linux uses inotify directly, to sleep until an event comes. watchfiles polls: with 9,000 folders, an idle
server woke 200 times a second and used 1% of a core, which drains a battery. Slower polling lagged by 0.4 s.
"""

import errno
import os
import select
import struct
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

STEP_MS = 40
_MAX_BATCH_MS = 400
IS_RECURSIVE = sys.platform == "win32"
"""Whether a watch covers all that is below its folder. Windows renames no folder above a watched one."""

Wait = Callable[[int], set[str] | None]
"""Waits for changed paths, with a timeout in milliseconds or 0 for none. Returns None when the watch ends."""


if sys.platform == "linux":
    # IN_MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
    _CHANGES = 0xFCE
    _OVERFLOW = 0x4000
    _EVENT = struct.Struct("iIII")

    class Interruption(threading.Event):
        """An event that `poll` can wait for."""

        def __init__(self) -> None:
            super().__init__()
            self.descriptor = os.eventfd(0)
            weakref.finalize(self, os.close, self.descriptor).atexit = False

        def set(self) -> None:
            super().set()
            os.eventfd_write(self.descriptor, 1)

        def clear(self) -> None:
            super().clear()
            # The write keeps the read from blocking.
            os.eventfd_write(self.descriptor, 1)
            os.eventfd_read(self.descriptor)

    @contextmanager
    def listening(folders: Iterable[str], interruption: Interruption) -> Iterator[Wait]:
        """Watch the folders. Raises `OSError`; `FileNotFoundError` if a folder is gone."""
        import ctypes

        def checked(result: int) -> int:
            if result < 0:
                number = ctypes.get_errno()
                raise OSError("watch limit reached") if number == errno.ENOSPC else _error(number)
            return result

        libc = ctypes.CDLL(None, use_errno=True)
        descriptor = checked(libc.inotify_init1(os.O_CLOEXEC))
        try:
            watched = {
                checked(libc.inotify_add_watch(descriptor, os.fsencode(folder), _CHANGES)): folder
                for folder in folders
            }
            yield lambda timeout_ms: _batch(descriptor, watched, interruption, timeout_ms)
        finally:
            os.close(descriptor)

    def _error(number: int) -> OSError:
        return OSError(errno.ENOENT if number == errno.ENOTDIR else number, os.strerror(number))

    def _batch(
        descriptor: int, watched: dict[int, str], interruption: Interruption, timeout_ms: int
    ) -> set[str] | None:
        poll = select.poll()
        for each in (descriptor, interruption.descriptor):
            poll.register(each, select.POLLIN)
        changed: set[str] = set()
        deadline = None
        while not interruption.is_set():
            ready = dict(poll.poll(STEP_MS if deadline else timeout_ms or None))
            if interruption.descriptor in ready:
                break
            if ready:
                changed.update(_paths_in(os.read(descriptor, 65_536), watched))
                deadline = deadline or time.monotonic() + _MAX_BATCH_MS / 1000
            if not (ready and deadline and time.monotonic() < deadline):
                return changed
        return changed or None

    def _paths_in(events: bytes, watched: dict[int, str]) -> Iterator[str]:
        at = 0
        while at < len(events):
            watch, mask, _, length = _EVENT.unpack_from(events, at)
            at += _EVENT.size + length
            if mask & _OVERFLOW:
                yield from watched.values()
            elif folder := watched.get(watch):
                name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
                yield os.path.join(folder, name) if name else folder

else:
    Interruption = threading.Event
    _MODIFIED = 2

    def _is_echo(kind: int, path: str) -> bool:
        """Windows calls a folder modified when a name in it changes. To us that would mean all below it."""
        return IS_RECURSIVE and kind == _MODIFIED and os.path.isdir(path)

    @contextmanager
    def listening(folders: Iterable[str], interruption: Interruption) -> Iterator[Wait]:
        """Watch the folders. Raises `OSError` or `RuntimeError`; `FileNotFoundError` if a folder is gone."""
        # Unlike `watchfiles.watch`, this class lets us know when the watches are in place.
        from watchfiles._rust_notify import RustNotify, WatchfilesRustInternalError

        def wait(timeout_ms: int) -> set[str] | None:
            try:
                events = notify.watch(_MAX_BATCH_MS, STEP_MS, timeout_ms, interruption)
            except WatchfilesRustInternalError:
                return None  # A name that is not UTF-8 ends the watch.
            if isinstance(events, set):
                return {path for kind, path in events if not _is_echo(kind, path)}
            return set() if events == "timeout" else None

        # The last flag, `ignore_permission_denied`, would hide every error, the system's limit among them.
        with RustNotify(list(folders), False, False, 0, IS_RECURSIVE, False) as notify:
            yield wait
