"""Running an agent for a limited time, so that no process outlives the run."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.workspace.cancellation import stop_if_cancelled
from agents_lsp.workspace.limits import RefusalError

if TYPE_CHECKING:
    from agents_lsp.live.family import Descendants

TIMEOUT_NAME = "AGENTS_LSP_LIVE_TIMEOUT"
LONGEST_REASON = 1000
_USUAL_TIMEOUT = "60"
_POLL_SECONDS = 0.1
_MOST_REASONS, _LINES_AT_EACH_END = 5, 3
_MOST_OUTPUT = 65_536
_running: set["subprocess.Popen[bytes]"] = set()


class Ending(NamedTuple):
    status: int | None
    """None if it did not end by itself."""
    output: str


@contextmanager
def scratch_folder(program: str, files: Mapping[str, str], inside: str | None = None) -> Iterator[Path]:
    """A private folder with these files. A failure of the system inside it becomes a `RefusalError`."""
    try:
        with (
            _unwinding_on_signals(),
            tempfile.TemporaryDirectory(prefix="agents-lsp-", dir=inside, ignore_cleanup_errors=True) as name,
        ):
            scratch = Path(os.path.realpath(name))
            for file, text in files.items():
                (scratch / file).write_text(text, encoding="utf-8")
            began = time.time()
            try:
                yield scratch
            finally:
                from agents_lsp.live.family import end_strays

                end_strays(str(scratch), began)
    except OSError as error:
        lacks_interpreter = isinstance(error, FileNotFoundError) and error.filename == program
        cause = "its interpreter is missing" if lacks_interpreter else error.strerror
        raise RefusalError(f"{program} could not be run: {cause}") from error


def confined_to(scratch: Path) -> dict[str, str]:
    """The variables that keep Pi offline, and its own files in `scratch`."""
    return {
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
        "PI_CODING_AGENT_DIR": str(scratch / "agent"),
        "PI_OFFLINE": "1",
        "PI_TELEMETRY": "0",
        "NO_COLOR": "1",
    }


def time_limit(environ: Mapping[str, str]) -> float:
    text = environ.get(TIMEOUT_NAME) or _USUAL_TIMEOUT
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise RefusalError(f"{TIMEOUT_NAME} is {code(text)}, which is not a number of seconds.")


def absolute_path(environ: Mapping[str, str]) -> str:
    """The PATH without its relative entries, through which the project could supply a program."""
    return os.pathsep.join(filter(os.path.isabs, environ.get("PATH", "").split(os.pathsep)))


def run(
    command: list[str],
    folder: str | Path,
    environment: Mapping[str, str],
    seconds: float,
    enough: threading.Event | None = None,
    meanwhile: Callable[[], object] | None = None,
    grace: float = 0,
) -> Ending:
    """The program is ended `grace` seconds after `enough` is set. `meanwhile` is called as it starts."""
    # A pipe would keep us waiting for any child that holds it open.
    with tempfile.TemporaryFile() as output:
        descendants: Descendants = set()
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
            until = time.monotonic() + seconds
            if meanwhile:
                meanwhile()
            status = _wait(process, descendants, until, enough)
            if status is None and grace:
                _wait(process, descendants, min(until, time.monotonic() + grace), None)
        finally:
            _end(process, descendants)
            _running.discard(process)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_OUTPUT))
        return Ending(status, output.read().decode(errors="replace"))


def failure(title: str, ending: Ending, seconds: float) -> str:
    """For an agent that sent no request, with its own words."""
    if ending.status is None:
        event = f"{title} built no request within {seconds:g} seconds ({TIMEOUT_NAME} sets this limit)"
    else:
        how = f"signal {-ending.status}" if ending.status < 0 else f"exit {ending.status}"
        event = f"{title} ended before its first request ({how})"
    reasons = " ".join(line[:LONGEST_REASON] for line in reasons_in(ending.output))
    return f"{event}: {reasons}" if reasons else f"{event}, and gave no reason."


def reasons_in(output: str) -> list[str]:
    """The lines that name an error, or else both ends. Node prints a source line and a stack around one."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [
        f"{line} {following}".strip() if line.endswith(":") else line
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
        if "Error" in line.partition(":")[0] and ":" in line
    ]
    if errors or len(lines) <= 2 * _LINES_AT_EACH_END:
        return errors[:_MOST_REASONS] or lines
    return [*lines[:_LINES_AT_EACH_END], "…", *lines[-_LINES_AT_EACH_END:]]


def end_all_runs() -> None:
    """For a server that exits while a thread still waits for an agent."""
    for process in list(_running):
        _end(process, set())


def _wait(
    process: "subprocess.Popen[bytes]",
    descendants: "Descendants",
    until: float,
    enough: threading.Event | None,
) -> int | None:
    # psutil takes a while to import, which can pass as the agent starts.
    from agents_lsp.live.family import descendants_of

    while time.monotonic() < until:
        stop_if_cancelled()
        if enough and enough.wait(_POLL_SECONDS):
            break
        with suppress(subprocess.TimeoutExpired):
            return process.wait(0 if enough else _POLL_SECONDS)
        # One that has left the process group cannot be found once its parent is gone.
        descendants.update(descendants_of(process))
    return None


def _end(process: "subprocess.Popen[bytes]", descendants: "Descendants") -> None:
    from agents_lsp.live.family import end_family

    end_family(process, descendants)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, which would leave the agent running."""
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
