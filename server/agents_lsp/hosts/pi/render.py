"""Pi's system prompt for one start."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.pi import sections
from agents_lsp.hosts.pi.builtins import tool_states, withheld_tools
from agents_lsp.hosts.pi.models import Model, model_for
from agents_lsp.hosts.pi.notes import builtin_caveats, release_caveats, settings_caveats, settings_notes
from agents_lsp.hosts.pi.resources.model import ResourceType
from agents_lsp.hosts.pi.resources.resolve import resources
from agents_lsp.hosts.pi.sections import PREAMBLE, Section
from agents_lsp.hosts.pi.skills import skills_section
from agents_lsp.hosts.pi.wording import ToolWording, Wording, wording_of
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, Tool, listed_of, source_part
from agents_lsp.model.sources import Source, SourceKind
from agents_lsp.syntax.display import code
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_RUNNERS_DIFFER = "Subagent runners differ, so this is how a typical one builds the prompt."


class Applied(NamedTuple):
    sections: list[Section]
    inexact_reasons: Sequence[str] = ()
    notes: Sequence[str] = ()


class Addons:
    """All that Pi's prompt needs from extensions and from a bundle. This one is for a start with neither."""

    def __init__(self, snap: Snapshot, start: str) -> None:
        self.snap, self.start = snap, start

    def subagents(self) -> list[str]:
        return []

    def subagent_prompt(self, name: str) -> list[Part]:
        raise RefusalError(f"There is no subagent {code(name)}, as no prompt folder applies here.")

    def active_tools(self) -> list[ToolWording]:
        states = tool_states(self.snap, self.start, {})
        return [wording_of(self.snap).tool(name) for name, is_active in states.items() if is_active]

    def is_builtin(self, name: str) -> bool:
        return True

    def apply(
        self, built: list[Section], active: list[str], custom_prompt: str, model: Model | None
    ) -> Applied:
        return Applied(sections.with_written(built, ()))


def has_extensions(snap: Snapshot, start: str) -> bool:
    return bool(resources(snap, start, ResourceType.EXTENSIONS))


def render(load: Load, options: RenderOptions, addons: Addons, reference_tag: str) -> Prompt:
    snap, start, wording = load.snap, load.start, wording_of(load.snap)
    model = model_for(snap, start, options.model)
    is_main = options.agent is None
    custom = _prompt_file(load, SourceKind.SYSTEM) if is_main else addons.subagent_prompt(options.agent or "")
    custom_text = "".join(part.text for part in custom)
    withheld = withheld_tools(snap, start, custom_text)
    tools = [tool for tool in addons.active_tools() if tool.name not in withheld]
    names = [tool.name for tool in tools]
    skills, unlisted = skills_section(load.definitions(), wording, names)
    applied = addons.apply(_sections(load, wording, custom, tools, skills, model), names, custom_text, model)
    references = _sources(load, SourceKind.REFERENCE)
    inexact_reasons = (
        *_wording_caveats(wording, model),
        *applied.inexact_reasons,
        *builtin_caveats(snap, start, filter(addons.is_builtin, names)),
        *settings_caveats(snap, start),
        *release_caveats(snap, load),
        *([] if is_main else [_RUNNERS_DIFFER]),
    )
    return Prompt(
        load.host.id,
        tuple(sections.with_references(sections.assemble(applied.sections), references, reference_tag)),
        skipped=unlisted,
        inexact_reasons=inexact_reasons,
        notes=tuple(dict.fromkeys((*applied.notes, *settings_notes(snap, start)))),
        tools=tuple(Tool(tool.name, tool.description) for tool in tools),
        context_window=model.context_window if model else None,
        listed=tuple(
            listed_of(each, is_in_text=True)
            for each in load.definitions().sources
            if each.listing and skills.parts
        ),
    )


def _sections(
    load: Load,
    wording: Wording,
    custom: Sequence[Part],
    tools: Sequence[ToolWording],
    skills: Section,
    model: Model | None,
) -> list[Section]:
    """In Pi's order."""
    if custom:
        opening = [Section(PREAMBLE, custom)]
    else:
        opening = [
            Section(PREAMBLE, [wording.preamble]),
            sections.tools_section(wording, tools),
            sections.rules_section(wording, tools),
            Section("docs", [wording.docs]),
        ]
    return [
        *opening,
        Section("addendum", _prompt_file(load, SourceKind.APPEND)),
        sections.context_section(wording, _sources(load, SourceKind.INSTRUCTIONS)),
        skills,
        sections.model_section(wording, model),
        sections.cwd_section(load.start),
    ]


def _sources(load: Load, kind: SourceKind) -> list[Source]:
    return [source for source in load.sources if source.kind is kind]


def _prompt_file(load: Load, kind: SourceKind) -> list[Part]:
    """To Pi an empty one is none."""
    parts = (source_part(source) for source in _sources(load, kind))
    return [part for part in parts if part.text]


def _wording_caveats(wording: Wording, model: Model | None) -> Iterator[str]:
    if wording.unknown_because:
        yield f"Placeholders stand for Pi's own wording, as {wording.unknown_because}."
    if model is None and wording.model:
        yield (
            "The <model> section is left out, as no model is known. Set `defaultProvider` and "
            "`defaultModel` in Pi's settings.json, or on the command line pass `--model PROVIDER/ID`."
        )
    if model and model.caveat and wording.model:
        yield model.caveat
