"""Find references: who pulls in the file that a ref names, or else the file that the cursor is in."""

import asyncio
import os

from lsprotocol import types

from agents_lsp.analysis.referrers import all_starts, referrers
from agents_lsp.lsp.positions import path_of
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import view_of
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot

_STARTS_A_SLICE = 4


def register(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    async def references(params: types.ReferenceParams) -> list[types.Location] | None:
        # No text declares a file, so `includeDeclaration` has nothing to add.
        session, spelled = server.session, path_of(params.text_document.uri)
        if spelled is None:
            return None
        view = view_of(session, params.text_document.uri)
        meant = view and (view.ref_at(params.position) or view.import_at(params.position))
        real = os.path.realpath(meant.target if meant else spelled)
        found: dict[tuple[str, Span], Snapshot] = {}
        for snap in snapshots_in_view(session, spelled):
            await _load_in_slices(snap)
            found |= dict.fromkeys(referrers(snap, real), snap)
        return [
            types.Location(session.uri_for(path), session.positions(found[path, span], path).range(span))
            for path, span in sorted(found)
        ]


async def _load_in_slices(snap: Snapshot) -> None:
    """This takes seconds in a large repository. The snapshot has its own copy of the buffers."""
    for count, _ in enumerate(all_starts(snap), 1):
        if count % _STARTS_A_SLICE == 0:
            await asyncio.sleep(0)


def snapshots_in_view(session: Session, *spelled: str) -> list[Snapshot]:
    """One for each repository in the workspace or around these paths. Refs can cross between them."""
    repositories = [*session.repositories, *map(session.repository_of, spelled)]
    unique = {(each.snap.root, each.snap.inputs.only): each.snap for each in repositories}
    return [snap.widened() for snap in unique.values()]
