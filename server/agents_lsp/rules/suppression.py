"""`agents-lsp: ignore RULE` comments: which findings they cover, and the edit that adds one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding
from agents_lsp.syntax.lines import LineIndex, Span
from agents_lsp.syntax.markdown import Inert, parse_markdown
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.paths import SCRIPT_SUFFIXES
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

MARKER = "agents-lsp:"
_DIRECTIVE = regex(r"(?:<!--|//|/\*+)\s*agents-lsp:\s*ignore\b")
_RULE = regex(r"[ \t,]+([A-Za-z][A-Za-z0-9_]*(?:-[A-Za-z0-9_]+)*)")
_TYPED = regex(
    rf"{_DIRECTIVE.pattern}(?:[ \t,]++\w++(?:-\w++)++(?=[ \t,]))*+(?P<gap>[ \t,]++)(?P<rule>(?:\w[\w-]*+)?)\Z"
)
_REST_OF_RULE = regex(r"\w*(?:-\w+)*")
_LONGEST_DIRECTIVE = 1000
_SLASH_COMMENTS = (".jsonc", *SCRIPT_SUFFIXES)
_NO_COMMENTS = (".json", ".toml")
_INDENT = regex(r"[ \t]*")
_CONTAINER_MARKS = regex(r"[ \t>]*")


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


class RuleSlot(NamedTuple):
    """The place in a comment where a rule stands or could."""

    span: Span
    comment: Span
    others: frozenset[str]
    is_due: bool
    """It follows `ignore` or a comma."""
    missing_end: str
    """What would close the comment, if nothing does on this line."""


def rule_slot_at(snap: Snapshot, path: str, cursor: int) -> RuleSlot | None:
    lines, text = snap.lines(path), snap.read(path).text
    typed = _TYPED.search(text, max(0, cursor - _LONGEST_DIRECTIVE), cursor)
    if typed is None or path.endswith(_NO_COMMENTS):
        return None
    opening, rest = typed.start(), _REST_OF_RULE.match(text, cursor)
    span = Span(typed.start("rule"), rest.end() if rest else cursor)
    if path.endswith(_SLASH_COMMENTS):
        is_real = any(each.start == opening for each in _comments(snap, path))
    else:
        # Inside a paragraph, it is no comment until it is closed.
        is_real = text[opening] == "<" and markdown_of(snap, path).inert_at(opening) in (None, Inert.COMMENT)
    if not is_real:
        return None
    closer, line_end = {"<!": "-->", "/*": "*/"}.get(typed[0][:2], ""), lines.span(lines.line_of(cursor)).end
    end = text.find(closer, span.end, line_end) if closer else line_end
    comment = Span(opening, line_end if end < 0 else end + len(closer))
    rest_of_comment = text[opening : span.start] + text[span.end : comment.end]
    others = frozenset(
        each.rule for each in find_suppressions(rest_of_comment, [Span(0, len(rest_of_comment))])
    )
    is_due = "," in typed["gap"] or text.endswith(("\tignore", " ignore", ":ignore"), 0, typed.start("gap"))
    return RuleSlot(span, comment, others, is_due, f" {closer}" if end < 0 else "")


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
        for line in covered_lines(snap, path, each.comment):
            covering.setdefault((each.rule, line), []).append(each)
    return covering


def covered_lines(snap: Snapshot, path: str, comment: Span) -> range:
    """No comment can stand inside a code block, so one directly above covers all of it."""
    lines = snap.lines(path)
    last = lines.line_of(comment.end) + 1
    if paths.is_markdown(path):
        region = markdown_of(snap, path).region_at(lines.span(last).end - 1)
        if region and region.kind is Inert.CODE_BLOCK:
            last = lines.line_of(region.span.end - 1)
    return range(lines.line_of(comment.start), last + 1)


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
