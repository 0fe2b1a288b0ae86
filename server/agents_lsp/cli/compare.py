"""`agents-lsp compare`."""

import sys
import textwrap
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents_lsp.analysis.compare import (
    READ,
    Comparison,
    FileRow,
    compare_hosts,
    is_telling,
    totals_of,
    word_for,
)
from agents_lsp.analysis.gaps import gaps, place_of
from agents_lsp.analysis.states import State
from agents_lsp.cli.markdown import as_code, cell, fitting, folded, without_folders
from agents_lsp.cli.targets import render_options, shown, snapshot_for, start_named, start_notes
from agents_lsp.cli.terminal import ExitCode, Painter, inert, note, write_json
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.display import listed, plural, terminal_width
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.snapshot import Inputs, Reach

_WIDTH = 100
_NARROWEST_NAME = 28
_MOST_IN_A_PLACE = 4
"""In a place with more files, those that all agents treat alike share a line."""
_MOST_WITH_DETAILS = 12
"""Rules, and files that are sent at the start, keep their own lines for longer."""
_TABLE_BYTES = 20_000
_GAPS_BYTES = 8_000
# For each word in a cell: its mark in a narrow table, its colour and its meaning.
_WORDS = {
    "start": ("S", "good", "sent at the start"),
    READ: ("R", "warning", "sent once the named file is read"),
    "listed": ("L", "help", "only its listing is sent at the start"),
    "later": ("+", "help", "sent once it is called, or a file in its folder or scope is read"),
    "never": ("-", "dim", "not sent; where no reason is given, the agent does not look there"),
}
_TOTALS = (
    "Figures are tokens. The total is the repository's share, with listings and without the agent's own "
    "prompt or your personal files, so it compares between agents."
)


class _Line(NamedTuple):
    """One file, or several that are alike."""

    name: str
    cells: list[tuple[str, int]]
    reasons: list[str]


def run(arguments: Namespace) -> int:
    start, inputs = start_named(arguments.folder), Inputs.of_process(arguments.host)
    snap = snapshot_for(start, inputs, Reach.REPOSITORY if arguments.repo_only else Reach.MACHINE)
    options = render_options(arguments, start)
    comparison = compare_hosts(snap, start, options)
    read = listed([snap.label(path) for path in options.read_files])
    notes = [*start_notes(arguments.folder, start), *comparison.notes]
    if arguments.format == "markdown":
        reword = without_folders({inputs.home: "~", snap.root: "<repo>"})
        sys.stdout.write(_markdown(comparison, read) + folded("Notes", map(reword, notes), "note"))
        return ExitCode.CLEAN
    if arguments.format == "json":
        write_json(comparison.to_json(shown), sys.stdout)
    else:
        _write_text(comparison, read)
    for message in notes:
        note(message)
    return ExitCode.CLEAN


def _lines(comparison: Comparison) -> list[_Line]:
    groups: dict[object, list[FileRow]] = {}
    for row in comparison.rows:
        groups.setdefault((place_of(comparison, row), *map(word_for, row.cells)), []).append(row)
    lines, sizes = [], Counter(place_of(comparison, row) for row in comparison.rows)
    for rows in groups.values():
        place = place_of(comparison, rows[0])
        is_sent = any(each.state is State.START for each in rows[0].cells)
        if is_sent or place.kind is SourceKind.RULE:
            is_grouped = len(rows) > _MOST_WITH_DETAILS
        else:
            is_grouped = len(rows) > 1 and sizes[place] > _MOST_IN_A_PLACE
        if is_grouped:
            lines.append(_line(comparison, place.describe(len(rows)), rows))
        else:
            lines += [_line(comparison, comparison.snap.label(row.real), [row]) for row in rows]
    return lines


def _line(comparison: Comparison, name: str, rows: list[FileRow]) -> _Line:
    label, cells, told = comparison.snap.label, [], dict[str, list[str]]()
    for index, host in enumerate(comparison.hosts):
        own = [row.cells[index] for row in rows]
        cells.append((word_for(own[0]), sum(each.tokens for each in own)))
        if telling := [each for each in own if is_telling(each, is_grouped=len(rows) > 1)]:
            reason = telling[0].reason
            if len(telling) < len(own) or any(each.reason != reason for each in telling):
                reason += (
                    f" ({label(telling[0].real)}"
                    + f", and {len(telling) - 1:,} more" * (len(telling) > 1)
                    + ")"
                )
            told.setdefault(reason, []).append(host.id)
    reasons = [f"{', '.join(ids)}: {reason}" for reason, ids in told.items()]
    if len(rows) == 1 and rows[0].links:
        reasons.insert(0, f"also found as {listed([*map(label, rows[0].links)])}")
    return _Line(redact(name), cells, [*map(redact, reasons)])


def _told_on_read(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    for state in comparison.states:
        files = (each for each in state.files.values() if word_for(each) == READ)
        yield state.load.host.title, [redact(comparison.snap.label(each.real)) for each in files]


def _legend(lines: list[_Line], *, is_narrow: bool = False) -> str:
    used = {word for line in lines for word, _ in line.cells}
    meanings = (
        f"{mark if is_narrow else word}: {meaning}."
        for word, (mark, _, meaning) in _WORDS.items()
        if word in used
    )
    return " ".join([*meanings, _TOTALS])


def _cell_text(word: str, tokens: int, *, is_narrow: bool = False) -> str:
    head = _WORDS[word][0] if is_narrow else word
    return head if word == State.NEVER else f"{head} {_figure(tokens, is_narrow=is_narrow)}"


def _figure(tokens: int, *, is_narrow: bool) -> str:
    return f"{round(tokens / 1000):,}k" if is_narrow and tokens >= 100_000 else f"{tokens:,}"


def _write_text(comparison: Comparison, read: str) -> None:
    paint, lines, ids = Painter(sys.stdout), _lines(comparison), [host.id for host in comparison.hosts]
    if not lines:
        _wrapped(f"There is no file here for {listed([host.title for host in comparison.hosts])}.")
        return
    for is_narrow in (False, True):
        table = [[_cell_text(*each, is_narrow=is_narrow) for each in line.cells] for line in lines]
        totals = [
            (name, [_figure(each, is_narrow=is_narrow) for each in own])
            for name, own in totals_of(comparison, has_read=bool(read))
        ]
        widths = [
            max(map(len, column)) + 2 for column in zip(ids, *table, *(own for _, own in totals), strict=True)
        ]
        if _WIDTH - sum(widths) >= _NARROWEST_NAME:
            break
    names = [inert(line.name) for line in lines]
    first = min(_WIDTH - sum(widths), max(map(terminal_width, [*names, *(name for name, _ in totals)])))

    def write(name: str, texts: Sequence[str], styles: Sequence[str]) -> None:
        if terminal_width(name) > first:
            _wrapped(name)
            name = ""
        cells = (
            paint(style, text.rjust(width)) for text, style, width in zip(texts, styles, widths, strict=True)
        )
        print(name + " " * (first - terminal_width(name)) + "".join(cells))

    write("File", ids, ["bold"] * len(ids))
    for name, line, texts in zip(names, lines, table, strict=True):
        write(name, texts, [_WORDS[word][1] for word, _ in line.cells])
        for reason in line.reasons:
            _wrapped(reason, "    ", "dim")
    for name, texts in totals:
        write(name, texts, ["bold"] * len(ids))
    print()
    _wrapped(_legend(lines, is_narrow=is_narrow), style="dim")
    if read:
        print()
        _wrapped(f"Once it has read {redact(read)}", style="bold")
        for title, files in _told_on_read(comparison):
            _wrapped(f"{title} gets {listed(files, most=20) or 'nothing more'}.", "  ")
    if sentences := gaps(comparison, redact):
        print("\n" + paint("bold", "Gaps"))
        for sentence in sentences:
            _wrapped(sentence, "  ")


def _wrapped(text: str, indent: str = "", style: str | None = None) -> None:
    text, paint = inert(text), Painter(sys.stdout)
    width = _WIDTH if terminal_width(text) <= len(text) else _WIDTH // 2
    hanging = indent + "  " * bool(indent)
    for line in textwrap.wrap(
        text, width, initial_indent=indent, subsequent_indent=hanging, break_on_hyphens=False
    ):
        # Wrapping can bring a CI runner's command to the start of a line.
        print(paint(style, inert(line)) if style else inert(line))


def _markdown(comparison: Comparison, read: str) -> str:
    def spell(label: str) -> str:
        return as_code(redact(label))

    lines, titles = _lines(comparison), [host.title for host in comparison.hosts]
    rows = [_table_row(cell(line.name), [_cell_text(*each) for each in line.cells]) for line in lines]
    rows, more = fitting(rows, _TABLE_BYTES)
    rows += [_table_row(f"and {plural(more, 'more row')}", [""] * len(titles))] if more else []
    rows += [
        _table_row(f"**{name}**", [f"{each:,}" for each in own])
        for name, own in totals_of(comparison, has_read=bool(read))
    ]
    text = [f"### What each agent gets in {spell(comparison.snap.label(comparison.start))}", ""]
    text += [_table_row("File", titles), "|---|" + "--:|" * len(titles), *rows, "", _legend(lines)]
    if read:
        text += ["", f"#### Once it has read {spell(read)}", ""]
        text += [
            f"- {title} gets {listed([*map(spell, files)]) or 'nothing more'}."
            for title, files in _told_on_read(comparison)
        ]
    sentences, more = fitting([f"- {each}" for each in gaps(comparison, spell)], _GAPS_BYTES)
    text += ["", "#### Gaps", "", *sentences] if sentences else []
    text += [f"- and {plural(more, 'more gap')}"] if more else []
    reasons = (f"{line.name}: {reason}" for line in lines for reason in line.reasons)
    return "\n".join(text) + "\n" + folded("Reasons", reasons, "reason")


def _table_row(name: str, cells: list[str]) -> str:
    return f"| {' | '.join([name, *cells])} |"
