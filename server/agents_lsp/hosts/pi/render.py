"""Pi's system prompt for one start."""

from collections.abc import Iterator, Sequence

from agents_lsp.hosts.model import Load, Source
from agents_lsp.hosts.pi import sections
from agents_lsp.hosts.pi.expansion import expansion_for
from agents_lsp.hosts.pi.gaps import gaps
from agents_lsp.hosts.pi.sections import PREAMBLE, Model, Section
from agents_lsp.hosts.pi.wording import ToolWording, Wording, wording_of
from agents_lsp.hosts.prompt import Part, Prompt, RenderOptions, Tool, source_part
from agents_lsp.syntax.display import code
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot


def render(snap: Snapshot, load: Load, options: RenderOptions) -> Prompt:
    if options.agent is not None:
        raise RefusalError(
            f"The subagent {code(options.agent)} cannot be rendered: only Pi's main prompt is supported."
        )
    wording = wording_of(snap)
    model = None if options.model is None else _model(wording, options.model)
    tools = [wording.tools[name] for name in wording.default_tools]
    parts = sections.assemble(_sections(load, wording, tools, model))
    parts = sections.with_references(parts, _sources(load, "reference"), expansion_for(snap, load.start).tag)
    return Prompt(
        load.host.id,
        tuple(parts),
        doubts=(*_doubts(wording, model), *gaps(snap, load.start, model)),
        tools=tuple(Tool(tool.name, tool.description) for tool in tools),
    )


def _sections(
    load: Load, wording: Wording, tools: Sequence[ToolWording], model: Model | None
) -> list[Section]:
    """In Pi's order."""
    if custom := _prompt_file(load, "system"):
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
        sections.model_section(wording, model),
        sections.cwd_section(load.start),
    ]


def _sources(load: Load, kind: str) -> list[Source]:
    return [source for source in load.sources if source.kind == kind]


def _prompt_file(load: Load, kind: str) -> list[Part]:
    """To Pi an empty one is none."""
    parts = (source_part(source, source.content.text) for source in _sources(load, kind))
    return [part for part in parts if part.text]


def _model(wording: Wording, spelling: str) -> Model:
    provider, _, model_id = spelling.partition("/")
    if not provider or not model_id:
        raise RefusalError(f"{code(spelling)} does not name a model; write it as PROVIDER/ID.")
    # Pi calls a model that its catalog lacks by its id.
    return Model(provider, model_id, wording.model_names.get(spelling, model_id))


def _doubts(wording: Wording, model: Model | None) -> Iterator[str]:
    if wording.unknown_because:
        yield f"Placeholders stand for Pi's own wording, as {wording.unknown_because}."
    if model is None and wording.model:
        yield "The <model> section is left out, as no model is known. Name one with `--model PROVIDER/ID`."
