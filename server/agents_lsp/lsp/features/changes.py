"""The commands behind a client's diff view of the prompt. Git is run off the event loop."""

import os
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from agents_lsp.analysis.render import host_for
from agents_lsp.lsp.features.render_prompt import parse_request, render_options, start_folder
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.work import in_thread
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.syntax.display import listed
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.snapshot import Inputs
from agents_lsp.workspace.tree import git_root


def register(server: Server) -> None:
    session = server.session

    @server.command("agentsLsp.promptChanges", "Comparing the prompts")
    async def prompt_changes(*arguments: Any) -> dict[str, Any]:
        request = parse_request(session, arguments)
        revision = arguments[0].get("revision") or "HEAD"
        if not isinstance(revision, str):
            raise JsonRpcInvalidParams('"revision" must be the name of a branch, a tag or a commit.')
        start = start_folder(session, request.path)
        host = host_for(session.repository_of(request.path).snap, start, request.host).id
        options, buffers = render_options(request, start), dict(session.buffers)
        return await in_thread(lambda: _changes(revision, start, session.inputs, host, options, buffers))

    @server.command("agentsLsp.branches")
    async def branches(*arguments: Any) -> list[str]:
        from agents_lsp.workspace.git import branch_names

        root = git_root(os.path.realpath(parse_request(session, arguments, must_exist=False).path))
        return await in_thread(lambda: branch_names(root)) if root else []


def _changes(
    revision: str, start: str, inputs: Inputs, host: str, options: RenderOptions, buffers: dict[str, str]
) -> dict[str, Any]:
    from agents_lsp.analysis.diff import changes_since
    from agents_lsp.live.pi.installed import ask_installed

    changes = changes_since(revision, start, inputs, host, options, ask_installed, buffers)
    others = listed([each.title for each in changes.changed_for], most=100)
    notes = [*[f"Something did change for {others}."] * bool(others), *map(redact, changes.notes)]
    before, after = changes.whole_texts()
    return {"revision": revision, "before": before, "after": after, "notes": notes}
