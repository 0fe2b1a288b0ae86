"""What a live run shows."""

from typing import NamedTuple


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
