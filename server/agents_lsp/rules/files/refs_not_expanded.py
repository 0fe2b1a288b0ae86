from collections.abc import Iterator

from agents_lsp.analysis.examples import need_not_exist
from agents_lsp.analysis.verdicts import InstructionFile, Outcome, Start, verdict
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import plural
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind


@rule("refs-not-expanded", Severity.INFO, Scope.REFS)
def refs_not_expanded(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """An agent reads this file, but follows no ref in it.

    ## Why it matters
    The model sees the names and not the files. Codex, OpenCode, Cursor and plain Pi expand no refs in
    instruction files. Pi with an extension goes one level deep, Claude Code four, Gemini CLI five and
    Copilot CLI eight. No agent expands a ref in a subagent, and only Claude Code does in a skill that the
    model loads.

    ## Example
    ```markdown
    <!-- docs/style.md, which AGENTS.md refers to -->
    Names follow @naming.md
    ```

    ## How to mend it
    Refer to the files from the top-level instruction file, or tell the model in words to read them.
    This is reported once a file, and not for refs whose targets are in the prompt anyway. In an
    imported file whose refs no agent follows, it stands in for `missing-ref` and `unloaded-ref`.
    """
    causes, unseen = [], set()
    meant = [
        ref
        for ref in file.refs
        if ref.entry.kind is Kind.FILE or not need_not_exist(file, ref.span, ref.name)
    ]
    for reading in file.readings:
        if reading.source.unfollowed:
            lost = {ref for ref in meant if verdict(snap, reading, ref).outcome is Outcome.NOT_FOLLOWED}
            causes += [(reading.load, reading.source.unfollowed.text)] if lost else []
            unseen |= lost
    if causes:
        loads = [load for load, _ in causes]
        refs = "the ref" if len(unseen) == 1 else f"the {plural(len(unseen), 'ref')}"
        where = (
            "Refer to each file from the top-level instruction file, or tell" if file.is_imported else "Tell"
        )
        yield Finding(
            file.path,
            min(ref.span for ref in unseen),
            f"{hosts.subject(loads, 'do')} not follow {refs} in this file: {hosts.reasons(causes)}.",
            f"{where} the model in words to read {'it' if len(unseen) == 1 else 'them'}.",
            hosts.ids(loads),
            merge_key=file.path,
        )
