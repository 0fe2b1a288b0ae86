"""The results of analysing an extension's source."""

from typing import NamedTuple

from agents_lsp.syntax.lines import Span


class Place(NamedTuple):
    path: str
    span: Span


class Tool(NamedTuple):
    """A registered tool. Its texts are None if they are computed at run time, and empty if unset."""

    name: str
    place: Place
    """Where the name is written."""
    call: Place
    """The `registerTool` call that registers it."""
    snippet: str | None = None
    guidelines: tuple[str, ...] | None = None
    description: str | None = None
    is_active: bool | None = None
    builtin: str | None = None
    """The built-in tool of Pi whose definition it spreads."""
    is_certain: bool = True
    """False if it is registered only under a condition, or is one of several alternatives."""
    package: str | None = None
    """The third-party package that registers it, as a live run showed."""


class Unresolved(NamedTuple):
    """A place that may register tools whose names the source does not show."""

    place: Place
    package: str | None = None
    """The third-party package that is wrapped here."""
    outdated: str | None = None
    """Why the record of that package is out of date, as a clause for a message."""


class Extension(NamedTuple):
    path: str
    files: tuple[str, ...] = ()
    """The real paths of the entry and of all that it imports, third-party code aside."""
    tools: tuple[Tool, ...] = ()
    unresolved: tuple[Unresolved, ...] = ()
    is_read: bool = True
    """False for third-party code, and for an entry that is out of reach or unreadable."""
    is_observed: bool = False
    """Whether its tools come from a live run, or from the record of one."""

    @property
    def is_resolved(self) -> bool:
        return not self.unresolved and (self.is_read or self.is_observed)
