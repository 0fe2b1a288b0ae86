"""Copilot CLI's skills, and Claude Code's commands, which it takes for skills too."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from agents_lsp.hosts.base import Added, Host
from agents_lsp.hosts.copilot import settings
from agents_lsp.hosts.copilot.header import TEXT, TEXT_OR_LIST, body_of, read_fields, yaml_of
from agents_lsp.hosts.definitions import comment_flaws, first_of_each_name, named, with_text
from agents_lsp.hosts.search import entry_source, existing
from agents_lsp.hosts.settings import BOOLEAN, Type
from agents_lsp.model.sources import Found, OnInvoke, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code, xml_escaped
from agents_lsp.syntax.lines import utf16_key, utf16_length
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import is_link
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind

_TYPES = {
    "name": TEXT,
    "description": TEXT,
    "argument-hint": Type("text", lambda value: isinstance(value, str | None)),
    "allowed-tools": TEXT_OR_LIST,
    "user-invocable": BOOLEAN,
    "disable-model-invocation": BOOLEAN,
}
_NAME = regex(r"[A-Za-z0-9][A-Za-z0-9._: -]*")
_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 1024
_BUILT_IN_LENGTH = 766
"""Of the listings of its own skills, which come between a user's skills and the commands."""
_IN_SKILL = Reason(Why.NOT_EXPANDED, "it expands no refs in a skill or a command")


def find_skills(host: Host, snap: Snapshot, start: str, folders: list[str]) -> Found:
    """`folders` are the project's, nearest first."""
    found, groups = Found(), dict[str, int]()
    for index, (_, roots) in enumerate(groupby(_roots(snap, start, folders), key=lambda root: root[0])):
        for _, root in roots:
            read = host.read_definitions(snap, start, SourceKind.SKILL, _skill_files(snap, root))
            groups = dict.fromkeys((each.path for each in read.sources), index) | groups
            found = found.then(read)
    for folder in folders:
        commands = _command_files(snap, paths.resolve(folder, ".claude/commands"))
        found = found.then(host.read_definitions(snap, start, SourceKind.COMMAND, commands))
    sources, skipped = first_of_each_name(snap, found)
    ordered = sorted(
        sources, key=lambda each: (each.path not in groups, groups.get(each.path), utf16_key(each.name))
    )
    disabled, reason = settings.disabled_skills(snap, start), "`disabledSkills` in your settings turns it off"
    turned_off = (
        Skip(each.path, Why.DISABLED, reason, kind=each.kind) for each in ordered if each.name in disabled
    )
    enabled = [each for each in ordered if each.name not in disabled]
    return Found(tuple(_within_budget(enabled, settings.list_budget(snap))), (*skipped, *turned_off))


def parse_skill(snap: Snapshot, file: Source) -> Source | Skip:
    fields = read_fields(file, _TYPES)
    if isinstance(fields, Skip):
        return fields
    is_skill = file.kind is SourceKind.SKILL
    own_name = os.path.basename(paths.parent(file.path) if is_skill else file.path[: -len(".md")])
    name = fields.get("name", own_name.replace(" ", "-")).strip()
    if len(name) > _LONGEST_NAME:
        reason = f"its name has more than {_LONGEST_NAME} characters"
        return Skip(file.path, Why.INVALID, reason, "Give it a shorter `name`")
    if not _NAME.fullmatch(name):
        reason = f"it does not take {code(name)} for a name" if name else "its `name` is empty"
        remedy = "Give it a `name` of ASCII letters, digits and `-`, which starts with a letter or a digit"
        return Skip(file.path, Why.INVALID, reason, remedy)
    description = fields["description"] if "description" in fields else _first_lines(body_of(file))
    # The YAML that it parses has no last line end, which shows in a block that comes last.
    if description.endswith("\n") and yaml_of(file).endswith(
        tuple(f"{word}\n" for word in description.split()[-1:])
    ):
        description = description[:-1]
    if "description" in fields and (length := utf16_length(description)) > _LONGEST_DESCRIPTION:
        reason = f"its description has {length:,} characters, past the limit of {_LONGEST_DESCRIPTION:,}"
        return Skip(file.path, Why.INVALID, reason, "Shorten it")
    skill = file._replace(trigger=OnInvoke(name), unfollowed=_IN_SKILL, prepare=body_of)
    if fields.get("disable-model-invocation"):
        return skill
    place = "project" if paths.is_within(file.path, snap.root) else "user"
    tags = {"name": name, "description": description, "location": place}
    lines = "".join(f"  <{tag}>{xml_escaped(text)}</{tag}>\n" for tag, text in tags.items())
    return skill._replace(listing=f"<skill>\n{lines}</skill>", flaws=comment_flaws(yaml_of(file)))


def invoke(available: Sequence[Source], name: str) -> Added | None:
    """No argument is put into the body."""
    if skill := named(available, name, OnInvoke):
        note = "Copilot CLI also names the skill's folder and the files in it, which is not shown here."
        return Added([in_tag(skill)], notes=[note])
    return None


def in_tag(skill: Source) -> Source:
    return with_text(skill, f'<skill-context name="{skill.name}">\n{skill.text}\n</skill-context>')


def _first_lines(body: str) -> str:
    lines = (line for line in map(str.strip, body.split("\n")) if line and not line.startswith("#"))
    return " ".join(islice(lines, 3))[:_LONGEST_DESCRIPTION]


def _roots(snap: Snapshot, start: str, folders: list[str]) -> Iterator[tuple[str, str]]:
    """The first wins a name. Each comes with its origin, as neighbours of one origin are sorted together."""
    for own in (".github", ".agents", ".claude"):
        for folder in folders:
            yield "here" if folder == start else "above", paths.resolve(folder, f"{own}/skills")
    if snap.reach is Reach.MACHINE:
        yield "user", paths.child(settings.home_folder(snap, start), "skills")
        yield "shared", paths.resolve(snap.inputs.home, ".agents/skills")
    for folder in settings.extra_skill_folders(snap, start):
        yield "named", folder


@query
def _skill_files(snap: Snapshot, root: str) -> Found:
    """At any depth, but not in a dot folder or inside a skill."""
    files, skipped, pending, seen = [], [], [root], set()
    while pending:
        folder = pending.pop()
        kind, real = snap.entry(folder)
        if kind is Kind.OUTSIDE and is_link(snap, folder):
            skipped.append(not_a_file(folder, kind))
        if kind is not Kind.FOLDER or real in seen:
            continue
        seen.add(real)
        names, path = snap.names(folder), paths.child(folder, "SKILL.md")
        if "SKILL.md" in names and existing(snap, folder, ["SKILL.md"]):
            files.append(entry_source(snap, SourceKind.SKILL, path))
        else:
            below = (name for name, kind in names.items() if kind is not Kind.FILE and name[0] != ".")
            pending += (paths.child(folder, name) for name in sorted(below, reverse=True))
    return Found(tuple(files), tuple(skipped))


def _command_files(snap: Snapshot, folder: str) -> Found:
    names = sorted(name for name in snap.names(folder) if name.lower().endswith(".md") and name[0] != ".")
    files = filter(snap.is_file, (paths.child(folder, name) for name in names))
    return Found(tuple(entry_source(snap, SourceKind.COMMAND, path) for path in files))


def _within_budget(skills: list[Source], room: int) -> Iterator[Source]:
    """From the first that does not fit, only names are listed."""
    for kind, group in groupby(skills, key=lambda each: each.kind):
        room -= _BUILT_IN_LENGTH * (kind is SourceKind.COMMAND)
        for skill in group:
            room -= utf16_length(skill.listing) + 1 if skill.listing else 0
            yield skill._replace(listing=skill.name, flaws=()) if room < 0 and skill.listing else skill
