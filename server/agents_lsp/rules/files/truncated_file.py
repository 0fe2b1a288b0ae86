from collections.abc import Iterator

from agents_lsp.analysis.verdicts import Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.sources import Cut, Skip, Source, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed, plural
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot

_LOWEST_LIMIT = 32_768
"""No host cuts fewer bytes by default, so a smaller start need not ask the untraced ones."""


@rule("truncated-file", Severity.ERROR, Scope.START)
def truncated_file(snap: Snapshot, start: Start) -> Iterator[Finding]:
    """An agent cuts the text off.

    ## Why it matters
    Codex sends 32 KiB of all the `AGENTS.md` files from the repository's root down to the start folder.
    It cuts the file that crosses that line and drops the later ones, and the model sees no sign of it. So
    the most specific instructions are the first to go.

    ## Example
    ```text
    AGENTS.md       30 KiB
    api/AGENTS.md    6 KiB   <- a start in api/ loses the last 4 KiB
    ```

    ## How to mend it
    Shorten the files, move detail to files that the model reads when needed, or raise
    `project_doc_max_bytes` in `.codex/config.toml`. Codex needs no file of its own, so where nothing shows
    that it is used this is a warning; a list of `hosts` without it turns that off.
    """
    for load in start.loads:
        yield from _losses(snap, load)
    if any(sum(each.content.size for each in load.sources) > _LOWEST_LIMIT for load in start.loads):
        for host in start.enabled.untraced:
            for finding in _losses(snap, host.load(snap, start.folder)):
                remedy = f"{finding.remedy} If nobody uses {host.title} here, set `hosts` in the config."
                yield finding._replace(remedy=remedy, severity=Severity.WARNING)


def _losses(snap: Snapshot, load: Load) -> Iterator[Finding]:
    dropped = [skip for skip in load.skipped if skip.why is Why.CUT]
    cuts = [
        (source, source.cut)
        for source in load.sources
        if source.cut and source.content.text[source.cut.offset :].strip()
    ]
    for source, cut in cuts:
        yield _at_cut(snap, load, source, cut, dropped)
    if dropped and not cuts:
        yield _whole_file(snap, load, dropped[0])


def _at_cut(snap: Snapshot, load: Load, source: Source, cut: Cut, dropped: list[Skip]) -> Finding:
    lines = snap.lines(source.real)
    line = lines.span(lines.line_of(cut.offset))
    lost = f"the last {plural(cut.lost_bytes, 'byte')} of this file"
    if dropped:
        lost += f" and all of {listed([code(snap.label(skip.path)) for skip in dropped])}"
    return Finding(
        source.real,
        Span(cut.offset, line.end) if cut.offset < line.end else line,
        f"{_started(snap, load, 'cut')} the text here, and the model never gets {lost}: {cut.reason}.",
        f"{cut.remedy}.",
        (load.host.id,),
        related=tuple(
            Related(snap.entry(skip.path).real, Span(0, 0), "This is dropped.") for skip in dropped
        ),
    )


def _whole_file(snap: Snapshot, load: Load, skip: Skip) -> Finding:
    path = snap.entry(skip.path).real
    size = plural(snap.read(path).size, "byte")
    problem = f"{_started(snap, load, 'drop')} this whole file of {size}: {skip.reason}."
    return Finding(
        path, snap.lines(path).span(0), problem, f"{skip.remedy or 'Shorten it'}.", (load.host.id,)
    )


def _started(snap: Snapshot, load: Load, verb: str) -> str:
    folder = "the repository's root" if load.start == snap.root else code(snap.label(load.start))
    return f"Started in {folder}, {hosts.subject([load], verb)}"
