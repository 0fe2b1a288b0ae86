"""What hosts share in handling skills, commands and subagents."""

from collections.abc import Iterable

from agents_lsp.model.sources import Found, InSubagent, OnInvoke, Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot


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
        if winner.real == source.real:
            continue
        reason = f"{code(snap.label(winner.path))} has already taken the name {code(source.name)}"
        hidden.append(
            Skip(source.path, Why.NAME_TAKEN, reason, "Rename one of the two", winner.path, kind=source.kind)
        )
    return Found(tuple(first.values()), (*found.skipped, *hidden))


def with_text(source: Source, text: str) -> Source:
    """The source with a text that is worked out already, as when arguments are filled in."""
    return source._replace(prepare=lambda _: text)


def shell_output(command: str) -> str:
    """Stands where a host would put the output of a shell snippet."""
    return f"[agents-lsp: not run; the output of this command goes here: {command}]"


def shell_caveat(snap: Snapshot, source: Source) -> str:
    return f"{snap.label(source.path)} has shell snippets, which are shown and never run here."
