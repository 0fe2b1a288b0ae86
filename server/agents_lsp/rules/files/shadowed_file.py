import os
from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.sources import Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot


@rule("shadowed-file", Severity.WARNING, Scope.FILE)
def shadowed_file(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A sibling hides this instruction file from every enabled agent that would read it.

    ## Why it matters
    Pi takes one file a folder: the first of `AGENTS.override.md`, `AGENTS.md` and `CLAUDE.md`, even
    an empty one. Codex prefers `AGENTS.override.md` too, and Claude Code reads `AGENTS.md` only where it
    finds no `CLAUDE.md`. What you write in the others reaches no model.

    ## Example
    ```text
    AGENTS.override.md
    AGENTS.md            <- never loaded
    ```

    ## How to mend it
    Merge the two, or refer to the hidden file from the one that wins. A file that points to the winner
    (`@AGENTS.md`), a symbolic link to it and an empty file are not reported.
    """
    if file.readings or not file.content.text.strip():
        return
    hidings = [
        (load, skip.cause)
        for load in start.loads
        for skip in load.skipped
        if skip.why is Why.SHADOWED and skip.cause and snap.entry(skip.path).real == file.path
    ]
    if hidings and not any(_stands_for(snap, file, winner) for _, winner in hidings):
        loads, winner = [load for load, _ in hidings], hidings[0][1]
        name = code(os.path.basename(winner))
        yield Finding(
            file.path,
            snap.lines(file.path).span(0),
            f"{hosts.subject(loads, 'load')} {name} instead of this file, so the model never gets it.",
            f"Move the text into {name}, or refer to this file from there.",
            hosts.ids(loads),
            related=(Related(snap.entry(winner).real, Span(0, 0), "This file is loaded instead."),),
        )


def _stands_for(snap: Snapshot, file: InstructionFile, winner: str) -> bool:
    # Where git cannot make symbolic links, it writes the link's text into a plain file.
    is_link_text = file.content.text.strip().removeprefix("./") == os.path.basename(winner)
    return is_link_text or any(ref.entry.real == snap.entry(winner).real for ref in file.refs)
