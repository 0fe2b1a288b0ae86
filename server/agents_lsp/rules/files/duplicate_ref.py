from bisect import bisect_left
from collections.abc import Iterator

from agents_lsp.analysis.verdicts import Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.sources import Import, Source
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot


@rule("duplicate-ref", Severity.WARNING, Scope.IMPORTS)
def duplicate_ref(snap: Snapshot, start: Start) -> Iterator[Finding]:
    """An agent sends one file twice.

    ## Why it matters
    The second copy costs tokens on every request and adds nothing.

    ## Example
    ```markdown
    Follow @docs/style.md and see @./docs/style.md for names.
    ```

    ## How to mend it
    Remove one ref. Gemini CLI repeats a file for each ref to it, and Pi for each spelling. A folder ref
    and a ref to a parent folder's instruction file count too. While it is only assumed that Pi expands
    refs, this is info.
    """
    for load in start.loads:
        first: dict[str, Source] = {}
        seen: set[tuple[str, Span]] = set()
        for source in load.sources:
            earlier, via = first.setdefault(source.real, source), source.via
            # The imports of a file that is sent twice are sent twice too, by no fault of their own.
            if via is None or (place := (snap.entry(via.holder).real, via.span)) in seen:
                continue
            seen.add(place)
            is_repeat = earlier is not source and earlier.is_at_start
            if (
                is_repeat
                and _is_plain_duplicate(snap, start, source, via)
                and not _loops(snap, first, source)
            ):
                yield _finding(snap, start, load, via, earlier)


def _loops(snap: Snapshot, first: dict[str, Source], source: Source) -> bool:
    """Whether the file is among those that lead to it, which is `ref-cycle`."""
    holder: Source | None = source
    for _ in first:
        holder = first.get(snap.entry(holder.via.holder).real) if holder and holder.via else None
        if holder is None or holder.real == source.real:
            return holder is not None
    return False


def _is_plain_duplicate(snap: Snapshot, start: Start, source: Source, via: Import) -> bool:
    """A ref to its own file is `ref-cycle`, and an `@` that was not meant is `accidental-ref`."""
    holder = snap.entry(via.holder).real
    if snap.entry(via.target).real == holder or source.content.is_secret:
        return False
    if holder not in start.files:
        # An ancestor's ref is this start's concern only if it repeats one of this folder's files.
        return source.real in start.files and not start.files[source.real].is_imported
    refs = start.files[holder].refs
    index = bisect_left(refs, via.span.start, key=lambda ref: ref.span.start)
    return index < len(refs) and refs[index].span.start == via.span.start


def _needs_ref(load: Load, via: Import, file: Source) -> bool:
    ways = [source.via for source in load.sources if source.real == file.real]
    return bool(ways) and all(way and (way.holder, way.span) == (via.holder, via.span) for way in ways)


def _finding(snap: Snapshot, start: Start, load: Load, via: Import, earlier: Source) -> Finding:
    if earlier.via:
        first = Related(snap.entry(earlier.via.holder).real, earlier.via.span, "It is first loaded here.")
        line = snap.lines(first.path).line_of(first.span.start) + 1
        place = code(f"{snap.label(first.path)}:{line}")
        already = f"{code('@' + earlier.via.spelling)} at {place} loads it already"
        remedy = "Remove one of the two refs."
    else:
        first = Related(earlier.real, Span(0, 0), "It is loaded as an instruction file.")
        already = "it is an instruction file already"
        remedy = "Remove the ref, or put it in backticks."
        if needing := [each for each in start.loads if _needs_ref(each, via, earlier)]:
            remedy = (
                f"{hosts.subject(needing, 'need')} the ref; "
                "if this file says nothing else, make it a symbolic link to that one."
            )
    return Finding(
        snap.entry(via.holder).real,
        via.span,
        f"{hosts.subject([load], 'send')} {code(snap.label(earlier.real))} twice: {already}.",
        remedy,
        (load.host.id,),
        related=(first,),
        merge_key=via.span.start,
        severity=hosts.info_if_assumed([load]),
    )
