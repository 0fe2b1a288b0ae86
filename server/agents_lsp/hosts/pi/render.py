"""Pi's system prompt for one start."""

from collections.abc import Iterator, Sequence

from agents_lsp.hosts.pi import sections
from agents_lsp.hosts.pi.bundles import bundle_for
from agents_lsp.hosts.pi.expansion import expansion_for
from agents_lsp.hosts.pi.gaps import bundle_gaps, gaps
from agents_lsp.hosts.pi.models import Model, model_for
from agents_lsp.hosts.pi.notes import release_caveats, settings_caveats, settings_notes
from agents_lsp.hosts.pi.sections import PREAMBLE, Section
from agents_lsp.hosts.pi.skills import skills_of
from agents_lsp.hosts.pi.wording import ToolWording, Wording, wording_of
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, Tool, source_part
from agents_lsp.model.sources import Load, Source
from agents_lsp.pi_tools.bundle.apply import apply_bundle, why_not_applied
from agents_lsp.pi_tools.bundle.subagents import subagent_prompt
from agents_lsp.pi_tools.extensions import influences
from agents_lsp.pi_tools.tools import tools_of, withheld_tools
from agents_lsp.workspace.snapshot import Snapshot

_RUNNERS_DIFFER = "Subagent runners differ, so this is how a typical one builds the prompt."


def render(snap: Snapshot, load: Load, options: RenderOptions) -> Prompt:
    wording, bundle = wording_of(snap), bundle_for(snap, load.start)
    model = model_for(snap, load.start, options.model)
    custom = (
        _prompt_file(load, "system")
        if options.agent is None
        else subagent_prompt(snap, bundle, options.agent)
    )
    custom_text = "".join(part.text for part in custom)
    withheld = withheld_tools(snap, load.start, custom_text)
    active = [
        tool for tool in tools_of(snap, load.start, bundle) if tool.is_active and tool.name not in withheld
    ]
    tools = [tool.effective for tool in active]
    skills = skills_of(snap, load.start, wording, [tool.name for tool in tools])
    built = _sections(load, wording, custom, tools, skills.section, model)
    extensions = influences(snap, load.start, bundle, [tool.name for tool in tools])
    built = sections.with_written(built, (section for each in extensions for section in each.sections))
    inexact_reasons = [*_inexact_reasons(wording, model), *gaps(snap, load.start, extensions, active, model)]
    if bundle:
        applied = apply_bundle(snap, bundle, built, [tool.name for tool in tools], custom_text)
        is_changed = applied != built or any(tool.own != tool.effective for tool in active)
        inexact_reasons += bundle_gaps(snap, load.start, bundle, changes_prompt=is_changed)
        built = applied
    references, tag = _sources(load, "reference"), expansion_for(snap, load.start).tag
    inexact_reasons += [
        *skills.inexact_reasons,
        *settings_caveats(snap, load.start),
        *release_caveats(snap, load),
    ]
    notes = [why_not_applied(snap, bundle) if bundle else None, *settings_notes(snap, load.start)]
    return Prompt(
        load.host.id,
        tuple(sections.with_references(sections.assemble(built), references, tag)),
        skipped=skills.skipped,
        inexact_reasons=(*inexact_reasons, *([] if options.agent is None else [_RUNNERS_DIFFER])),
        notes=tuple(filter(None, notes)),
        tools=tuple(Tool(tool.name, tool.description) for tool in tools),
        context_window=model.context_window if model else None,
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
        Section("addendum", _prompt_file(load, "append")),
        sections.context_section(wording, _sources(load, "instructions")),
        skills,
        sections.model_section(wording, model),
        sections.cwd_section(load.start),
    ]


def _sources(load: Load, kind: str) -> list[Source]:
    return [source for source in load.sources if source.kind == kind]


def _prompt_file(load: Load, kind: str) -> list[Part]:
    """To Pi an empty one is none."""
    parts = (source_part(source, source.content.text) for source in _sources(load, kind))
    return [part for part in parts if part.text]


def _inexact_reasons(wording: Wording, model: Model | None) -> Iterator[str]:
    if wording.unknown_because:
        yield f"Placeholders stand for Pi's own wording, as {wording.unknown_because}."
    if model is None and wording.model:
        yield (
            "The <model> section is left out, as no model is known. Set `defaultProvider` and "
            "`defaultModel` in Pi's settings.json, or on the command line pass `--model PROVIDER/ID`."
        )
    if model and model.doubt and wording.model:
        yield model.doubt
