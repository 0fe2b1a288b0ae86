"""The findings of `check` as text, as JSON and as GitHub annotations."""

import os
from collections.abc import Callable
from typing import TextIO

from agents_lsp.cli.results import Result, Results
from agents_lsp.cli.targets import shown
from agents_lsp.cli.terminal import Painter, inert, note, write_json
from agents_lsp.rules.model import Severity
from agents_lsp.syntax.display import plural, printable, terminal_width
from agents_lsp.workspace import paths
from agents_lsp.workspace.secrets import quotable_text

_MARGIN = 48
"""How much of a long line is shown on either side of the fault."""
_LONGEST_MARK = 100
_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "notice"}
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def write_text(results: Results, stream: TextIO) -> None:
    """For people: the source line, a caret under the fault, and how to mend it."""
    paint = Painter(stream)
    for result in results.found:
        stream.write(_describe(result, paint) + "\n\n")
    stream.write(summary(results, paint) + "\n")


def _describe(result: Result, paint: Painter) -> str:
    finding, place, level = result.finding, result.place, result.severity.value
    where = paint("bold", inert(f"{place.path}:{place.line}:{place.column}:"))
    lines = [f"{where} {paint(level, f'{level}[{finding.rule}]:')} {inert(finding.problem)}"]
    gutter = " " * len(str(place.line))
    if excerpt := _excerpt(result):
        before, marked, after = excerpt
        carets = " " * terminal_width(before) + paint(level, "^" * max(1, terminal_width(marked)))
        lines.append(f" {paint('dim', f'{place.line} |')} {before}{marked}{after}")
        lines.append(f" {gutter} {paint('dim', '|')} {carets}")
    if finding.remedy:
        lines.append(f" {gutter} {paint('help', '= help:')} {inert(finding.remedy)}")
    return "\n".join(lines)


def _excerpt(result: Result) -> tuple[str, str, str] | None:
    """The source line before, in and after the finding's range."""
    snap, finding, place = result
    lines = snap.lines(finding.path)
    line = lines.span(place.line - 1)
    if line.start == line.end or not snap.read(finding.path).is_legible:
        return None
    start = min(finding.span.start, line.end)
    end = min(finding.span.end, line.end, start + _LONGEST_MARK)
    first, last = line.start, line.end
    if last - first > 3 * _MARGIN:
        first, last = max(first, start - _MARGIN), min(last, end + _MARGIN)
    text = quotable_text(finding.path, lines.text)
    before = "…" * (first > line.start) + text[first:start]
    after = text[end:last] + "…" * (last < line.end)
    # A CI command may straddle the parts, so each is escaped along with what precedes it.
    one, two = _shown(before), _shown(before + text[start:end])
    return one, two[len(one) :], _shown(before + text[start:end] + after)[len(two) :]


def _shown(text: str) -> str:
    # After the gutter, a leading `::` is harmless.
    return inert("|" + text.replace("\t", "    "))[1:]


def summary(results: Results, paint: Callable[[str, str], str]) -> str:
    if not (results.files or results.found or results.failures):
        return f"No instruction files found.{_notes_summary(results)}{_baseline_summary(results)}"
    checked = f"Checked {plural(len(results.files), 'file')}"
    if results.tools_checked or results.unresolved_extensions:
        tools = results.tools_checked
        checked += f" and {plural(tools, 'tool')}" if tools else ", but no tool"
        checked += f" ({plural(results.unresolved_extensions, 'extension')} unresolved)"
    counts = []
    for severity in reversed(Severity):
        faults = {each.finding.fault or id(each) for each in results.found if each.severity is severity}
        if count := len(faults):
            words = f"{count:,} info" if severity is Severity.INFO else plural(count, severity.value)
            counts.append(paint(severity.value, words))
    clean = "no new findings" if results.baseline else "no findings"
    clean = f"{clean} there" if results.notes else paint("good", clean)
    return f"{checked}: {', '.join(counts) or clean}.{_notes_summary(results)}{_baseline_summary(results)}"


def _notes_summary(results: Results) -> str:
    return f" Not everything was checked: see {plural(len(results.notes), 'note')}." if results.notes else ""


def _baseline_summary(results: Results) -> str:
    if results.baseline is None:
        return ""
    known, unneeded = results.baseline
    words = f" Baseline: {len(known):,} known"
    return f"{words}, {unneeded:,} no longer needed (`--write-baseline` prunes)." if unneeded else f"{words}."


def write_findings_json(results: Results, stream: TextIO) -> None:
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
    notes = [{"path": shown(each.path), "message": each.message} for each in results.notes]
    write_json({"version": 1, "findings": findings, "notes": notes, "summary": summary}, stream)


def write_github(results: Results, stream: TextIO) -> None:
    """As workflow commands, which GitHub Actions shows as annotations."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    workspace = workspace and os.path.realpath(workspace)

    def located(path: str) -> str:
        if not (workspace and paths.is_within(path, workspace)):
            return paths.relative(path, results.root)
        # A job may check the repository out into a subfolder. A checkout inside that one is a submodule.
        folders = paths.ancestors(path, workspace)
        checkouts = (each for each in folders if os.path.lexists(os.path.join(each, ".git")))
        return paths.relative(path, min(checkouts, key=len, default=workspace))

    for result in results.found:
        _, finding, place = result
        path = located(finding.path)
        properties = {"file": path, "line": place.line, "endLine": place.end_line}
        # GitHub accepts columns only for a range within one line.
        if place.line == place.end_line:
            properties |= {"col": place.column, "endColumn": place.end_column}
        properties["title"] = f"agents-lsp ({finding.rule})"
        # The log shows the message without the properties.
        message = f"{path}:{place.line}:{place.column}: {finding.rule}: {finding.message}"
        stream.write(_command(_COMMANDS[result.severity], properties, message))
    for failure in results.failures:
        stream.write(
            _command("error", {"title": "agents-lsp"}, f"{located(failure.path)}: {failure.message}")
        )
    note(summary(results, lambda _style, text: text))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    pairs = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{name} {pairs}::{printable(message).translate(_DATA_ESCAPES)}\n"


def _property(value: str) -> str:
    # Line ends have an escape that GitHub undoes, so they come first: the path must stay the file's.
    return printable(value.translate(_PROPERTY_ESCAPES))
