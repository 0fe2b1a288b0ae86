"""Running Pi for a limited time, so that no process outlives the run."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from agents_lsp.workspace.limits import RefusalError

_POLL_SECONDS = 0.1
_MOST_OUTPUT = 65_536
_running: set["subprocess.Popen[bytes]"] = set()


class Ending(NamedTuple):
    status: int | None
    """None after a time-out."""
    output: str


@contextmanager
def scratch_folder(program: str, files: Mapping[str, str]) -> Iterator[Path]:
    """A private folder with these files. A failure of the system inside it becomes a `RefusalError`."""
    try:
        with (
            _unwinding_on_signals(),
            tempfile.TemporaryDirectory(prefix="agents-lsp-", ignore_cleanup_errors=True) as name,
        ):
            scratch = Path(os.path.realpath(name))
            for file, text in files.items():
                (scratch / file).write_text(text, encoding="utf-8")
            yield scratch
    except OSError as error:
        raise RefusalError(f"{program} could not be run: {error.strerror}") from error


def confined_to(scratch: Path) -> dict[str, str]:
    """The variables that keep Pi offline, and its own files in `scratch`."""
    return {
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
        "PI_CODING_AGENT_DIR": str(scratch / "agent"),
        "PI_OFFLINE": "1",
        "PI_TELEMETRY": "0",
        "NO_COLOR": "1",
    }


def run(command: list[str], folder: str | Path, environment: Mapping[str, str], seconds: float) -> Ending:
    # A pipe would keep us waiting for any child of Pi that holds it open.
    with tempfile.TemporaryFile() as output:
        descendants: set[psutil.Process] = set()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            _running.add(process)
            status = _wait(process, descendants, time.monotonic() + seconds)
        finally:
            _end(process, descendants)
            _running.discard(process)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_OUTPUT))
        return Ending(status, output.read().decode(errors="replace"))


def reasons_in(output: str) -> list[str]:
    """The lines that name an error, or else all. Node prints a source line before one and a stack after."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return [line for line in lines if "Error" in line.partition(":")[0] and ":" in line] or lines


def end_all_runs() -> None:
    """For a server that exits while a thread still waits for Pi."""
    for process in list(_running):
        _end(process, set())


def _wait(process: "subprocess.Popen[bytes]", descendants: set[psutil.Process], until: float) -> int | None:
    while time.monotonic() < until:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_POLL_SECONDS)
        # One that has left the process group cannot be found once its parent is gone.
        descendants.update(_descendants_of(process))
    return None


def _descendants_of(process: "subprocess.Popen[bytes]") -> list[psutil.Process]:
    with suppress(psutil.Error):
        if process.poll() is None:
            return list(psutil.Process(process.pid).children(recursive=True))
    return []


def _end(process: "subprocess.Popen[bytes]", descendants: set[psutil.Process]) -> None:
    doomed = {*descendants, *_descendants_of(process)}
    for each in descendants:
        with suppress(psutil.Error):
            doomed.update(each.children(recursive=True))
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for each in doomed:
        with suppress(psutil.Error):
            each.kill()
    process.wait()


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, which would leave Pi running."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in numbers if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
