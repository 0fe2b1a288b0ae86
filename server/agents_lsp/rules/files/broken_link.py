from collections.abc import Iterator

from agents_lsp.analysis.examples import need_not_exist
from agents_lsp.analysis.guesses import Guess, Mistake, guesses, overshot
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.rules.model import MOST_FIXES, Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Link, local_path
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.refs import extension_of, is_placeholder
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

# Parsing the Markdown costs far more than this search.
_LOCAL_LINK = regex(r"\](?:\(|:[ \t]*+)(?!https?://|#)")


@rule("broken-link", Severity.INFO, Scope.FILE)
def broken_link(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A Markdown link leads to a local file that does not exist.

    ## Why it matters
    Agents do not load links, but the model may try to read one and lose a turn.

    ## Example
    ```markdown
    See [the release steps](docs/releasing.md).   <!-- the file is gone -->
    ```

    ## How to mend it
    Correct the path or remove the link. A leading `/` is the repository's root. URLs, anchors,
    site routes such as `/guide/intro`, and targets that are git-ignored are not checked. Nor is one
    outside the repository, unless the same path with fewer `../` names a file inside. In a skill, a
    command or a subagent, links in examples and to files yet to be created are left alone.
    """
    if not _LOCAL_LINK.search(file.content.text) or not paths.is_markdown(file.path):
        return
    count = 0
    for link in markdown_of(snap, file.path).links:
        written = local_path(link.destination)
        if written and _is_broken(snap, file, written):
            if need_not_exist(file, link.span, written):
                continue
            count += 1
            yield _finding(snap, file, link, written, guess=count <= MOST_FIXES)
        elif written.startswith("../") and (meant := overshot(snap, file.path, _unquoted(written))):
            problem = f"The link's target {code(written)} lies outside the repository, by a `../` too many."
            yield _offering(file, link, written, problem, Guess(Mistake.BASE, meant))


def _is_broken(snap: Snapshot, file: InstructionFile, written: str) -> bool:
    # With no extension it may be a site's route, or a word like `url` in a template.
    is_route = not extension_of(written) and (written.startswith("/") or "/" not in written)
    if is_route or is_placeholder(written):
        return False
    names = {written, _unquoted(written)}
    if not extension_of(written):
        names |= {written.rstrip("/") + suffix for suffix in paths.MARKDOWN_SUFFIXES}
    bases = (snap.root,) if written.startswith("/") else (*file.bases, paths.parent(file.path))
    targets = [paths.resolve(base, name.lstrip("/")) for base in bases for name in names]
    return all(snap.entry(target).kind is Kind.MISSING for target in targets)


def _finding(snap: Snapshot, file: InstructionFile, link: Link, written: str, *, guess: bool) -> Finding:
    base = snap.root if written.startswith("/") else paths.parent(file.path)
    likely = guesses(snap, base, _unquoted(written).lstrip("/")) if guess else []
    if guess and file.definition and not likely:
        nested = (
            paths.resolve(paths.child(base, name), written) for name in sorted(snap.names(base))[:MOST_FIXES]
        )
        likely = [
            Guess(Mistake.MOVED, each)
            for each in nested
            if snap.is_file(each) and "SKILL.md" in snap.names(base)
        ]
    problem = f"The link's target {code(written)} does not exist, so a model that follows it finds nothing."
    return _offering(file, link, written, problem, likely[0] if likely else None)


def _offering(file: InstructionFile, link: Link, written: str, problem: str, guess: Guess | None) -> Finding:
    at = file.content.text.rfind(written, *link.span)
    span = Span(at, at + len(written)) if at >= 0 else link.span
    remedy, fixes = "Correct the path or remove the link.", []
    if guess:
        meant = paths.relative(guess.target, paths.parent(file.path)).replace(" ", "%20")
        remedy = f"Did you mean {code(meant)}?"
        if at >= 0 and not set(meant) & set("()<>#?"):
            fixes = [Fix(f"Link to {code(meant)}", (Edit(file.path, span, meant),), guess.certain)]
    return Finding(file.path, span, problem, remedy, fixes=tuple(fixes))


def _unquoted(written: str) -> str:
    if "%" not in written:
        return written
    from urllib.parse import unquote

    return unquote(written)
