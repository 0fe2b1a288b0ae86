"""Costs shown in the text: a lens with the prompt's size on top of a file, and a hint after each ref."""

from collections.abc import Callable
from typing import Any

from lsprotocol import types

from agents_lsp.analysis.cost import ref_costs
from agents_lsp.analysis.verdicts import Outcome, verdicts
from agents_lsp.hosts.base import Host
from agents_lsp.lsp.features.render_prompt import OPEN_PROMPT, PromptRequest, prompt_for
from agents_lsp.lsp.markup import in_tokens, short_tokens
from agents_lsp.lsp.positions import path_of
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.view import FileView, view_of
from agents_lsp.syntax.display import plural
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.storage import Kind

_SHOW_PROMPT = "agentsLsp.showPrompt"
"""The client's own command, if it has a prompt view."""
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


def register(server: Server) -> None:
    _register_lenses(server)
    _register_hints(server)


def _register_lenses(server: Server) -> None:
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
        prompt = await prompt_for(server.session, PromptRequest(path, host.id))
    except RefusalError:
        # The click gives the reason.
        return f"{host.title} prompt: cannot be rendered"
    return f"{host.title} prompt: {short_tokens(prompt.tokens)}"


def _register_hints(server: Server) -> None:
    refresher = Refresher(server, "workspace.inlay_hint.refresh_support", server.workspace_inlay_hint_refresh)

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    def hints(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        view = view_of(server.session, params.text_document.uri)
        if view is None:
            return None
        refresher.note_answer(params.text_document.uri)
        start, end = view.positions.offset(params.range.start), view.positions.offset(params.range.end)
        return [
            types.InlayHint(view.positions.position(ref.span.end), label, padding_left=True)
            for ref in view.file.refs
            if start <= ref.span.end <= end and (label := _label(view, ref))
        ]


def _label(view: FileView, ref: Ref) -> str | None:
    if ref.entry.kind not in (Kind.FILE, Kind.FOLDER):
        return None
    judged = verdicts(view.snap, view.file, ref)
    cost, *others = ref_costs(view.snap, view.start, view.file, ref)
    if not any(source.content.was_read for source in cost.sources):
        return None
    label = "~" + in_tokens(cost)
    if ref.entry.kind is Kind.FOLDER:
        label = f"{plural(len(cost.sources), 'file')}, {label}"
    # Hosts differ by a line end as a matter of course. Hover has each one's figure.
    for other in others:
        if other.host and abs(other.tokens - cost.tokens) > 1 + cost.tokens // 10:
            label += f" ({other.host.title}: ~{other.tokens:,})"
    is_lost = judged and all(each.outcome in (Outcome.DROPPED, Outcome.NOT_FOLLOWED) for each in judged)
    return "not loaded" if is_lost else label


class Refresher:
    """Clients ask again by themselves after an edit to the same document."""

    def __init__(self, server: Server, capability_path: str, refresh: Callable[[None], Any]) -> None:
        self._server, self._capability, self._refresh = server, capability_path, refresh
        self._answered: dict[str, tuple[int, int] | None] = {}
        server.on_checked.append(self._refresh_if_stale)

    def note_answer(self, uri: str) -> None:
        self._answered[uri] = self._state(uri)

    def _state(self, uri: str) -> tuple[int, int] | None:
        session = self._server.session
        document = session.document(uri)
        return (document.version, session.repository_of(document.spelled).snap.revision) if document else None

    def _refresh_if_stale(self) -> None:
        states = ((before, self._state(uri)) for uri, before in self._answered.items())
        if any(before and now and before[0] == now[0] and before[1] != now[1] for before, now in states):
            self._answered.clear()
            if capability(self._server, self._capability):
                self._refresh(None)
