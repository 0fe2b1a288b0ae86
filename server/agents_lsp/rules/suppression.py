"""`agents-lsp: ignore RULE` comments: which findings they cover, and the edit that adds one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding
from agents_lsp.syntax.lines import LineIndex, Span
from agents_lsp.syntax.markdown import Inert, parse_markdown
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.paths import SCRIPT_SUFFIXES
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

MARKER = "agents-lsp:"
_DIRECTIVE = re.compile(r"(?:<!--|//|/\*+)\s*agents-lsp:\s*ignore\b")
_RULE = re.compile(r"[ \t,]+([A-Za-z][A-Za-z0-9_]*(?:-[A-Za-z0-9_]+)*)")
_SLASH_COMMENTS = (".jsonc", *SCRIPT_SUFFIXES)
_NO_COMMENTS = (".json", ".toml")
_INDENT = re.compile(r"[ \t]*")
_CONTAINER_MARKS = re.compile(r"[ \t>]*")


class Suppression(NamedTuple):
    rule: str
    """Empty if the comment names none."""
    span: Span
    comment: Span


def find_suppressions(text: str, comments: Iterable[Span]) -> list[Suppression]:
    """Rules are set apart by commas or spaces. A reason may follow them after `--` or `:`."""
    found = []
    for comment in comments:
        directive = _DIRECTIVE.match(text, *comment)
        if not directive:
            continue
        end = directive.end()
        while rule := _RULE.match(text, end, comment.end):
            if end > directive.end() and "-" not in rule[1]:
                break
            found.append(Suppression(rule[1], Span(*rule.span(1)), comment))
            end = rule.end()
        if end == directive.end():
            found.append(Suppression("", comment, comment))
    return found


def suppression_comment(rule: str, *, markdown: bool) -> str:
    return f"<!-- {MARKER} ignore {rule} -->" if markdown else f"// {MARKER} ignore {rule}"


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
        from agents_lsp.syntax import jsonc

        return list(jsonc.parse(snap.read(path).text).comments)
    if path.endswith(paths.SCRIPT_SUFFIXES):
        from agents_lsp.syntax.typescript import Script

        return Script(snap.read(path).text, jsx=path.endswith("x")).comments_with(MARKER)
    return [region.span for region in markdown_of(snap, path).regions if region.kind is Inert.COMMENT]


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
