"""What a shell knows besides the files."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from agents_lsp.workspace.names import HISTORY_RULES, RULES_BY_PACKAGE

if TYPE_CHECKING:
    from agents_lsp.workspace.evidence import Evidence


class Inputs(NamedTuple):
    environ: Mapping[str, str]
    home: str
    hosts: tuple[str, ...] = ()
    """From `--host`."""
    only: str | None = None
    """A file that is checked alone, so that its folder is not searched."""
    near: str | None = None
    """For a first impression of a large repository: search only this folder and those above it."""
    installed: object | None = None
    """What an installed agent answered. Only its own host looks inside."""
    live: object | None = None
    """What an agent showed when the user had it run with the workspace's code."""
    runs: tuple[Any, ...] = ()
    """The `LiveRun` of each agent that the user had run for its drift."""
    trusted: bool | None = None
    """Whether the running agent that asks us trusts the project."""
    evidence: "Evidence | None" = None
    """What git shows was removed. Without it, the rules that need history are left out."""
    checkpoint: Callable[[], None] | None = None
    """Called before each file or folder is read. It raises to end work that was cancelled."""

    @classmethod
    def of_process(cls, hosts: Iterable[str] = ()) -> "Inputs":
        return cls(os.environ, os.path.abspath(os.path.expanduser("~")), tuple(hosts))

    def runs_fully(self, rule: str) -> bool:
        """If not, a suppression or a baseline's entry for it may be needed though it matches nothing."""
        if rule in RULES_BY_PACKAGE["live"]:
            return False  # Another machine has other agents.
        return rule not in HISTORY_RULES or (self.evidence is not None and self.evidence.is_complete)
