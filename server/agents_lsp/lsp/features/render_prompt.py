"""The command `agentsLsp.renderPrompt`: what `render --format json` prints, unsaved edits included."""

import asyncio
import os
from typing import Any, NamedTuple

from pygls.exceptions import JsonRpcInvalidParams

from agents_lsp.hosts.discovery import project_folder
from agents_lsp.hosts.prompt import RenderOptions
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.hosts.render import render_prompt
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.lsp.uris import path_of
from agents_lsp.lsp.view import view_of
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Reach, Snapshot

COMMAND = "agentsLsp.renderPrompt"
_USAGE = f'{COMMAND} takes one argument: {{"uri": a file or folder, "host"?: string, "agent"?: string}}.'


class _Request(NamedTuple):
    uri: str
    path: str
    host: str | None
    agent: str | None


def register(server: Server) -> None:
    @server.command(COMMAND)
    async def render(*arguments: Any) -> dict[str, Any]:
        session = server.session
        request = _parse(session, arguments)
        tracked = session.repository_of(request.path).snap
        # Snapshots are not thread-safe, so this one shares nothing with the session's.
        snap = Snapshot(tracked.root, tracked.inputs, Reach.MACHINE, buffers=session.buffers)
        return await asyncio.to_thread(_render, snap, _start_folder(session, request), request)


def _parse(session: Session, arguments: tuple[Any, ...]) -> _Request:
    if len(arguments) != 1 or not isinstance(arguments[0], dict):
        raise JsonRpcInvalidParams(_USAGE)
    uri, host, agent = map(arguments[0].get, ("uri", "host", "agent"))
    if not (isinstance(uri, str) and isinstance(host, str | None) and isinstance(agent, str | None)):
        raise JsonRpcInvalidParams(_USAGE)
    if host is not None and host not in HOSTS:
        raise JsonRpcInvalidParams(f"{code(host)} is not a host; use {listed([*map(code, HOSTS)], 'or')}.")
    path = path_of(uri)
    if path is None:
        raise JsonRpcInvalidParams(f"{code(uri)} is not a file URI.")
    if path not in session.documents and not os.path.exists(path):
        raise JsonRpcInvalidParams(f"{code(path)} does not exist.")
    return _Request(uri, path, host, agent)


def _start_folder(session: Session, request: _Request) -> str:
    if os.path.isdir(request.path):
        return os.path.realpath(request.path)
    view = view_of(session, request.uri)
    return view.start.folder if view else project_folder(os.path.dirname(in_real_folder(request.path)))


def _render(snap: Snapshot, start: str, request: _Request) -> dict[str, Any]:
    from agents_lsp.hosts.pi.installed import ask_installed_pi

    if (request.host or enabled_hosts(snap, start).default.id) == "pi":
        ask_installed_pi(snap, start)
    return render_prompt(snap, start, request.host, RenderOptions(agent=request.agent)).to_json()
