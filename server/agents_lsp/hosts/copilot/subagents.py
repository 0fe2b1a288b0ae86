"""Copilot CLI's custom agents, and what one is sent when the model starts it."""

import os
from collections.abc import Iterator

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.copilot import settings
from agents_lsp.hosts.copilot.files import files_below
from agents_lsp.hosts.copilot.header import TEXT, TEXT_OR_LIST, body_of, read_fields, yaml_of
from agents_lsp.hosts.copilot.skills import in_tag
from agents_lsp.hosts.definitions import comment_flaws, named
from agents_lsp.hosts.search import entry_source
from agents_lsp.hosts.settings import BOOLEAN, OBJECT, STRINGS
from agents_lsp.model.sources import Found, InSubagent, OnInvoke, Reason, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot

_KIND = SourceKind.SUBAGENT
_TYPES = {
    "name": TEXT,
    "description": TEXT,
    "tools": TEXT_OR_LIST,
    "model": TEXT_OR_LIST,
    "skills": STRINGS,
    "mcp-servers": OBJECT,
    **dict.fromkeys(("infer", "user-invocable", "disable-model-invocation"), BOOLEAN),
    "include-custom-instructions": BOOLEAN,
}
_STARTING_TOOLS = frozenset(("*", "task", "agent", "custom-agent"))
_IN_SUBAGENT = Reason(Why.NOT_EXPANDED, "it expands no refs in a subagent")


def find_subagents(host: Host, snap: Snapshot, start: str, folders: list[str]) -> Found:
    """Two clash if their files have one name. Their `name` keys play no part in that."""
    first: dict[str, Source] = {}
    skipped: list[Skip] = []
    for root in _roots(snap, start, folders):
        files = dict.fromkeys(path for path in files_below(snap, root, ".md") if path.endswith(".md"))
        # Even a broken `x.agent.md` hides the `x.md` beside it.
        hidden = {path: twin for path in files if (twin := path.removesuffix("md") + "agent.md") in files}
        sources = (entry_source(snap, _KIND, path) for path in files if path not in hidden)
        found = host.read_definitions(snap, start, _KIND, Found(tuple(sources)))
        skipped += (*found.skipped, *(_name_taken(snap, *pair) for pair in hidden.items()))
        for source in found.sources:
            if (winner := first.setdefault(_file_name(source.path), source)).real != source.real:
                skipped.append(_name_taken(snap, source.path, winner.path))
    return Found(tuple(sorted(first.values(), key=lambda each: each.name)), tuple(skipped))


def parse_subagent(file: Source) -> Source | Skip:
    fields = read_fields(file, _TYPES)
    if isinstance(fields, Skip):
        return fields
    if "description" not in fields:
        reason = "its frontmatter has no `description`"
        return Skip(file.path, Why.INVALID, reason, "Add a `description` that says when to use it")
    name = fields.get("name") or _file_name(file.path)
    subagent = file._replace(trigger=InSubagent(name), unfollowed=_IN_SUBAGENT, prepare=body_of)
    if fields.get("disable-model-invocation", not fields.get("infer", True)):
        return subagent
    listing = f"- **{name}**: {fields['description'].strip()}"
    return subagent._replace(listing=listing, flaws=comment_flaws(yaml_of(file)))


def start_subagent(load: Load, subagent: Source, main: Added) -> Added:
    """Of what the `main` agent gets, it gets only what its frontmatter asks for."""
    fields = read_fields(subagent, _TYPES)
    assert not isinstance(fields, Skip)
    written = fields.get("tools", "*")
    tools = {each.strip().lower() for each in (written.split(",") if isinstance(written, str) else written)}
    has_skills = not tools.isdisjoint(("*", "skill"))
    wanted = {
        SourceKind.RULE: fields.get("include-custom-instructions"),
        SourceKind.SKILL: has_skills,
        SourceKind.COMMAND: has_skills,
        _KIND: not tools.isdisjoint(_STARTING_TOOLS),
    }
    skills = (named(load.definitions().sources, name, OnInvoke) for name in fields.get("skills", ()))
    sent = [subagent, *(main.sources if wanted[SourceKind.RULE] else ()), *map(in_tag, filter(None, skills))]
    return Added(sent, listed=[each for each in main.listed if wanted[each.kind]])


def _name_taken(snap: Snapshot, path: str, winner: str) -> Skip:
    reason = f"{code(snap.label(winner))} has the same file name, and comes first"
    return Skip(path, Why.NAME_TAKEN, reason, "Rename one of the two", winner, kind=_KIND)


def _roots(snap: Snapshot, start: str, folders: list[str]) -> Iterator[str]:
    if snap.reach is Reach.MACHINE:
        yield paths.child(settings.home_folder(snap, start), "agents")
    for own in (".github", ".claude"):
        yield from (paths.resolve(folder, f"{own}/agents") for folder in folders)


def _file_name(path: str) -> str:
    """`agents/a/b.agent.md` is `a--b`."""
    below = path.rpartition(f"{os.sep}agents{os.sep}")[2]
    return below.removesuffix(".md").removesuffix(".agent").replace(os.sep, "--")
