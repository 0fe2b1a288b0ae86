"""On top of an instruction file, the size of the prompt that it is part of. A click opens the prompt."""

from lsprotocol import types

from agents_lsp.hosts.model import Host
from agents_lsp.lsp.features.render_prompt import OPEN_PROMPT
from agents_lsp.lsp.previews import short_tokens
from agents_lsp.lsp.prompts import prompt_for
from agents_lsp.lsp.refresh import Refresher
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.uris import path_of
from agents_lsp.lsp.view import view_of
from agents_lsp.workspace.limits import RefusalError, estimate_tokens

_SHOW_PROMPT = "agentsLsp.showPrompt"
"""The client's own command, if it has a prompt view."""
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


def register(server: Server) -> None:
    refresher = Refresher(server, "workspace.code_lens.refresh_support", server.workspace_code_lens_refresh)

    def tell_prompt_view() -> None:
        if server.has_prompt_view:
            server.protocol.notify("agentsLsp/didChange", {})

    server.on_checked.append(tell_prompt_view)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def lenses(params: types.CodeLensParams) -> list[types.CodeLens] | None:
        uri = params.text_document.uri
        path, view = path_of(uri), view_of(server.session, uri)
        if path is None or view is None:
            return None
        refresher.note_answer(uri)
        command = _SHOW_PROMPT if server.has_prompt_view else OPEN_PROMPT
        return [
            types.CodeLens(
                _TOP,
                types.Command(
                    await _title(server, path, host), command, arguments=[{"uri": uri, "host": host.id}]
                ),
            )
            for host in (reading.host for reading in view.file.readings)
        ]


async def _title(server: Server, path: str, host: Host) -> str:
    try:
        prompt = await prompt_for(server.session, path, host.id)
    except RefusalError:
        # The click gives the reason.
        return f"{host.title} prompt: cannot be rendered"
    return f"{host.title} prompt: {short_tokens(estimate_tokens(prompt.text))}"
