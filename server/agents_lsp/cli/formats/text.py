"""Findings for people: the source line, a caret under the fault, and how to mend it."""

from typing import TextIO

from agents_lsp.cli.results import Result, Results
from agents_lsp.cli.terminal import Painter
from agents_lsp.rules.model import Severity
from agents_lsp.syntax.display import plural, printable, terminal_width

_MARGIN = 48
"""How much of a long line is shown on either side of the fault."""
_LONGEST_MARK = 100


def write(results: Results, stream: TextIO) -> None:
    paint = Painter(stream)
    for result in results.found:
        stream.write(_describe(result, paint) + "\n\n")
    stream.write(_summary(results, paint) + "\n")


def _describe(result: Result, paint: Painter) -> str:
    finding, place, level = result.finding, result.place, result.severity.value
    where = paint("bold", f"{printable(place.path)}:{place.line}:{place.column}:")
    lines = [f"{where} {paint(level, f'{level}[{finding.rule}]:')} {printable(finding.problem)}"]
    gutter = " " * len(str(place.line))
    if excerpt := _excerpt(result):
        before, marked, after = excerpt
        carets = " " * terminal_width(before) + paint(level, "^" * max(1, terminal_width(marked)))
        lines.append(f" {paint('dim', f'{place.line} |')} {before}{marked}{after}")
        lines.append(f" {gutter} {paint('dim', '|')} {carets}")
    if finding.remedy:
        lines.append(f" {gutter} {paint('help', '= help:')} {printable(finding.remedy)}")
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
    before = "…" * (first > line.start) + lines.text[first:start]
    after = lines.text[end:last] + "…" * (last < line.end)
    return _shown(before), _shown(lines.text[start:end]), _shown(after)


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _summary(results: Results, paint: Painter) -> str:
    if not (results.files or results.found or results.failures):
        return "No instruction files found."
    checked = f"Checked {plural(len(results.files), 'file')}"
    if results.tools_checked or results.unresolved_extensions:
        checked += f" and {plural(results.tools_checked, 'tool')}"
        checked += f" ({plural(results.unresolved_extensions, 'extension')} unresolved)"
    counts = []
    for severity in reversed(Severity):
        if count := sum(result.severity is severity for result in results.found):
            words = f"{count:,} info" if severity is Severity.INFO else plural(count, severity.value)
            counts.append(paint(severity.value, words))
    return f"{checked}: {', '.join(counts) or paint('good', 'no findings')}."
