"""Go to definition, from a ref or a tool, and document links."""

import re

from lsprotocol import types

from agents_lsp.analysis.verdicts import verdicts
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import FileView, bundle_places, view_of
from agents_lsp.syntax.links import line_of_anchor
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.storage import Kind

_ANCHOR = re.compile(r"[#:][\w-]{1,200}")
_Jump = tuple[types.Range, list[types.Location]]


def register(server: Server) -> None:
    session = server.session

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
        return [
            types.DocumentLink(view.positions.range(ref.span), _link_target(server, view, ref))
            for ref in view.file.refs
            if ref.entry.kind is Kind.FILE
        ]


def _from_ref(session: Session, params: types.DefinitionParams) -> _Jump | None:
    view = view_of(session, params.text_document.uri)
    ref = view.ref_at(params.position) if view else None
    if view is None or ref is None:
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
    anchor = _ANCHOR.match(view.file.content.text, ref.span.end)
    return line_of_anchor(view.snap.lines(ref.target), anchor[0][1:]) if anchor else 0


def _line_range(line: int) -> types.Range:
    return types.Range(types.Position(line, 0), types.Position(line, 0))
