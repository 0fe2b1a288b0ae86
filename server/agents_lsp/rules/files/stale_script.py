from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot

_NOUNS = {"make": "target", "just": "recipe"}


@rule("stale-script", Severity.WARNING, Scope.HISTORY)
def stale_script(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A command runs a script, a make target or a just recipe that was removed, as git shows.

    ## Why it matters
    The command fails, and the model has to guess how to build or test.

    ## Example
    ```markdown
    Run `npm run test:unit` first.   <!-- a commit renamed the script to test:fast -->
    ```

    ## How to mend it
    Name a script that exists. There is a fix where the same commit added one that runs the very same.

    It covers npm, pnpm, yarn and bun with their workspace filters, make and just. Like `stale-path`, it
    needs `check --since REV` or `check --history`. See [stale instructions](history.md).
    """
    if (evidence := snap.evidence()) is None or not evidence.scripts:
        return
    from agents_lsp.analysis.stale import stale_scripts, when

    for call, removal, manifest in stale_scripts(snap, file, evidence):
        noun, new_name = _NOUNS.get(call.runner, "script"), removal.successor
        event, remedy, fixes = "removed from", f"Name a {noun} that exists, or remove the command.", []
        if new_name:
            event, remedy = "renamed in", f"It is now {code(new_name)}."
            if written := call.spelling_of(new_name):
                edit = Edit(file.path, call.span, written)
                fixes = [Fix(f"Run {code(new_name)}", (edit,), removal.is_certain)]
        problem = (
            f"The {noun} {code(call.name)} was {event} {code(snap.label(manifest))} {when(removal)}, "
            "so this command fails."
        )
        severity = Severity.WARNING if removal.since else Severity.INFO
        yield Finding(file.path, call.span, problem, remedy, fixes=tuple(fixes), severity=severity)
