"""Exit codes, colour, and messages on standard error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any, TextIO

from agents_lsp.syntax.display import printable
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import redact

_PATIENCE_SECONDS = 0.8
"""With the start of Python, a second."""
_STYLES = {
    "bold": "1",
    "dim": "2",
    "error": "1;31",
    "warning": "1;33",
    "info": "1;34",
    "good": "32",
    "help": "36",
}
# CI runners obey a line of the log that starts with `::`, or holds `##[` or `##vso[` anywhere.
_CI_COMMAND = regex(r"(^\s*:):|(##(?:vso)?)\[")


class ExitCode(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    FAILURE = 2
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class Painter:
    def __init__(self, stream: TextIO) -> None:
        wanted = bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")
        self._colour = wanted and not os.environ.get("NO_COLOR")

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and text else text


def inert(line: str) -> str:
    """A `printable` line that no CI runner takes for a command either."""
    return _CI_COMMAND.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}", printable(line))


def complain(message: str) -> None:
    _tell("error", "error", message)


def note(message: str) -> None:
    _tell("info", "note", message)


@contextmanager
def noted_if_slow(message: str) -> Iterator[None]:
    from threading import Timer

    timer = Timer(_PATIENCE_SECONDS, note, [message])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def write_json(value: Any, stream: TextIO) -> None:
    import json

    # ASCII, so that control characters and undecodable file names travel as escapes.
    print(json.dumps(value, indent=2), file=stream)


def _tell(style: str, label: str, message: str) -> None:
    # If standard output is broken, this message may be the one that says so.
    with suppress(OSError):
        sys.stdout.flush()
    print(f"{Painter(sys.stderr)(style, label + ':')} {inert(redact(message))}", file=sys.stderr)
