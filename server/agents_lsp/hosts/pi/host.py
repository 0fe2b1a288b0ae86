"""Pi behind the interface that all hosts share.

This is the one module of `hosts/` that imports `pi_tools/`, and only where a start has a bundle, an extension
or a project map. What only a prompt needs is imported late too, as `check` seldom renders one.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agents_lsp.hosts.base import Added, Host, Load, SectionTag
from agents_lsp.hosts.pi import bundles, expansion
from agents_lsp.hosts.pi.bundles import bundle_root, prompt_folders
from agents_lsp.hosts.pi.context import CONTEXT, PROMPT_FILES, context_files, prompt_files
from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder
from agents_lsp.hosts.settings import Format
from agents_lsp.model.locations import Location, Search
from agents_lsp.model.prompt import Message, Prompt, RenderOptions
from agents_lsp.model.sources import Found, Import, Skip, Source, SourceKind
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.hosts.pi.render import Addons

_WORDING_TOKENS = 500


class Pi(Host):
    id = "pi"
    title = "Pi"
    is_primary = True
    folder_name = PROJECT_FOLDER
    traces = (PROJECT_FOLDER, "package.json")
    locations = (CONTEXT, *PROMPT_FILES)
    # Settings and packages can name more.
    definitions = (
        Location(SourceKind.SKILL, (".pi/skills/**/SKILL.md", ".pi/skills/*.md"), Search.START),
        Location(SourceKind.SKILL, (".agents/skills/**/SKILL.md",), Search.PROJECT),
        Location(SourceKind.COMMAND, (".pi/prompts/*.md",), Search.START),
    )
    settings_format = Format(("settings.json",))

    def has_trace(self, snap: Snapshot, folder: str) -> bool:
        names = snap.names(folder)
        if PROJECT_FOLDER in names and snap.is_folder(paths.child(folder, PROJECT_FOLDER)):
            return True
        return "package.json" in names and bundles.has_pi_key(snap, folder)

    def home_folder(self, snap: Snapshot, start: str) -> str:
        return agent_folder(snap)

    def settings_files(self, snap: Snapshot, folder: str) -> list[str]:
        """A bundle's are checked as part of it."""
        files = super().settings_files(snap, folder)
        return (
            [] if files and any(bundle_root(snap, each) == folder for each in prompt_folders(snap)) else files
        )

    def find(self, snap: Snapshot, start: str) -> Load:
        found = prompt_files(snap, start).then(context_files(snap, start))
        mode, assumption = _expansion(snap, start)
        sources = expansion.expand(snap, start, found.sources, mode)
        return Load(snap, self, start, tuple(sources), found.skipped, assumption)

    def find_definitions(self, snap: Snapshot, start: str) -> Found:
        from agents_lsp.hosts.pi.definitions import find_definitions

        return find_definitions(self, snap, start)

    def parse_definition(self, snap: Snapshot, start: str, file: Source) -> Source | Skip:
        from agents_lsp.hosts.pi.skills import parse_skill
        from agents_lsp.hosts.pi.templates import parse_template

        return parse_skill(file) if file.kind is SourceKind.SKILL else parse_template(file)

    def invoke(self, load: Load, available: Sequence[Source], name: str, arguments: str) -> Added | None:
        from agents_lsp.hosts.pi.definitions import invoke

        return invoke(available, name, arguments)

    def first_request(self, load: Load, agent: str | None) -> Added:
        """A bundle's subagent gets the same files."""
        return super().first_request(load, None)

    def render(self, load: Load, options: RenderOptions) -> Prompt:
        from agents_lsp.hosts.pi.render import render

        return render(load, options, _addons(load.snap, load.start), _expansion(load.snap, load.start).tag)

    def messages(self, load: Load, window: int | None) -> tuple[list[Message], list[Skip]]:
        if bundles.map_mode(load.snap, load.start) == "off":
            return [], []
        from agents_lsp.pi_tools.maps.message import project_map

        return project_map(load.snap, load.start, window)

    def builtin_prompt_tokens(self, load: Load) -> int:
        is_replaced = any(source.kind is SourceKind.SYSTEM and source.text for source in load.sources)
        return 0 if is_replaced else _WORDING_TOKENS

    def context_window(self, snap: Snapshot, start: str) -> int | None:
        from agents_lsp.hosts.pi.models import model_for

        model = model_for(snap, start, None)
        return model.context_window if model else None

    def subagents(self, snap: Snapshot, start: str) -> list[str]:
        return _addons(snap, start).subagents()

    def try_line(self, load: Load, source: Source, line: str) -> list[Import]:
        if source.name:
            return []
        taken: dict[str, str] = {}
        for earlier in load.sources[: load.sources.index(source)]:
            taken |= {found.spelling: found.target for found in earlier.imports.values()}
        found_here = expansion.scan(load.snap, source.path, line, _expansion(load.snap, load.start).mode)
        return [found for found in found_here if taken.get(found.spelling, found.target) == found.target]

    def why_not_taken(self, text: str, ref: Span) -> str:
        return expansion.why_not_taken(text, ref)

    def section_tags(self, load: Load, source: Source) -> list[SectionTag]:
        from agents_lsp.hosts.pi import tags

        return tags.section_tags(load.snap, source, _expansion(load.snap, load.start).mode)


PI = Pi()


@compared_query
def _expansion(snap: Snapshot, start: str) -> expansion.Expansion:
    if bundles.prompt_folder_for(snap, start) is None:
        return expansion.expansion_for(snap, start, has_owner=False)
    from agents_lsp.pi_tools.bundle.model import expansion_of

    return expansion_of(snap, start)


def _addons(snap: Snapshot, start: str) -> "Addons":
    from agents_lsp.hosts.pi.render import Addons, has_extensions

    if not (bundles.prompt_folder_for(snap, start) or has_extensions(snap, start)):
        return Addons(snap, start)
    from agents_lsp.pi_tools.addons import InstalledAddons

    return InstalledAddons(snap, start)
