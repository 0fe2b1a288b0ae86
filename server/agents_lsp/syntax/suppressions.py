"""`agents-lsp: ignore RULE` comments."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from agents_lsp.syntax.lines import Span

MARKER = "agents-lsp:"
_DIRECTIVE = re.compile(r"(?:<!--|//|/\*+)\s*agents-lsp:\s*ignore\b")
_RULE = re.compile(r"[ \t,]+([A-Za-z][A-Za-z0-9_]*(?:-[A-Za-z0-9_]+)*)")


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
