"""Rendering a prompt for the client, off the event loop, and with unsaved edits."""

import asyncio
import os

from agents_lsp.analysis.discovery import project_folder
from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.lsp.positions import uri_of
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.lsp.view import view_of
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.workspace.snapshot import Reach, Snapshot


async def prompt_for(
    session: Session, path: str, host: str | None = None, agent: str | None = None
) -> Prompt:
    tracked, start = session.repository_of(path).snap, start_folder(session, path)
    host = host or enabled_hosts(tracked, start).default.id
    snap = detached_snapshot(session, tracked)
    return await asyncio.to_thread(_render, snap, start, host, RenderOptions(agent=agent))


async def live_prompt_for(session: Session, path: str, host: str | None, agent: str | None) -> Prompt:
    """Without unsaved edits, as Pi reads the disk."""
    from agents_lsp.live.ask import render_live

    tracked, start = session.repository_of(path).snap, start_folder(session, path)
    snap = Snapshot(tracked.root, tracked.inputs, Reach.MACHINE)
    return await asyncio.to_thread(render_live, snap, start, host, RenderOptions(agent=agent))


def detached_snapshot(session: Session, tracked: Snapshot) -> Snapshot:
    """Snapshots are not thread-safe, so this one shares nothing with the session's."""
    return Snapshot(tracked.root, tracked.inputs, Reach.MACHINE, buffers=session.buffers)


def start_folder(session: Session, path: str) -> str:
    if os.path.isdir(path):
        return os.path.realpath(path)
    view = view_of(session, uri_of(path))
    return view.start.folder if view else project_folder(os.path.dirname(in_real_folder(path)))


def _render(snap: Snapshot, start: str, host: str, options: RenderOptions) -> Prompt:
    from agents_lsp.live.installed import ask_installed_pi

    if host == "pi":
        ask_installed_pi(snap, start)
    return render_prompt(snap, start, host, options)
