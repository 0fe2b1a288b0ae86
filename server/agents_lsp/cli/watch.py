"""`check --watch`."""

import io
import os
import queue
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import NoReturn, TextIO

from agents_lsp.cli.targets import Target
from agents_lsp.cli.terminal import complain, note
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.watcher import Watcher

_QUIET_SECONDS = 0.05
# Windows does not let Ctrl-C end a wait that has no time-out.
_WAKE_SECONDS = 1.0 if sys.platform == "win32" else None
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


class _Held(io.StringIO):
    """Captures a stream's output, and passes on `isatty` so that colours stay."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__(newline="")
        self._stream = stream

    def isatty(self) -> bool:
        return self._stream.isatty()


def watch(
    open_targets: Callable[[], list[Target]],
    check: Callable[[list[Target]], object],
    also_reads: Callable[[str], bool],
) -> NoReturn:
    """Checks after each change to what the last check used, and prints only a report that differs.

    `also_reads` tells whether `check` may read a path by other means than the targets' snapshots.
    """
    events = queue.SimpleQueue[set[str] | str]()
    watcher, last = Watcher(events.put, events.put), None
    try:
        targets = open_targets()
        while True:
            was_refused = False
            with redirect_stdout(_Held(sys.stdout)) as output, redirect_stderr(_Held(sys.stderr)) as errors:
                try:
                    targets = open_targets() if last else targets
                    check(targets)
                except RefusalError as refusal:
                    complain(str(refusal))
                    was_refused = True
            watcher.follow([target.snap for target in targets])
            if (report := (output.getvalue(), errors.getvalue())) != last:
                _show(*(last := report))
            while True:
                changed = _wait(events)
                if was_refused or any(map(also_reads, changed)) or any(_used(x, changed) for x in targets):
                    break
    finally:
        watcher.close()


def _used(target: Target, changed: set[str]) -> bool:
    """Whether a change can alter an answer, or what the paths on the command line stand for."""
    revision = target.snap.revision
    target.snap.refresh(changed)
    return target.snap.revision != revision or any(
        os.path.basename(path) == ".git" or any(paths.is_within(named, path) for named in target.named)
        for path in changed
        if not path.endswith(os.sep)
    )


def _show(output: str, errors: str) -> None:
    print(_CLEAR_SCREEN * sys.stdout.isatty() + output, end="", flush=True)
    sys.stderr.write(errors)
    note("Watching for changes. Ctrl-C ends it.")


def _wait(events: queue.SimpleQueue[set[str] | str]) -> set[str]:
    """Block until something changes, and then until the burst of changes has passed."""
    received: list[set[str] | str] = []
    while not received:
        with suppress(queue.Empty):
            received.append(events.get(timeout=_WAKE_SECONDS))
    with suppress(queue.Empty):
        while len(received) < 1 / _QUIET_SECONDS:
            received.append(events.get(timeout=_QUIET_SECONDS))
    for notice in dict.fromkeys(each for each in received if isinstance(each, str)):
        note(notice)
    return {path for each in received if isinstance(each, set) for path in each}
