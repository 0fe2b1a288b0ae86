from collections.abc import Iterator

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.model.sources import Import
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

_PUNCTUATION = ".,:;!?)]}*_"


@rule("accidental-ref", Severity.WARNING, Scope.REFS)
def accidental_ref(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """An agent loads a file for text that was not meant as a ref, or rewrites that text.

    ## Why it matters
    Pi's expansion is blind to Markdown, so an `@` in code or in a comment pulls a file into every
    prompt. Gemini CLI takes any `@word` for an import, and sends an error comment in its place.

    ## Example
    ```markdown
    Run `curl -d @payload.json localhost:3000`.
    Install @types/node first.
    ```

    ## How to mend it
    Put a character other than a space before the `@`: a backtick in prose, a quote in a shell
    command (`-d "@payload.json"`). While it is only assumed that Pi expands refs, this is info.
    """
    meant_at = {ref.span.start for ref in file.refs}
    accidents: dict[int, list[tuple[Load, Import]]] = {}
    for reading in file.readings:
        for at, found in reading.source.imports.items():
            if (found.files or found.is_replaced) and at not in meant_at:
                accidents.setdefault(at, []).append((reading.load, found))
    if not accidents:
        return
    wanted = {ref.entry.real for ref in file.refs}
    fence = markdown_of(snap, file.path).unclosed_fence
    for at, loaded in accidents.items():
        is_reported_otherwise = (fence and at > fence.start) or any(
            snap.is_secret(path) for _, found in loaded for path in found.files
        )
        # Loading what a real ref names anyway does no harm.
        harmful = [
            each for each in loaded if each[1].is_replaced or snap.entry(each[1].target).real not in wanted
        ]
        if harmful and not is_reported_otherwise and not _is_quoted_on_purpose(snap, file, harmful[0][1]):
            yield _finding(snap, file, harmful)


def _is_quoted_on_purpose(snap: Snapshot, file: InstructionFile, found: Import) -> bool:
    """A command may put a ref in a fence, on a line of its own, to have the file there."""
    lines = snap.lines(file.path)
    before = file.content.text[lines.span(lines.line_of(found.span.start)).start : found.span.start]
    is_alone = before.strip() in ("", "-", "*") or before.rstrip().endswith(":")
    return file.definition is not None and is_alone and snap.is_file(found.target)


def _finding(snap: Snapshot, file: InstructionFile, accidents: list[tuple[Load, Import]]) -> Finding:
    loads, span = [load for load, _ in accidents], _word(file, accidents)
    written = file.content.text[slice(*span)]
    effects = " and ".join(_effects(snap, accidents))
    if inert := markdown_of(snap, file.path).inert_at(span.start):
        problem = f"{code(written)} stands in {inert.value}, yet {effects}."
        remedy, fixes = "Put a quote or a backtick directly before the `@`, or remove it.", []
    else:
        problem = f"{code(written)} does not look like a ref, yet {effects}."
        remedy = "Put it in backticks."
        fixes = (
            [] if "`" in written else [Fix("Put it in backticks", (Edit(file.path, span, f"`{written}`"),))]
        )
    severity = hosts.info_if_assumed(loads)
    return Finding(file.path, span, problem, remedy, hosts.ids(loads), tuple(fixes), severity=severity)


def _word(file: InstructionFile, accidents: list[tuple[Load, Import]]) -> Span:
    """Without the sentence's punctuation, where that names no file."""
    found = next((found for _, found in accidents if found.files), accidents[0][1])
    if found.files:
        return found.span
    word = file.content.text[slice(*found.span)].rstrip(_PUNCTUATION)
    return Span(found.span.start, found.span.start + len(word))


def _effects(snap: Snapshot, accidents: list[tuple[Load, Import]]) -> Iterator[str]:
    if loading := [each for each in accidents if each[1].files]:
        found = loading[0][1]
        what = code(snap.label(found.target))
        if found.files != (found.target,):
            what = f"{plural(len(found.files), 'file')} from {what}"
        yield f"{hosts.subject([load for load, _ in loading], 'load')} {what} for it"
    if rewriting := [load for load, found in accidents if found.is_replaced]:
        yield f"{hosts.subject(rewriting, 'send')} an error comment in its place"
