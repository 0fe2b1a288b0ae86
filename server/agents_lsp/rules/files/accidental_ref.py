from collections.abc import Iterator

from agents_lsp.hosts.model import Import, Load
from agents_lsp.hosts.starts import InstructionFile, Start
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Edit, Finding, Fix, Scope, Severity, rule
from agents_lsp.syntax.display import code, plural
from agents_lsp.workspace.documents import markdown_of
from agents_lsp.workspace.snapshot import Snapshot


@rule("accidental-ref", Severity.WARNING, Scope.REFS)
def accidental_ref(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """An agent loads a file for text that was not meant as a ref.

    ## Why it matters
    Pi's expansion is blind to Markdown, so an `@` in code or in a comment pulls a file into every
    prompt.

    ## Example
    ```markdown
    Run `curl -d @payload.json localhost:3000`.
    ```

    ## How to mend it
    Put a character other than a space before the `@`: a backtick in prose, a quote in a shell
    command (`-d "@payload.json"`). While it is only assumed that Pi expands refs, this is info.
    """
    meant_at = {ref.span.start for ref in file.refs}
    accidents: dict[int, list[tuple[Load, Import]]] = {}
    for reading in file.readings:
        for at, found in reading.source.imports.items():
            if found.files and at not in meant_at:
                accidents.setdefault(at, []).append((reading.load, found))
    if not accidents:
        return
    wanted = {ref.entry.real for ref in file.refs}
    fence = markdown_of(snap, file.path).unclosed_fence
    for at, loaded in accidents.items():
        found = loaded[0][1]
        is_reported_otherwise = (fence and at > fence.start) or any(map(snap.is_secret, found.files))
        if snap.entry(found.target).real not in wanted and not is_reported_otherwise:
            yield _finding(snap, file, [load for load, _ in loaded], found)


def _finding(snap: Snapshot, file: InstructionFile, loads: list[Load], found: Import) -> Finding:
    what = code(snap.label(found.target))
    if found.files != (found.target,):
        what = f"{plural(len(found.files), 'file')} from {what}"
    written = file.content.text[slice(*found.span)]
    if inert := markdown_of(snap, file.path).inert_at(found.span.start):
        problem = (
            f"{code(written)} stands in {inert.value}, yet {hosts.subject(loads, 'load')} {what} for it."
        )
        remedy, fixes = "Put a quote or a backtick directly before the `@`, or remove it.", []
    else:
        problem = (
            f"{code(written)} does not look like a ref, yet {hosts.subject(loads, 'load')} {what} for it."
        )
        remedy = "Put it in backticks."
        fixes = [Fix("Put it in backticks", (Edit(file.path, found.span, f"`{written}`"),))]
    severity = hosts.info_if_assumed(loads)
    return Finding(file.path, found.span, problem, remedy, hosts.ids(loads), tuple(fixes), severity=severity)
