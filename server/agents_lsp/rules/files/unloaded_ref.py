from collections.abc import Iterator

from agents_lsp.analysis.spelling import respell
from agents_lsp.analysis.verdicts import InstructionFile, Outcome, Start, Verdict, verdict
from agents_lsp.model.sources import Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import MOST_FIXES, Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind


@rule("unloaded-ref", Severity.WARNING, Scope.REFS)
def unloaded_ref(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """The target exists, but an agent that loads this file will not load it.

    ## Why it matters
    Each agent has its own idea of where a ref starts and ends, and of what it may name. A ref
    that reads well to you can load nothing.

    ## Example
    ```markdown
    See @flow.md: it lists the steps.   <!-- Pi looks for a file named "flow.md:" -->
    ```

    ## How to mend it
    The finding says which agent drops the ref and why. Most often a space sets it free.

    A ref that leaves its own folder for another in the repository is info where the agent only asks for
    approval, as it loads from a start at the root.

    While it is only assumed that Pi expands refs, a finding that concerns Pi alone is info. If Pi
    itself is only assumed too, a spelling that repeats one from a parent folder's file is not
    reported; hover and `render` still show that it is dropped.
    """
    followers = [reading for reading in file.readings if reading.follows_refs]
    count = 0
    for ref in file.refs if followers else ():
        if ref.entry.kind not in (Kind.FILE, Kind.FOLDER) or ref.unquoted_space:
            continue
        judged = (verdict(snap, reading, ref) for reading in followers)
        dropped = [each for each in judged if each.outcome is Outcome.DROPPED and _is_ours(start, each)]
        if dropped and not snap.is_secret(ref.target):
            count += 1
            yield _finding(snap, file, ref, dropped, with_fix=count <= MOST_FIXES)


def _is_ours(start: Start, dropped: Verdict) -> bool:
    why, load = dropped.skip.why if dropped.skip else None, dropped.reading.load
    if why is Why.NAME_TAKEN:
        # Packages of a monorepo share spellings as a matter of course. With no sign of the host or of
        # its extension, a finding on each would rest on two guesses and bury the real ones.
        return not (load.assumption and load.host is start.enabled.assumed)
    return why not in (Why.LIMIT, Why.UNREADABLE, Why.CYCLE)


def _finding(
    snap: Snapshot, file: InstructionFile, ref: Ref, dropped: list[Verdict], *, with_fix: bool
) -> Finding:
    loads = [each.reading.load for each in dropped]
    reasons = hosts.reasons([(each.reading.load, each.reason) for each in dropped])
    skip = next((each.skip for each in dropped if each.skip), None)
    fix = None
    if with_fix and (skip is None or skip.why is Why.NAME_TAKEN):
        fix = respell(snap, file, ref, ref.target, safe=True)
    remedy = fix.title if fix else skip.remedy if skip and skip.remedy else _last_resort(ref)
    grave = [each.reading.load for each in dropped if not (each.skip and each.skip.why is Why.APPROVAL)]
    return Finding(
        file.path,
        ref.span,
        f"{hosts.subject(loads, 'do')} not load {code(ref.name)}: {reasons}.",
        f"{remedy}.",
        hosts.ids(loads),
        (fix,) if fix else (),
        severity=hosts.info_if_assumed(grave),
    )


def _last_resort(ref: Ref) -> str:
    if " " in ref.name:
        return "Rename the file so that its path has no space"
    return "Put the ref on a line of its own, outside any HTML"
