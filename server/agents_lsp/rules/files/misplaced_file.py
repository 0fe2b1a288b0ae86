import os
from collections.abc import Iterator

from agents_lsp.analysis.misplaced import Misplaced, misplaced_in
from agents_lsp.analysis.misplaced_definitions import is_found_all_the_same, misplaced_definitions_in
from agents_lsp.analysis.pointers import mentions_of, pointer_to
from agents_lsp.analysis.purpose import named_by_definitions
from agents_lsp.analysis.verdicts import start_in
from agents_lsp.model.edits import Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind


@rule("misplaced-file", Severity.WARNING, Scope.FOLDER)
def misplaced_file(snap: Snapshot, folder: str) -> Iterator[Finding]:
    """A file is named or placed so that no enabled agent finds it.

    ## Why it matters
    Agents look for exact names in fixed places, and say nothing of a near miss. A name in the wrong
    letter case may work on macOS and Windows, and then fails on Linux.

    In a Pi bundle the rule also covers an extension in `extensions/` or `.pi/extensions/` that Pi does
    not find, that no list names, and that no other extension imports.

    ## Example
    ```text
    agents.md                 <- AGENTS.md
    CLAUDE.md.txt             <- CLAUDE.md
    .claude/rules/style.mdc   <- .claude/rules/style.md
    .gemini/GEMINI.md         <- GEMINI.md
    .claude/skills/deploy.md  <- .claude/skills/deploy/SKILL.md
    .claude/command/go.md     <- .claude/commands/go.md
    ```

    ## How to mend it
    Move the file. The quick fix in an editor does that; `--fix` never moves a file. A README, a page of
    documentation such as `docs/agents.md`, and a file that a loaded one points to are not reported.
    Nor are a skill's supporting files, plugins, and skills that a repository keeps only to publish them.
    """
    for each in misplaced_in(snap, folder):
        if snap.read(each.path).text.strip() and not _is_in_use(snap, each):
            yield _finding(snap, each)
    for each in misplaced_definitions_in(snap, folder):
        if snap.read(each.path).text.strip() and not _is_definition_in_use(snap, each):
            yield _finding(snap, each)


def _is_definition_in_use(snap: Snapshot, file: Misplaced) -> bool:
    if is_found_all_the_same(snap, file) or file.path in named_by_definitions(snap, file.project):
        return True
    return _is_in_use(snap, file)


def _is_in_use(snap: Snapshot, file: Misplaced) -> bool:
    """Whether the model gets the text after all, or is told where it is."""
    real, text = snap.entry(file.path).real, snap.read(file.path).text
    if snap.is_file(file.meant) and (
        snap.read(file.meant).text.split() == text.split() or mentions_of(snap, file.path, file.meant)
    ):
        return True
    start = start_in(snap, file.project)
    loaded = {source.real for load in start.loads for source in load.sources}.union(start.files)
    holders = loaded.union(*(host.settings_files(snap, file.project) for host in file.hosts))
    if file.project != snap.root:
        # A package may publish such a page for those who use it.
        holders.update(paths.child(file.project, name) for name in ("package.json", "README.md"))
    if real in loaded or any(mentions_of(snap, holder, file.path) for holder in holders):
        return True
    # Under its right name, a mere pointer could hide the file that its hosts load now.
    return not file.definition and all(
        any(pointer_to(snap, file.path, each.path) for each in host.load(snap, file.project).sources)
        for host in file.hosts
    )


def _finding(snap: Snapshot, file: Misplaced) -> Finding:
    is_rename = paths.parent(file.path) == paths.parent(file.meant)
    meant = code(os.path.basename(file.meant) if is_rename else snap.label(file.meant))
    if file.path.lower() == file.meant.lower():
        problem = "Where letter case counts, as on Linux, no agent finds this file"
    else:
        what = f"in use here looks for a {file.definition}" if file.definition else "looks for instructions"
        problem = f"No agent {what} {'under this name' if is_rename else 'in this place'}"
    readers, beside = listed([host.title for host in file.hosts]), snap.names(paths.parent(file.path))
    is_missing = snap.entry(file.meant).kind is Kind.MISSING
    fixes = []
    if is_missing and not paths.is_markdown(file.meant):
        remedy = f"Rewrite it as {meant}, for {readers}."
    elif is_missing and not is_rename and os.path.basename(file.path) == "SKILL.md" and len(beside) > 1:
        # Its supporting files have to go with it.
        remedy = f"Move its folder to {code(snap.label(paths.parent(file.meant)))}, for {readers}."
    elif is_missing:
        title = f"{'Rename' if is_rename else 'Move'} the file to {meant}"
        remedy = f"{title}, for {readers}."
        fixes = [Fix(title, moves=(file.path, file.meant))]
    else:
        remedy = f"Move its text into {meant}."
    return Finding(
        file.path,
        snap.lines(file.path).span(0),
        f"{problem}, so the model never gets it.",
        remedy,
        tuple(host.id for host in file.hosts),
        tuple(fixes),
    )
