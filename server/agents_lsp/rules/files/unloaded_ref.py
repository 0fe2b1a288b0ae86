import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from agents_lsp.analysis.examples import is_example
from agents_lsp.analysis.guesses import overshot
from agents_lsp.analysis.spelling import blank_line_after, respell
from agents_lsp.analysis.verdicts import InstructionFile, Outcome, Start, Verdict, verdict
from agents_lsp.model.edits import Fix
from agents_lsp.model.sources import Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import MOST_FIXES, Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.refs import Ref, is_link
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_TAG_LINE = regex(r"^ {0,3}<[/A-Za-z][^\r\n]*", re.M)
_BLANK_LINE = regex(r"\n[ \t\r]*\n")
_NEAR = 200


@rule("unloaded-ref", Severity.WARNING, Scope.IMPORTS, Scope.DEFINITION)
def unloaded_ref(
    snap: Snapshot, start: Start, definition: InstructionFile | None = None
) -> Iterator[Finding]:
    """The target exists, but an agent that loads this file will not load it.

    ## Why it matters
    Each agent has its own idea of where a ref starts and ends, and of what it may name. A ref
    that reads well to you can load nothing.

    ## Example
    ```markdown
    See @flow.md: it lists the steps.   <!-- Pi looks for a file named "flow.md:" -->
    ```

    ## How to mend it
    The finding says which agent drops the ref and why. Most often a space sets it free, or a
    blank line after an HTML tag. A ref or a symbolic link that leads out of the repository is reported
    where the agent refuses it whatever lies there. A folder that a sentence merely points to is info.

    A ref that leaves its own folder for another in the repository is info where the agent only asks for
    approval, as it loads from a start at the root.

    While it is only assumed that Pi expands refs, a finding that concerns Pi alone is info. If Pi
    itself is only assumed too, a spelling that repeats one from a parent folder's file is not
    reported; hover and `render` still show that it is dropped.
    """
    yield from _links_that_lead_out(snap, start)
    for file in [definition] if definition else start.files.values():
        if file.refs:
            yield from _in_file(snap, start, file)


class _Drop(NamedTuple):
    ref: Ref
    verdicts: list[Verdict]


def _links_that_lead_out(snap: Snapshot, start: Start) -> Iterator[Finding]:
    for load in start.loads:
        for skip in load.skipped:
            if skip.why is Why.APPROVAL and skip.path in start.files and is_link(snap, skip.path):
                yield Finding(
                    skip.path,
                    Span(0, 0),
                    f"{hosts.subject([load], 'do')} not load what this link leads to: {skip.reason}.",
                    f"{skip.remedy}.",
                    (load.host.id,),
                )


def _in_file(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """Refs that one piece of markup hides make one finding."""
    drops = [*_drops(snap, start, file)]
    tags = [Span(*found.span()) for found in _TAG_LINE.finditer(file.content.text)] if drops else []
    by_cause: dict[Hashable, list[_Drop]] = {}
    for drop in drops:
        cause: Hashable = drop.ref.span
        if all(_is_hidden(file, drop.ref, each) for each in drop.verdicts):
            above = bisect_left(tags, drop.ref.span)
            cause = (above, *(each.reason for each in drop.verdicts))
        by_cause.setdefault(cause, []).append(drop)
    for count, (cause, group) in enumerate(by_cause.items()):
        if cause == group[0].ref.span:
            yield _alone(snap, file, group[0], with_fix=count < MOST_FIXES)
        else:
            above = bisect_left(tags, group[0].ref.span)
            yield _hidden(snap, file, group, tags[above - 1] if above else None)


def _drops(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[_Drop]:
    followers = [reading for reading in file.readings if reading.follows_refs]
    for ref in file.refs if followers else ():
        if ref.entry.kind not in (Kind.FILE, Kind.FOLDER, Kind.OUTSIDE) or ref.unquoted_space:
            continue
        if is_example(file, ref.span):
            continue
        judged = (verdict(snap, reading, ref) for reading in followers)
        dropped = [each for each in judged if each.outcome is Outcome.DROPPED and _is_ours(start, each)]
        if dropped and not snap.is_secret(ref.target):
            yield _Drop(ref, dropped)


def _is_ours(start: Start, dropped: Verdict) -> bool:
    why, load = dropped.skip.why if dropped.skip else None, dropped.reading.load
    if why is Why.NAME_TAKEN:
        # Packages of a monorepo share spellings as a matter of course. With no sign of the host or of
        # its extension, a finding on each would rest on two guesses and bury the real ones.
        return not (load.assumption and load.host is start.enabled.assumed)
    return why not in (Why.LIMIT, Why.UNREADABLE, Why.CYCLE)


def _is_hidden(file: InstructionFile, ref: Ref, dropped: Verdict) -> bool:
    """Whether the host would take the ref's line alone, so that the fault lies on another."""
    load, source, _ = dropped.reading
    if ref.span.start in source.imports or not ref.span.start or file.definition:
        return False
    before, after = _around(file, ref)
    line = before.lstrip() + file.content.text[slice(*ref.span)] + after
    return any(each.span.start == len(before.lstrip()) for each in load.host.try_line(load, source, line))


def _around(file: InstructionFile, ref: Ref) -> tuple[str, str]:
    """The nearest text on the ref's line, before and after it."""
    text, (start, end) = file.content.text, ref.span
    return text[max(0, start - _NEAR) : start].rpartition("\n")[2], text[end : end + _NEAR].partition("\n")[0]


def _hidden(snap: Snapshot, file: InstructionFile, group: list[_Drop], tag: Span | None) -> Finding:
    refs = [drop.ref for drop in group]
    it = "them" if refs[1:] else "it"
    if tag and not _BLANK_LINE.search(file.content.text, tag.end, refs[-1].span.start):
        fix = blank_line_after(snap, file, tag, refs)
        return _finding(file, group, fix.title if fix else f"Put a blank line above {it}, and no indent", fix)
    return _finding(file, group, f"Move {it} out of there, or mend the marks that enclose {it}", None)


def _alone(snap: Snapshot, file: InstructionFile, drop: _Drop, *, with_fix: bool) -> Finding:
    ref, dropped = drop
    skip = next((each.skip for each in dropped if each.skip), None)
    is_in_sentence = any(char.isalpha() for char in "".join(_around(file, ref)))
    if is_in_sentence and all(each.skip and each.skip.why is Why.FOLDER for each in dropped):
        remedy = "If the sentence only points there, drop the `@`; to load the files, refer to each"
        finding = _finding(file, [drop], remedy, None)
        is_garbled = any(each.found and each.found.is_replaced for each in dropped)
        return finding if is_garbled else finding._replace(severity=Severity.INFO)
    if with_fix and (meant := overshot(snap, file.path, ref.name)):
        fix = respell(snap, file, ref, meant, safe=False)
    elif with_fix and (skip is None or skip.why is Why.NAME_TAKEN):
        fix = respell(snap, file, ref, ref.target, safe=True)
    else:
        fix = None
    remedy = fix.title if fix else skip.remedy if skip and skip.remedy else _last_resort(file, ref)
    return _finding(file, [drop], remedy, fix)


def _finding(file: InstructionFile, group: list[_Drop], remedy: str, fix: Fix | None) -> Finding:
    (ref, dropped), *others = group
    loads = [each.reading.load for each in dropped]
    reasons = hosts.reasons([(each.reading.load, each.reason) for each in dropped])
    names = code(ref.name) + (f" and {plural(len(others), 'more ref')}" if others else "")
    grave = [
        each.reading.load
        for each in dropped
        if ref.entry.kind is Kind.OUTSIDE or not (each.skip and each.skip.why is Why.APPROVAL)
    ]
    return Finding(
        file.path,
        ref.span,
        f"{hosts.subject(loads, 'do')} not load {names}: {reasons}.",
        f"{remedy}.",
        hosts.ids(loads),
        (fix,) if fix else (),
        tuple(
            Related(file.path, each.ref.span, "This is not loaded either.") for each in others[:MOST_FIXES]
        ),
        severity=hosts.info_if_assumed(grave),
    )


def _last_resort(file: InstructionFile, ref: Ref) -> str:
    if ref.entry.kind is Kind.OUTSIDE:
        return "Copy the file into the repository, beside this one, and refer to the copy"
    if " " in ref.name:
        return "Rename the file so that its path has no space"
    if file.content.bom and not ref.span.start:
        return "Save the file without a byte order mark, or put a line above the ref"
    return "Put the ref on a line of its own, after a blank line"
