"""OpenCode's agents: the one that it starts with, the subagents, and what each may use."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from agents_lsp.hosts.base import NO_EXPANSION_HERE
from agents_lsp.hosts.definitions import comment_flaws
from agents_lsp.hosts.opencode import settings
from agents_lsp.hosts.opencode.declarations import AGENT, Declaration, declared, winner
from agents_lsp.hosts.settings import STRING, effective
from agents_lsp.model.sources import AT_START, Flaw, Found, InSubagent, Loss, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

BUILT_IN = {
    **dict.fromkeys(("build", "plan", "compaction", "title", "summary"), "primary"),
    **dict.fromkeys(("general", "explore"), "subagent"),
}
"""The mode of each."""


def main_agent(snap: Snapshot, start: str) -> str:
    if name := effective(settings.layers(snap, start), "default_agent", STRING).value:
        return str(name)
    agents = declared(snap, start, AGENT)
    candidates = ((name, agents.fields(name)) for name in ("build", "plan", *agents.by_name))
    return next((name for name, fields in candidates if can_lead(name, fields)), "build")


def can_lead(name: str, fields: Mapping[str, Any]) -> bool:
    return mode_of(name, fields) != "subagent" and not (fields.get("disable") or fields.get("hidden"))


def mode_of(name: str, fields: Mapping[str, Any]) -> str:
    return str(fields.get("mode", BUILT_IN.get(name, "all")))


def system_prompt(snap: Snapshot, start: str) -> Found:
    """The main agent's text, which replaces OpenCode's own."""
    declarations = declared(snap, start, AGENT).by_name.get(main_agent(snap, start))
    source = declarations and agent_source(winner(snap, AGENT, declarations)[0], {})
    if not source or not source.text:
        return Found()
    return Found((source._replace(kind=SourceKind.SYSTEM, trigger=AT_START, listing=None, flaws=()),))


def find_agents(snap: Snapshot, start: str, caller: str) -> Found:
    """One that is primary or denied to the `caller` is not listed, but the user can still turn to it."""
    agents = declared(snap, start, AGENT)
    sources, skipped = [], [*agents.skipped]
    for name, declarations in agents.by_name.items():
        fields, (last, hidden) = agents.fields(name), winner(snap, AGENT, declarations)
        source = agent_source(last, fields)
        skipped += hidden
        if fields.get("disable") is True:
            if last.header or source.text:
                skipped.append(
                    Skip(source.path, Why.DISABLED, f"the agent {code(name)} is disabled", kind=AGENT)
                )
        elif last.header or source.text or source.listing:
            is_listed = is_allowed(snap, start, caller, "task", name)
            sources.append(source if is_listed else source._replace(listing=None, flaws=()))
    return Found(tuple(sources), tuple(skipped))


def agent_source(declaration: Declaration, fields: Mapping[str, Any]) -> Source:
    """`fields` are those of all the declarations of its name."""
    name, _, file, header = declaration
    description = fields.get("description")
    is_listed = mode_of(name, fields) != "primary" and (description is not None or name not in BUILT_IN)
    listing = f"- {name}: {description or ''}".rstrip() if is_listed else None
    source = file._replace(trigger=InSubagent(name), listing=listing, unfollowed=NO_EXPANSION_HERE)
    if not header:
        return source
    flaws = comment_flaws(header.yaml) if is_listed else ()
    if header.fault:
        reason = f"{header.fault}, so it reads none of the keys, and sends them as part of the prompt"
        flaws = (Flaw(Loss.DESCRIPTION, reason, "description"),)
    return source._replace(prepare=header.body, flaws=flaws)


def is_allowed(snap: Snapshot, start: str, agent: str, tool: str, name: str) -> bool:
    """Whether the agent is told of a skill or a subagent. The last rule that fits decides."""
    fitting = (action for pattern, action in _rules(snap, start, agent, tool) if _fits(name, pattern))
    return next(fitting, None) != "deny"


def has_subagents(snap: Snapshot, start: str, subagent: str) -> bool:
    """A subagent is told of others only if a permission names the tool that starts them."""
    return any("task" in table for table in _permissions(snap, start, subagent))


@query
def _rules(snap: Snapshot, start: str, agent: str, tool: str) -> tuple[tuple[str, object], ...]:
    """Patterns for names, with their actions, the last first."""
    tables = _permissions(snap, start, agent)
    values = (value for table in tables for key, value in table.items() if _fits(tool, str(key)))
    rules = [rule for each in values for rule in (each.items() if isinstance(each, dict) else [("*", each)])]
    return tuple((str(pattern), action) for pattern, action in reversed(rules))


def _permissions(snap: Snapshot, start: str, agent: str) -> list[dict[str, Any]]:
    files = [file.values for file in settings.layers(snap, start)]
    shared = settings.merged([*map(_switches, files), settings.merged(map(_permission, files))])
    declarations = declared(snap, start, AGENT).by_name.get(agent, ())
    own = settings.merged(_switches(each.fields) | _permission(each.fields) for each in declarations)
    # The agent that explores has only the tools for that.
    return [{"*": "deny"} if agent == "explore" else {}, shared, own]


def _switches(values: Mapping[str, Any]) -> dict[str, Any]:
    """`tools`, the older way to give permissions."""
    tools = values.get("tools")
    return (
        {name: "allow" if is_on else "deny" for name, is_on in tools.items()}
        if isinstance(tools, dict)
        else {}
    )


def _permission(values: Mapping[str, Any]) -> dict[str, Any]:
    value = values.get("permission")
    return value if isinstance(value, dict) else {"*": value} if value else {}


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern.replace("[", "[[]"))
