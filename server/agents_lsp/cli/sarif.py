"""Findings as SARIF 2.1.0, for code scanning services and viewers."""

import os
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from agents_lsp import __version__
from agents_lsp.cli.fingerprints import fingerprints
from agents_lsp.cli.results import Result, Results, place_of
from agents_lsp.cli.terminal import write_json
from agents_lsp.model.edits import Fix
from agents_lsp.rules.engine import Failure
from agents_lsp.rules.index import all_rules
from agents_lsp.rules.model import Rule, Severity
from agents_lsp.rules.notes import Note
from agents_lsp.syntax.display import printable
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT_ID = "%SRCROOT%"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "note"}
_BRACKET = regex(r"(\\*)([\[\]])")


def write(results: Results, stream: TextIO) -> None:
    rules, root = all_rules(), results.root
    indexes = {rule_id: index for index, rule_id in enumerate(rules)}
    found = [
        _result(result, root, indexes[result.finding.rule], fingerprint)
        for result, fingerprint in zip(results.found, fingerprints(results), strict=True)
    ]
    events: list[Failure | Note] = [*results.failures, *results.notes]
    invocation = {
        "executionSuccessful": not results.failures,
        "toolExecutionNotifications": [_notification(each, root) for each in events],
    }
    run = {
        "tool": {
            "driver": {"name": "agents-lsp", "version": __version__, "rules": [*map(_rule, rules.values())]}
        },
        "invocations": [invocation],
        "originalUriBaseIds": {_ROOT_ID: {"uri": Path(root).as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "defaultEncoding": "utf-8",
        "results": found,
    }
    if results.baseline:
        run["properties"] = {"known": len(results.baseline.known), "unneeded": results.baseline.unneeded}
    write_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, stream)


def _rule(rule: Rule) -> _Json:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.docs, "markdown": rule.docs},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(result: Result, root: str, rule_index: int, fingerprint: str) -> _Json:
    snap, finding, _ = result
    described = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[result.severity],
        "message": _message(finding.message),
        "locations": [_location(snap, root, finding.path, finding.span)],
        "partialFingerprints": {"agentsLsp/v1": fingerprint},
        "properties": {"hosts": finding.hosts},
    }
    if finding.related:
        described["relatedLocations"] = [
            {"id": number, **_location(snap, root, each.path, each.span), "message": _message(each.message)}
            for number, each in enumerate(finding.related, 1)
        ]
    if fixes := [_fix(snap, root, fix) for fix in dict.fromkeys(finding.fixes) if _is_expressible(snap, fix)]:
        described["fixes"] = fixes
    return described


def _is_expressible(snap: Snapshot, fix: Fix) -> bool:
    """SARIF cannot create or move a file, and columns mean nothing in one that is not UTF-8."""
    return (
        bool(fix.edits)
        and not (fix.creates or fix.moves or fix.drops_bom)
        and not any(snap.read(edit.path).fault for edit in fix.edits)
    )


def _fix(snap: Snapshot, root: str, fix: Fix) -> _Json:
    replacements: dict[str, list[_Json]] = {}
    for path, span, text in sorted(fix.edits, key=lambda edit: (edit.path, edit.span)):
        replacement = {"deletedRegion": _region(snap, path, span), "insertedContent": {"text": text}}
        replacements.setdefault(path, []).append(replacement)
    return {
        "description": _message(fix.title),
        "artifactChanges": [
            {"artifactLocation": _artifact(path, root), "replacements": each}
            for path, each in replacements.items()
        ],
        "properties": {"safe": fix.safe},
    }


def _notification(event: Failure | Note, root: str) -> _Json:
    location = {"physicalLocation": {"artifactLocation": _artifact(event.path, root)}}
    level = "error" if isinstance(event, Failure) else "note"
    return {"level": level, "message": _message(event.message), "locations": [location]}


def _location(snap: Snapshot, root: str, path: str, span: Span) -> _Json:
    return {
        "physicalLocation": {"artifactLocation": _artifact(path, root), "region": _region(snap, path, span)}
    }


def _artifact(path: str, root: str) -> _Json:
    if not paths.is_within(path, root):
        return {"uri": Path(path).as_uri()}
    return {"uri": quote(os.fsencode(paths.relative(path, root))), "uriBaseId": _ROOT_ID}


def _region(snap: Snapshot, path: str, span: Span) -> _Json:
    """As in our own places, a BOM is no column."""
    _, line, column, end_line, end_column = place_of(snap, path, span)
    return {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column}


def _message(text: str) -> _Json:
    """A viewer reads `{0}` as a placeholder and `[a](b)` as a link."""
    text = printable(text).replace("{", "{{").replace("}", "}}")
    return {"text": _BRACKET.sub(r"\1\1\\\2", text)}
