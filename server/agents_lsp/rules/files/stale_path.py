from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot


@rule("stale-path", Severity.WARNING, Scope.HISTORY)
def stale_path(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A path in backticks or in a command was moved or deleted, as git shows.

    ## Why it matters
    The model trusts the instruction, looks in the wrong place, and may create the file again.

    ## Example
    ```markdown
    The router is in `src/routes.ts`.   <!-- a commit moved it to src/app/routes.ts -->
    ```

    ## How to mend it
    Write the new path, or drop the sentence. The fix follows the renames that git saw.

    Plain `check` leaves this rule out. `check --since REV` warns of what the change since REV broke, and
    `check --history` reports the rest as info. A path that git never held is not reported, nor is one that
    is git-ignored now, or that the text says is gone. See [stale instructions](history.md).
    """
    if (evidence := snap.evidence()) is None or not evidence.paths:
        return
    from agents_lsp.analysis.stale import stale_paths, when

    for mention, removal, new_name in stale_paths(snap, file, evidence):
        event, remedy, fixes = "deleted", "Name what took its place, or remove the mention.", []
        if new_name:
            event, remedy = "moved", f"It is now {code(new_name)}."
            if mention.can_hold(new_name):
                edit = Edit(file.path, mention.span, new_name)
                fixes = [Fix(f"Write {code(new_name)}", (edit,), removal.is_certain)]
        problem = f"{code(mention.name)} was {event} {when(removal)}, so the model looks for it in vain."
        severity = Severity.WARNING if removal.since else Severity.INFO
        yield Finding(file.path, mention.span, problem, remedy, fixes=tuple(fixes), severity=severity)
