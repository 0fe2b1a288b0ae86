"""The commands that give a client the effective prompt. It is rendered off the event loop."""

import os
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from agents_lsp.analysis.discovery import project_folder, read_path
from agents_lsp.analysis.render import host_for, render_prompt
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS, default_host, enabled_hosts
from agents_lsp.hosts.settings import is_string_list
from agents_lsp.lsp.positions import path_of, uri_of
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.lsp.view import view_of
from agents_lsp.lsp.work import in_thread
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Reach, Snapshot

OPEN_PROMPT = "agentsLsp.openPrompt"
_RENDERING = "Rendering the prompt"
_USAGE = (
    'The command takes one argument: {"uri": a file or folder, "host"?: string, "agent"?: string, '
    '"for"?: a list of file URIs, "invoke"?: string, "args"?: string}.'
)
_NEEDS_TRUST = (
    "This command runs an agent, and with Pi the workspace's code. "
    'Pass "trusted": true if the user trusts the workspace.'
)


class PromptRequest(NamedTuple):
    path: str
    """A file or a folder, as the client spells it."""
    host: str | None = None
    agent: str | None = None
    read_files: tuple[str, ...] = ()
    invoke: str | None = None
    arguments: str = ""


def register(server: Server) -> None:
    session = server.session

    @server.command("agentsLsp.renderPrompt", _RENDERING)
    async def render(*arguments: Any) -> dict[str, Any]:
        return (await prompt_for(session, parse_request(session, arguments))).to_json()

    @server.command("agentsLsp.renderLivePrompt", "Running the agent")
    async def render_live(*arguments: Any) -> dict[str, Any]:
        """The server never offers this in a lens or an action, so only the user's own command gets here."""
        from agents_lsp.live.process import end_all_runs

        request = parse_request(session, arguments)
        if arguments[0].get("trusted") is not True:
            raise JsonRpcInvalidParams(_NEEDS_TRUST)
        if end_all_runs not in server.on_exit:
            server.on_exit.append(end_all_runs)
        return (await live_prompt_for(session, request)).to_json()

    @server.command("agentsLsp.promptChoices", "Looking for subagents")
    async def choices(*arguments: Any) -> dict[str, Any]:
        path = parse_request(session, arguments).path
        snap, start = session.repository_of(path).snap, start_folder(session, path)
        enabled = enabled_hosts(snap, start)
        hosts = enabled.by_use or (enabled.default,)
        is_ours = not os.path.isdir(path) and view_of(session, uri_of(path)) is not None
        default, wide = default_host(snap, start).id, detached_snapshot(session, snap)
        subagents = await in_thread(lambda: {host.id: host.subagents(wide, start) for host in hosts})
        return {
            "start": start,
            "isInstructionFile": is_ours,
            "default": default,
            "hosts": [{"id": host.id, "title": host.title} for host in hosts],
            "agents": subagents.get("pi", []),
            "subagents": subagents,
        }

    @server.command(OPEN_PROMPT, _RENDERING)
    async def open_prompt(*arguments: Any) -> str:
        """For a client with no prompt view of its own."""
        prompt = await prompt_for(session, parse_request(session, arguments))
        path = server.scratch.write(f"{prompt.host}-prompt.md", prompt.whole_text)
        if capability(server, "window.show_document.support"):
            await server.window_show_document_async(types.ShowDocumentParams(uri_of(path), take_focus=True))
        else:
            server.window_show_message(
                types.ShowMessageParams(types.MessageType.Info, f"The prompt is in {path}")
            )
        return uri_of(path)


def parse_request(session: Session, arguments: tuple[Any, ...], *, must_exist: bool = True) -> PromptRequest:
    if len(arguments) != 1 or not isinstance(arguments[0], dict):
        raise JsonRpcInvalidParams(_USAGE)
    uri, host, agent, invoke, typed = map(arguments[0].get, ("uri", "host", "agent", "invoke", "args"))
    if not (
        isinstance(uri, str) and all(isinstance(each, str | None) for each in (host, agent, invoke, typed))
    ):
        raise JsonRpcInvalidParams(_USAGE)
    if host is not None and host not in HOSTS:
        raise JsonRpcInvalidParams(f"{code(host)} is not a host; use {listed([*map(code, HOSTS)], 'or')}.")
    read = arguments[0].get("for") or []
    if not is_string_list(read):
        raise JsonRpcInvalidParams(_USAGE)
    path = file_path(uri)
    # A file that is read need not exist, and one outside any project stands for its own start.
    if must_exist and uri not in read and path not in session.documents and not os.path.exists(path):
        raise JsonRpcInvalidParams(f"{code(path)} does not exist.")
    return PromptRequest(path, host, agent, tuple(map(file_path, read)), invoke, typed or "")


def request_json(session: Session, uri: str, host: Host, options: RenderOptions) -> dict[str, Any]:
    """The argument with which a client asks for this prompt."""
    read = [*map(session.uri_for, options.read_files)]
    event = {"for": read, "invoke": options.invoke, "agent": options.agent}
    return {"uri": uri, "host": host.id, **{key: each for key, each in event.items() if each}}


def file_path(uri: str) -> str:
    path = path_of(uri)
    if path is None:
        raise JsonRpcInvalidParams(f"{code(uri)} is not a file URI.")
    return path


async def prompt_for(session: Session, request: PromptRequest) -> Prompt:
    tracked, start = session.repository_of(request.path).snap, start_folder(session, request.path)
    options = render_options(request, start)

    def render(snap: Snapshot, host: Host) -> Prompt:
        return render_prompt(snap, start, host.id, options)

    return await session.renderer.run(tracked, lambda snap: host_for(snap, start, request.host), render)


async def live_prompt_for(session: Session, request: PromptRequest) -> Prompt:
    """Without unsaved edits, as the agent reads the disk."""
    from agents_lsp.live.render import live_host, render_live

    tracked, start = session.repository_of(request.path).snap, start_folder(session, request.path)
    snap = Snapshot(tracked.root, tracked.inputs, Reach.MACHINE)
    options = render_options(request, start)
    return await in_thread(lambda: render_live(snap, start, live_host(snap, start, request.host), options))


def detached_snapshot(session: Session, tracked: Snapshot) -> Snapshot:
    """Snapshots are not thread-safe, so this one shares nothing with the session's."""
    return Snapshot(tracked.root, tracked.inputs, Reach.MACHINE, buffers=session.buffers)


def start_folder(session: Session, path: str) -> str:
    if os.path.isdir(path):
        return os.path.realpath(path)
    view = view_of(session, uri_of(path))
    return view.start.folder if view else project_folder(os.path.dirname(in_real_folder(path)))


def render_options(request: PromptRequest, start: str) -> RenderOptions:
    files = tuple(read_path(start, each) for each in request.read_files)
    return RenderOptions(request.agent, read_files=files, invoke=request.invoke, arguments=request.arguments)
