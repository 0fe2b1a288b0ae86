"""One turn of an agent against the stand-in. Both `--live` and `make conformance` run agents this way."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from agents_lsp.live import process
from agents_lsp.live.agents.base import Agent, Launch, version_in
from agents_lsp.live.request import Request
from agents_lsp.live.stand_in import Script, standing_in

# What a program needs of the system, and where version managers keep theirs. None is a key or a proxy.
_INHERITED = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES", "PROGRAMDATA"),
    *("LANG", "LC_ALL", "TZ", "SHELL"),
)
_VERSION_MANAGERS = {"VOLTA_HOME": ".volta", "NODENV_ROOT": ".nodenv"}
_VERSION_SECONDS = 10
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
# Agents ask git for the state of the project. No file there may make git run a program.
_GIT_SETTINGS = "'core.fsmonitor=false' 'safe.bareRepository=explicit' 'protocol.allow=never'"


class Place(NamedTuple):
    """Where an agent runs. It may write to all three folders."""

    start: str
    home: str
    temporary: str


class Turn(NamedTuple):
    requests: list[Request]
    last: Request | None
    """The one that the script leads to. None if the agent did not get there."""
    ending: process.Ending


def capture(
    agent: Agent,
    program: str,
    place: Place,
    script: Script,
    environ: Mapping[str, str],
    guards: Launch = Launch(),  # noqa: B008
    model: str | None = None,
    meanwhile: Callable[[], object] | None = None,
) -> Turn:
    """`environ` is the user's. The agent is ended once the last request has come."""
    with standing_in(script) as stand_in:
        launch = agent.launch(stand_in.url, Path(place.home), model)
        variables = {
            **bare_environment(environ, place),
            **_only_through(stand_in.proxy),
            **launch.variables,
            **guards.variables,
        }
        command = [program, *launch.arguments, script.prompt, *script.flags, *guards.arguments]
        seconds = process.time_limit(environ)
        ending = process.run(
            command, place.start, variables, seconds, stand_in.has_last, meanwhile, agent.seconds_to_exit
        )
    # Only its tools tell the conversation from a side request, and a user may have turned them all off.
    is_plain = not (stand_in.requests or script.calls) and ending.status == 0
    requests = stand_in.side_requests[-1:] if is_plain else stand_in.requests
    return Turn(requests, next(iter(requests), None) if is_plain else stand_in.last, ending)


def ask_version(program: str, place: Place, environ: Mapping[str, str]) -> str | None:
    with standing_in(Script()) as stand_in:
        variables = {**bare_environment(environ, place), **_only_through(stand_in.proxy)}
        ending = process.run([program, "--version"], place.temporary, variables, _VERSION_SECONDS)
    return version_in(ending.output) if ending.status == 0 else None


def bare_environment(environ: Mapping[str, str], place: Place) -> dict[str, str]:
    own_home = environ.get("HOME") or environ.get("USERPROFILE") or place.home
    managers = {
        name: environ.get(name) or os.path.join(own_home, to) for name, to in _VERSION_MANAGERS.items()
    }
    data = os.path.join(place.home, "AppData")
    windows = {"APPDATA": os.path.join(data, "Roaming"), "LOCALAPPDATA": os.path.join(data, "Local")}
    return {
        **{name: environ[name] for name in _INHERITED if name in environ},
        **{name: folder for name, folder in managers.items() if os.path.isdir(folder)},
        **(windows if os.name == "nt" else {}),
        **dict.fromkeys(("HOME", "USERPROFILE"), place.home),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), place.temporary),
        "PATH": process.absolute_path(environ),
        "PWD": place.start,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_PARAMETERS": _GIT_SETTINGS,
        "NO_COLOR": "1",
        "DO_NOT_TRACK": "1",
    }


def _only_through(proxy: str) -> dict[str, str]:
    """A second line of defence, for a request that no switch of the agent turns off."""
    variables = {**dict.fromkeys(_PROXIES, proxy), "NO_PROXY": "127.0.0.1"}
    lower_case = {} if os.name == "nt" else {name.lower(): value for name, value in variables.items()}
    return {**variables, **lower_case, "NODE_USE_ENV_PROXY": "1"}
