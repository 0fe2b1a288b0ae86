"""References and rename for the name of a tool in a Pi bundle."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from lsprotocol import types

from agents_lsp.lsp.edits import workspace_edit
from agents_lsp.lsp.features.bundles import mentions_at
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import BundlePlace
from agents_lsp.lsp.work import Later, on_current_text, outdated
from agents_lsp.model.edits import Edit
from agents_lsp.pi_tools.bundle import mentions, references
from agents_lsp.pi_tools.bundle.mentions import Mention
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_at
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
) -> Later[list[types.Location]] | None:
    for place, bundle, mention in mentions_at(places, params.position):
        # A glob, or a call that registers several tools, stands for them all.
        registered = (each.name for each in mentions.registered(place.snap, bundle))
        names = {*mention.names, *(name for name in registered if mention.covers(bundle, name))}
        return partial(_references, session, place, names, params.context.include_declaration)
    return None


async def _references(
    session: Session, place: BundlePlace, names: set[str], with_declarations: bool
) -> list[types.Location]:
    def find(views: list[Snapshot]) -> set[Place]:
        wide, found = views[0], set[Place]()
        for name in names:
            bundles = references.bundles_sharing(wide.shared, _bundle(wide, place), name)
            declarations, uses = references.references_to(
                wide, bundles, references.files_of(wide, bundles), name
            )
            found |= (uses | declarations) if with_declarations else uses
        return found

    [wide], found = await on_current_text([place.snap], session.buffers, find)
    return [
        types.Location(session.uri_for(path), session.positions(wide, path).range(span))
        for path, span in sorted(found)
    ]


def _bundle(wide: Snapshot, place: BundlePlace) -> Bundle:
    if bundle := bundle_at(wide.shared, place.folder):
        return bundle
    raise outdated()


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
) -> Later[types.WorkspaceEdit] | None:
    for place, bundle, mention in mentions_at(places, params.position):
        renamable(place.snap, bundle, mention)
        if params.new_name == mention.names[0]:
            return None
        return partial(_rename, server, place, mention, params.new_name)
    return None


async def _rename(server: Server, place: BundlePlace, mention: Mention, new: str) -> types.WorkspaceEdit:
    old = mention.names[0]

    def work(views: list[Snapshot]) -> tuple[list[Edit], list[str]]:
        wide, snap = views[0], views[0].shared
        bundles = renamable(snap, _bundle(wide, place), mention)
        edits, after, left = renaming(wide, bundles, old, new)
        _check_no_new_finding(_findings(snap, bundles), _findings(after, bundles))
        edited = after.widened()
        return edits, [*dict.fromkeys(label(edited, each) for each in left)]

    [wide], (edits, left) = await on_current_text([place.snap], server.session.buffers, work)
    if left:
        lines = listed(left, most=_MOST_NAMED)
        message = f"The word {code(old)} stays at {lines}. Change it there if it means the tool."
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return workspace_edit(server, wide, edits)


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
