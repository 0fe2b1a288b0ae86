"""Renaming a ref or a path moves its file, and moving a file in the editor rewrites what names it."""

import os
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from lsprotocol import types

from agents_lsp.analysis.movable import broken_links, movable_path, move_for
from agents_lsp.analysis.move_index import signs_of_concern
from agents_lsp.analysis.moves import Rewrite, rewrites_for
from agents_lsp.analysis.named_paths import is_ambiguous
from agents_lsp.analysis.notation import base_of
from agents_lsp.lsp.edits import workspace_edit
from agents_lsp.lsp.features.navigation import snapshots_in_view
from agents_lsp.lsp.positions import path_of
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import in_real_folder
from agents_lsp.lsp.view import FileView, bundle_places, view_of
from agents_lsp.lsp.work import Later, any_in_slices, on_current_text, outdated
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.moves import Moves
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot

_ANY_PATH = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")]
)
# Too short for a person to drop a rename and then make the same move by hand.
_ECHO_SECONDS = 3
_MOST_NAMED = 5


class _Offer(NamedTuple):
    """The last rename that we answered. Some editors announce its move as if the user had made it."""

    moves: Moves
    rewrites: list[Rewrite]
    made_at: float

    def is_echoed_by(self, snap: Snapshot, moves: Moves) -> bool:
        # The editor may not have told us yet of the text that it has changed.
        return moves.new_by_old == self.moves.new_by_old and (
            time.monotonic() - self.made_at < _ECHO_SECONDS
            or any(snap.read(each.path).text == each.text for each in self.rewrites)
        )


class _Renamed(NamedTuple):
    ref: Ref
    base: str
    is_path: bool = False
    """A path in backticks or in a command, which has no `@`."""


def register(server: Server) -> None:
    session = server.session
    offer: _Offer | None = None

    @server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
        view = view_of(session, params.text_document.uri)
        if view is None or (found := _renamed_at(view, params.position)) is None:
            return _prepare_tool_rename(server, params)
        ref = found.ref
        movable_path(view.snap, ref)
        # Editors drop a range that does not hold the cursor, which may be on the `@`.
        start = min(ref.span.start + (not found.is_path), view.positions.offset(params.position))
        return types.PrepareRenamePlaceholder(view.positions.range(Span(start, ref.span.end)), ref.name)

    @server.long_feature(types.TEXT_DOCUMENT_RENAME, "Renaming")
    def rename(params: types.RenameParams) -> Later[types.WorkspaceEdit] | None:
        view = view_of(session, params.text_document.uri)
        if view is None or (found := _renamed_at(view, params.position)) is None:
            return _rename_tool(server, params)
        # In a path, unlike in a ref, a leading `/` is the repository's root.
        is_rooted = found.is_path and params.new_name.startswith("/")
        base, typed = (view.snap.root, params.new_name[1:]) if is_rooted else (found.base, params.new_name)
        old, new = move_for(view.snap, view.file, found.ref, base, typed)
        if old == new:
            return None
        _check_editor_can_move(server, view.snap, old, new)
        moves, file = Moves([(old, new)]), view.file

        async def rewrite() -> types.WorkspaceEdit:
            nonlocal offer
            tracked = snapshots_in_view(session, file.path)
            views, (rewrites, damage) = await on_current_text(tracked, session.buffers, partial(_plan, moves))
            snap = next((each for each in views if each.root == view.snap.root), views[0])
            if damage:
                raise RefusalError(f"{damage} Nothing was renamed.")
            if warning := _warning(snap, rewrites):
                raise RefusalError(f"{warning} Choose another name.")
            edits = [edit for each in rewrites for edit in each.edits]
            if found.is_path and all((each.path, each.span) != (file.path, found.ref.span) for each in edits):
                if snap.read(file.path).text != file.content.text:
                    raise outdated()
                raise RefusalError(f"{code(params.new_name)} cannot be written here. Nothing was renamed.")
            answer = workspace_edit(server, snap, edits, moves=[(old, new)])
            offer = _Offer(moves, rewrites, time.monotonic())
            _note_unseen(server, tracked)
            return answer

        return rewrite

    @server.long_feature(types.WORKSPACE_WILL_RENAME_FILES, "Updating refs", _ANY_PATH)
    def will_rename_files(params: types.RenameFilesParams) -> Later[types.WorkspaceEdit | None] | None:
        nonlocal offer
        spelled = [(path_of(each.old_uri), path_of(each.new_uri)) for each in params.files]
        pairs = [(old, new) for old, new in spelled if old and new]
        if not pairs:
            return None
        moves = Moves((in_real_folder(old), in_real_folder(new)) for old, new in pairs)
        tracked, last, offer = snapshots_in_view(session, *(old for old, _ in pairs)), offer, None
        if last and last.is_echoed_by(tracked[0].widened(), moves):
            return None
        return partial(_follow_moves, server, tracked, moves)


async def _follow_moves(server: Server, tracked: list[Snapshot], moves: Moves) -> types.WorkspaceEdit | None:
    _note_unseen(server, tracked)
    buffers = server.session.buffers
    before = dict(buffers)
    signs = (sign for snap in tracked for sign in signs_of_concern(snap, moves))
    if not await any_in_slices(signs) and before == buffers:
        return None
    (snap, *_), (rewrites, damage) = await on_current_text(tracked, buffers, partial(_plan, moves))
    if warning := " ".join(filter(None, (damage, _warning(snap, rewrites)))):
        # The editor moves the files whatever we answer.
        server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, warning))
    edits = [edit for each in rewrites if not each.obstacle for edit in each.edits]
    return workspace_edit(server, snap, edits) if edits else None


def _prepare_tool_rename(
    server: Server, params: types.PrepareRenameParams
) -> types.PrepareRenamePlaceholder | None:
    if not (places := bundle_places(server.session, params.text_document.uri)):
        return None
    from agents_lsp.lsp.features.tool_names import prepare_tool_rename

    return prepare_tool_rename(places, params.position)


def _rename_tool(server: Server, params: types.RenameParams) -> Later[types.WorkspaceEdit] | None:
    if not (places := bundle_places(server.session, params.text_document.uri)):
        return None
    from agents_lsp.lsp.features.tool_names import rename_tool

    if answer := rename_tool(server, places, params):
        _note_unseen(server, [places[0].snap])
    return answer


def _renamed_at(view: FileView, position: types.Position) -> _Renamed | None:
    if ref := view.ref_at(position):
        return _Renamed(ref, base_of(view.snap, view.file, ref))
    if (named := view.path_at(position)) is None:
        return None
    if is_ambiguous(view.snap, view.file, named):
        raise RefusalError(f"{code(named.mention.name)} could mean several files. Move the file itself.")
    return _Renamed(named.as_ref(view.snap), named.base, is_path=True)


def _check_editor_can_move(server: Server, snap: Snapshot, old: str, new: str) -> None:
    """A move that fails in the editor would leave the refs rewritten and the file where it was."""
    if not os.path.lexists(old):
        raise RefusalError(f"{code(snap.label(old))} is not on disk yet. Save it first.")
    folder = os.path.dirname(new)
    if server.client_info and server.client_info.name == "helix" and not snap.is_folder(folder):
        raise RefusalError(
            f"Helix moves files only to folders that exist. Create {code(snap.label(folder))}."
        )


def _plan(moves: Moves, snapshots: Sequence[Snapshot]) -> tuple[list[Rewrite], str]:
    """The rewrites and the damage. A file that several repositories reach is left to the first."""
    by_path = {each.path: each for snap in reversed(snapshots) for each in rewrites_for(snap, moves)}
    rewrites = [*by_path.values()]
    return rewrites, _damage(snapshots, moves, rewrites)


def _damage(snapshots: Sequence[Snapshot], moves: Moves, rewrites: list[Rewrite]) -> str:
    """What the moves break that no edit of ours can mend."""
    label = snapshots[0].label
    links = dict.fromkeys(link for snap in snapshots for link in broken_links(snap, moves))
    sentences = [f"The move breaks the symbolic link {code(label(link))}." for link in links]
    sentences += [
        f"The paths in {code(label(each.path))} cannot be updated: it {each.obstacle}."
        for each in rewrites
        if each.obstacle
    ]
    more = len(sentences) - _MOST_NAMED
    return " ".join(sentences[:_MOST_NAMED]) + (f" There are {more:,} more like these." if more > 0 else "")


def _note_unseen(server: Server, snapshots: Sequence[Snapshot]) -> None:
    for root in (snap.root for snap in snapshots if snap.shared.is_sparse()):
        message = f"{root} is a sparse checkout. Refs in the files that it leaves out were not updated."
        server.log_once(message, types.MessageType.Warning)


def _warning(snap: Snapshot, rewrites: list[Rewrite]) -> str | None:
    for each in rewrites:
        if each.unverified:
            ref, holder = code(each.unverified[0]), code(snap.label(each.path))
            return f"No spelling of {ref} is known to load in every agent that reads {holder}."
    return None
