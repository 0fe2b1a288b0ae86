"""From raw findings to those that the user sees: merged, suppressed, and at their configured level."""

import os
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from agents_lsp.rules.engine import Examination, Failure, examine, run_rules, subjects, unsearched_folders
from agents_lsp.rules.model import Finding, Scope, Severity
from agents_lsp.rules.notes import Note, checkout_notes
from agents_lsp.rules.suppression import suppressions_in, suppressors
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.names import HOST_IDS
from agents_lsp.workspace.snapshot import Snapshot

_RANK = {severity: rank for rank, severity in enumerate((None, *Severity))}


class Report(NamedTuple):
    findings: list[Finding]
    """Sorted by path, place and rule."""
    files: list[str]
    failures: list[Failure]
    tools_checked: tuple[tuple[str, str], ...] = ()
    """As in `Examination`. The server keeps a report for each file, and an empty set is large."""
    unresolved_extensions: tuple[tuple[str, str], ...] = ()
    notes: tuple[Note, ...] = ()


def check(snap: Snapshot, examinations: Iterable[Examination] | None = None) -> Report:
    """A caller may bring the examinations of all subjects."""
    if examinations is None:
        examinations = [examine(snap, subject) for subject in subjects(snap)]
    report = build_report(snap, examinations)
    return report._replace(
        failures=[*unsearched_folders(snap), *report.failures], notes=(*checkout_notes(snap), *report.notes)
    )


def build_report(snap: Snapshot, examinations: Iterable[Examination], only: str | None = None) -> Report:
    """For `only` one path, it is enough to pass the examinations that checked it or found fault in it."""
    raw: dict[str, list[Finding]] = {}
    checked: set[str] = set()
    failures: list[Failure] = []
    tools: set[tuple[str, str]] = set()
    unresolved: set[tuple[str, str]] = set()
    notes: set[Note] = set()
    for examination in examinations:
        notes.update(examination.notes)
        tools |= examination.tools_checked
        unresolved |= examination.unresolved_extensions
        checked.update(examination.files)
        failures += examination.failures
        for path in examination.with_suppressions:
            raw.setdefault(path, [])
        for finding in examination.findings:
            raw.setdefault(finding.path, []).append(finding)
    findings, files = [], []
    # A suppression may be meant for what could not be checked.
    in_part = {note.path for note in notes}
    for path in [only] if only else sorted(checked | raw.keys()):
        if path in raw:
            findings += _finalize(snap, path, raw[path], path in checked and path not in in_part, failures)
        if path in checked:
            files.append(path)
    return Report(
        findings, files, list(dict.fromkeys(failures)), tuple(tools), tuple(unresolved), tuple(sorted(notes))
    )


def _finalize(
    snap: Snapshot, path: str, raw: list[Finding], checked: bool, failures: list[Failure]
) -> list[Finding]:
    config = config_for(snap, os.path.dirname(path))
    if config.excludes(path):
        return []
    findings = _merge(raw)
    if suppressions := suppressions_in(snap, path):
        used = {each for finding in findings for each in suppressors(snap, finding)}
        if checked and not failures and not snap.is_sparse():
            unused = [
                each for each in suppressions if each not in used and not config.turns_off(each.rule, path)
            ]
            unused = [each for each in unused if snap.inputs.runs_fully(each.rule)]
            findings += run_rules(Scope.REPORT, path, failures, snap, path, unused)
        findings = [finding for finding in findings if not suppressors(snap, finding)]
    findings = [*map(_redacted, findings)]
    settled = [
        finding._replace(severity=Severity(config.rules[finding.rule]))
        if finding.rule in config.rules
        else finding
        for finding in findings
        if not config.turns_off(finding.rule, path)
    ]
    return sorted(settled, key=lambda finding: (finding.span, finding.rule, finding.problem))


def _redacted(finding: Finding) -> Finding:
    related = tuple(each._replace(message=redact(each.message)) for each in finding.related)
    return finding._replace(problem=redact(finding.problem), remedy=redact(finding.remedy), related=related)


def _merge(findings: list[Finding]) -> list[Finding]:
    """One fault gives one finding, with all the hosts it concerns, however many starts lead to it."""
    merged: dict[Hashable, Finding] = {}
    for finding in findings:
        key = (finding.rule, finding.span if finding.merge_key is None else finding.merge_key)
        first = merged.setdefault(key, finding)
        if first is not finding:
            gravest = max(first, finding, key=lambda each: _RANK[each.severity])
            hosts = tuple(host for host in HOST_IDS if host in first.hosts or host in finding.hosts)
            # A fix must suit every start that leads here.
            fixes = tuple(fix for fix in first.fixes if fix in finding.fixes)
            merged[key] = gravest._replace(hosts=hosts, fixes=fixes)
    return list(merged.values())
