"""Rendering a prompt for the client, off the event loop, and with unsaved edits."""

import asyncio
import os
from typing import NamedTuple

from agents_lsp.analysis.discovery import project_folder, read_path
from agents_lsp.analysis.render import host_for, render_prompt
from agents_lsp.lsp.positions import uri_of
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.lsp.view import view_of
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.workspace.snapshot import Reach, Snapshot


class PromptRequest(NamedTuple):
    path: str
    """A file or a folder, as the client spells it."""
    host: str | None = None
    agent: str | None = None
    read_files: tuple[str, ...] = ()


async def prompt_for(session: Session, request: PromptRequest) -> Prompt:
    tracked, start = session.repository_of(request.path).snap, start_folder(session, request.path)
    host, snap = host_for(tracked, start, request.host).id, detached_snapshot(session, tracked)
    return await asyncio.to_thread(_render, snap, start, host, _options(request, start))


async def live_prompt_for(session: Session, request: PromptRequest) -> Prompt:
    """Without unsaved edits, as Pi reads the disk."""
    from agents_lsp.live.render import render_live

    tracked, start = session.repository_of(request.path).snap, start_folder(session, request.path)
    snap = Snapshot(tracked.root, tracked.inputs, Reach.MACHINE)
    return await asyncio.to_thread(render_live, snap, start, request.host, _options(request, start))


def detached_snapshot(session: Session, tracked: Snapshot) -> Snapshot:
    """Snapshots are not thread-safe, so this one shares nothing with the session's."""
    return Snapshot(tracked.root, tracked.inputs, Reach.MACHINE, buffers=session.buffers)


def start_folder(session: Session, path: str) -> str:
    if os.path.isdir(path):
        return os.path.realpath(path)
    view = view_of(session, uri_of(path))
    return view.start.folder if view else project_folder(os.path.dirname(in_real_folder(path)))


def _options(request: PromptRequest, start: str) -> RenderOptions:
    return RenderOptions(
        request.agent, read_files=tuple(read_path(start, each) for each in request.read_files)
    )


def _render(snap: Snapshot, start: str, host: str, options: RenderOptions) -> Prompt:
    from agents_lsp.live.installed import ask_installed

    ask_installed(snap, host)
    return render_prompt(snap, start, host, options)
