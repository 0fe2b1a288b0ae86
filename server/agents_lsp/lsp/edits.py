"""Our edits as a workspace edit, in the richest form that the client takes."""

from collections.abc import Iterable, Sequence

from lsprotocol import types

from agents_lsp.lsp.server import Server, can_do_files, capability
from agents_lsp.model.edits import Edit
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot


def workspace_edit(
    server: Server,
    snap: Snapshot,
    edits: Iterable[Edit],
    *,
    creates: Sequence[str] = (),
    moves: Sequence[tuple[str, str]] = (),
) -> types.WorkspaceEdit:
    """The text edits name files as they are before the moves, and follow the creations."""
    session = server.session
    if (creates and not can_do_files(server, "create")) or (moves and not can_do_files(server, "rename")):
        raise RefusalError("This editor does not let a language server create or move files.")
    by_document: dict[tuple[str, int | None], list[types.TextEdit]] = {}
    for path, span, text in sorted(edits):
        # A file that is open through a link must be edited in that buffer.
        document = next(iter(session.documents_of(path)), None)
        key = (document.uri, document.version) if document else (session.uri_for(path), None)
        by_document.setdefault(key, []).append(
            types.TextEdit(session.positions(snap, path).range(span), text)
        )
    if not (creates or moves or capability(server, "workspace.workspace_edit.document_changes")):
        return types.WorkspaceEdit(changes={uri: changes for (uri, _), changes in by_document.items()})
    texts = [
        types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri, version), changes)
        for (uri, version), changes in by_document.items()
    ]
    keep = types.CreateFileOptions(ignore_if_exists=True)
    created = [types.CreateFile(session.uri_for(path), options=keep) for path in creates]
    moved = [types.RenameFile(session.uri_for(old), session.uri_for(new)) for old, new in moves]
    return types.WorkspaceEdit(document_changes=[*created, *texts, *moved])
