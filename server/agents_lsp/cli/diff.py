"""`agents-lsp diff`, as text or as a pull request comment."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence

from agents_lsp.analysis.changes import Change
from agents_lsp.analysis.diff import AllChanges, Changes, Row, all_changes_since, changes_since, unified
from agents_lsp.cli.markdown import (
    COMMENT_BYTES,
    as_code,
    block,
    cell,
    clip,
    fitting,
    folded,
    short_runs,
    size,
    without_folders,
)
from agents_lsp.cli.targets import render_options, start_named, start_notes
from agents_lsp.cli.terminal import ExitCode, Painter, inert, note
from agents_lsp.hosts.base import Host
from agents_lsp.live.pi.installed import ask_installed
from agents_lsp.syntax.display import listed, plural, printable
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs

_STYLES = {"+": "good", "-": "error", "@": "help"}
_TABLE_BYTES = 15_000
_SUMMARY_BYTES = 8_000
_AT_START = "At the start"
_LATER = "Listed or sent later, and changes of state"
_Reword = Callable[[str], str]
_Section = tuple[str, Sequence[Change]]


def run(arguments: Namespace) -> int:
    start, inputs = start_named(arguments.folder), Inputs.of_process()
    options = render_options(arguments, start)
    changes: Changes | AllChanges
    if not arguments.all_hosts:
        changes = changes_since(arguments.revision, start, inputs, arguments.host, options, ask_installed)
    elif arguments.host or arguments.agent:
        raise RefusalError("`--all-hosts` covers every agent and subagent; leave out `--host` and `--agent`.")
    else:
        changes = all_changes_since(arguments.revision, start, inputs, options, ask_installed)
    notes = [*start_notes(arguments.folder, start), *changes.notes]
    if arguments.format == "markdown":
        reword = without_folders({inputs.home: "~", changes.root: "<repo>"})
        foot = folded("Notes", map(reword, notes), "note")
        room = COMMENT_BYTES - size(foot)
        body = (
            _comment(changes, reword, room)
            if isinstance(changes, Changes)
            else _comment_on_all(changes, reword, room)
        )
        sys.stdout.write(body + foot)
    else:
        if isinstance(changes, Changes):
            _write_text(changes)
        else:
            _write_all(changes)
        for message in notes:
            note(message)
    return ExitCode.FINDINGS if arguments.exit_code and changes.differs else ExitCode.CLEAN


def _titles(hosts: Iterable[Host]) -> str:
    return listed([host.title for host in hosts], most=100)


def _elsewhere(changes: Changes) -> str:
    return f"Something did change for {_titles(changes.changed_for)}; `--all-hosts` shows it."


def _sections(changes: AllChanges) -> list[_Section]:
    at_start = [each for each in changes.changes if each.is_start_only]
    later = [each for each in changes.changes if not each.is_start_only]
    return [(title, own) for title, own in ((_AT_START, at_start), (_LATER, later)) if own]


def _summary(changes: Sequence[Change]) -> Iterator[tuple[str, str, str]]:
    """The subject, what happened to it, and to whom. A sentence makes "changed" needless."""
    told = {(each.subject, host) for each in changes if not each.texts for host in each.hosts}
    for each in changes:
        hosts = [host for host in each.hosts if not each.texts or (each.subject, host) not in told]
        if hosts:
            yield each.subject, f"{each.what} changed" if each.texts else each.what, _titles(hosts)


def _diff_lines(changes: Sequence[Change], revision: str, reword: _Reword = str) -> Iterator[str]:
    for each in changes:
        if each.texts:
            name = f"{reword(each.subject)} ({each.what}, for {_titles(each.hosts)})"
            yield from unified(name, revision, *map(reword, each.texts))


# As text.


def _write_text(changes: Changes) -> None:
    if changes.prompt_differs:
        _write_lines(changes.lines())
        _write_table(f"Tokens of the {changes.host} prompt", [*changes.rows(), changes.total])
    if changes.later:
        print(end="\n" * changes.prompt_differs)
        _write_section(_LATER, changes.later, changes.revision)
    if not changes.differs:
        print(printable(f"No change to the {changes.host} prompt since {changes.revision}."))
        if changes.changed_for:
            print(_elsewhere(changes))


def _write_all(changes: AllChanges) -> None:
    if not changes.differs:
        print(printable(f"No change for {_titles(changes.hosts)} since {changes.revision}."))
        return
    for index, (title, own) in enumerate(_sections(changes)):
        print(end="\n" * bool(index))
        _write_section(title, own, changes.revision)
    _write_table("The repository's tokens at the start", changes.totals)


def _write_section(title: str, changes: Sequence[Change], revision: str) -> None:
    print(Painter(sys.stdout)("bold", title))
    for subject, what, hosts in _summary(changes):
        print(inert(f"  {subject}: {what} [{hosts}]"))
    if lines := [*_diff_lines(changes, revision)]:
        print()
        _write_lines(map(inert, lines))


def _write_lines(lines: Iterable[str]) -> None:
    paint = Painter(sys.stdout)
    for line in lines:
        print(paint(_STYLES[line[0]], line) if line[0] in _STYLES else line)


def _write_table(title: str, rows: list[Row]) -> None:
    table: list[tuple[str, ...]] = [("Before", "After", "Change", title)]
    table += [(*row.figures, printable(row.source)) for row in rows]
    width = max(len(figure) for row in table for figure in row[:-1])
    print()
    for *figures, source in table:
        print(*(figure.rjust(width) for figure in figures), source, sep="  ")


# As a comment.


def _comment(changes: Changes, reword: _Reword, room: int) -> str:
    subject = f"{changes.host} prompt in {as_code(changes.folder)} since {as_code(changes.revision)}"
    if not changes.differs:
        return f"### No change to the {subject}\n" + f"\n{_elsewhere(changes)}\n" * bool(changes.changed_for)
    text = f"### Changes to the {subject}\n"
    later = [(_LATER, changes.later)] if changes.later else []
    if changes.prompt_differs:
        rows, more = fitting([_row(cell(reword(row.source)), row) for row in changes.rows()], _TABLE_BYTES)
        rows += [f"| and {plural(more, 'more source')} | | | |"] if more else []
        text += _table("Source", [*rows, _row("**Total**", changes.total)]) + "\n"
        needed = size(_sections_within(later, changes.revision, reword, (room - size(text)) // 2))
        text += _diff([*map(short_runs, changes.lines(reword))], room - size(text) - needed)
    return text + _sections_within(later, changes.revision, reword, room - size(text))


def _comment_on_all(changes: AllChanges, reword: _Reword, room: int) -> str:
    subject = f"for {_titles(changes.hosts)} in {as_code(changes.folder)} since {as_code(changes.revision)}"
    if not changes.differs:
        return f"### No change {subject}\n"
    text = f"### Changes {subject}\n"
    text += _table("The repository's share of the start", [_row(row.source, row) for row in changes.totals])
    return text + _sections_within(_sections(changes), changes.revision, reword, room - size(text))


def _sections_within(sections: Sequence[_Section], revision: str, reword: _Reword, room: int) -> str:
    text = ""
    for index, (title, changes) in enumerate(sections):
        share = (room - size(text)) // (len(sections) - index)
        rows = [
            f"| {cell(reword(subject))} | {cell(reword(what).replace('`', ''))} | {hosts} |"
            for subject, what, hosts in _summary(changes)
        ]
        rows, more = fitting(rows, _SUMMARY_BYTES)
        rows += [f"| and {plural(more, 'more change')} | | |"] if more else []
        head = "\n".join([f"\n#### {title}\n", "| File | Change | Agents |", "|---|---|---|", *rows]) + "\n"
        lines = [*map(short_runs, _diff_lines(changes, revision, reword))]
        text += head + ("\n" + _diff(lines, share - size(head) - 1) if lines else "")
    return text


def _table(title: str, rows: list[str]) -> str:
    return "\n".join([f"\n| {title} | Tokens before | After | Change |", "|---|--:|--:|--:|", *rows]) + "\n"


def _row(name: str, row: Row) -> str:
    return f"| {' | '.join((name, *row.figures))} |"


def _diff(lines: list[str], room: int) -> str:
    if size(whole := block(lines, "diff")) <= room:
        return whole
    # What is held back covers the fences and the note.
    kept, more = fitting([clip(line) for line in lines], room - 500)
    lost = f"{plural(more, 'more line')} left out" if more else "long lines end in …"
    return (
        f"{block(kept, 'diff')}\n**The diff is cut to fit GitHub's limit for a comment:** {lost}. "
        "`agents-lsp diff` with `--format text` shows it all.\n"
    )
