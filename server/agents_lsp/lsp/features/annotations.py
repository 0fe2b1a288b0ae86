"""Costs shown in the text: lenses on top of a file that say when it is sent, and a hint after each ref."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from agents_lsp.analysis.cost import file_cost, ref_costs
from agents_lsp.analysis.render import when_sent
from agents_lsp.analysis.sending import Sending, sendings
from agents_lsp.analysis.verdicts import Outcome, verdicts
from agents_lsp.hosts.base import Host
from agents_lsp.lsp.features.render_prompt import OPEN_PROMPT, PromptRequest, prompt_for, request_json
from agents_lsp.lsp.markup import in_tokens, only_elsewhere, short_tokens
from agents_lsp.lsp.positions import path_of
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.view import FileView, view_of
from agents_lsp.model.sources import Skip, Why
from agents_lsp.syntax.display import listed, plural, printable
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.storage import Kind

_SHOW_PROMPT = "agentsLsp.showPrompt"
"""The client's own command, if it has a prompt view."""
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
_NOT_SENT = {
    **dict.fromkeys([Why.UNSEEN, Why.LIMIT], "may or may not send it"),
    **dict.fromkeys([Why.UNTRUSTED, Why.APPROVAL], "does not send it yet"),
    Why.ALREADY_SENT: "sends it under another path",
}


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
        # The view is not good after a wait, so all that reads it comes first.
        found = [
            (each.load.host, _title(each), _argument(server, uri, view, each))
            for each in sendings(view.snap, view.start, view.file)
        ]
        return [
            types.CodeLens(
                _TOP, types.Command(title or await _total(server, path, host), command, arguments=[argument])
            )
            for host, title, argument in found
        ]


def _argument(server: Server, uri: str, view: FileView, sending: Sending) -> dict[str, Any]:
    """For `agentsLsp.renderPrompt`, to show the file as it is sent."""
    start = uri if sending.load.start == view.start.folder else server.session.uri_for(sending.load.start)
    return request_json(server.session, start, sending.load.host, sending.options)


def _title(sending: Sending) -> str | None:
    """None for a file that is sent at the start, whose lens gives the whole prompt."""
    load, source, listing = sending.load, sending.source, sending.listing_tokens
    host = load.host.title + " from the root" * sending.is_from_root
    if isinstance(source, Skip):
        title = f"{host} {_NOT_SENT.get(source.why, 'never sends it')}: {source.reason}"
    elif source.is_at_start:
        return None
    else:
        title = f"{host}: ~{in_tokens(file_cost(load, source))} {when_sent(load, source)}"
        if listing is not None:
            title += (
                f" ({short_tokens(listing)})"
                if source.listed_on
                else f"; {short_tokens(listing)} listed at the start"
            )
        elif source.name:
            title += "; not listed"
        if sending.awaits_no_file:
            title += "; no file matches"
    return printable(redact(title))


async def _total(server: Server, path: str, host: Host) -> str:
    try:
        prompt = await prompt_for(server.session, PromptRequest(path, host.id))
    except RefusalError:
        # The click gives the reason.
        return f"{host.title} prompt: cannot be rendered"
    title = f"{host.title} prompt: {short_tokens(prompt.tokens)}"
    if not prompt.listed:
        return title
    counts = listed([plural(count, kind) for kind, count in Counter(x.kind for x in prompt.listed).items()])
    if prompt.listed_tokens:
        return f"{title}, and ~{prompt.listed_tokens:,} to list {counts}"
    return f"{title}, of which ~{sum(each.tokens for each in prompt.listed):,} list {counts}"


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
    if cost.host and cost.host is not (lead := view.hosts[0]):
        is_open = any(each.reading.host is lead and each.outcome is Outcome.UNKNOWN for each in judged)
        return only_elsewhere(lead, [cost, *others], "perhaps not loaded" if is_open else "not loaded")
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
