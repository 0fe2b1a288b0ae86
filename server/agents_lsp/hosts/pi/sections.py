"""The sections of Pi's prompt, and how they are put together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agents_lsp.hosts.pi.expansion import CONTEXT_END
from agents_lsp.hosts.pi.models import Model
from agents_lsp.hosts.pi.wording import ToolWording, Wording
from agents_lsp.model.prompt import Part, source_part
from agents_lsp.model.sources import Source

PREAMBLE = "preamble"
"""The one section with no tags around it."""
LOOSE = "#"
"""Starts the name given to text that lies between the sections of a running Pi's prompt."""


class Section(NamedTuple):
    name: str
    parts: Sequence[Part]


def tools_section(wording: Wording, tools: Sequence[ToolWording]) -> Section:
    lines = joined("\n", ([Part(f"- {tool.name}: "), tool.snippet] for tool in tools if tool.snippet))
    return Section("tools", [*(lines or [wording.no_tools]), Part("\n\n"), wording.tools_closing])


def rules_section(wording: Wording, tools: Sequence[ToolWording]) -> Section:
    first = wording.rules_before([tool.name for tool in tools])
    guidelines = [guideline for tool in tools for guideline in tool.guidelines]
    rules: dict[str, Part] = {}
    for rule in (*first, *guidelines, *wording.last_rules):
        if text := rule.text.strip():
            rules.setdefault(text, rule._replace(text=text))
    return Section("rules", joined("\n", ([Part("- "), rule] for rule in rules.values())))


def context_section(wording: Wording, files: Sequence[Source]) -> Section:
    blocks = [_block("project_instructions", source) for source in files]
    return Section("project_context", joined("\n\n", [[wording.context_lead], *blocks]) if blocks else [])


def model_section(wording: Wording, model: Model | None) -> Section:
    if model is None or wording.model is None:
        return Section("model", [])
    template = wording.model.nameless if model.name == model.id else wording.model.named
    is_real = wording.unknown_because is None
    sentence = Part(template.format(**model._asdict()), "model" if is_real else "placeholder", exact=is_real)
    return Section("model", [sentence])


def cwd_section(start: str) -> Section:
    return Section("cwd", [Part(start.replace("\\", "/"), "cwd")])


def with_written(sections: Iterable[Section], written: Iterable[Section]) -> list[Section]:
    """What extensions write takes the place of a section that Pi has text for, and else comes last."""
    by_name = {section.name: section for section in sections if _has_text(section)}
    last = {section.name: section for section in written}
    return [*(by_name | {name: section for name, section in last.items() if _has_text(section)}).values()]


def _has_text(section: Section) -> bool:
    return any(part.text for part in section.parts)


def assemble(sections: Iterable[Section]) -> list[Part]:
    """A section with no text is left out, tags and all."""
    runs = [
        parts
        if name == PREAMBLE or name.startswith(LOOSE)
        else [Part(f"<{name}>\n"), *parts, Part("\n"), Part(f"</{name}>")]
        for name, parts in filter(_has_text, sections)
    ]
    return joined("\n\n", runs)


def with_references(parts: list[Part], references: Sequence[Source], tag: str) -> list[Part]:
    """The prompt once an extension has put the files that refs name at the end of the project context."""
    blocks = joined("\n\n", (_block(tag, source) for source in references))
    if not blocks:
        return parts
    if Part(CONTEXT_END) not in parts:
        return [*parts, Part("\n\n<project_context>\n\n"), *blocks, Part("\n\n"), Part(CONTEXT_END)]
    end = parts.index(Part(CONTEXT_END))
    return [*parts[:end], *blocks, Part("\n\n"), *parts[end:]]


def _block(tag: str, source: Source) -> list[Part]:
    return [Part(f'<{tag} path="{source.path}">\n'), source_part(source), Part(f"\n</{tag}>")]


def joined(separator: str, runs: Iterable[Sequence[Part]]) -> list[Part]:
    return [part for run in runs for part in (Part(separator), *run)][1:]
