"""Background checking of the whole workspace, in short time slices, after each edit or change on disk."""

import asyncio
import time
from collections.abc import Collection, Iterator
from typing import Any

from lsprotocol import types

from agents_lsp.analysis.move_index import indexing
from agents_lsp.lsp.diagnostics import Publisher
from agents_lsp.lsp.history import HistoryReader
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.server import NAME, Server, capability
from agents_lsp.rules.engine import Subject
from agents_lsp.rules.model import Scope
from agents_lsp.workspace.watcher import Watcher

_SLICE_SECONDS = 0.002
# Messages come in bursts, such as `initialized` and then `didOpen`. They go first.
_DELAY_SECONDS = 0.02
# Wait for a pause in typing, since the next keystroke would invalidate the work.
TYPING_REST_SECONDS = 0.2
# The next round waits this long for what is gathered after the diagnostics. The work so far is cached.
_GATHER_SECONDS = 0.05
_PROGRESS_TOKEN = f"{NAME}/first-scan"
_STEP_PERCENT = 10


class Checker:
    def __init__(self, server: Server, publisher: Publisher) -> None:
        self._server, self._session, self._publisher = server, server.session, publisher
        self._first_scan = FirstScan(server)
        self._history = HistoryReader(server, self._check_again)
        self._loop = asyncio.get_running_loop()
        self._next_slice: asyncio.Handle | None = None
        self._is_outdated = False
        """Whether a change has come that the round under way may have missed."""
        self._watcher = Watcher(self._on_change_in_thread, self._on_notice_in_thread)
        server.on_exit.append(self._watcher.close)

    def restart(self, rest: float = _DELAY_SECONDS) -> None:
        """Start checking again after `rest` seconds. Call this after each change to the session."""
        if self._next_slice:
            self._next_slice.cancel()
        self._next_slice = self._loop.call_later(rest, self._run_slice, self._steps())

    def rearrange(self) -> None:
        for path in self._session.arrange():
            self._publisher.publish(path)
        self.restart()

    def take_changes(self, changed: Collection[str]) -> None:
        with self._server.contained("following the disk"):
            before = self._state()
            self._session.refresh(changed)
            self._history.note_disk_change()
            for path in self._session.arrange(changed):
                self._publisher.publish(path)
            if self._state() != before:
                self._check_again()

    def _check_again(self) -> None:
        """Unlike `restart`, it lets the round under way end. During a busy build none would otherwise."""
        self._is_outdated = True
        if not self._next_slice:
            self.restart()

    def _state(self) -> list[tuple[Repository, int]]:
        return [(each, each.snap.revision) for each in self._session.repositories]

    def _run_slice(self, steps: Iterator[None]) -> None:
        deadline = time.perf_counter() + _SLICE_SECONDS
        with self._server.contained("checking the workspace"):
            for _ in steps:
                if time.perf_counter() > deadline:
                    self._next_slice = self._loop.call_soon(self._run_slice, steps)
                    return
        self._next_slice = None
        if self._is_outdated:
            self.restart()

    def _steps(self) -> Iterator[None]:
        session, self._is_outdated = self._session, False
        self._first_scan.begin()
        for repository in session.repositories:
            if not repository.is_swept:
                yield from self._sweep(repository)
        for document in [*session.documents.values()]:
            with self._server.contained(f"checking {document.spelled}"):
                self._publisher.publish_open(document)
            yield
        self._first_scan.end()
        for listener in self._server.on_checked:
            listener()
        yield
        self._watch()
        began = time.perf_counter()
        for _ in self._gather():
            if self._is_outdated and time.perf_counter() > began + _GATHER_SECONDS:
                break
            yield
        self._watch()

    def _gather(self) -> Iterator[None]:
        for repository in self._session.repositories:
            with self._server.contained(f"finding the paths that {repository.snap.root} names"):
                yield from self._history.gather(repository)
                for folder, answer in indexing(repository.snap.shared):
                    repository.release(Subject(Scope.START, folder), answer)
                    yield

    def _watch(self) -> None:
        self._watcher.follow([each.snap for each in self._session.repositories])

    def _sweep(self, repository: Repository) -> Iterator[None]:
        revision = repository.snap.revision
        with self._server.contained(f"checking {repository.snap.root}"):
            for path in repository.sweep(self._first_scan.advance):
                if path:
                    self._publisher.publish(path)
                yield
        repository.mark_swept(revision)
        for path, message in repository.failures:
            self._server.report(f"{path}: {message}")
        for path, message in repository.notes:
            self._server.log_once(f"{path}: {message}", types.MessageType.Info)

    def _on_change_in_thread(self, changed: set[str]) -> None:
        self._loop.call_soon_threadsafe(self.take_changes, changed)

    def _on_notice_in_thread(self, notice: str) -> None:
        self._loop.call_soon_threadsafe(self._server.report, notice, types.MessageType.Warning)


class FirstScan:
    """Reports the first scan's progress. The scan may end before the client agrees to show it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._is_requested = self._is_shown = self._is_over = False
        self._percent = 0

    def begin(self) -> None:
        if not self._is_requested and capability(self._server, "window.work_done_progress"):
            self._is_requested = True
            self._server.window_work_done_progress_create(
                types.WorkDoneProgressCreateParams(_PROGRESS_TOKEN), self._show
            )

    def advance(self, share: float) -> None:
        if self._is_shown and share * 100 >= self._percent + _STEP_PERCENT:
            self._percent = int(share * 100)
            self._send(types.WorkDoneProgressReport(percentage=self._percent))

    def end(self) -> None:
        if self._is_shown:
            self._send(types.WorkDoneProgressEnd())
        self._is_shown, self._is_over = False, True

    def _show(self, _: None) -> None:
        self._send(types.WorkDoneProgressBegin("Checking instruction files", percentage=0))
        self._is_shown = True
        if self._is_over:
            self.end()

    def _send(self, value: Any) -> None:
        self._server.progress(types.ProgressParams(_PROGRESS_TOKEN, value))
