"""Hover on a ref: what it names, what each host does with it, and the text. Or on a tool."""

import os
from itertools import islice

from lsprotocol import types

from agents_lsp.analysis.verdicts import Outcome, Verdict, verdicts
from agents_lsp.lsp.bundles import tool_at
from agents_lsp.lsp.fit import describe_fit
from agents_lsp.lsp.markup import Markup
from agents_lsp.lsp.previews import measure, show_text
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.view import FileView, view_of
from agents_lsp.model.sources import Host, Import, Skip
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace.refs import Ref, target_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_MOST_LINES = 80
_MOST_LISTED = 50
_OUTCOMES = {
    Outcome.LOADS: "loads it",
    Outcome.DROPPED: "does not load it",
    Outcome.NOT_FOLLOWED: "does not load it",
    Outcome.UNKNOWN: "may or may not load it",
}


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        page = Markup(capability(server, "text_document.hover.content_format"))
        where = _on_ref(server, page, params) or await _on_tool(server, page, params)
        return types.Hover(page.content(), where) if where else None


def _on_ref(server: Server, page: Markup, params: types.HoverParams) -> types.Range | None:
    view = view_of(server.session, params.text_document.uri)
    if view is None:
        return None
    meant = view.ref_at(params.position)
    ref = meant or _as_ref(view.snap, view.import_at(params.position))
    if ref is None:
        return None
    _describe(page, view, ref, is_meant=meant is not None)
    return view.positions.range(ref.span)


async def _on_tool(server: Server, page: Markup, params: types.HoverParams) -> types.Range | None:
    found = tool_at(server.session, params.text_document.uri, params.position)
    if found is None:
        return None
    from agents_lsp.lsp.features.tool_hover import describe_tools

    view, mention = found
    await describe_tools(page, server.session, view, mention)
    return view.positions.range(mention.span)


def _as_ref(snap: Snapshot, found: Import | None) -> Ref | None:
    return Ref(found.span, found.spelling, found.target, snap.entry(found.target)) if found else None


def _describe(page: Markup, view: FileView, ref: Ref, *, is_meant: bool) -> None:
    snap, kind, judged = view.snap, ref.entry.kind, verdicts(view.snap, view.file, ref)
    if kind is Kind.MISSING:
        page.title(ref.name, "does not exist. It was looked for at:")
        page.items(dict.fromkeys(f"`{target_of(snap, base, ref.name)}`" for base in view.file.bases))
        page.paragraph("So the model gets no text for it:")
        page.items(_host_line(view, host, judged) for host in view.start.enabled.hosts)
        return
    loaded = next((each.found for each in judged if each.found and each.found.files), None)
    if snap.is_secret(ref.target):
        summary = "holds credentials, so its content is withheld"
    elif kind is Kind.FILE:
        summary = f"· {measure([snap.read(ref.target)])}"
    elif kind is Kind.FOLDER and loaded:
        summary = f"· {plural(len(loaded.files), 'file')} · {measure([*map(snap.read, loaded.files)])}"
    else:
        summary = f"is {kind.value}"
    page.title(snap.label(ref.target), summary)
    if ref.entry.real != ref.target:
        page.paragraph(f"Through a symbolic link, this is {code(snap.label(ref.entry.real))}.")
    if not is_meant:
        page.paragraph("This does not look like a ref, but it is taken for one.")
    page.items(_host_line(view, host, judged) for host in view.start.enabled.hosts)
    if snap.is_secret(ref.target):
        return
    files = loaded.files if loaded else (ref.target,) * (kind is Kind.FILE)
    if files and (fit := describe_fit(view, files)):
        page.paragraph(fit)
    if kind is Kind.FILE:
        show_text(page, ref.target, snap.read(ref.target), _MOST_LINES)
    elif kind is Kind.FOLDER:
        _show_folder(
            page, snap, ref.target, loaded or next((each.found for each in judged if each.found), None)
        )


def _host_line(view: FileView, host: Host, judged: list[Verdict]) -> str:
    verdict = next((each for each in judged if each.reading.host is host), None)
    if verdict is None:
        skips = (skip for load in view.start.loads if load.host is host for skip in load.skipped)
        reason = next((f": {skip.reason}" for skip in skips if skip.path == view.file.path), "")
        return f"{host.title} does not read {code(view.snap.label(view.file.path))} at all{reason}."
    line = f"{host.title} {_OUTCOMES[verdict.outcome]}{f': {verdict.reason}' if verdict.reason else ''}."
    if verdict.found and verdict.found.is_replaced:
        line += " It sends an error comment in place of the ref."
    assumption = verdict.reading.load.assumption if verdict.outcome is Outcome.LOADS else None
    return f"{line} {assumption}" if assumption else line


def _show_folder(page: Markup, snap: Snapshot, folder: str, found: Import | None) -> None:
    if found and found.files:
        page.paragraph("In load order:")
        page.items((_member(snap, path) for path in found.files[:_MOST_LISTED]), numbered=True)
        _say_how_many_more(page, len(found.files))
    elif not (found and found.left_out) and (names := snap.names(folder)):
        page.paragraph("It holds:")
        page.items(map(code, islice(sorted(names), _MOST_LISTED)))
        _say_how_many_more(page, len(names))
    if found and found.left_out:
        page.paragraph("Left out:")
        page.items(map(_left_out, found.left_out[:_MOST_LISTED]))
        _say_how_many_more(page, len(found.left_out))


def _member(snap: Snapshot, path: str) -> str:
    content = snap.read(path)
    return f"{code(os.path.basename(path))} · {'withheld' if content.is_secret else measure([content])}"


def _left_out(skip: Skip) -> str:
    return f"{code(os.path.basename(skip.path))}: {skip.reason}"


def _say_how_many_more(page: Markup, count: int) -> None:
    if count > _MOST_LISTED:
        page.paragraph(f"… and {count - _MOST_LISTED:,} more.")
