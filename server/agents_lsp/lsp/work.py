"""The two ways to do long work while other messages are answered. Cancelling the task stops either."""

import asyncio
import os
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextvars import copy_context
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agents_lsp.workspace import content, paths
from agents_lsp.workspace.cancellation import cancellation, stop_if_cancelled
from agents_lsp.workspace.limits import TooLargeError
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Disk

_SLICE_SECONDS = 0.002
MOST_TRIES = 3
_Result = TypeVar("_Result")
Later = Callable[[], Awaitable[_Result]]
"""What a handler of `Server.long_feature` returns in place of its answer."""


async def in_thread(work: Callable[[], _Result], threads: Executor | None = None) -> _Result:
    """Snapshots are not thread-safe, so `work` must use none of the session's."""
    context, cancelled = copy_context(), threading.Event()
    context.run(cancellation.set, cancelled)
    try:
        return await asyncio.get_running_loop().run_in_executor(threads, context.run, work)
    finally:
        cancelled.set()


async def any_in_slices(steps: Iterable[object]) -> bool:
    """As `any`, for short steps on the session's snapshots. These may change between two steps."""
    deadline = time.perf_counter() + _SLICE_SECONDS
    for step in steps:
        if step:
            return True
        if time.perf_counter() > deadline:
            await asyncio.sleep(0)
            deadline = time.perf_counter() + _SLICE_SECONDS
    return False


async def on_current_text(
    tracked: Sequence[Snapshot], buffers: Mapping[str, str], work: Callable[[list[Snapshot]], _Result]
) -> tuple[list[Snapshot], _Result]:
    """Work in a thread, for an answer that has positions. It is done again if a text that it read changes.

    `buffers` are the session's own. `work` gets a view of the whole machine for each of `tracked`.
    """
    for _ in range(MOST_TRIES):
        disk, before = _Witness([each.root for each in tracked]), dict(buffers)
        views = [
            Snapshot(each.root, each.inputs, Reach.MACHINE, storage=disk, buffers=before) for each in tracked
        ]
        result = await in_thread(lambda: work(views))  # noqa: B023
        if await in_thread(disk.is_unchanged) and are_equivalent(before, buffers, disk.has_read):
            return views, result
    raise outdated()


def outdated() -> JsonRpcException:
    message = "The files changed while this was worked out. Try again."
    return JsonRpcException(message, types.LSPErrorCodes.ContentModified.value)


def are_equivalent(
    before: Mapping[str, str], after: Mapping[str, str], has_read: Callable[[str], bool]
) -> bool:
    """Each buffer that differs is on disk, and either was never read or has only been opened or closed."""

    def is_harmless(path: str) -> bool:
        if not has_read(path):
            return os.path.isfile(path)
        try:
            return {before.get(path), after.get(path)} == {None, content.decode(Disk().read(path)).text}
        except (OSError, TooLargeError):
            return False

    return all(is_harmless(path) for path in {*before, *after} if before.get(path) != after.get(path))


class _Witness(Disk):
    """Goes by what files hold. Their times cannot vouch for one that was saved a moment ago."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots
        self._hashes: dict[str, int | None] = {}

    def read(self, path: str) -> bytes:
        self._hashes.setdefault(path, None)
        data = super().read(path)
        if self._hashes[path] is None:
            self._hashes[path] = hash(data)
        return data

    def has_read(self, path: str) -> bool:
        return path in self._hashes

    def is_unchanged(self) -> bool:
        # A running agent rewrites its state in the home folder all the time, and no edit is made there.
        return all(
            _hash_of(path) == known
            for path, known in self._hashes.items()
            if paths.is_markdown(path) or any(paths.is_within(path, root) for root in self._roots)
        )


def _hash_of(path: str) -> int | None:
    stop_if_cancelled()
    try:
        return hash(Disk().read(path))
    except (OSError, TooLargeError):
        return None
