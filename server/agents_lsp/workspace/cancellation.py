"""How work in a thread learns that nobody waits for it any more."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threading import Event

cancellation: "ContextVar[Event | None]" = ContextVar("cancellation", default=None)
"""Once this event is set, work in the same context ends at its next look at a file, a folder or an agent."""


class Cancelled(BaseException):
    """It is no `Exception`, so that nothing takes it for the failure of one rule or folder and goes on."""


def stop_if_cancelled() -> None:
    if (cancelled := cancellation.get()) and cancelled.is_set():
        raise Cancelled
