"""What a live run needs to know of an agent."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agents_lsp.hosts.base import Host, Load
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.request import Request
from agents_lsp.live.stand_in import Script
from agents_lsp.model.sources import Source

DUMMY_KEY = "dummy"


def version_in(text: str) -> str | None:
    found = re.search(r"\d+\.\d+\.\d+(?:-[\w.]*\w)?", text)
    return found[0] if found else None


class Launch(NamedTuple):
    arguments: Sequence[str] = ()
    variables: Mapping[str, str] = {}


class Agent:
    """The program behind a host. It is found on the PATH by the host's id."""

    host: Host

    # One turn. `make conformance` uses this part alone, on layouts of its own.

    seconds_to_exit = 0.0
    """How long it may go on after its last request."""

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        """Sends it to the stand-in at `url`, with no telemetry or update. The typed prompt comes last.

        `home` is a throw-away folder, in which this may write.
        """
        raise NotImplementedError

    def read(self, path: str) -> Call:
        raise NotImplementedError

    def start_subagent(self, name: str) -> list[Call]:
        """With `TASK`."""
        raise NotImplementedError

    def invoke(self, definition: Source, arguments: str) -> Script:
        raise NotImplementedError

    def version_in(self, request: Request) -> str | None:
        return version_in(request.client) if self.host.id in request.client.lower() else None

    # Its guards, for a user's own project.

    variables: Sequence[str] = ()
    """The user's variables that change what it loads. It inherits no others."""
    path_variables: Sequence[str] = ()
    """The same, for those that hold a path."""
    active_names: Sequence[str] = ()
    """The files and folders in a project that it would obey or run, as globs. `guard` finds them gone."""

    adds_on_read = True
    """If not, `--for` has it read nothing."""
    shows_folders = False
    """Whether it tells the model what files there are. If not, the copy need not have them all."""

    settles: Sequence[str] = ()
    """Words from the static render's caveats about text that a run does show."""

    def defuse(self, path: str, text: str) -> str:
        """A file's text, changed so that it starts nothing. A `BREAK` in it is never shown."""
        return text

    def guard(self, copy: Copy) -> Launch:
        """Puts the settings that affect loading into the copy, and adds flags that keep it from running more.

        Raises `RefusalError`, with the setting's name, if it would still obey one that is not safe.
        """
        raise NotImplementedError

    def undecided(self, load: Load) -> Collection[str]:
        """The files that it sends in some runs only, or that the guards keep out. They are never drift."""
        return ()
