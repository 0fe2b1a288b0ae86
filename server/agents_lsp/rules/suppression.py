"""Which `agents-lsp: ignore` comments cover a finding."""

from agents_lsp.pi_tools.source import SCRIPT_SUFFIXES
from agents_lsp.rules.model import Finding
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert
from agents_lsp.syntax.suppressions import MARKER, Suppression, find_suppressions
from agents_lsp.workspace import paths
from agents_lsp.workspace.documents import markdown_of
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot


@query
def suppressions_in(snap: Snapshot, path: str) -> list[Suppression]:
    text = snap.read(path).text
    return find_suppressions(text, _comments(snap, path)) if MARKER in text else []


def suppressors(snap: Snapshot, finding: Finding) -> list[Suppression]:
    covering = _by_rule_and_line(snap, finding.path)
    return (
        covering.get((finding.rule, snap.lines(finding.path).line_of(finding.span.start)), [])
        if covering
        else []
    )


@query
def _by_rule_and_line(snap: Snapshot, path: str) -> dict[tuple[str, int], list[Suppression]]:
    covering: dict[tuple[str, int], list[Suppression]] = {}
    for each in suppressions_in(snap, path):
        first = snap.lines(path).line_of(each.comment.start)
        for line in range(first, _last_covered(snap, path, each.comment) + 1):
            covering.setdefault((each.rule, line), []).append(each)
    return covering


def _last_covered(snap: Snapshot, path: str, comment: Span) -> int:
    """No comment can stand inside a code block, so one directly above covers all of it."""
    lines = snap.lines(path)
    following = lines.line_of(comment.end) + 1
    if paths.is_markdown(path):
        region = markdown_of(snap, path).region_at(lines.span(following).end - 1)
        if region and region.kind is Inert.CODE_BLOCK:
            return lines.line_of(region.span.end - 1)
    return following


def _comments(snap: Snapshot, path: str) -> list[Span]:
    """Real comments only: an example in a code block or a string suppresses nothing."""
    if path.endswith(".jsonc"):
        from agents_lsp.pi_tools.bundle.reader import jsonc_of

        return list(jsonc_of(snap, path).comments)
    if path.endswith(SCRIPT_SUFFIXES):
        from agents_lsp.pi_tools.source.modules import module_at

        return module_at(snap, path).script.comments_with(MARKER)
    return [region.span for region in markdown_of(snap, path).regions if region.kind is Inert.COMMENT]
