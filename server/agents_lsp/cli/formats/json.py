"""Findings for scripts."""

from typing import TextIO

from agents_lsp.cli.results import Results
from agents_lsp.cli.terminal import write_json


def write(results: Results, stream: TextIO) -> None:
    findings = [
        {
            "rule": result.finding.rule,
            "severity": result.severity.value,
            **result.place._asdict(),
            "message": result.finding.message,
            "hosts": result.finding.hosts,
            "fixable": result.finding.safe_fix is not None,
        }
        for result in results.found
    ]
    summary = {
        "files": len(results.files),
        "tools": results.tools_checked,
        "unresolved_extensions": results.unresolved_extensions,
    }
    if results.baseline:
        summary |= {"known": len(results.baseline.known), "unneeded": results.baseline.unneeded}
    write_json({"version": 1, "findings": findings, "summary": summary}, stream)
