"""Hover on a ref: what it names, what each host does with it, and the text. Or on a path, key or tool."""

import os
from collections.abc import Sequence
from itertools import islice

from lsprotocol import types

from agents_lsp.analysis.cost import RefCost, fit_of, new_ref_cost, ref_costs
from agents_lsp.analysis.notation import locate
from agents_lsp.analysis.verdicts import Outcome, Verdict, readings_by_use, verdict, why_left_out
from agents_lsp.hosts.base import Host
from agents_lsp.lsp.features.config_file import config_at, describe_setting
from agents_lsp.lsp.features.frontmatter import describe_key_at
from agents_lsp.lsp.markup import Markup, in_tokens, measure, show_text
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.view import FileView, bundle_places, view_of
from agents_lsp.model.sources import Import, Skip
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_MOST_LINES = 80
_MOST_LISTED = 50
_FITS = {True: "fits whole", False: "does not fit whole", None: "may or may not fit"}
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
        config = config_at(server.session, params.text_document.uri)
        where = describe_setting(page, config, params.position) if config else _on_ref(server, page, params)
        where = where or await _on_tool(server, page, params)
        return types.Hover(page.content(), where) if where else None


def _on_ref(server: Server, page: Markup, params: types.HoverParams) -> types.Range | None:
    view = view_of(server.session, params.text_document.uri)
    if view is None:
        return None
    meant = view.ref_at(params.position)
    ref = meant or _as_ref(view.snap, view.import_at(params.position))
    if ref is None:
        return _on_path(page, view, params.position) or describe_key_at(page, view, params.position)
    _describe(page, view, ref, is_meant=meant is not None)
    return view.positions.range(ref.span)


def _on_path(page: Markup, view: FileView, position: types.Position) -> types.Range | None:
    if (named := view.path_at(position)) is None:
        return None
    snap, target = view.snap, named.target
    kind, is_secret = snap.entry(target).kind, snap.is_secret(target)
    summary = "holds credentials, so its content is withheld" if is_secret else f"is {kind.value}"
    page.title(snap.label(target), summary)
    if kind is Kind.FILE and not is_secret:
        page.paragraph("A path in backticks loads nothing. The model has to read the file itself.")
        show_text(page, target, snap.read(target), _MOST_LINES)
    elif kind is Kind.FOLDER and not is_secret:
        _show_folder(page, view, target, None)
    return view.positions.range(named.mention.span)


async def _on_tool(server: Server, page: Markup, params: types.HoverParams) -> types.Range | None:
    if not (places := bundle_places(server.session, params.text_document.uri)):
        return None
    from agents_lsp.lsp.features.bundles import describe_tool_at

    return await describe_tool_at(page, server.session, places, params.position)


def _as_ref(snap: Snapshot, found: Import | None) -> Ref | None:
    return Ref(found.span, found.spelling, found.target, snap.entry(found.target)) if found else None


def _describe(page: Markup, view: FileView, ref: Ref, *, is_meant: bool) -> None:
    snap, kind = view.snap, ref.entry.kind
    judged = [verdict(snap, reading, ref) for reading in readings_by_use(view.start, view.file)]
    if kind is Kind.MISSING:
        page.title(ref.name, "does not exist. It was looked for at:")
        # No host looks beside a definition, whatever its author meant.
        bases = [view.file.base] if view.file.definition else view.file.bases
        page.items(dict.fromkeys(f"`{locate(snap, view.file, base, ref.name)}`" for base in bases))
        page.paragraph("So the model gets no text for it:")
        page.items(_host_line(view, host, judged) for host in view.hosts)
        return
    loaded = next((each.found for each in judged if each.found and each.found.files), None)
    costs = ref_costs(snap, view.start, view.file, ref)
    # The figures are another host's if the leading one does not load the ref.
    sender = costs[0].host
    whose = f" in {sender.title}" if sender and sender is not view.hosts[0] else ""
    if snap.is_secret(ref.target):
        summary = "holds credentials, so its content is withheld"
    elif kind is Kind.FILE:
        summary = f"· {measure(costs[0], with_tokens=not whose)}"
    elif kind is Kind.FOLDER and loaded:
        summary = f"· {plural(len(loaded.files), 'file')} · {measure(costs[0], with_tokens=not whose)}"
    else:
        summary = f"is {kind.value}"
    page.title(snap.label(ref.target), summary)
    if ref.entry.real != ref.target:
        page.paragraph(f"Through a symbolic link, this is {code(snap.label(ref.entry.real))}.")
    if not is_meant:
        page.paragraph("This does not look like a ref, but it is taken for one.")
    page.items(_host_line(view, host, judged, costs) for host in view.hosts)
    if snap.is_secret(ref.target):
        return
    if whose:
        page.paragraph(f"Its size{whose}: {measure(costs[0])}.")
    if fit := fit_of(snap, view.start, view.file, costs[0]):
        room = f"about {plural(fit.room, 'token')} of {fit.budget.limit:,} ({fit.budget.origin})"
        page.paragraph(f"It {_FITS[fit.fits]}{whose}: the rest of the prompt leaves {room}.")
    if kind is Kind.FILE:
        show_text(page, ref.target, snap.read(ref.target), _MOST_LINES)
    elif kind is Kind.FOLDER:
        _show_folder(
            page, view, ref.target, loaded or next((each.found for each in judged if each.found), None)
        )


def _host_line(view: FileView, host: Host, judged: list[Verdict], costs: Sequence[RefCost] = ()) -> str:
    own = next((each for each in judged if each.reading.host is host), None)
    if own is None:
        skip = why_left_out(view.start, view.file, host)
        reason = f": {skip.reason}" if skip else ""
        return f"{host.title} does not read {code(view.snap.label(view.file.path))} at all{reason}."
    line = f"{host.title} {_OUTCOMES[own.outcome]}{f': {own.reason}' if own.reason else ''}."
    cost = next((each for each in costs if each.host is host), None)
    if cost and in_tokens(cost) != in_tokens(costs[0]):
        line += f" It sends about {in_tokens(cost)}."
    if own.found and own.found.is_replaced:
        line += " It sends an error comment in place of the ref."
    assumption = own.reading.load.assumption if own.outcome is Outcome.LOADS else None
    return f"{line} {assumption}" if assumption else line


def _show_folder(page: Markup, view: FileView, folder: str, found: Import | None) -> None:
    if found and found.files:
        page.paragraph("In load order:")
        page.items((_member(view, path) for path in found.files[:_MOST_LISTED]), numbered=True)
        _say_how_many_more(page, len(found.files))
    elif not (found and found.left_out) and (names := view.snap.names(folder)):
        page.paragraph("It holds:")
        page.items(map(code, islice(sorted(names), _MOST_LISTED)))
        _say_how_many_more(page, len(names))
    if found and found.left_out:
        page.paragraph("Left out:")
        page.items(map(_left_out, found.left_out[:_MOST_LISTED]))
        _say_how_many_more(page, len(found.left_out))


def _member(view: FileView, path: str) -> str:
    cost = new_ref_cost(view.snap, view.start, view.file, path)
    size = "withheld" if cost.sources[0].content.is_secret else measure(cost)
    return f"{code(os.path.basename(path))} · {size}"


def _left_out(skip: Skip) -> str:
    return f"{code(os.path.basename(skip.path))}: {skip.reason}"


def _say_how_many_more(page: Markup, count: int) -> None:
    if count > _MOST_LISTED:
        page.paragraph(f"… and {count - _MOST_LISTED:,} more.")
