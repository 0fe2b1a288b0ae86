"""What in a definition's frontmatter a host trips over, found by mending it and asking the host again."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.hosts.base import Load
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.sources import Loss, Skip, Source, SourceKind, Why
from agents_lsp.syntax.frontmatter import CR_LINE_ENDS
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.loose_frontmatter import (
    DROP_BOM,
    MOST_REPAIRS,
    Block,
    Repair,
    fence_repairs,
    fewest,
    field_repairs,
    find_block,
    line_end_repair,
    quoted,
    repaired,
)
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_LOOSE_TRUE = regex(r""" +(?:["'](?:true|yes|on)["']|yes|on) *""", re.I)
_QUOTED_IN_REASON = regex(r"`([^`]+)`")
_LINE_IN_REASON = regex(r"\bline (\d{1,9})\b")
_WORD = regex(r"\w+")


class Complaint(NamedTuple):
    load: Load
    reason: str
    remedy: str = ""
    subject: str = ""
    loss: Loss | None = None
    """None if the host drops the file."""


class Fault(NamedTuple):
    span: Span
    complaints: list[Complaint]
    repair: Repair | None = None
    """What mends this fault."""


class Diagnosis(NamedTuple):
    faults: list[Fault]
    cure: Sequence[Repair]
    """With all of these every host takes the whole file. Empty if we know of no such repairs."""


def diagnose(snap: Snapshot, file: InstructionFile) -> Diagnosis:
    text = file.content.text
    block = find_block(text) if paths.is_markdown(file.path) else None
    finders = [(each.load, each.source.kind, each.source.path) for each in file.readings]
    finders += [
        (load, skip.kind, skip.path) for load, skip in file.skips if skip.kind and skip.why is Why.INVALID
    ]

    @cache
    def outcomes(repairs: tuple[Repair, ...]) -> list[tuple[Load, Source | Skip]]:
        content = file.content._replace(
            text=repaired(text, repairs), bom=file.content.bom and DROP_BOM not in repairs
        )
        return [
            (
                load,
                load.host.parse_definition(
                    snap, load.start, entry_source(snap, kind, path)._replace(content=content)
                ),
            )
            for load, kind, path in finders
        ]

    def complaints(repairs: Sequence[Repair]) -> dict[tuple[str, str], Complaint]:
        found = (each for outcome in outcomes(tuple(repairs)) for each in _complaints(*outcome))
        return {(each.load.host.id, each.reason): each for each in found}

    suspects = [*_repairs(file, block)][:MOST_REPAIRS]
    best = complaints(suspects).keys()
    needed = fewest(suspects, lambda repairs: complaints(repairs).keys() <= best)
    at_fault = {each.load.host for each in complaints(()).values()}
    left, faults = complaints(needed), []
    for repair in needed:
        without = complaints([each for each in needed if each is not repair])
        if caused := [
            each for key, each in without.items() if key not in left and each.load.host in at_fault
        ]:
            if repair.fault == CR_LINE_ENDS:
                # The hosts' own words, such as "it has no frontmatter", would not fit what an editor shows.
                caused = [each if each.loss else each._replace(reason=repair.fault) for each in caused]
            faults.append(Fault(repair.span, caused, repair))
    by_place: dict[Span, list[Complaint]] = {}
    # With no fault traced to a repair, the repairs have only changed the hosts' words.
    for each in (left if faults else complaints(())).values():
        if each.load.host in at_fault:
            by_place.setdefault(_place(snap, file, block, each), []).append(each)
    faults += [Fault(span, found) for span, found in by_place.items()]
    is_cured = all(each.loss is Loss.SKILL for each in left.values()) and all(
        isinstance(after, Source) and (load.host in at_fault or _loses_nothing(before, after, block))
        for (load, before), (_, after) in zip(outcomes(()), outcomes(tuple(needed)), strict=True)
    )
    return Diagnosis(faults, needed if is_cured else ())


def _complaints(load: Load, outcome: Source | Skip) -> Iterator[Complaint]:
    if isinstance(outcome, Source):
        flaws = (flaw for flaw in outcome.flaws if flaw.loss is not Loss.TOOL)
        yield from (Complaint(load, flaw.reason, "", flaw.subject, flaw.loss) for flaw in flaws)
    elif outcome.why is Why.INVALID:
        yield Complaint(load, outcome.reason, outcome.remedy)


def _loses_nothing(before: Source | Skip, after: Source, block: Block | None) -> bool:
    if isinstance(before, Skip):
        return True
    # A host that took the frontmatter for part of the body is well rid of it.
    first_key = before.content.text[slice(*block.fields[0].line)] if block else ""
    if block and (block.opening is None or (first_key in before.text and first_key not in after.text)):
        return before.name == after.name
    old, new = (set(_WORD.findall(f"{each.listing} {each.text}")) for each in (before, after))
    return before.name == after.name and old <= new


def _repairs(file: InstructionFile, block: Block | None) -> Iterator[Repair]:
    text = file.content.text
    if file.content.bom:
        yield DROP_BOM
    if line_ends := line_end_repair(text):
        yield line_ends
    if line_ends or block is None:
        return
    yield from fence_repairs(text, block)
    if file.definition is not SourceKind.COMMAND and not block.field("name"):
        folder, base = os.path.split(file.path)
        name = os.path.basename(folder) if base == "SKILL.md" else os.path.splitext(base)[0]
        line = f"name: {name if re.fullmatch(r'[A-Za-z][A-Za-z0-9_-]*', name) else quoted(name)}"
        first = block.fields[0].line
        change = (Span(first.start, first.start), line + block.newline)
        yield Repair(block.opening or first, "it has no `name`", f"Add `{line}`", (change,))
    for field in block.fields:
        yield from field_repairs(text, field)
        if _LOOSE_TRUE.fullmatch(text, *field.value):
            yield Repair(field.line, "the value is text", "Write a plain `true`", ((field.value, " true"),))


def _place(snap: Snapshot, file: InstructionFile, block: Block | None, complaint: Complaint) -> Span:
    """The key or the text that the host names, else the first line."""
    lines = snap.lines(file.path)
    if block is None and (number := _LINE_IN_REASON.search(complaint.reason)):
        return lines.span(min(int(number[1]), len(lines)) - 1)
    for word in filter(None, (complaint.subject, *_QUOTED_IN_REASON.findall(complaint.reason))):
        if field := block and block.field(word):
            return field.line
        # A key that is missing may still occur as a word.
        is_key = word in ("name", "description", "prompt", "---") and not complaint.subject
        if span := None if is_key else place_of(file, block, word, anywhere=complaint.loss is Loss.BODY):
            return span
    return block.opening or block.fields[0].line if block else lines.span(0)


def place_of(file: InstructionFile, block: Block | None, word: str, *, anywhere: bool = False) -> Span | None:
    """A whole word in the frontmatter. The description comes last, as any word may be in that."""
    text, whole = file.content.text, re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
    fields = sorted(block.fields, key=lambda each: each.key in ("name", "description")) if block else []
    spans = [each.value for each in fields] if block and not anywhere else [Span(0, len(text))]
    return next((Span(*found.span()) for span in spans if (found := whole.search(text, *span))), None)
