import re
from collections.abc import Iterator

from agents_lsp.analysis.pointers import link_as_text
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

_MARKER = regex(r"^(?:<{7}(?: [^\r\n]*)?|>{7} [^\r\n]+)(?=\r?$)", re.M)
_LFS_POINTER = regex(r"version https://git-lfs\.github\.com/spec/v1(?=\r?\n(?:ext-.*\n)*oid sha256:)")


@rule("damaged-file", Severity.WARNING, Scope.FILE)
def damaged_file(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A loaded file has merge conflict markers, is a Git LFS pointer, or is a symlink checked out as text.

    ## Why it matters
    Agents send whatever the file holds: both sides of a conflict, a checksum, or just a path. No
    compiler or test reads these files, so the damage can stay for a long time.

    ## Example
    ```text
    <<<<<<< HEAD
    Use npm.
    =======
    Use pnpm.
    >>>>>>> main
    ```

    ## How to mend it
    Finish the merge, or take the file out of Git LFS. Git writes a symbolic link as text where
    `core.symlinks` is off, as it often is on Windows; a plain file that holds `@AGENTS.md` works on every
    system. Markers in a code block count as an example.
    """
    yield from _damage(snap, file.path)
    if file.readings and (target := link_as_text(snap, file.path)):
        yield _link_as_text(snap, file, target)
    # Imported Markdown files have their own turn.
    imports = [found for reading in file.readings for found in reading.source.imports.values()]
    for path in {path: None for found in imports for path in found.files}:
        if _may_be_damaged(snap.read(path).text) and (real := snap.entry(path).real) not in start.files:
            yield from _damage(snap, real)


def _may_be_damaged(text: str) -> bool:
    """One character is found much faster than a marker, and this is asked of every imported file."""
    return "<" in text or ">" in text or text.startswith("version ")


def _damage(snap: Snapshot, path: str) -> Iterator[Finding]:
    text = snap.read(path).text
    if pointer := _LFS_POINTER.match(text):
        yield Finding(
            path,
            Span(*pointer.span()),
            "This is a Git LFS pointer, so the model gets a checksum in place of the text.",
            "Run `git lfs pull`, and take the file out of Git LFS so that every checkout has it.",
        )
    elif ("<<<<<<<" in text or ">>>>>>>" in text) and (markers := _conflict_markers(snap, path)):
        count = sum(text[span.start] == "<" for span in markers)
        what = plural(count, "merge conflict") if count > 1 else "a merge conflict"
        yield Finding(
            path,
            markers[0],
            f"This file has the markers of {what}, and the model gets them with all the text between.",
            "Keep the right text and delete the markers.",
            related=tuple(Related(path, span, "Another marker.") for span in markers[1:10]),
        )


def _conflict_markers(snap: Snapshot, path: str) -> list[Span]:
    markers = [Span(*found.span()) for found in _MARKER.finditer(snap.read(path).text)]
    if not paths.is_markdown(path):
        return markers
    markdown = markdown_of(snap, path)
    return [
        span for span in markers if markdown.inert_at(span.start) not in (Inert.CODE_BLOCK, Inert.CODE_SPAN)
    ]


def _link_as_text(snap: Snapshot, file: InstructionFile, target: str) -> Finding:
    from agents_lsp.analysis.spelling import import_line

    text = file.content.text
    span, fixes = Span(0, len(text)), []
    remedy = "Restore the link (git needs `core.symlinks` to be true)"
    if line := import_line(snap, [(each.load, each.source) for each in file.readings], target):
        remedy += f", or commit a plain file that holds {code(line)}"
        # Not safe: git may still have the file as a link, and would take the new text for its target.
        fixes = [Fix(f"Write {code(line)}", (Edit(file.path, span, line + "\n"),))]
    return Finding(
        file.path,
        span,
        f"This looks like a symbolic link checked out as text: the model gets only the path {code(text)}.",
        f"{remedy}.",
        tuple(each.host.id for each in file.readings),
        tuple(fixes),
    )
