"""Pi behind the interface that all hosts share."""

from typing import TYPE_CHECKING

from agents_lsp.hosts.pi import expansion, tags
from agents_lsp.hosts.pi.bundles import bundle_for
from agents_lsp.hosts.pi.context import CONTEXT_NAMES, PROMPT_FILES, context_files, prompt_files
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder
from agents_lsp.model.sources import Host, Import, Load, SectionTag, Skip, Source
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

if TYPE_CHECKING:
    from agents_lsp.model.prompt import Message, Prompt, RenderOptions

_WORDING_TOKENS = 500


class Pi(Host):
    id = "pi"
    title = "Pi"
    marker_names = frozenset({*CONTEXT_NAMES, PROJECT_FOLDER, "package.json"})

    def has_trace(self, snap: Snapshot, folder: str) -> bool:
        names, manifest = snap.names(folder), paths.child(folder, "package.json")
        if PROJECT_FOLDER in names and snap.is_folder(paths.child(folder, PROJECT_FOLDER)):
            return True
        return (
            "package.json" in names
            and '"pi"' in snap.read(manifest).text
            and "pi" in json_object(snap, manifest)
        )

    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        names = snap.names(folder)
        files = [paths.child(folder, name) for name in CONTEXT_NAMES if name in names]
        if PROJECT_FOLDER in names:
            project = paths.child(folder, PROJECT_FOLDER)
            files += [
                paths.child(project, name) for name in PROMPT_FILES.values() if name in snap.names(project)
            ]
        return files

    def home_folder(self, snap: Snapshot) -> str:
        return agent_folder(snap)

    def load(self, snap: Snapshot, start: str) -> Load:
        return _load(snap, start)

    def render(self, snap: Snapshot, start: str, options: "RenderOptions") -> "Prompt":
        from agents_lsp.hosts.pi.render import render
        from agents_lsp.live.model import Capture

        static = render(snap, self.load(snap, start), options)
        if not isinstance(snap.inputs.live, Capture):
            return static
        from agents_lsp.live.render import live_prompt

        return live_prompt(snap, start, static, snap.inputs.live)

    def messages(self, snap: Snapshot, start: str, window: int | None) -> tuple[list["Message"], list[Skip]]:
        from agents_lsp.pi_tools.maps.message import project_map

        return project_map(snap, start, window)

    def builtin_prompt_tokens(self, load: Load) -> int:
        is_replaced = any(source.kind == "system" and source.content.text for source in load.sources)
        return 0 if is_replaced else _WORDING_TOKENS

    def context_window(self, snap: Snapshot, start: str) -> int | None:
        from agents_lsp.hosts.pi.models import model_for

        model = model_for(snap, start, None)
        return model.context_window if model else None

    def subagents(self, snap: Snapshot, start: str) -> list[str]:
        from agents_lsp.pi_tools.bundle.subagents import subagent_names

        return subagent_names(snap, bundle_for(snap, start))

    def try_line(self, snap: Snapshot, load: Load, source: Source, line: str) -> list[Import]:
        taken: dict[str, str] = {}
        for earlier in load.sources[: load.sources.index(source)]:
            taken |= {found.spelling: found.target for found in earlier.imports.values()}
        found_here = expansion.scan(snap, source.path, line, expansion.expansion_for(snap, load.start).mode)
        return [found for found in found_here if taken.get(found.spelling, found.target) == found.target]

    def why_not_taken(self, text: str, ref: Span) -> str:
        return expansion.why_not_taken(text, ref)

    def section_tags(self, snap: Snapshot, source: Source) -> list[SectionTag]:
        return tags.section_tags(snap, source)


PI = Pi()


@query
def _load(snap: Snapshot, start: str) -> Load:
    prompts, skipped_prompts = prompt_files(snap, start)
    context, skipped_context = context_files(snap, start)
    mode, assumption = expansion.expansion_for(snap, start)
    sources = expansion.expand(snap, start, prompts + context, mode)
    return Load(PI, start, tuple(sources), (*skipped_prompts, *skipped_context), assumption)
