"""`agents-lsp diff`, as text or as a pull request comment. There, users' text appears only as code."""

import html
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable

from agents_lsp.analysis.diff import Changes, Row, changes_since
from agents_lsp.cli.targets import render_options, start_named, start_notes
from agents_lsp.cli.terminal import ExitCode, Painter, note
from agents_lsp.live.installed import ask_installed
from agents_lsp.syntax.display import backticks_around, plural, printable
from agents_lsp.workspace.snapshot import Inputs

_STYLES = {"+": "good", "-": "error", "@": "help"}
# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and a pipeline may add a line.
_COMMENT_BYTES = 65_000
_TABLE_BYTES = 15_000
_NOTES_BYTES = 6_000
_LONGEST_LINE = 2_000
_LONGEST_NAME = 300
_BACKTICK_RUN = 30


def run(arguments: Namespace) -> int:
    start, inputs = start_named(arguments.folder), Inputs.of_process()
    options = render_options(arguments, start)
    changes = changes_since(arguments.revision, start, inputs, arguments.host, options, ask_installed)
    changes = changes._replace(notes=[*start_notes(arguments.folder, start), *changes.notes])
    if arguments.format == "markdown":
        sys.stdout.write(comment(changes, changes.root, inputs.home))
    else:
        _write_text(changes)
    return ExitCode.FINDINGS if arguments.exit_code and changes.differs else ExitCode.CLEAN


def _write_text(changes: Changes) -> None:
    paint = Painter(sys.stdout)
    if changes.differs:
        for line in changes.lines():
            print(paint(_STYLES[line[0]], line) if line[0] in _STYLES else line)
        table: list[tuple[str, ...]] = [("Before", "After", "Change", f"Tokens of the {changes.host} prompt")]
        table += [(*row.figures, printable(row.source)) for row in (*changes.rows(), changes.total)]
        width = max(len(figure) for row in table for figure in row[:-1])
        print()
        for *figures, source in table:
            print(*(figure.rjust(width) for figure in figures), source, sep="  ")
    else:
        print(printable(f"No change to the {changes.host} prompt since {changes.revision}."))
    for message in changes.notes:
        note(message)


def comment(changes: Changes, root: str, home: str) -> str:
    reword = _without_folders({home: "~", root: "<repo>"})
    subject = f"{changes.host} prompt in {_code(changes.folder)}"
    since = f"since {_code(changes.revision)}"
    notes, more = _fitting(
        [_clip(_short_runs(printable(reword(note)))) for note in changes.notes], _NOTES_BYTES
    )
    notes += [f"... and {plural(more, 'more note')}"] if more else []
    foot = f"\n<details><summary>Notes</summary>\n\n{_block(notes, 'text')}\n</details>\n" if notes else ""
    if not changes.differs:
        return f"### No change to the {subject} {since}\n{foot}"
    rows, more = _fitting([_row(_cell(reword(row.source)), row) for row in changes.rows()], _TABLE_BYTES)
    table = [
        "| Source | Tokens before | After | Change |",
        "|---|--:|--:|--:|",
        *rows,
        *([f"| and {plural(more, 'more source')} | | | |"] if more else []),
        _row("**Total**", changes.total),
    ]
    head = f"### Changes to the {subject} {since}\n\n" + "\n".join(table) + "\n\n"
    return (
        head + _diff([*map(_short_runs, changes.lines(reword))], _COMMENT_BYTES - _size(head + foot)) + foot
    )


def _diff(lines: list[str], room: int) -> str:
    if _size(whole := _block(lines, "diff")) <= room:
        return whole
    # What is held back covers the fences and the note.
    kept, more = _fitting([_clip(line) for line in lines], room - 500)
    lost = f"{plural(more, 'more line')} left out" if more else "long lines end in …"
    return (
        f"{_block(kept, 'diff')}\n**The diff is cut to fit GitHub's limit for a comment:** {lost}. "
        "`agents-lsp diff` with `--format text` shows it all.\n"
    )


def _without_folders(names: dict[str, str]) -> Callable[[str], str]:
    """Prompts hold absolute paths, some of them escaped for XML or for a message."""
    spellings: dict[str, str] = {}
    for folder, name in names.items():
        if os.path.dirname(folder) != folder:
            for plain in (folder, folder.replace(os.sep, "/")):
                xml = html.escape(plain)
                escaped = (xml, xml.replace("&#x27;", "&apos;"), html.escape(plain, quote=False))
                spellings |= dict.fromkeys((plain, printable(plain), *escaped), name)
    if not spellings:
        return str
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])(?:{choices})(?![\w-])")
    return lambda text: pattern.sub(lambda match: spellings[match[0]], text)


def _fitting(lines: list[str], room: int) -> tuple[list[str], int]:
    """The first lines that fit, and the number of the rest."""
    for count, line in enumerate(lines):
        room -= _size(line) + 1
        if room < 0:
            return lines[:count], len(lines) - count
    return lines, 0


def _size(text: str) -> int:
    return len(text.encode())


def _clip(line: str, longest: int = _LONGEST_LINE) -> str:
    return line if len(line) <= longest else line[: longest - 1] + "…"


def _row(name: str, row: Row) -> str:
    return f"| {' | '.join((name, *row.figures))} |"


def _cell(text: str) -> str:
    # Renderers disagree on whether a backslash before an escaped bar undoes the escape.
    return _code(text).replace("\\|", "\\\\x7c").replace("|", "\\|")


def _code(text: str) -> str:
    text = _clip(_short_runs(printable(text)), _LONGEST_NAME)
    run, padding = backticks_around(text, 1), " " if "`" in text else ""
    return f"{run}{padding}{text}{padding}{run}"


def _short_runs(line: str) -> str:
    """Renderers cap the length of a fence, so a very long run of backticks is broken by escapes."""
    return line.replace("`" * _BACKTICK_RUN, "\\x60" + "`" * (_BACKTICK_RUN - 1))


def _block(lines: Iterable[str], language: str) -> str:
    text = "\n".join(lines)
    fence = backticks_around(text, 3)
    return f"{fence}{language}\n{text}\n{fence}\n"
