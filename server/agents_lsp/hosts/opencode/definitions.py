"""All of OpenCode's skills, commands and agents, and which of them an agent is told of."""

from collections.abc import Iterator

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.opencode import agents, settings
from agents_lsp.hosts.opencode.commands import command_source, find_commands
from agents_lsp.hosts.opencode.declarations import AGENT, parse_declaration
from agents_lsp.hosts.opencode.skills import find_skills, parse_skill
from agents_lsp.model.sources import Found, Skip, Source, SourceKind
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


def find_definitions(host: Host, snap: Snapshot, start: str) -> Found:
    main = agents.main_agent(snap, start)
    skills, found = _skills(host, snap, start, main), agents.find_agents(snap, start, main)
    return (
        Found(tuple(skills), find_skills(snap, host, start).skipped)
        .then(find_commands(snap, start))
        .then(found._replace(sources=tuple(sorted(found.sources, key=_by_name))))
    )


def parse_definition(snap: Snapshot, start: str, file: Source) -> Source | Skip:
    if file.kind is SourceKind.SKILL:
        return parse_skill(file)
    above = (each for each in settings.config_folders(snap, start) if paths.is_within(file.path, each))
    declaration = parse_declaration(file, max(above, key=len, default=paths.parent(paths.parent(file.path))))
    if isinstance(declaration, Skip):
        return declaration
    if file.kind is AGENT:
        return agents.agent_source(declaration, declaration.fields)
    return command_source(snap, start, declaration)


def start_subagent(load: Load, subagent: Source) -> Added:
    """Its text takes the place of the main agent's. It gets the same instructions, and its own skills."""
    instructions = (source for source in load.sources if source.kind is not SourceKind.SYSTEM)
    snap, start, name = load.snap, load.start, subagent.name
    known = [*_skills(load.host, snap, start, name)]
    if agents.has_subagents(snap, start, name):
        known += sorted(agents.find_agents(snap, start, name).sources, key=_by_name)
    own = [subagent] if subagent.text else []
    return Added([*own, *instructions], listed=[each for each in known if each.listing])


def _skills(host: Host, snap: Snapshot, start: str, agent: str) -> Iterator[Source]:
    """The user can still type one that is denied to the agent."""
    for skill in sorted(find_skills(snap, host, start).sources, key=_by_name):
        is_allowed = agents.is_allowed(snap, start, agent, "skill", skill.name)
        yield skill if is_allowed else skill._replace(listing=None)


def _by_name(source: Source) -> tuple[str, str]:
    return source.name.casefold(), source.name.swapcase()
