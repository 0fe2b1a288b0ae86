"""The instruction text as Gemini CLI sends it. The comments around imports are in our own words."""

from collections.abc import Iterator

from agents_lsp.hosts.ancestry import folders_below
from agents_lsp.hosts.gemini.files import folder_files
from agents_lsp.hosts.gemini.settings import settings_for
from agents_lsp.hosts.labelled import labelled_prompt
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, source_part
from agents_lsp.model.sources import Import, Load, Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

# What JavaScript trims.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_ON_DEMAND = "it loads on demand, when a tool reads a file in its folder or below"


def render(snap: Snapshot, load: Load, options: RenderOptions) -> Prompt:
    settings = settings_for(snap, load.start)
    sent = [source for source in load.sources if not source.deferred]
    _refuse_past_limit(snap, sent)
    blocks = _flat_blocks(sent) if settings.is_flat else _tree_blocks(iter(sent))
    loaded = {source.real for source in sent if not source.via}
    below = [
        Skip(source.path, Why.DEFERRED, _ON_DEMAND)
        for folder in folders_below(snap, load.start)
        for source in folder_files(snap, folder, settings.file_names)[0]
        if source.real not in loaded
    ]
    return labelled_prompt(snap, load, options, blocks, below)._replace(
        inexact_reasons=settings.inexact_reasons
    )


def _refuse_past_limit(snap: Snapshot, sources: list[Source]) -> None:
    for found in (found for source in sources if not source.via for found in source.imports.values()):
        if found.skip and found.skip.why is Why.LIMIT:
            line = snap.lines(found.holder).line_of(found.span.start) + 1
            raise RefusalError(
                f"{snap.label(found.holder)}:{line}: {code('@' + found.spelling)} is not rendered: "
                f"{found.skip.reason}. {found.skip.remedy}."
            )


def _flat_blocks(sources: list[Source]) -> Iterator[tuple[Source, list[Part]]]:
    for source in sources:
        yield source, [source_part(source, source.content.text.strip(_SPACE))]


def _tree_blocks(sources: Iterator[Source]) -> Iterator[tuple[Source, list[Part]]]:
    for entry in sources:
        parts = [*_inlined(entry, sources)]
        parts[0] = parts[0]._replace(text=parts[0].text.lstrip(_SPACE))
        parts[-1] = parts[-1]._replace(text=parts[-1].text.rstrip(_SPACE))
        if any(part.text for part in parts):
            yield entry, parts


def _inlined(source: Source, following: Iterator[Source]) -> Iterator[Part]:
    """Takes the file's imports from `following`. The first and the last part are its own, empty or not."""
    text, done = source.content.verbatim, 0
    for found in source.imports.values():
        start, end = (edge + source.content.bom for edge in found.span)
        if found.skip and found.skip.why is Why.UNSEEN:
            continue
        yield source_part(source, text[done:start])
        done = end
        if found.skip:
            yield Part(_failure(found, found.skip))
        else:
            yield Part(f"<!-- Import begins: {found.spelling} -->\n")
            yield from _inlined(next(following), following)
            yield Part(f"\n<!-- Import is complete: {found.spelling} -->")
    yield source_part(source, text[done:])


def _failure(found: Import, skip: Skip) -> str:
    if skip.why is Why.CYCLE:
        return f"<!-- Import loops, left out: {found.spelling} -->"
    cause = f"there is no file to be read at this path, '{found.target}'"
    return f"<!-- Cannot import: {found.spelling} - {cause if skip.why is Why.MISSING else skip.reason} -->"
