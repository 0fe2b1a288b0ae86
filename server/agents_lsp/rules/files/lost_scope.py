from collections.abc import Iterator

from agents_lsp.analysis.scopes import first_in_scope, scope_of
from agents_lsp.analysis.verdicts import InstructionFile, Reading, Start
from agents_lsp.model.sources import OnInvoke, SourceKind
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import plural
from agents_lsp.workspace.snapshot import Snapshot


@rule("lost-scope", Severity.WARNING, Scope.GLOBS)
def lost_scope(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A rule was meant for some files, yet it always loads or never does.

    ## Why it matters
    Claude Code sends a rule whose `paths:` it cannot read with every prompt, and never sends one whose
    globs it reads otherwise than you do. It says nothing in either case. The same goes for Copilot's
    `applyTo:` and Cursor's `globs:`, where the finding is info.

    ## Example
    ```markdown
    ---
    globs: src/api/**
    ---
    ```

    ## How to mend it
    Put `---` on the very first line, and under the agent's key one quoted glob a line, without `./`. A fix
    is offered only if the agent then reads the scope that was meant, and is safe where the intent is plain.

    Not reported: an empty scope, a glob for all files, `alwaysApply: true`, and `paths:` in the body.
    """
    for reading in file.readings:
        if reading.host.scope_key and (reading.source.kind is SourceKind.RULE or reading.source.listed_on):
            yield from _finding(snap, file, reading)


def _finding(snap: Snapshot, file: InstructionFile, reading: Reading) -> Iterator[Finding]:
    from agents_lsp.analysis.lost_scopes import lost_scope_of
    from agents_lsp.rules.repairs import fix_of

    if not (lost := lost_scope_of(snap, reading)):
        return
    host, source = reading.host, reading.source
    what = f"this {source.kind} (about {plural(source.tokens, 'token')})"
    verb = "list" if source.listed_on else "send"
    if source.kind is SourceKind.RULE and isinstance(source.trigger, OnInvoke):
        when = "it is asked for by name" if source.listing is None else "the model or the user asks for it"
        effect = f"sends {what} only when {when}"
    elif not (scope := scope_of(source)):
        effect = f"sends {what} with every prompt"
    elif first_in_scope(snap, host, scope):
        effect = f"does not {verb} {what} for all the files meant"
    else:
        effect = f"never {verb}s {what}"
    fixes = (fix_of(file, lost.repairs),) if lost.repairs else ()
    if fixes:
        remedy = fixes[0].title
    elif lost.meant:
        key = host.scope_key_in(source)
        remedy = f"Keep to valid YAML between two lines of `---`, with quoted globs under `{key}:`"
    else:
        remedy = "List the files that it is for"
    problem = f"{host.title} {effect}: {lost.fault}."
    if not host.was_run:
        problem += " That is by its documentation; it may forgive more."
    severity = None if host.was_run else Severity.INFO
    yield Finding(file.path, lost.span, problem, f"{remedy}.", (host.id,), fixes, severity=severity)
