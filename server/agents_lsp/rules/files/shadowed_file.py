import os
import re
from collections.abc import Iterator

from agents_lsp.analysis.pointers import mentions_of, pointer_to
from agents_lsp.analysis.purpose import is_supporting
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.sources import Skip, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.frontmatter import COMMON
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_NAME = regex(r"^name:[^\r\n]*", re.M)
_TITLE = regex(r"\A# .*\n(?=\s*\S)")


@rule("shadowed-file", Severity.WARNING, Scope.FILE)
def shadowed_file(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A sibling hides this instruction file, or a namesake this skill, command or subagent.

    ## Why it matters
    Pi takes one file a folder: the first of `AGENTS.override.md`, `AGENTS.md` and `CLAUDE.md`, even
    an empty one. Codex prefers `AGENTS.override.md` too, and Claude Code reads `AGENTS.md` only where it
    finds no `CLAUDE.md`. What you write in the others reaches no model. Where another agent does read the
    file, this is info, and names the agents that miss it.

    Of two skills, commands or subagents with one name, an agent keeps one, or can call neither.

    ## Example
    ```text
    AGENTS.override.md
    AGENTS.md            <- never loaded
    ```

    ## How to mend it
    Merge the two, or refer to the hidden file from the one that wins. A file that points to the winner
    (`@AGENTS.md`), a symbolic link to it, a copy of it and an empty file are not reported.
    """
    if file.definition:
        yield from _namesakes(snap, start, file)
        return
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


def _namesakes(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    readers, clashes = {each.host for each in file.readings}, []
    for load, skip in file.skips:
        if skip.why is not Why.NAME_TAKEN or not skip.cause:
            continue
        other = start.files.get(snap.entry(skip.cause).real)
        # A host that lists both can call neither, which is one fault, and one even for equal copies.
        is_mutual = load.host in readers
        if is_mutual and other and other.path > file.path:
            continue
        tops = [paths.segments(each, start.folder)[0] for each in (skip.cause, skip.path)]
        if tops[0] == load.host.folder_name and any(
            tops[1] == each.folder_name != tops[0] for each in readers
        ):
            # Each agent has a version of its own, in its own folder.
            continue
        if (is_mutual and tops[0] == tops[1]) or not _is_copy(snap, file, skip.cause):
            clashes.append((load, skip))
    if not clashes or is_supporting(snap, start.folder, file.path):
        return
    loads, skip = [load for load, _ in clashes], clashes[0][1]
    reasons = hosts.reasons([(load, each.reason) for load, each in clashes])
    is_mild = readers - {load.host for load in loads} or all(
        load.host is start.enabled.assumed for load in loads
    )
    key = _NAME.search(file.content.text, 0, COMMON.body_start(file.content.text))
    yield Finding(
        file.path,
        Span(*key.span()) if key else snap.lines(file.path).span(0),
        f"{hosts.subject(loads, 'do')} not call this {file.definition} by its name: {reasons}.",
        f"{skip.remedy or 'Rename one of the two'}.",
        hosts.ids(loads),
        related=(Related(snap.entry(skip.cause or skip.path).real, Span(0, 0), "This has the same name."),),
        severity=Severity.INFO if is_mild else None,
    )


def _is_copy(snap: Snapshot, file: InstructionFile, winner: str) -> bool:
    """Or a stub that sends the model on to the other. Each agent's copy may have keys of its own."""
    ours, theirs = (
        text[COMMON.body_start(text) :].split() for text in (file.content.text, snap.read(winner).text)
    )
    return ours == theirs or bool(
        mentions_of(snap, winner, file.path) or mentions_of(snap, file.path, winner)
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
