"""After each ref, what it costs."""

from lsprotocol import types

from agents_lsp.hosts.starts import Outcome, verdicts
from agents_lsp.lsp.previews import short_tokens, tokens_in
from agents_lsp.lsp.refresh import Refresher
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.view import FileView, view_of
from agents_lsp.syntax.display import plural
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.storage import Kind


def register(server: Server) -> None:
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
    files = next((each.found.files for each in judged if each.found and each.found.files), (ref.target,))
    contents = [content for path in files if (content := view.snap.read(path)).was_read]
    if not contents:
        return None
    label = short_tokens(tokens_in(contents))
    if ref.entry.kind is Kind.FOLDER:
        label = f"{plural(len(files), 'file')}, {label}"
    is_lost = judged and all(each.outcome in (Outcome.DROPPED, Outcome.NOT_FOLLOWED) for each in judged)
    return "not loaded" if is_lost else label
