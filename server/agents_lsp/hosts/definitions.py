"""What hosts share in handling skills, commands and subagents."""

import re
from collections.abc import Iterable

from agents_lsp.model.sources import Flaw, Found, InSubagent, Loss, OnInvoke, Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.frontmatter import CR_LINE_ENDS, USE_LF, has_cr_line_ends
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.snapshot import Snapshot

_DESCRIPTION = regex(r"""^description:\s+[^\s"'|>#].*(?:\n[ ].*)*""", re.M)
# With a space after it, the author has most likely meant a comment.
_HASH_IN_TEXT = regex(r"[ \t](#.*)")
_LATE_FRONTMATTER = regex(r"---\r?\n(?:name|description):")


def named(sources: Iterable[Source], name: str, trigger: type[OnInvoke | InSubagent]) -> Source | None:
    """The first that has this name, else the first that has it as an alias."""
    fitting = [each for each in sources if isinstance(each.trigger, trigger) and name in each.trigger]
    return min(fitting, key=lambda each: each.name != name, default=None)


def first_of_each_name(snap: Snapshot, found: Found) -> Found:
    """Skills and commands share one set of names, and subagents have another."""
    first: dict[tuple[type, str], Source] = {}
    hidden = []
    for source in found.sources:
        winner = first.setdefault((type(source.trigger), source.name), source)
        if winner.real != source.real:
            hidden.append(name_taken(snap, source, winner.path))
    return Found(tuple(first.values()), (*found.skipped, *hidden))


def name_taken(snap: Snapshot, source: Source, by: str) -> Skip:
    reason = f"{code(snap.label(by))} has already taken the name {code(source.name)}"
    return Skip(source.path, Why.NAME_TAKEN, reason, "Rename one of the two", by, kind=source.kind)


def comment_flaws(yaml: str) -> tuple[Flaw, ...]:
    """For YAML that is valid."""
    value = _DESCRIPTION.search(yaml)
    comment = value and _HASH_IN_TEXT.search(value[0])
    if not comment or not comment[1][1:2].strip():
        return ()
    reason = f"it cuts the description at {code(comment[1])}, which is a comment in YAML"
    return (Flaw(Loss.DESCRIPTION, reason, "description"),)


def no_frontmatter(file: Source) -> Skip:
    """For a skill in which the host finds none."""
    text = file.content.text
    if file.content.fault and not file.content.is_legible:
        return Skip(file.path, Why.INVALID, f"it is {file.content.fault.cause}", file.content.fault.remedy)
    reason = "it does not start with frontmatter between two `---` lines"
    if text.startswith("---") and has_cr_line_ends(text):
        reason, remedy = CR_LINE_ENDS, USE_LF
    elif text.partition("\n")[0].rstrip() == "---":
        remedy = "Put a `name` and a `description` there, and a `---` line below them"
        reason = reason if "\n---" in text else "the frontmatter is never closed"
    elif _LATE_FRONTMATTER.search(text):
        reason, remedy = "the frontmatter does not start on the first line", "Make `---` the very first line"
    else:
        remedy = "Start it with a `name` and a `description` between two such lines"
    return Skip(file.path, Why.INVALID, reason, remedy)


def with_text(source: Source, text: str) -> Source:
    """The source with a text that is worked out already, as when arguments are filled in."""
    return source._replace(prepare=lambda _: text)


def shell_output(command: str) -> str:
    """Stands where a host would put the output of a shell snippet."""
    return f"[agents-lsp: not run; the output of this command goes here: {command}]"


def shell_caveat(snap: Snapshot, source: Source) -> str:
    return f"{snap.label(source.path)} has shell snippets, which are shown and never run here."
