"""One skill or command: its names, its entry in the list, and its body."""

import os
import re
from collections.abc import Iterator

from agents_lsp.hosts.claude.definitions.header import Header, cut_at_hash, lost_keys, read_header
from agents_lsp.hosts.claude.definitions.mentions import scan
from agents_lsp.hosts.claude.frontmatter import body_start, patterns_in
from agents_lsp.hosts.claude.settings import PROJECT_FOLDER
from agents_lsp.model.sources import Flaw, Loss, OnInvoke, OnRead, Skip, Source, SourceKind
from agents_lsp.syntax.lines import utf16_key, utf16_length
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

LONGEST_DESCRIPTION = 1536
_LONGEST_STAND_IN = 100
UNLISTS = "disable-model-invocation"
_IN_LISTING = ("description", "when_to_use")
_IN_ANY_USE = (UNLISTS, "allowed-tools", "arguments", "context", "model")
_SHOWN_ALIAS = regex(r"[\w.:-]{1,256}")
_CONTROL = regex(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def parse_skill(snap: Snapshot, start: str, file: Source) -> Source | Skip:
    header = read_header(file)
    if isinstance(header, Skip):
        return header
    is_skill = file.kind is SourceKind.SKILL
    name = os.path.basename(paths.parent(file.path)) if is_skill else command_name(file.path)
    alias = header.joined("name") if is_skill else ""
    trigger = OnInvoke(name, alias if alias and alias != name else None)
    is_listed = not header.is_on(UNLISTS)
    description = _description(file, header)
    skill = file._replace(
        base=start,
        trigger=trigger,
        listing=f"{label(trigger)}: {description}" if is_listed else None,
        listed_on=_awaited_read(start, file.path, header) if is_skill else None,
        flaws=tuple(_flaws(file, header, is_listed=is_listed)),
        prepare=body,
    )
    found = scan(snap, skill, file.content.text, header.body_start)
    return skill._replace(imports={each.span.start: each for each in found})


def body(source: Source) -> str:
    return source.content.text[body_start(source.content.text) :]


def command_name(path: str) -> str:
    """A `SKILL.md` among the commands goes by its folder."""
    names = path.split(os.sep)
    # The user's own folder can have any name.
    tops = [at for at, name in enumerate(names) if name == "commands"]
    top = next((at for at in reversed(tops) if names[at - 1] == PROJECT_FOLDER), tops[-1] if tops else -2)
    if is_skill_file(path):
        return ":".join(names[top + 1 : -1]) or names[-2]
    return ":".join(names[top + 1 :]).removesuffix(".md")


def is_skill_file(path: str) -> bool:
    return os.path.basename(path).lower() == "skill.md"


def label(trigger: OnInvoke) -> str:
    """The start of an entry in the list."""
    shows_alias = trigger.alias and _SHOWN_ALIAS.fullmatch(trigger.alias)
    return f"- {trigger.name} ({trigger.alias})" if shows_alias else f"- {trigger.name}"


def renamed(skill: Source, trigger: OnInvoke) -> Source:
    assert isinstance(skill.trigger, OnInvoke)
    listing = skill.listing and label(trigger) + skill.listing.removeprefix(label(skill.trigger))
    return skill._replace(trigger=trigger, listing=listing)


def _description(file: Source, header: Header) -> str:
    text = header.text("description").strip() or _stand_in(file, header)
    if when := header.joined("when_to_use"):
        text += f" - {when}"
    text = _CONTROL.sub(" ", text).replace("<", "&lt;").replace(">", "&gt;")
    return _shortened(text, LONGEST_DESCRIPTION, "…")


def _stand_in(file: Source, header: Header) -> str:
    line = file.content.text[header.body_start :].lstrip().partition("\n")[0].strip()
    last_resort = "Skill" if file.kind is SourceKind.SKILL else "Custom command"
    return _shortened(re.sub(r"^#++\s++", "", line), _LONGEST_STAND_IN, "...") or last_resort


def _shortened(text: str, most: int, mark: str) -> str:
    if utf16_length(text) <= most:
        return text
    return utf16_key(text)[: 2 * (most - len(mark))].decode("utf-16-be", "ignore") + mark


def _awaited_read(start: str, path: str, header: Header) -> OnRead | None:
    """Below the start folder `paths:` counts for nothing. Elsewhere its globs begin at the start folder."""
    owner, found, _ = path.rpartition(os.sep + os.path.join(PROJECT_FOLDER, "skills", ""))
    if found and owner != start and paths.is_within(owner, start):
        return OnRead(owner)
    globs = patterns_in(header.fields.get("paths"))
    return OnRead(start, tuple(globs)) if globs else None


def _flaws(file: Source, header: Header, *, is_listed: bool) -> Iterator[Flaw]:
    scope = ("paths",) if file.kind is SourceKind.SKILL else ()
    yield from lost_keys(header, (*_IN_LISTING, *scope, *_IN_ANY_USE) if is_listed else _IN_ANY_USE)
    if not is_listed:
        return
    yield from cut_at_hash(file.content.text, header)
    if (value := header.fields.get("description")) and isinstance(value, list | dict):
        shape = "list" if isinstance(value, list) else "map"
        reason = f"it reads `description` as a {shape}, and lists the first line of the body in its place"
        yield Flaw(Loss.DESCRIPTION, reason, "description")
