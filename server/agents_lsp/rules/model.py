"""Findings, and what a rule is."""

import re
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from typing import NamedTuple

from agents_lsp.model.edits import Fix
from agents_lsp.syntax.lines import Span

MOST_FIXES = 200
"""A rule looks for fixes to this many findings a file. More have one cause, and each search takes time."""


class Severity(Enum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


class Scope(Enum):
    """What a rule's function takes after the snapshot. A rule is imported only if its scope comes up."""

    FILE = "a Start and one of its InstructionFiles"
    REFS = "the same, for a file with a ref or an import"
    GLOBS = "the same, for a rule or a file that waits for a read"
    HISTORY = "the same, once git has shown what was removed"
    START = "a Start"
    IMPORTS = "a Start with a ref, an import, or a link that awaits approval"
    BUDGET = "a Start, of instructions or of definitions, whose config limits the prompt"
    FOLDER = "a folder that holds a file whose name or place is near one that a host looks for"
    SETTINGS = "a folder that has a host's settings"
    DEFINITION = "a Start and one of its skills, commands or subagents"
    BUNDLE = "a Bundle"
    MAP = "a folder that holds a file of a project map"
    RUN = "a LiveRun"
    REPORT = "a path and the suppressions in it that nothing used"


class Related(NamedTuple):
    path: str
    span: Span
    message: str


class Finding(NamedTuple):
    path: str
    span: Span
    problem: str
    """A sentence: what is wrong, and what the agent does about it."""
    remedy: str
    """A sentence: how to mend it."""
    hosts: tuple[str, ...] = ()
    fixes: tuple[Fix, ...] = ()
    related: tuple[Related, ...] = ()
    merge_key: Hashable = None
    """Findings of one rule in one file are merged if this is equal. By default it is the span."""
    severity: Severity | None = None
    """A rule sets this only to depart from its default. In a report it is always set."""
    rule: str = ""
    """Filled in by the engine."""
    fault: Hashable = None
    """Equal for findings that mark one fault in several places, which a summary counts once."""

    @property
    def message(self) -> str:
        return f"{self.problem} {self.remedy}".rstrip()

    @property
    def safe_fix(self) -> Fix | None:
        return next((fix for fix in self.fixes if fix.safe), None)


class Rule(NamedTuple):
    id: str
    severity: Severity
    scopes: tuple[Scope, ...]
    check: Callable[..., Iterable[Finding]]

    @property
    def docs(self) -> str:
        """Markdown: a one-line summary, then sections."""
        from inspect import cleandoc

        return cleandoc(self.check.__doc__ or "")

    @property
    def summary(self) -> str:
        return self.docs.partition("\n")[0]

    def page(self, depth: int = 1) -> str:
        """The docs with the default level, under a heading of this depth."""
        body = re.sub(r"^## (.+)\n+", "#" * depth + r"# \1\n\n", self.docs, flags=re.M)
        body = body.replace(self.summary, f"{self.summary} Default: {self.severity.value}.", 1)
        if depth == 1:
            # A page on its own has no other pages beside it.
            body = re.sub(r"\[([^]]+)\]\((\w+\.md)\)", r"\1 (docs/\2)", body)
        return f"{'#' * depth} {self.id}\n\n{body}"


def rule(
    rule_id: str, severity: Severity, *scopes: Scope
) -> Callable[[Callable[..., Iterable[Finding]]], Rule]:
    """Make a function a rule. Its docstring is the rule's page in the reference."""
    return lambda check: Rule(rule_id, severity, scopes, check)
