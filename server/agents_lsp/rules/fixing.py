"""Choosing fixes that can be made together, and the edit that suppresses a finding."""

import re
from collections.abc import Iterable, Iterator

from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.source import SCRIPT_SUFFIXES
from agents_lsp.rules.model import Finding
from agents_lsp.syntax.lines import LineIndex, Span
from agents_lsp.syntax.markdown import Inert, parse_markdown
from agents_lsp.syntax.suppressions import suppression_comment
from agents_lsp.workspace.documents import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

_SLASH_COMMENTS = (".jsonc", *SCRIPT_SUFFIXES)
_NO_COMMENTS = (".json", ".toml")
_INDENT = re.compile(r"[ \t]*")
_CONTAINER_MARKS = re.compile(r"[ \t>]*")


def compatible(findings: Iterable[Finding]) -> list[Finding]:
    """Those whose safe fixes can be made together. Of two that touch, the later waits for another round."""
    chosen: list[Finding] = []
    last: Edit | None = None
    fixable = [(fix.edits, finding) for finding in findings if (fix := finding.safe_fix)]
    for edits, finding in sorted(fixable, key=lambda each: each[0]):
        if last is None or last.path != edits[0].path or last.span.end < edits[0].span.start:
            chosen.append(finding)
            last = edits[-1]
    return chosen


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    return [edit for each in compatible(findings) if each.safe_fix for edit in each.safe_fix.edits]


def suppression_fix(snap: Snapshot, finding: Finding) -> Fix | None:
    """None where no comment could stand."""
    path, lines = finding.path, snap.lines(finding.path)
    if not snap.read(path).is_legible or path.endswith(_NO_COMMENTS) or finding.rule == "unused-ignore":
        return None
    comment = suppression_comment(finding.rule, markdown=not path.endswith(_SLASH_COMMENTS))
    if path.endswith(_SLASH_COMMENTS):
        edit: Edit | None = _above(path, lines, finding.span.start, comment, _INDENT)
    else:
        edit = next((each for each in _in_markdown(snap, finding, comment) if _is_comment(lines, each)), None)
    return Fix(f"Ignore this {finding.rule} finding", (edit,)) if edit else None


def _in_markdown(snap: Snapshot, finding: Finding, comment: str) -> Iterator[Edit]:
    """A line of its own is best, since a comment also covers the line after it."""
    path, lines, at = finding.path, snap.lines(finding.path), finding.span.start
    region = markdown_of(snap, path).region_at(at)
    if region and region.kind is Inert.FRONTMATTER:
        return
    if region and region.kind is not Inert.CODE_SPAN:
        yield _above(path, lines, region.span.start, comment, _CONTAINER_MARKS)
        return
    line = lines.span(lines.line_of(at))
    text = lines.text[slice(*line)]
    if not text.lstrip("> \t").startswith("|"):
        yield _above(path, lines, at, comment, _CONTAINER_MARKS)
    end = line.start + len(text.rstrip().removesuffix("|").rstrip())
    yield Edit(path, Span(end, end), " " + comment)


def _above(path: str, lines: LineIndex, offset: int, comment: str, indent: re.Pattern[str]) -> Edit:
    start = lines.span(lines.line_of(offset)).start
    prefix = indent.match(lines.text, start)
    return Edit(path, Span(start, start), f"{prefix[0] if prefix else ''}{comment}{lines.line_end}")


def _is_comment(lines: LineIndex, edit: Edit) -> bool:
    at = edit.span.start
    edited = lines.text[:at] + edit.text + lines.text[at:]
    return parse_markdown(edited).inert_at(at + edit.text.index("<!--")) is Inert.COMMENT
