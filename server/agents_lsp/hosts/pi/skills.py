"""One skill as Pi reads it, and the section of the prompt that lists them all."""

import os
import re
from collections.abc import Collection

from agents_lsp.hosts.base import NO_EXPANSION_HERE, Added
from agents_lsp.hosts.definitions import comment_flaws, no_frontmatter, with_text
from agents_lsp.hosts.pi.frontmatter import Header, body, read_header
from agents_lsp.hosts.pi.resources.patterns import SKILL_FILE
from agents_lsp.hosts.pi.sections import Section, joined
from agents_lsp.hosts.pi.wording import SKILL_READERS, Wording
from agents_lsp.model.prompt import Part
from agents_lsp.model.sources import Flaw, Found, Loss, OnInvoke, Skip, Source, Why
from agents_lsp.syntax.display import code, xml_escaped
from agents_lsp.syntax.patterns import regex

_HIDE = "disable-model-invocation"
_DESCRIPTION_KEY = regex(r"^description:", re.M)


def parse_skill(file: Source) -> Source | Skip:
    header = read_header(file)
    skill = _skill(file, header) if isinstance(header, Header) else header or no_frontmatter(file)
    if isinstance(skill, Source) or skill.why is not Why.INVALID or _is_meant_as_skill(file):
        return skill
    return Skip(file.path, Why.NOT_RECOGNIZED, "a loose file is a skill only if it has a `description`")


def invoke_skill(skill: Source, arguments: str) -> Added:
    if " " in skill.name:
        return Added([], notes=[f"{code(skill.name)} cannot be typed, as Pi ends the name at the space."])
    text = (
        f'<skill name="{skill.name}" location="{skill.path}">\n{skill.text}\n</skill>\n\n{arguments.strip()}'
    )
    return Added([with_text(skill, text.rstrip())])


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


def _skill(file: Source, header: Header) -> Source | Skip:
    """A name or description that breaks the rules for skills only earns a warning from Pi."""
    name, description, hide = (header.fields.get(key) for key in ("name", "description", _HIDE))
    if not isinstance(description, str) or not description.strip():
        remedy = "Put its value in quotes" if description else "Add a `description` that says when to use it"
        return Skip(file.path, Why.INVALID, "its frontmatter has no text under `description`", remedy)
    if not isinstance(name, str) or not name:
        name = os.path.basename(file.base)
    skill = file._replace(trigger=OnInvoke(name), unfollowed=NO_EXPANSION_HERE, prepare=body)
    if hide is True:
        return skill
    flaws = comment_flaws(header.yaml)
    if isinstance(hide, str) and hide.lower() in ("true", "yes", "on"):
        reason = f"it lists the skill all the same, as only an unquoted `true` counts for {code(_HIDE)}"
        flaws += (Flaw(Loss.KEYS, reason, _HIDE),)
    return skill._replace(
        listing=_listing(name=name, description=description, location=file.path), flaws=flaws
    )


def _is_meant_as_skill(file: Source) -> bool:
    """Pi also tries other Markdown files in a skills folder, such as a README."""
    if os.path.basename(file.path) == SKILL_FILE:
        return True
    text = file.content.text.lstrip()
    return text.startswith("---") and bool(_DESCRIPTION_KEY.search(text.partition("\n---")[0]))


def _listing(**fields: str) -> str:
    lines = (f"    <{tag}>{xml_escaped(text)}</{tag}>\n" for tag, text in fields.items())
    return f"  <skill>\n{''.join(lines)}  </skill>"
