"""The skills of a start, and the section of the prompt that lists them."""

import os
import re
from collections.abc import Collection, Iterator

from agents_lsp.hosts.base import NO_EXPANSION
from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import ignored_skills, mentions, project_resources, resources
from agents_lsp.hosts.pi.sections import Section, joined
from agents_lsp.hosts.pi.settings import is_trusted
from agents_lsp.hosts.pi.wording import SKILL_READERS, Wording
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.prompt import Part
from agents_lsp.model.sources import Found, OnInvoke, Reason, Skip, Source, SourceKind, Trigger, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml, parse_fields
from agents_lsp.workspace.snapshot import Snapshot

_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


# Any line that starts with three dashes closes it.
_FRONTMATTER = Dialect(re.compile("---"), re.compile("\n---"))
_TAB_AFTER_KEY = re.compile(r"^([\w-]+:)\t", re.M)


def find_skills(snap: Snapshot, start: str) -> Found:
    first_named: dict[Trigger, Source] = {}
    skipped = []
    for resource in resources(snap, start, ResourceType.SKILLS):
        # A package that is not there may hold no skill at all, and has a note of its own.
        if resource.presence is Presence.UNSEEN or _is_absent_package(resource):
            continue
        skill = _read(snap, resource)
        if isinstance(skill, Skip):
            skipped.append(skill)
        elif (first := first_named.setdefault(skill.trigger, skill)) is not skill:
            assert isinstance(first.trigger, OnInvoke)
            reason = f"{code(snap.label(first.path))} has already taken the name {code(first.trigger.name)}"
            skipped.append(Skip(skill.path, Why.NAME_TAKEN, reason, cause=first.path))
        elif skill.listing is None:
            reason = "`disable-model-invocation` hides it from the model"
            skipped.append(
                Skip(skill.path, Why.DEFERRED, reason, when="once it is typed", tokens=skill.tokens)
            )
    return Found(tuple(first_named.values()), (*skipped, *_never_read(snap, start)))


def skills_section(
    skills: Found, wording: Wording, active: Collection[str]
) -> tuple[Section, tuple[Skip, ...]]:
    """The section, and the skills that are not in it."""
    entries = [Part(each.listing, each.kind, each.path) for each in skills.sources if each.listing]
    reader = next((tool for tool in SKILL_READERS if tool in active), None)
    if reader and entries:
        lead, lines = wording.skills_lead[reader], joined("\n", ([entry] for entry in entries))
        parts = [lead, Part("\n\n<available_skills>\n"), *lines, Part("\n</available_skills>")]
        return Section("skills", parts), skills.skipped
    reason = "skills are listed only while `read` or `bash` is active"
    unlisted = (Skip(each.path, Why.DISABLED, reason) for each in skills.sources if each.listing)
    return Section("skills", []), (*unlisted, *skills.skipped)


def _read(snap: Snapshot, resource: Resource) -> Source | Skip:
    """A name or description that breaks the rules for skills only earns a warning from Pi."""
    path = resource.path
    if resource.presence is Presence.MISSING:
        return Skip(path, Why.MISSING, "it is listed as a skill, but does not exist")
    if not path.endswith(".md"):
        return Skip(path, Why.FILE_TYPE, "the name of a skill's file must end in `.md`")
    source = entry_source(snap, SourceKind.SKILL, path)
    if source.content.fault and not source.content.was_read:
        return Skip(path, Why.LIMIT, f"it is {source.content.fault.cause}")
    yaml, body_start = _FRONTMATTER.split(_with_line_feeds(source))
    if not body_start:
        return Skip(path, Why.INVALID, "it does not start with frontmatter between two `---` lines")
    # Our parser refuses a tab that YAML allows.
    fields = parse_fields(_TAB_AFTER_KEY.sub(r"\1 ", yaml[1:]))
    if isinstance(fields, InvalidYaml):
        return Skip(
            path, Why.LIMIT if fields.is_too_deep else Why.INVALID, f"its frontmatter is {fields.cause}"
        )
    name, description = fields.get("name"), fields.get("description")
    if not isinstance(description, str) or not description.strip():
        return Skip(path, Why.INVALID, "its frontmatter has no text under `description`")
    if not isinstance(name, str) or not name:
        name = os.path.basename(source.base)
    is_hidden = fields.get("disable-model-invocation") is True
    listing = None if is_hidden else _listing(name=name, description=description, location=path)
    return source._replace(trigger=OnInvoke(name), listing=listing, unfollowed=NO_EXPANSION, prepare=_body)


def _with_line_feeds(source: Source) -> str:
    return source.content.text.replace("\r\n", "\n").replace("\r", "\n")


def _body(source: Source) -> str:
    text = _with_line_feeds(source)
    return text[_FRONTMATTER.body_start(text) :].strip()


def _listing(**fields: str) -> str:
    lines = (f"    <{tag}>{text.translate(_XML_ESCAPES)}</{tag}>\n" for tag, text in fields.items())
    return f"  <skill>\n{''.join(lines)}  </skill>"


def _is_absent_package(resource: Resource) -> bool:
    is_package = resource.listing is not None and resource.listing.keys[0] == "packages"
    return is_package and resource.presence is Presence.MISSING


def _never_read(snap: Snapshot, start: str) -> Iterator[Skip]:
    untrusted = [] if is_trusted(snap, start) else project_resources(snap, start, ResourceType.SKILLS)
    reasons = {
        Reason(Why.DISABLED, "a pattern in the settings turns it off"): [
            each.path for each in mentions(snap, start, ResourceType.SKILLS) if not each.enabled
        ],
        Reason(Why.UNTRUSTED, "the project is not trusted"): [each.path for each in untrusted],
        Reason(Why.DISABLED, "an ignore file in its skills folder covers it"): ignored_skills(snap, start),
    }
    told = {snap.entry(each.path).real for each in resources(snap, start, ResourceType.SKILLS)}
    for reason, files in reasons.items():
        for path in filter(snap.is_file, files):
            if (real := snap.entry(path).real) not in told:
                told.add(real)
                yield Skip(path, *reason)
