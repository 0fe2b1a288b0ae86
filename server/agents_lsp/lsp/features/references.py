"""Find references: who pulls in the file that a ref names, or else the file that the cursor is in."""

import os

from lsprotocol import types

from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.uris import path_of
from agents_lsp.lsp.view import view_of
from agents_lsp.rules.referrers import referrers
from agents_lsp.workspace.snapshot import Snapshot


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def references(params: types.ReferenceParams) -> list[types.Location] | None:
        # No text declares a file, so `includeDeclaration` has nothing to add.
        session, spelled = server.session, path_of(params.text_document.uri)
        if spelled is None:
            return None
        view = view_of(session, params.text_document.uri)
        meant = view and (view.ref_at(params.position) or view.import_at(params.position))
        real = os.path.realpath(meant.target if meant else spelled)
        found = {
            place: snap for snap in snapshots_in_view(session, spelled) for place in referrers(snap, real)
        }
        return [
            types.Location(session.uri_for(path), session.positions(found[path, span], path).range(span))
            for path, span in sorted(found)
        ]


def snapshots_in_view(session: Session, *spelled: str) -> list[Snapshot]:
    """One for each repository in the workspace or around these paths. Refs can cross between them."""
    repositories = [*session.repositories, *map(session.repository_of, spelled)]
    unique = {(each.snap.root, each.snap.inputs.only): each.snap for each in repositories}
    return [snap.widened() for snap in unique.values()]
