"""`agents-lsp diff`."""

import sys
from argparse import Namespace

from agents_lsp.analysis.diff import Changes, changes_since
from agents_lsp.cli.diff_comment import comment
from agents_lsp.cli.targets import render_options, start_named
from agents_lsp.cli.terminal import ExitCode, Painter, note
from agents_lsp.live.installed import ask_installed
from agents_lsp.syntax.display import printable
from agents_lsp.workspace.snapshot import Inputs

_STYLES = {"+": "good", "-": "error", "@": "help"}


def run(arguments: Namespace) -> int:
    start, inputs = start_named(arguments.folder), Inputs.of_process()
    options = render_options(arguments, start)
    changes = changes_since(arguments.revision, start, inputs, arguments.host, options, ask_installed)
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
