import os
from collections.abc import Iterator

from agents_lsp.analysis.verdicts import Start
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import Ref, refs_of
from agents_lsp.workspace.snapshot import Snapshot

_LONGEST_SHOWN = 6


@rule("ref-cycle", Severity.WARNING, Scope.IMPORTS)
def ref_cycle(snap: Snapshot, start: Start) -> Iterator[Finding]:
    """Refs form a loop.

    ## Why it matters
    No agent follows a loop to its end. Each cuts it at a place of its own, and some send a file twice.

    ## Example
    ```markdown
    <!-- AGENTS.md -->      Follow @docs/style.md
    <!-- docs/style.md -->  See also @../AGENTS.md
    ```

    ## How to mend it
    Remove the ref that leads back, or make it a Markdown link.
    """
    done: set[str] = set()
    for file in start.files.values():
        if file.refs and file.path not in done:
            yield from _loops_from(snap, start, file.path, done)


def _loops_from(snap: Snapshot, start: Start, origin: str, done: set[str]) -> Iterator[Finding]:
    """Depth first and without recursion, as a chain of files can be long."""
    pending = [(origin, _onward_refs(snap, start, origin))]
    depth_of = {origin: 0}
    trail: list[tuple[str, Ref]] = []
    while pending:
        path, refs = pending[-1]
        ref = next(refs, None)
        if ref is None:
            done.add(path)
            del depth_of[path], pending[-1], trail[-1:]
        elif ref.entry.real in depth_of:
            yield _finding(snap, [*trail[depth_of[ref.entry.real] :], (path, ref)])
        elif ref.entry.real not in done:
            trail.append((path, ref))
            depth_of[ref.entry.real] = len(pending)
            pending.append((ref.entry.real, _onward_refs(snap, start, ref.entry.real)))


def _onward_refs(snap: Snapshot, start: Start, path: str) -> Iterator[Ref]:
    """The first ref to each Markdown file that has an `@` of its own."""
    refs = start.files[path].refs if path in start.files else refs_of(snap, path, (os.path.dirname(path),))
    seen = set()
    for ref in refs:
        real = ref.entry.real
        if "@" in snap.read(real).text and paths.is_markdown(real) and not ref.is_broken and real not in seen:
            seen.add(real)
            yield ref


def _finding(snap: Snapshot, loop: list[tuple[str, Ref]]) -> Finding:
    # Starts enter a loop at different files. Turning it to begin at the topmost gives them one finding.
    top = min(range(len(loop)), key=lambda at: (loop[at][0].count(os.sep), loop[at][0]))
    loop = loop[top:] + loop[:top]
    path, closing = loop[-1]
    names = [code(snap.label(each)) for each, _ in [*loop[:_LONGEST_SHOWN], loop[0]]]
    if len(loop) > _LONGEST_SHOWN:
        names.insert(-1, "…")
    what = "This file refers to itself" if len(loop) == 1 else f"These refs form a loop ({' → '.join(names)})"
    return Finding(
        path,
        closing.span,
        f"{what}, which an agent cuts short or sends twice.",
        "Remove this ref, or make it a Markdown link.",
        related=tuple(
            Related(each, ref.span, "The loop passes here.") for each, ref in loop[:-1][:_LONGEST_SHOWN]
        ),
    )
