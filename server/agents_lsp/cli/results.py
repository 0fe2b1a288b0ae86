"""What a run of `check` found, in the terms that every output format shares."""

import os
from typing import NamedTuple

from agents_lsp.cli.targets import Target, shown
from agents_lsp.cli.workers import examine_all
from agents_lsp.rules.engine import Failure, subjects
from agents_lsp.rules.model import Finding, Severity
from agents_lsp.rules.notes import Note
from agents_lsp.rules.report import check
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot


class Place(NamedTuple):
    """Lines and columns start at 1, columns count code points, and the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


class Result(NamedTuple):
    snap: Snapshot
    finding: Finding
    place: Place

    @property
    def severity(self) -> Severity:
        assert self.finding.severity
        return self.finding.severity


class BaselineEffect(NamedTuple):
    known: list[Result]
    """The findings that the baseline hides."""
    unneeded: int
    """How many more it would have hidden in the checked paths."""


class Results(NamedTuple):
    found: list[Result]
    files: list[str]
    failures: list[Failure]
    tools_checked: int
    unresolved_extensions: int
    root: str
    """The top of the repository, or the folder that holds all of several."""
    baseline: BaselineEffect | None = None
    notes: tuple[Note, ...] = ()


def collect(targets: list[Target]) -> Results:
    found: list[Result] = []
    files: list[str] = []
    failures: list[Failure] = []
    notes: list[Note] = []
    tools = unresolved = 0
    for target in targets:
        snap = target.snap
        report = check(snap, examine_all(snap, subjects(snap)))
        found += [
            Result(snap, finding, place_of(snap, finding.path, finding.span))
            for finding in report.findings
            if target.covers(finding.path)
        ]
        files += filter(target.covers, report.files)
        failures += [failure for failure in report.failures if target.overlaps(failure.path)]
        notes += [note for note in report.notes if target.overlaps(note.path)]
        tools += sum(target.overlaps(root) for root, _ in report.tools_checked)
        unresolved += sum(target.overlaps(root) for root, _ in report.unresolved_extensions)
    found.sort(key=lambda result: result.place)
    return Results(found, files, failures, tools, unresolved, _common_root(targets), notes=tuple(notes))


def place_of(snap: Snapshot, path: str, span: Span) -> Place:
    lines = snap.lines(path)
    return Place(shown(path), *(number + 1 for offset in span for number in lines.position(offset)))


def _common_root(targets: list[Target]) -> str:
    try:
        return os.path.commonpath([target.snap.root for target in targets])
    except ValueError:  # They are on several drives.
        return targets[0].snap.root
