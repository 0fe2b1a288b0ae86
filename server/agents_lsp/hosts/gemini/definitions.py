"""Which skills, commands and subagents a start of Gemini CLI has, and who gets a name that two ask for."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.definitions import named
from agents_lsp.hosts.gemini import commands, skills, subagents
from agents_lsp.hosts.gemini.settings import distrust, home_folder, joined_lists, setting
from agents_lsp.hosts.gemini.system_prompt import lists
from agents_lsp.hosts.search import sources_in
from agents_lsp.model.sources import Found, OnInvoke, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import json_object

_OWN_SUBAGENTS = ("codebase_investigator", "cli_help", "generalist")
_OWN_SKILLS = ("skill-creator", "antigravity-support")
_OWN_COMMANDS = (
    *("about", "agents", "auth", "bug", "bug-memory", "chat", "clear", "commands", "compress", "copy"),
    *("corgi", "directory", "docs", "editor", "export-session", "extensions", "footer", "gemma", "help"),
    *("hooks", "ide", "init", "mcp", "memory", "model", "permissions", "plan", "policies", "privacy", "quit"),
    *("resume", "rewind", "settings", "setup-github", "shortcuts", "skills", "stats", "tasks"),
    *("terminal-setup", "theme", "tools", "vim"),
)
_SWITCHES = {SourceKind.SKILL: "skills.enabled", SourceKind.SUBAGENT: "experimental.enableAgents"}


def parse(snap: Snapshot, start: str, file: Source) -> Source | Skip:
    if file.kind is SourceKind.COMMAND:
        return commands.parse_command(snap, start, file)
    return skills.parse_skill(file) if file.kind is SourceKind.SKILL else subagents.parse_subagent(file)


def invoke(load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
    snap = load.snap
    all_skills = [each for each in available if each.kind is SourceKind.SKILL]
    skill = named(all_skills, name, OnInvoke)
    if command := named((each for each in available if each.kind is SourceKind.COMMAND), name, OnInvoke):
        note = f"A skill has this name too, so in a session the command is {code('/workspace.' + name)}."
        added = commands.run(snap, command, arguments)
        return added._replace(notes=[*added.notes, note]) if skill else added
    if skill is None:
        return None
    # It looks a skill up without regard to letter case.
    added = skills.activate(
        snap, next(each for each in all_skills if each.name.lower() == skill.name.lower())
    )
    return added._replace(notes=["Gemini CLI puts no arguments into a skill."] * bool(arguments))


class DefinitionSearch:
    """One search for all three kinds."""

    def __init__(self, snap: Snapshot, host: Host, start: str) -> None:
        self._snap, self._host, self._start = snap, host, start
        self._home = paths.parent(home_folder(snap, start))
        self._skipped: list[Skip] = []

    def run(self) -> Found:
        sources = [*self._subagents(), *self._skills(), *self._commands()]
        shown = {kind: lists(self._snap, self._start, kind) for kind in {each.kind for each in sources}}
        found = (each if shown[each.kind] else each._replace(listing=None) for each in sources)
        return Found(tuple(found), tuple(self._skipped))

    def _subagents(self) -> Iterator[Source]:
        """The first of a name wins, and the project's come first."""
        own, project = self._read(SourceKind.SUBAGENT)
        first: dict[str, Source] = {}
        for source in (*filter(self._is_approved, project), *own):
            key = f"agents.overrides.{source.name}.enabled"
            if setting(self._snap, self._start, key).value is False:
                self._skip(source, Why.DISABLED, f"{code(key)} is off in the settings")
            elif source.name in _OWN_SUBAGENTS:
                reason = f"a built-in subagent has already taken the name {code(source.name)}"
                self._skip(source, Why.NAME_TAKEN, reason, "Rename it")
            elif (winner := first.setdefault(source.name, source)) is source:
                yield source
            else:
                self._hide(source, winner)

    def _skills(self) -> Iterator[Source]:
        """The last of a name wins, and is listed in the place of the first."""
        own, project = self._read(SourceKind.SKILL)
        last = {source.name: source for source in (*own, *project)}
        disabled = {name.lower() for name in joined_lists(self._snap, self._start, "skills.disabled")}
        for source in (*own, *project):
            if source.name.lower() in disabled:
                self._skip(source, Why.DISABLED, "`skills.disabled` in the settings names it")
            else:
                self._hide(source, last[source.name])
        names = dict.fromkeys((*_OWN_SKILLS, *last))
        return (last[name] for name in names if name in last and name.lower() not in disabled)

    def _commands(self) -> Iterator[Source]:
        """None wins: each command whose name is taken gets a prefix, and so does the one that had it."""
        own, project = self._read(SourceKind.COMMAND)
        prefixed = [*(("user", each) for each in own), *(("workspace", each) for each in project)]
        asked = set(_OWN_COMMANDS)
        holders: dict[str, tuple[str, Source]] = {}
        for prefix, source in prefixed:
            if source.name not in asked:
                asked.add(source.name)
                holders[source.name] = prefix, source
                continue
            earlier = [holders.pop(source.name)] if source.name in holders else []
            for each in ((prefix, source), *earlier):
                name, number = f"{each[0]}.{source.name}", 0
                while f"{name}{number or ''}" in holders:
                    number += 1
                holders[f"{name}{number or ''}"] = each
        return (source._replace(trigger=OnInvoke(name)) for name, (_, source) in holders.items())

    def _read(self, kind: SourceKind) -> tuple[list[Source], list[Source]]:
        """The user's and the project's."""
        snap = self._snap
        own = self._read_in(self._home, kind) if snap.reach is Reach.MACHINE else []
        is_home = snap.reach is Reach.MACHINE and snap.entry(self._home).real == self._start
        return own, [] if is_home else self._read_in(self._start, kind)

    def _read_in(self, folder: str, kind: SourceKind) -> list[Source]:
        sources: list[Source] = []
        for location in self._host.definitions:
            if location.kind is kind:
                files, skipped = sources_in(self._snap, location, folder)
                taken = [file for file in _in_order(files, kind) if self._is_taken(file, folder)]
                found = self._host.read_definitions(
                    self._snap, self._start, kind, Found(tuple(taken), skipped)
                )
                sources += found.sources
                self._skipped += found.skipped
        return sources

    def _is_taken(self, file: Source, top: str) -> bool:
        snap, (folder, name) = self._snap, os.path.split(file.path)
        folder_name, switch = os.path.basename(folder), _SWITCHES.get(file.kind)
        if switch and setting(snap, self._start, switch).value is False:
            self._skip(file, Why.DISABLED, f"{code(switch)} is off in the settings")
        elif top != self._home and (reason := distrust(snap, self._start)):
            self._skip(file, Why.UNTRUSTED, reason, "Trust the folder with `/permissions`")
        elif file.kind is SourceKind.SKILL and (folder_name[0] == "." or folder_name == "node_modules"):
            self._skip(file, Why.DISABLED, f"it looks for no skill in a folder named {code(folder_name)}")
        elif file.kind is SourceKind.SUBAGENT and name.startswith("_"):
            self._skip(file, Why.DISABLED, "its name starts with `_`")
        elif file.kind is SourceKind.SUBAGENT and snap.names(folder).get(name) is Kind.LINK:
            self._skip(file, Why.FILE_TYPE, "it is a link", "Copy the file, or link the whole folder")
        else:
            return True
        return False

    def _is_approved(self, subagent: Source) -> bool:
        if self._snap.reach is not Reach.MACHINE:
            return True
        record = paths.resolve(home_folder(self._snap, self._start), "acknowledgments/agents.json")
        approved = json_object(self._snap, record).get(self._start)
        digest = approved.get(subagent.name) if isinstance(approved, dict) else None
        if digest == hashlib.sha256(subagent.content.verbatim.encode(errors="replace")).hexdigest():
            return True
        reason = "it has changed since you approved it" if digest else "you have not approved it yet"
        self._skip(subagent, Why.APPROVAL, reason, "Start Gemini CLI in this folder, which then asks you")
        return False

    def _hide(self, source: Source, winner: Source) -> None:
        if source.real == winner.real:
            return
        label = code(self._snap.label(winner.path))
        if source.content.text == winner.content.text:
            self._skip(source, Why.ALREADY_SENT, f"it is a copy of {label}", cause=winner.path)
        else:
            reason = f"{label} has already taken the name {code(source.name)}"
            self._skip(source, Why.NAME_TAKEN, reason, "Rename one of the two", winner.path)

    def _skip(self, file: Source, why: Why, reason: str, remedy: str = "", cause: str | None = None) -> None:
        self._skipped.append(Skip(file.path, why, reason, remedy, cause, kind=file.kind))


def _in_order(files: Iterable[Source], kind: SourceKind) -> list[Source]:
    """Subagents come from A to Z. Its search for the others goes level by level, from Z to A."""
    ordered = sorted(files, key=lambda file: file.path.split(os.sep), reverse=kind is not SourceKind.SUBAGENT)
    return sorted(ordered, key=lambda file: file.path.count(os.sep))
