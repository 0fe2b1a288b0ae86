"""Checks a large repository in parallel, in forked worker processes."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, NoReturn

from agents_lsp.rules.engine import Examination, Subject, examine
from agents_lsp.workspace.snapshot import Snapshot

_MIN_SUBJECTS_PER_PROCESS = 128
"""Examining fewer subjects takes about as long as starting a worker."""
_MAX_PROCESSES = 4
_BATCH = 64
"""The cache is trimmed after this many subjects, so memory stays flat."""


def examine_all(snap: Snapshot, subjects: Sequence[Subject]) -> list[Examination]:
    """Examine the subjects, keeping their order. This process takes over from a worker that fails."""
    count = _process_count(snap, len(subjects))
    # Neighbours tend to cost the same, so dealing them out in turn evens the load.
    shares = [subjects[first::count] for first in range(count)]
    done: dict[Subject, Examination] = {}
    with ExitStack() as cleanup:
        pipes = []
        with suppress(OSError):
            for share in shares[1:]:
                pipes.append(_fork(snap, share, cleanup))  # noqa: PERF401
        done |= _examine(snap, shares[0])
        for pipe in pipes:
            done |= _receive(pipe)
    return [done.get(subject) or examine(snap, subject) for subject in subjects]


def _process_count(snap: Snapshot, subjects: int) -> int:
    # Windows cannot fork, and it is unsafe on macOS or beside threads. A tracked snapshot must see each read.
    threading = sys.modules.get("threading")
    if sys.platform != "linux" or snap.tracked or (threading and threading.active_count() > 1):
        return 1
    return max(1, min(subjects // _MIN_SUBJECTS_PER_PROCESS, len(os.sched_getaffinity(0)), _MAX_PROCESSES))


def _examine(snap: Snapshot, share: Sequence[Subject]) -> dict[Subject, Examination]:
    done = {subject: examine(snap, subject) for subject in share[:_BATCH]}
    # The first batch has cached all that the subjects have in common.
    common = snap.remembered
    for first in range(_BATCH, len(share), _BATCH):
        if not snap.tracked:
            snap.shed(kept=common)
        done |= {subject: examine(snap, subject) for subject in share[first : first + _BATCH]}
    return done


def _fork(snap: Snapshot, share: Sequence[Subject], cleanup: ExitStack) -> BinaryIO:
    reading, writing = os.pipe()
    pipe = cleanup.enter_context(open(reading, "rb"))  # noqa: SIM115
    with open(writing, "wb") as answer:
        process = os.fork()
        if process == 0:
            pipe.close()
            _run_worker(snap, share, answer)
    cleanup.callback(_stop_worker, process)
    return pipe


def _run_worker(snap: Snapshot, share: Sequence[Subject], answer: BinaryIO) -> NoReturn:
    try:
        import pickle

        pickle.dump(_examine(snap, share), answer)
        answer.close()
    finally:
        # Whatever happened, a worker must not return to the caller or flush the output that it inherited.
        os._exit(0)


def _receive(pipe: BinaryIO) -> dict[Subject, Examination]:
    import pickle

    try:
        examined: dict[Subject, Examination] = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return {}
    return examined


def _stop_worker(process: int) -> None:
    from signal import SIGKILL

    # If SIGCHLD is ignored, a worker that has ended is gone already.
    with suppress(ChildProcessError, ProcessLookupError):
        if os.waitpid(process, os.WNOHANG)[0] == 0:
            os.kill(process, SIGKILL)
            os.waitpid(process, 0)
