"""Quick fixes, "ignore this finding", and `source.fixAll`."""

from collections.abc import Iterator, Sequence
from typing import Any

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcInvalidParams

from agents_lsp.analysis.movable import broken_links
from agents_lsp.lsp.diagnostics import to_diagnostics
from agents_lsp.lsp.edits import workspace_edit
from agents_lsp.lsp.positions import path_of
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.server import Server, can_do_files, capability
from agents_lsp.lsp.session import in_real_folder
from agents_lsp.lsp.work import MOST_TRIES, Later, any_in_slices, outdated
from agents_lsp.model.edits import Fix
from agents_lsp.rules.engine import Subject, examine
from agents_lsp.rules.fixing import obstacles, safe_edits
from agents_lsp.rules.model import Finding, Scope
from agents_lsp.rules.suppression import suppression_fix
from agents_lsp.workspace.editable import why_not_editable
from agents_lsp.workspace.memo import key_of
from agents_lsp.workspace.moves import Moves
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.writing import why_read_only

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_FIX_ALL = types.CodeActionKind.SourceFixAll.value
_APPLY_EDIT = "agentsLsp.applyEdit"
_MOST_FINDINGS = 20
"""A selection may span a whole file, and nobody reads a menu for all of it."""
_MOST_STARTS_AT_ONCE = 8
"""After an edit, a file's findings need each start that imports it, and there may be thousands."""
_Actions = Sequence[types.CodeAction | types.Command]


def register(server: Server) -> None:
    options = types.CodeActionOptions([_QUICK_FIX, _FIX_ALL])

    @server.long_feature(types.TEXT_DOCUMENT_CODE_ACTION, "Finding fixes", options)
    def code_actions(params: types.CodeActionParams) -> _Actions | Later[_Actions] | None:
        spelled = path_of(params.text_document.uri)
        if spelled is None:
            return None
        repository, named = server.session.repository_of(spelled), in_real_folder(spelled)
        snap = repository.snap
        path = snap.entry(named).real
        starts, text = repository.folders_reading(path, Scope.START), snap.read(path).text
        if repository.is_swept or len(starts) <= _MOST_STARTS_AT_ONCE:
            return _actions(server, repository, named, params)

        async def once_examined() -> _Actions:
            for _ in range(MOST_TRIES):
                revision = snap.revision
                await any_in_slices(_examine(repository, Subject(Scope.START, each)) for each in starts)
                if snap.read(path).text != text:
                    break
                if snap.revision == revision:
                    return _actions(server, repository, named, params)
            raise outdated()

        return once_examined

    @server.command(_APPLY_EDIT)
    async def apply_edit(*arguments: Any) -> None:
        if len(arguments) != 1 or not isinstance(arguments[0], dict):
            raise JsonRpcInvalidParams(f"{_APPLY_EDIT} takes the one argument that its code action carries.")
        edit = converters.get_converter().structure(arguments[0], types.WorkspaceEdit)
        await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))


def _examine(repository: Repository, subject: Subject) -> bool:
    """One step, whose answer the snapshot keeps."""
    examine(repository.snap, subject)
    repository.release(subject, key_of(examine, subject))
    return False


def _actions(server: Server, repository: Repository, named: str, params: types.CodeActionParams) -> _Actions:
    snap = repository.snap
    path = snap.entry(named).real
    findings = repository.findings(path) or repository.first_findings(path, named) or []
    positions = server.session.positions(snap, path)
    start, end = positions.offset(params.range.start), positions.offset(params.range.end)
    here = [each for each in findings if each.span.start <= end and start <= each.span.end]
    actions: list[types.CodeAction] = []
    if _is_wanted(_QUICK_FIX, params.context.only):
        actions += (action for each in here[:_MOST_FINDINGS] for action in _quick_fixes(server, snap, each))
    makeable = (each for each in findings if each.safe_fix and not each.safe_fix.drops_bom)
    fixable = (each for each in makeable if not obstacles(snap, each))
    if _is_wanted(_FIX_ALL, params.context.only) and (edits := safe_edits(fixable)):
        edit = workspace_edit(server, snap, edits)
        actions.append(types.CodeAction("Apply all safe fixes (agents-lsp)", _FIX_ALL, edit=edit))
    if _needs_commands(server):
        return [types.Command(action.title, _APPLY_EDIT, arguments=[action.edit]) for action in actions]
    return actions


def _is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    return not only or any(f"{kind}.".startswith(each + ".") for each in only)


def _needs_commands(server: Server) -> bool:
    takes_literals = capability(server, "text_document.code_action.code_action_literal_support")
    return not takes_literals and bool(capability(server, "workspace.apply_edit"))


def _would_harm(snap: Snapshot, fix: Fix) -> bool:
    touched = {*(edit.path for edit in fix.edits), *filter(None, [fix.creates])}
    if any(why_not_editable(snap, path) for path in touched):
        return True
    if fix.moves is None:
        return False
    return any(map(why_read_only, fix.moves)) or any(broken_links(snap, Moves([fix.moves])))


def _quick_fixes(server: Server, snap: Snapshot, finding: Finding) -> Iterator[types.CodeAction]:
    diagnostics = to_diagnostics(server, snap, [finding])
    marks_preferred = capability(server, "text_document.code_action.is_preferred_support")
    for fix in filter(None, [*finding.fixes, suppression_fix(snap, finding)]):
        if fix.drops_bom or _would_harm(snap, fix):
            continue
        creates, moves = [fix.creates] if fix.creates else [], [fix.moves] if fix.moves else []
        if (not creates or can_do_files(server, "create")) and (not moves or can_do_files(server, "rename")):
            edit = workspace_edit(server, snap, fix.edits, creates=creates, moves=moves)
            is_preferred = True if fix.safe and marks_preferred else None
            yield types.CodeAction(fix.title, _QUICK_FIX, diagnostics, is_preferred, edit=edit)
