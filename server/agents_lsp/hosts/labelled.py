"""The user's instruction text as a host sends it, under our own labels and without the vendor's prompt."""

from collections.abc import Iterable, Sequence

from agents_lsp.model.prompt import Part, Prompt, RenderOptions
from agents_lsp.model.sources import Load, Skip, Source, Why
from agents_lsp.syntax.display import printable
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot


def labelled_prompt(
    snap: Snapshot,
    load: Load,
    options: RenderOptions,
    blocks: Iterable[tuple[Source, Sequence[Part]]],
    on_demand: Iterable[Skip] = (),
) -> Prompt:
    """A block is a file with all that is inlined in it. `on_demand` holds files that the load lacks."""
    if options.agent is not None:
        raise RefusalError(f"Only Pi bundles have subagents, so `--agent` does not suit {load.host.title}.")
    parts: list[Part] = []
    for source, text in blocks:
        gap = "" if not parts else "\n" if parts[-1].text.endswith("\n") else "\n\n"
        parts += [Part(f"{gap}==== {printable(snap.label(source.path))} ====\n"), *text]
    deferred = [Skip(each.path, Why.DEFERRED, each.deferred) for each in load.sources if each.deferred]
    return Prompt(load.host.id, tuple(parts), skipped=(*deferred, *on_demand))
