"""The instruction text as Codex sends it."""

from agents_lsp.hosts.ancestry import folders_below
from agents_lsp.hosts.codex.files import folder_file, text_as_sent
from agents_lsp.hosts.codex.settings import home_folder, settings_for
from agents_lsp.hosts.labelled import labelled_prompt
from agents_lsp.model.prompt import Prompt, RenderOptions, source_part
from agents_lsp.model.sources import Load, Skip, Source, Why
from agents_lsp.syntax.display import plural
from agents_lsp.workspace.snapshot import Snapshot

_BELOW = "it lies below the start folder, so it is not sent at launch"


def render(snap: Snapshot, load: Load, options: RenderOptions) -> Prompt:
    settings = settings_for(snap, load.start)
    blocks = [(source, [source_part(source, _text(snap, source))]) for source in load.sources]
    prompt = labelled_prompt(snap, load, options, blocks, _below(snap, load.start, settings.fallback_names))
    cuts = [
        f"Codex cuts the last {plural(cut.lost_bytes, 'byte')} off {snap.label(source.path)}: {cut.reason}."
        for source in load.sources
        if (cut := source.cut)
    ]
    return prompt._replace(inexact_reasons=settings.inexact_reasons, notes=(*settings.notes, *cuts))


def _text(snap: Snapshot, source: Source) -> str:
    text = text_as_sent(source)
    return text.strip() if source.base == home_folder(snap) else text


def _below(snap: Snapshot, start: str, fallbacks: tuple[str, ...]) -> list[Skip]:
    return [
        Skip(source.path, Why.DEFERRED, _BELOW)
        for folder in folders_below(snap, start)
        for source in folder_file(snap, folder, fallbacks)[0]
    ]
