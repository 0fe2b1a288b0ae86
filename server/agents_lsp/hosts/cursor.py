"""Cursor, as its documentation describes it. Where that is silent, a file is taken to load."""

import os
import re
from collections.abc import Mapping, Sequence

from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.hosts.definitions import first_of_each_name
from agents_lsp.hosts.search import sources_in
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.sources import (
    Found,
    InSubagent,
    OnInvoke,
    OnRead,
    Reason,
    Skip,
    Source,
    SourceKind,
    Why,
)
from agents_lsp.syntax.display import code
from agents_lsp.syntax.frontmatter import COMMON
from agents_lsp.syntax.globs import PatternList, expand_braces, split_globs
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot

_SKILL_FOLDERS = (".cursor", ".agents", ".claude", ".codex")
_AGENT_FOLDERS = (".cursor", ".claude", ".codex")
_RULES = Location(SourceKind.RULE, (".cursor/rules/**/*.mdc",), Search.START, on_read=True)
# Cursor's own editor writes `globs: *.ts`, which is no YAML, so the keys are read line by line.
_FIELD = regex(r"^([\w-]++):(.*+(?:\n(?:[ \t-].*+)?)*+)", re.M)
_ITEM_MARK = regex(r"^[ \t]*-[ \t]", re.M)
_NOT_INLINED = Reason(Why.NOT_EXPANDED, "by its documentation, it does not put a file in place of a ref")
_FROM_DOCS = "Cursor is modelled from its documentation alone, and was not run."


_KEYS = {
    SourceKind.RULE: {
        "alwaysApply": "With `true`, the rule is part of every prompt.",
        "globs": "The files that bring the rule in, set apart by commas.",
        "description": "Lets the model ask for a rule that has no globs.",
    },
    SourceKind.SKILL: {
        "name": "What the skill is called.",
        "description": "Tells the model when to use it.",
        "disable-model-invocation": "With `true`, only the user can call it.",
    },
    SourceKind.SUBAGENT: {
        "name": "What the subagent is called.",
        "description": "Tells the model when to hand work to it.",
    },
}


class Cursor(Host):
    id = "cursor"
    title = "Cursor"
    folder_name = ".cursor"
    traces = (folder_name, ".cursorrules")
    locations = (
        Location(SourceKind.INSTRUCTIONS, ("AGENTS.md",), Search.START, on_read=True),
        Location(SourceKind.INSTRUCTIONS, ("CLAUDE.md", ".cursorrules"), Search.START),
        _RULES,
    )
    definitions = (
        Location(
            SourceKind.SKILL, tuple(f"{top}/skills/**/SKILL.md" for top in _SKILL_FOLDERS), Search.START
        ),
        Location(SourceKind.COMMAND, (".cursor/commands/*.md",), Search.START),
        Location(SourceKind.SUBAGENT, tuple(f"{top}/agents/*.md" for top in _AGENT_FOLDERS), Search.START),
    )
    scope_key = "globs"
    was_run = False

    def frontmatter_keys(self) -> Mapping[SourceKind, Mapping[str, str]]:
        return _KEYS

    def find(self, snap: Snapshot, start: str) -> Load:
        found = super().find(snap, start)
        sources, skipped, first = [], list(found.skipped), dict[str, str]()
        for source in found.sources:
            is_plain = source.kind is SourceKind.INSTRUCTIONS and source.content.was_read
            if is_plain and (twin := first.setdefault(source.content.text, source.path)) != source.path:
                reason = f"{code(snap.label(twin))} has the same text"
                skipped.append(Skip(source.path, Why.ALREADY_SENT, reason))
            else:
                sources.append(self._prepared(source, start))
        return found._replace(sources=tuple(sources), skipped=tuple(skipped))

    def find_in_subfolder(self, snap: Snapshot, start: str, folder: str) -> Found:
        sources, skipped = super().find_in_subfolder(snap, start, folder)
        prepared = (self._prepared(source, folder) for source in sources)
        return Found(tuple(each._replace(listed_on=OnRead(folder)) for each in prepared), skipped)

    def after_read(self, load: Load, path: str, sent: Sequence[Source]) -> Added:
        known, nested = {source.real for source in sent}, super().after_read(load, path, sent).sources
        fresh = [source for source in (*load.sources, *nested) if source.real not in known]
        return Added(
            [source for source in fresh if self._is_triggered(source, path)],
            listed=[source for source in nested if source.listing],
        )

    def scope_of(self, text: str) -> tuple[str, ...]:
        fields = _fields(text)
        if fields.get("alwaysApply", "").lower() == "true":
            return ()
        value = _ITEM_MARK.sub(",", fields.get("globs", "")).replace("\n", ",")
        is_list = value.startswith("[") and value.endswith("]")
        globs = (each.strip().strip("\"'") for each in split_globs(value[1:-1] if is_list else value))
        return tuple(glob for glob in globs if glob not in ("", "null"))

    def scope_matcher(self, globs: Sequence[str]) -> PatternList:
        lines = (line for glob in globs for line in expand_braces(glob, loose=True))
        return PatternList(line[1:] if line.startswith("./") else line for line in lines)

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        """The project's, then the user's. Only for subagents is it known which of two namesakes wins."""
        folders = [start, snap.inputs.home] if snap.reach is Reach.MACHINE else [start]
        found = Found()
        for location in self.definitions:
            own = Found()
            for folder in dict.fromkeys(folders):
                own = own.then(
                    self.read_definitions(snap, start, location.kind, sources_in(snap, location, folder))
                )
            found = found.then(first_of_each_name(snap, own) if location.kind is SourceKind.SUBAGENT else own)
        unique = {(source.kind, source.real): source for source in reversed(found.sources)}
        return Found(tuple(reversed(unique.values())), found.skipped)

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        fields, stem = _fields(file.content.text), paths.stem(file.path)
        file = file._replace(unfollowed=_NOT_INLINED, prepare=_body)
        if file.kind is SourceKind.COMMAND:
            return file._replace(trigger=OnInvoke(stem))
        is_skill = file.kind is SourceKind.SKILL
        if not is_skill and not fields:
            return Skip(file.path, Why.NOT_RECOGNIZED, "it has no frontmatter, and so may be no subagent")
        name = _text(fields.get("name", "")) or (os.path.basename(file.base) if is_skill else stem)
        is_hidden = is_skill and fields.get("disable-model-invocation") == "true"
        listing = None if is_hidden else _listing(name, fields)
        return file._replace(trigger=OnInvoke(name) if is_skill else InSubagent(name), listing=listing)

    def first_request(self, load: Load, agent: str | None) -> Added:
        first = super().first_request(load, agent)
        rules = [source for source in load.sources if source.listing and agent is None]
        return first._replace(listed=[*rules, *first.listed], inexact_reasons=[_FROM_DOCS])

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        """A rule that waits to be asked for answers to its name too."""
        return super().invoke(load, [*available, *load.sources], name, arguments)

    def _prepared(self, source: Source, folder: str) -> Source:
        source = source._replace(unfollowed=_NOT_INLINED)
        if source.kind is not SourceKind.RULE:
            return source
        # People name files from the project's folder, as Cursor's editor completes them.
        source, fields = source._replace(base=folder, prepare=_body), _fields(source.content.text)
        if fields.get("alwaysApply", "").lower() == "true":
            return source
        if globs := self.scope_of(source.content.text):
            return source._replace(trigger=OnRead(folder, globs))
        name = paths.stem(source.path)
        return source._replace(
            trigger=OnInvoke(name), listing=_listing(name, fields) if fields.get("description") else None
        )

    def _is_triggered(self, source: Source, path: str) -> bool:
        trigger = source.trigger
        if not isinstance(trigger, OnRead) or not paths.is_within(path, trigger.folder):
            return False
        return not trigger.globs or self.scope_matcher(trigger.globs).covers(
            paths.segments(path, trigger.folder)
        )


CURSOR = Cursor()


def _fields(text: str) -> dict[str, str]:
    frontmatter = COMMON.split(text)[0].replace("\r\n", "\n")
    return {key: value.strip() for key, value in _FIELD.findall(frontmatter)}


def _text(value: str) -> str:
    """A value on one line, without its quotes or the mark of a block."""
    return " ".join(value.lstrip("|>").removeprefix("-").split()).strip("\"'")


def _listing(name: str, fields: Mapping[str, str]) -> str:
    return f"- {name}: {_text(fields.get('description', ''))}".rstrip(": ")


def _body(source: Source) -> str:
    text = source.content.text
    return text[COMMON.body_start(text) :].strip()
