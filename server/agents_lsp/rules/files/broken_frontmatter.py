from collections.abc import Iterator
from typing import TYPE_CHECKING

from agents_lsp.analysis.purpose import is_supporting, is_vendored
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Fix
from agents_lsp.model.sources import Loss, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.analysis.frontmatter_faults import Fault

_REMEDIES = {
    Loss.SKILL: "Correct or remove the name, unless each user has that skill at home",
    Loss.BODY: "Correct the text below the frontmatter",
}


@rule("broken-frontmatter", Severity.WARNING, Scope.DEFINITION)
def broken_frontmatter(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """An agent drops a skill, a command or a subagent, or loses part of it, over its frontmatter.

    ## Why it matters
    The model is never told of the file, or is told without the description that says when to use it.
    Most agents say nothing. Each forgives other slips, and only what an enabled one trips over is reported.

    ## Example
    ```markdown
    ---
    name: triage
    description: Use when: the build fails
    ---
    ```

    ## How to mend it
    Put `---` on the very first line, give `name` and `description`, and quote values that are prose. A fix
    is offered only if every enabled agent then reads the whole file. Only `--fix` can drop a byte order mark.

    The rule also covers definitions in TOML. A README, other supporting files and empty files are not
    reported. A fault is info if it concerns only an agent that is assumed, or a preloaded skill that users
    may have in their home folder. In a vendored skill, only what keeps it from loading is reported.
    """
    flaws = [flaw for each in file.readings for flaw in each.source.flaws if flaw.loss is not Loss.TOOL]
    is_dropped = any(skip.why is Why.INVALID for _, skip in file.skips)
    if (
        not (flaws or is_dropped)
        or not file.content.is_legible
        or not file.content.text.strip()
        or is_supporting(snap, start.folder, file.path)
    ):
        return
    from agents_lsp.analysis.frontmatter_faults import diagnose
    from agents_lsp.rules.repairs import fix_of

    faults, cure = diagnose(snap, file)
    fix = fix_of(file, cure) if cure else None
    for fault in faults:
        if is_vendored(snap, start.folder, file.path):
            fault = fault._replace(
                complaints=[each for each in fault.complaints if each.loss in (None, Loss.BODY)]
            )
        # A fault of the encoding is `unreadable-file`.
        if encoding := file.content.fault:
            others = [each for each in fault.complaints if encoding.cause not in each.reason]
            fault = fault._replace(complaints=others)
        if fault.complaints:
            yield _finding(start, file, fault, fix if fault.repair else None)


def _finding(start: Start, file: InstructionFile, fault: "Fault", fix: Fix | None) -> Finding:
    clauses = []
    for is_dropped in (True, False):
        if causes := [
            (each.load, each.reason) for each in fault.complaints if (each.loss is None) == is_dropped
        ]:
            who = hosts.subject([load for load, _ in causes], "drop" if is_dropped else "load")
            clauses.append(
                f"{who} this {file.definition}{':' if is_dropped else ', but'} {hosts.reasons(causes)}."
            )
    first = min(fault.complaints, key=lambda each: not each.remedy)
    if fault.repair:
        remedy = fault.repair.title
    else:
        remedy = first.remedy or _REMEDIES.get(first.loss or Loss.KEYS, "Correct the frontmatter")
    is_doubtful = all(
        each.load.host is start.enabled.assumed or each.loss is Loss.SKILL for each in fault.complaints
    )
    return Finding(
        file.path,
        fault.span,
        " ".join(clauses),
        f"{remedy}.",
        hosts.ids(each.load for each in fault.complaints),
        (fix,) if fix else (),
        merge_key=(fault.span, remedy),
        severity=Severity.INFO if is_doubtful else None,
    )
