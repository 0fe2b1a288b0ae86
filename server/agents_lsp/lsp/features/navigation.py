"""Go to definition, document links, and references to a file or a tool."""

import os
from functools import partial

from lsprotocol import types

from agents_lsp.analysis.anchors import headings_of
from agents_lsp.analysis.named_paths import named_paths
from agents_lsp.analysis.referrers import referrers
from agents_lsp.analysis.verdicts import verdicts
from agents_lsp.lsp.positions import path_of
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import FileView, bundle_places, view_of
from agents_lsp.lsp.work import Later, on_current_text
from agents_lsp.syntax.headings import anchor_at, line_of_anchor
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_Jump = tuple[types.Range, list[types.Location]]


def register(server: Server) -> None:
    session = server.session
    _register_references(server)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def definition(params: types.DefinitionParams) -> list[types.Location] | list[types.LocationLink] | None:
        found = _from_ref(session, params) or _from_tool(session, params)
        if found is None:
            return None
        origin, places = found
        if capability(server, "text_document.definition.link_support"):
            return [types.LocationLink(each.uri, each.range, each.range, origin) for each in places] or None
        return places or None

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
    def links(params: types.DocumentLinkParams) -> list[types.DocumentLink] | None:
        view = view_of(session, params.text_document.uri)
        if view is None:
            return None
        named = (each.as_ref(view.snap) for each in named_paths(view.snap, view.file))
        return [
            types.DocumentLink(view.positions.range(ref.span), _link_target(server, view, ref))
            for ref in (*view.file.refs, *named)
            if ref.entry.kind is Kind.FILE
        ]


def _from_ref(session: Session, params: types.DefinitionParams) -> _Jump | None:
    view = view_of(session, params.text_document.uri)
    if view is None:
        return None
    ref = view.ref_at(params.position)
    if ref is None and (named := view.path_at(params.position)) and view.snap.is_file(named.target):
        ref = named.as_ref(view.snap)
    if ref is None:
        return None
    return view.positions.range(ref.span), [
        types.Location(session.uri_for(path), _line_range(_anchored_line(view, ref)))
        for path in _files_of(view, ref)
    ]


def _from_tool(session: Session, params: types.DefinitionParams) -> _Jump | None:
    if not (places := bundle_places(session, params.text_document.uri)):
        return None
    from agents_lsp.lsp.features.bundles import tool_definitions

    return tool_definitions(session, places, params.position)


def _files_of(view: FileView, ref: Ref) -> list[str]:
    if ref.entry.kind is not Kind.FOLDER:
        return [ref.target] if ref.entry.kind is Kind.FILE else []
    found = (each.found for each in verdicts(view.snap, view.file, ref) if each.found)
    return list(dict.fromkeys(path for each in found for path in each.files))


def _link_target(server: Server, view: FileView, ref: Ref) -> str:
    line = _anchored_line(view, ref)
    return server.session.uri_for(ref.target) + (f"#L{line + 1}" if line else "")


def _anchored_line(view: FileView, ref: Ref) -> int:
    text, end = view.file.content.text, ref.span.end
    anchor = anchor_at(text, end + 1) if text.startswith(("#", ":"), end) else ""
    if not anchor:
        return 0
    return line_of_anchor(view.snap.lines(ref.target), headings_of(view.snap, ref.target), text[end] + anchor)


def _line_range(line: int) -> types.Range:
    return types.Range(types.Position(line, 0), types.Position(line, 0))


def _register_references(server: Server) -> None:
    session = server.session

    @server.long_feature(types.TEXT_DOCUMENT_REFERENCES, "Finding references")
    def references(params: types.ReferenceParams) -> Later[list[types.Location]] | None:
        spelled = path_of(params.text_document.uri)
        if spelled is None:
            return None
        view = view_of(session, params.text_document.uri)
        meant = view and (view.ref_at(params.position) or view.import_at(params.position))
        if not meant and (places := bundle_places(session, params.text_document.uri)):
            from agents_lsp.lsp.features.tool_names import tool_references

            if named := tool_references(session, places, params):
                return named
        if view and meant and view.snap.is_remote(meant.target):
            return None
        # No text declares a file, so `includeDeclaration` has nothing to add.
        return partial(_references_to, session, spelled, os.path.realpath(meant.target if meant else spelled))


async def _references_to(session: Session, spelled: str, real: str) -> list[types.Location]:
    _, found = await on_current_text(
        snapshots_in_view(session, spelled),
        session.buffers,
        lambda views: {place: snap for snap in views for place in referrers(snap, real)},
    )
    return [
        types.Location(session.uri_for(path), session.positions(found[path, span], path).range(span))
        for path, span in sorted(found)
    ]


def snapshots_in_view(session: Session, *spelled: str) -> list[Snapshot]:
    """That of each repository in the workspace or around these paths. Refs can cross between them."""
    repositories = [*session.repositories, *map(session.repository_of, spelled)]
    return [*{(each.snap.root, each.snap.inputs.only): each.snap for each in repositories}.values()]
