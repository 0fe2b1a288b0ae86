"""The `agents-lsp` command: how it starts and ends."""

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from agents_lsp.cli.arguments import parse_arguments
from agents_lsp.cli.terminal import ExitCode, complain
from agents_lsp.workspace.limits import RefusalError


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() != "utf-8" and os.name == "posix":
        # The agents take file names for UTF-8 in any locale, and Python can only be told so at its start.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    closed = [name for name in ("stdin", "stdout", "stderr") if getattr(sys, name) is None]
    for name in closed:
        setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    if "stdout" in closed:
        complain("Standard output is closed. To discard the output, redirect it to the null device.")
        return ExitCode.FAILURE
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The same bytes on every system: a rendered prompt must keep its line ends.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    arguments = parse_arguments(argv)
    try:
        code: int = _import_command(arguments.command).run(arguments)
        sys.stdout.flush()
    except RefusalError as refusal:
        complain(str(refusal))
        return ExitCode.FAILURE
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except Exception as error:
        if _is_closed_pipe(error):
            _discard_output()
            return ExitCode.CLOSED_PIPE
        if os.environ.get("AGENTS_LSP_DEBUG"):
            raise
        complain(f"{error}" if isinstance(error, OSError) else _internal_error(error))
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return ExitCode.FAILURE
    if argv is None and arguments.command in ("check", "render"):
        # Nothing is left to clean up, and taking the interpreter down costs a twentieth of a run.
        sys.stderr.flush()
        os._exit(code)
    return code


def _is_closed_pipe(error: Exception) -> bool:
    """On Windows a write to one fails with EINVAL. So does a bad path, but that error has a file name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and error.winerror is None
    return isinstance(error, BrokenPipeError)


def _discard_output() -> None:
    """Python would fail again while flushing at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _import_command(name: str) -> ModuleType:
    """Only the one that runs, so that `check` starts fast. What it defines is never garbage."""
    gc.disable()
    try:
        return import_module("agents_lsp.lsp.main" if name == "serve" else f"agents_lsp.cli.{name}")
    finally:
        gc.freeze()
        gc.enable()


def _internal_error(error: Exception) -> str:
    return (
        f"Internal error ({type(error).__name__}). Set AGENTS_LSP_DEBUG=1 to see where, and please report it."
    )
