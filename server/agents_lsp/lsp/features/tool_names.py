"""References and rename for the name of a tool in a Pi bundle."""

from collections import Counter
from collections.abc import Sequence

from lsprotocol import types

from agents_lsp.lsp.edits import workspace_edit
from agents_lsp.lsp.features.bundles import mentions_at
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import BundlePlace
from agents_lsp.pi_tools.bundle import mentions, references
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.renaming import label, renamable, renaming
from agents_lsp.pi_tools.source.model import Place
from agents_lsp.rules.engine import Subject, examine
from agents_lsp.rules.model import Finding, Scope
from agents_lsp.rules.report import build_report
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_MOST_NAMED = 8


def tool_references(
    session: Session, places: list[BundlePlace], params: types.ReferenceParams
) -> list[types.Location] | None:
    """A glob, or a call that registers several tools, stands for them all."""
    for place, bundle, mention in mentions_at(places, params.position):
        snap, found = place.snap, set[Place]()
        wide = snap.widened()
        covered = [
            each.name for each in mentions.registered(snap, bundle) if mention.covers(bundle, each.name)
        ]
        for name in {*mention.names, *covered}:
            bundles = references.bundles_sharing(snap, bundle, name)
            declarations, uses = references.references_to(
                wide, bundles, references.files_of(wide, bundles), name
            )
            found |= (uses | declarations) if params.context.include_declaration else uses
        return [
            types.Location(session.uri_for(path), session.positions(wide, path).range(span))
            for path, span in sorted(found)
        ]
    return None


def prepare_tool_rename(
    places: list[BundlePlace], position: types.Position
) -> types.PrepareRenamePlaceholder | None:
    for place, bundle, mention in mentions_at(places, position):
        name, offset = mention.names[0], place.positions.offset(position)
        if mention.is_variable:
            # Editors then ask the TypeScript server, which renames the variable.
            return None
        renamable(place.snap, bundle, mention)
        span = references.bare(place.snap, Place(place.path, mention.span), name).span
        # Editors drop a range that does not hold the cursor, which may be on a quote.
        shown = span if span.start <= offset <= span.end else mention.span
        return types.PrepareRenamePlaceholder(place.positions.range(shown), name)
    return None


def rename_tool(
    server: Server, places: list[BundlePlace], params: types.RenameParams
) -> types.WorkspaceEdit | None:
    for place, bundle, mention in mentions_at(places, params.position):
        snap, old = place.snap, mention.names[0]
        bundles, wide = renamable(snap, bundle, mention), snap.widened()
        if params.new_name == old:
            return None
        edits, after, left = renaming(wide, bundles, old, params.new_name)
        _check_no_new_finding(_findings(snap, bundles), _findings(after, bundles))
        if left:
            edited = after.widened()
            lines = listed([*dict.fromkeys(label(edited, each) for each in left)], most=_MOST_NAMED)
            message = f"The word {code(old)} stays at {lines}. Change it there if it means the tool."
            server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
        return workspace_edit(server, wide, edits)
    return None


def _findings(snap: Snapshot, bundles: Sequence[Bundle]) -> list[Finding]:
    return build_report(
        snap, [examine(snap, Subject(Scope.BUNDLE, each.folder)) for each in bundles]
    ).findings


def _check_no_new_finding(before: list[Finding], after: list[Finding]) -> None:
    added = Counter((each.path, each.rule) for each in after)
    added.subtract((each.path, each.rule) for each in before)
    known = {each.problem for each in before}
    for finding in sorted(after, key=lambda each: each.problem in known):
        if added[finding.path, finding.rule] > 0:
            raise RefusalError(
                f"With that name, `check` would report {code(finding.rule)}: {finding.problem}"
            )
