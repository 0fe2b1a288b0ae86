"""What a live run shows. A shell puts a `Capture` or a `LiveTools` on the snapshot."""

from collections.abc import Mapping
from typing import NamedTuple

from agents_lsp.pi_tools.source.model import Tool


class Registration(NamedTuple):
    name: str
    extension: str
    """The entry file, or `builtin:NAME`."""
    callers: tuple[str, ...]
    """The files on the stack when it was registered, innermost first. Empty if Pi hid that."""


class Secret(NamedTuple):
    """A credentials file that the run may have quoted."""

    path: str
    text: str


class Capture(NamedTuple):
    """The first request of a start, as it would have been sent. It may still hold secrets."""

    text: str
    messages: tuple[str, ...]
    sent_tools: tuple[tuple[str, str], ...]
    """By name and description."""
    registered: tuple[Registration, ...]
    model: str | None
    """As PROVIDER/ID, unless none was named."""
    context_window: int | None
    """None if a stand-in took the model's place."""
    secrets: tuple[Secret, ...]


class LiveTools(NamedTuple):
    by_entry: Mapping[tuple[str, str], tuple[Tool, ...]]
    """By bundle root and entry, for each that Pi loaded: the tools that its source does not show."""
