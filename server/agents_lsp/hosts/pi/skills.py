"""The skills of a start, and the section of the prompt that lists them."""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import ignored_skills, mentions, project_resources, resources
from agents_lsp.hosts.pi.sections import Section, joined
from agents_lsp.hosts.pi.settings import is_trusted
from agents_lsp.hosts.pi.skills_frontmatter import FrontmatterError, TooDeepError, read_frontmatter
from agents_lsp.hosts.pi.wording import SKILL_READERS, Wording
from agents_lsp.model.prompt import Part
from agents_lsp.model.sources import Skip, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot

_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


class Skill(NamedTuple):
    path: str
    name: str
    description: str
    is_hidden: bool


class Skills(NamedTuple):
    section: Section
    skipped: tuple[Skip, ...]
    inexact_reasons: tuple[str, ...]


def skills_of(snap: Snapshot, start: str, wording: Wording, active_tools: Collection[str]) -> Skills:
    reader = next((tool for tool in SKILL_READERS if tool in active_tools), None)
    first_named: dict[str, Skill] = {}
    shown, skipped = [], []
    for resource in resources(snap, start, ResourceType.SKILLS):
        # A package that is not there may hold no skill at all, and has a note of its own.
        if resource.presence is Presence.UNSEEN or _is_absent_package(resource):
            continue
        skill = _read(snap, resource)
        if isinstance(skill, Skip):
            skipped.append(skill)
        elif skip := _why_unlisted(snap, skill, first_named.setdefault(skill.name, skill), reader):
            skipped.append(skip)
        else:
            shown.append(skill)
    return Skills(
        _section(wording.skills_lead[reader], shown) if reader and shown else Section("skills", []),
        (*skipped, *_never_read(snap, start)),
        tuple(
            f"The skill {snap.label(skip.path)} is left out here: {skip.reason}."
            for skip in skipped
            if skip.why is Why.LIMIT
        ),
    )


def _is_absent_package(resource: Resource) -> bool:
    is_package = resource.listing is not None and resource.listing.keys[0] == "packages"
    return is_package and resource.presence is Presence.MISSING


def _read(snap: Snapshot, resource: Resource) -> Skill | Skip:
    """A name or description that breaks the rules for skills only earns a warning from Pi."""
    path = resource.path
    if resource.presence is Presence.MISSING:
        return Skip(path, Why.MISSING, "it is listed as a skill, but does not exist")
    if not path.endswith(".md"):
        return Skip(path, Why.REFUSED, "the name of a skill's file must end in `.md`")
    content = snap.read(path)
    if content.fault and not content.was_read:
        return Skip(path, Why.LIMIT, f"it is {content.fault.cause}")
    try:
        fields = read_frontmatter(content.text)
    except FrontmatterError as error:
        return Skip(path, Why.LIMIT if isinstance(error, TooDeepError) else Why.REFUSED, str(error))
    name, description = fields.get("name"), fields.get("description")
    if not isinstance(description, str) or not description.strip():
        return Skip(path, Why.REFUSED, "its frontmatter has no text under `description`")
    if not isinstance(name, str) or not name:
        name = os.path.basename(os.path.dirname(path))
    return Skill(path, name, description, fields.get("disable-model-invocation") is True)


def _why_unlisted(snap: Snapshot, skill: Skill, namesake: Skill, reader: str | None) -> Skip | None:
    if namesake is not skill:
        reason = f"{code(snap.label(namesake.path))} has already taken the name {code(skill.name)}"
        return Skip(skill.path, Why.REFUSED, reason, cause=namesake.path)
    if skill.is_hidden:
        return Skip(skill.path, Why.REFUSED, "`disable-model-invocation` hides it from the model")
    if reader is None:
        return Skip(skill.path, Why.REFUSED, "skills are listed only while `read` or `bash` is active")
    return None


def _never_read(snap: Snapshot, start: str) -> Iterator[Skip]:
    untrusted = [] if is_trusted(snap, start) else project_resources(snap, start, ResourceType.SKILLS)
    reasons = {
        "a pattern in the settings turns it off": [
            each.path for each in mentions(snap, start, ResourceType.SKILLS) if not each.enabled
        ],
        "the project is not trusted": [each.path for each in untrusted],
        "an ignore file in its skills folder covers it": ignored_skills(snap, start),
    }
    told = {snap.entry(each.path).real for each in resources(snap, start, ResourceType.SKILLS)}
    for reason, files in reasons.items():
        for path in filter(snap.is_file, files):
            if (real := snap.entry(path).real) not in told:
                told.add(real)
                yield Skip(path, Why.REFUSED, reason)


def _section(lead: Part, skills: list[Skill]) -> Section:
    entries = joined("\n", ([Part(_entry(skill), "skill", skill.path)] for skill in skills))
    return Section(
        "skills", [lead, Part("\n\n<available_skills>\n"), *entries, Part("\n</available_skills>")]
    )


def _entry(skill: Skill) -> str:
    fields = {"name": skill.name, "description": skill.description, "location": skill.path}
    lines = (f"    <{tag}>{text.translate(_XML_ESCAPES)}</{tag}>\n" for tag, text in fields.items())
    return f"  <skill>\n{''.join(lines)}  </skill>"
