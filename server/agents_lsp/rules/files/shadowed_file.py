import os
import re
from collections.abc import Iterator

from agents_lsp.analysis.pointers import pointer_to
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.sources import Skip, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot

_TITLE = re.compile(r"\A# .*\n(?=\s*\S)")


@rule("shadowed-file", Severity.WARNING, Scope.FILE)
def shadowed_file(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A sibling hides this instruction file from an agent that would read it.

    ## Why it matters
    Pi takes one file a folder: the first of `AGENTS.override.md`, `AGENTS.md` and `CLAUDE.md`, even
    an empty one. Codex prefers `AGENTS.override.md` too, and Claude Code reads `AGENTS.md` only where it
    finds no `CLAUDE.md`. What you write in the others reaches no model. Where another agent does read the
    file, this is info, and names the agents that miss it.

    ## Example
    ```text
    AGENTS.override.md
    AGENTS.md            <- never loaded
    ```

    ## How to mend it
    Merge the two, or refer to the hidden file from the one that wins. A file that points to the winner
    (`@AGENTS.md`), a symbolic link to it, a copy of it and an empty file are not reported.
    """
    hidings = [
        (load, skip)
        for load in start.loads
        for skip in load.skipped
        if skip.why is Why.SHADOWED and skip.cause and snap.entry(skip.path).real == file.path
    ]
    if file.readings:
        served = {start.enabled.assumed, *(reading.host for reading in file.readings)}
        hidings = [(load, skip) for load, skip in hidings if load.host not in served]
    winner = hidings[0][1].cause if hidings else None
    if winner and not any(_loses_nothing(snap, start, file, *each) for each in hidings):
        loads, name = [load for load, _ in hidings], code(os.path.basename(winner))
        effect = "only other agents get it" if file.readings else "the model never gets it"
        remedies = {skip.remedy for _, skip in hidings}
        remedy = remedies.pop() if len(remedies) == 1 else ""
        yield Finding(
            file.path,
            snap.lines(file.path).span(0),
            f"{hosts.subject(loads, 'load')} {name} instead of this file, so {effect}.",
            f"{remedy or f'Move the text into {name}'}, unless the two are kept apart on purpose.",
            hosts.ids(loads),
            related=(Related(snap.entry(winner).real, Span(0, 0), "This file is loaded instead."),),
            severity=Severity.INFO if file.readings else None,
        )


def _loses_nothing(snap: Snapshot, start: Start, file: InstructionFile, load: Load, skip: Skip) -> bool:
    """Or one of the two points to the other, and other rules judge whether that works."""
    assert skip.cause
    winner = start.files.get(snap.entry(skip.cause).real)
    sent = {line.strip() for source in load.sources for line in source.content.text.splitlines()}
    # A copy often has a title of its own.
    body = _TITLE.sub("", file.content.text)
    if all(line in sent for line in map(str.strip, body.splitlines()) if line):
        return True
    if any(ref.entry.real == snap.entry(skip.cause).real for ref in file.refs):
        return True
    if pointer_to(snap, file.path, skip.cause):
        return True
    if winner is None or not any(each.follows_refs for each in winner.readings if each.load is load):
        return False
    return bool(pointer_to(snap, winner.path, skip.path)) or any(
        ref.entry.real == file.path for ref in winner.refs
    )
