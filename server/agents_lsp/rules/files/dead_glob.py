from collections.abc import Iterator

from agents_lsp.analysis.scopes import first_in_scope, is_dead, scope_of
from agents_lsp.analysis.verdicts import InstructionFile, Reading, Start
from agents_lsp.model.sources import OnRead
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot


@rule("dead-glob", Severity.INFO, Scope.GLOBS)
def dead_glob(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A rule's scope matches no file in the repository.

    ## Why it matters
    The rule waits for a file that nobody can read, most often because a folder was renamed.

    ## Example
    ```markdown
    ---
    paths: ["server/**/*.py"]   # the folder is now backend/
    ---
    ```

    ## How to mend it
    Correct the globs, or delete the rule. They start at [a folder that depends on the
    agent](hosts.md#scoped-rules), and one with a slash in it fits only from there. There is no finding while
    one of the globs matches, or where the files may be git-ignored, in a submodule or left out of a sparse
    checkout.
    """
    for reading in file.readings:
        if (scope := scope_of(reading.source)) and is_dead(snap, reading.host, scope):
            yield from _finding(snap, file, reading, scope)


def _finding(snap: Snapshot, file: InstructionFile, reading: Reading, scope: OnRead) -> Iterator[Finding]:
    from agents_lsp.analysis.lost_scopes import lost_scope_of
    from agents_lsp.syntax.loose_frontmatter import find_block

    if lost_scope_of(snap, reading):
        return
    host, source, block = reading.host, reading.source, find_block(file.content.text)
    field = block.field(host.scope_key_in(source)) if block else None
    where = "the repository" if scope.folder == snap.root else code(snap.label(scope.folder))
    effect = f"{host.title} does not {'list' if source.listed_on else 'send'} this {source.kind}"
    deeper = (f"**/{glob.lstrip('/')}" for glob in scope.globs[:3] if not glob.startswith(("*", "!")))
    meant = next((each for each in deeper if first_in_scope(snap, host, OnRead(scope.folder, (each,)))), None)
    yield Finding(
        file.path,
        field.line if field else snap.lines(file.path).span(0),
        f"No file in {where} matches {listed([*map(code, scope.globs)], 'or', most=3)}, so {effect}.",
        f"Did you mean {code(meant)}?" if meant else "Correct the scope, unless the files are yet to come.",
        (host.id,),
    )
