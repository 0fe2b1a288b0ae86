"""What the settings choose for the main agent: an output style, or a subagent's prompt as its own."""

import os

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.definitions.finding import header_of, search, subagents_of
from agents_lsp.hosts.claude.definitions.subagents import has_tool, trimmed_body
from agents_lsp.hosts.definitions import named
from agents_lsp.hosts.settings import origin
from agents_lsp.model.sources import AT_START, Found, InSubagent, Reason, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_NO_REFS = Reason(Why.NOT_EXPANDED, "it expands no refs in an output style")
_BUILT_IN_STYLES = ("default", "Explanatory", "Learning")


def with_chosen(load: Load) -> Load:
    snap, host, start = load.snap, load.host, load.start
    sources = load.sources
    if agent := _main_agent(snap, host, start):
        sources = (agent._replace(kind=SourceKind.SYSTEM, trigger=AT_START, listing=None, flaws=()), *sources)
    return load._replace(sources=(*sources, *styles(snap, host, start).sources))


def styles(snap: Snapshot, host: Host, start: str) -> Found:
    """The one in use, and why the others are not."""
    wanted = settings.setting(snap, start, "outputStyle").value
    chosen, skipped = list[Source](), []
    files = [(_style_name(each), each) for each in search(snap, host, start, settings.STYLES).sources]
    if wanted and all(name != wanted for name, _ in files):
        # Letter case is forgiven for the user's own styles alone.
        winners = dict(reversed(files)).items()
        users = (name for name, file in winners if paths.is_within(file.path, host.home_folder(snap, start)))
        wanted = next((name for name in users if name.lower() == wanted.lower()), wanted)
    for name, file in files:
        if name != wanted:
            reason = (
                f"`outputStyle` is {code(wanted) if wanted else 'not set'}, and this style is {code(name)}"
            )
            skipped.append(Skip(file.path, Why.DISABLED, reason, f"Set `outputStyle` to {code(name)}"))
        elif not chosen:
            chosen.append(file._replace(unfollowed=_NO_REFS, prepare=trimmed_body))
        elif chosen[0].real != file.real:
            reason = f"{code(snap.label(chosen[0].path))} has already taken the name {code(name)}"
            skipped.append(Skip(file.path, Why.NAME_TAKEN, reason, "Rename one of the two", chosen[0].path))
    return Found(tuple(chosen), tuple(each._replace(kind=SourceKind.STYLE) for each in skipped))


def for_main_agent(load: Load, first: Added) -> Added:
    """A chosen subagent is told only of what it has the tools for."""
    snap, start, notes = load.snap, load.start, list(first.notes)
    style, agent = (settings.setting(snap, start, key) for key in ("outputStyle", "agent"))
    has_style = any(each.kind is SourceKind.STYLE for each in first.sources)
    if style.value and style.value not in _BUILT_IN_STYLES and not has_style:
        notes.append(f"{origin(snap, 'outputStyle', style)} names no style found here: {code(style.value)}.")
    listed = first.listed
    if chosen := _main_agent(snap, load.host, start):
        header = header_of(chosen)
        starts_subagents = has_tool(header, "Agent") or has_tool(header, "Task")
        has_skills = has_tool(header, "Skill")
        listed = [x for x in listed if (starts_subagents if x.kind is SourceKind.SUBAGENT else has_skills)]
    elif agent.value:
        reason = f"{origin(snap, 'agent', agent)} names a subagent that is not found here."
        return first._replace(notes=notes, inexact_reasons=[*first.inexact_reasons, reason])
    return first._replace(listed=listed, notes=notes)


def _style_name(file: Source) -> str:
    return header_of(file).text("name") or os.path.basename(file.path).removesuffix(".md")


def _main_agent(snap: Snapshot, host: Host, start: str) -> Source | None:
    name = settings.setting(snap, start, "agent").value
    return named(subagents_of(snap, host, start).sources, name, InSubagent) if name else None
