"""The instruction text that Claude Code sends at launch, and the files that it keeps for later."""

from collections.abc import Iterator

from agents_lsp.hosts.claude.entries import project_entries
from agents_lsp.hosts.claude.imports import sent_text
from agents_lsp.hosts.labelled import labelled_prompt
from agents_lsp.model.prompt import Prompt, RenderOptions, refuse_if_too_large, source_part
from agents_lsp.model.sources import Load, Skip, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import tree


def render(snap: Snapshot, load: Load, options: RenderOptions) -> Prompt:
    left_out = [skip.path for skip in load.all_skipped() if skip.why is Why.LIMIT]
    if left_out:
        # Claude Code would send them: the limit is ours.
        sent = (source.path for source in load.sources)
        refuse_if_too_large(snap.read(path).size for path in (*sent, *left_out))
    blocks = [
        (source, [source_part(source, sent_text(snap, source.path))])
        for source in load.sources
        if not source.deferred
    ]
    return labelled_prompt(snap, load, options, blocks, _on_demand(snap, load))


def _on_demand(snap: Snapshot, load: Load) -> Iterator[Skip]:
    """The entry files below the start that a start in their own folder would load."""
    listed = {source.real for source in load.sources}
    for folder in tree(snap).folders:
        if folder == load.start or not paths.is_within(folder, load.start):
            continue
        if load.host.marker_names.isdisjoint(snap.names(folder)):
            continue
        reason = f"it loads on demand, once a file in {code(snap.label(folder))} is read"
        own = {path for files in project_entries(snap, folder) for path in files}
        for source in load.host.load(snap, folder).sources:
            if source.path in own and source.real not in listed:
                listed.add(source.real)
                yield Skip(source.path, Why.DEFERRED, source.deferred or reason)
