from collections.abc import Iterator
from unicodedata import normalize

from agents_lsp.analysis.examples import need_not_exist
from agents_lsp.analysis.guesses import Guess, Mistake, guesses
from agents_lsp.analysis.notation import split_variable, uses_braces, variables
from agents_lsp.analysis.spelling import name_for, respell
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.edits import Fix
from agents_lsp.rules.model import MOST_FIXES, Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.refs import extension_of
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import Ref, is_link
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_EFFECT = "so the model gets nothing for this ref"


@rule("missing-ref", Severity.ERROR, Scope.REFS)
def missing_ref(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """A ref names nothing.

    ## Why it matters
    Agents skip a missing file without a word to you, and the model works without it.

    ## Example
    ```markdown
    Follow @docs/Style.md   <!-- the file is docs/style.md -->
    ```

    ## How to mend it
    Correct the path or create the file. The finding names the likely slip: letter case, a path
    written from the repository's root, a space, backslashes, a typo or a file that has moved.
    Paths start at the folder of the file that holds the ref, and letter case counts on every system.

    In a skill or a command this is a warning, and paths start where the agent does; Claude Code reaches a
    file beside a skill as `@${CLAUDE_SKILL_DIR}/x.md`. Examples and files yet to be created are not reported.
    """
    if file.no_host_follows_refs:
        return
    for count, ref in enumerate(ref for ref in file.refs if ref.is_broken):
        if ref.unquoted_space:
            yield _space_in_path(snap, file, ref)
        elif is_link(snap, ref.target):
            problem = (
                f"{code(ref.name)} is a link to {code(snap.label(ref.entry.real))}, which does not exist"
            )
            yield Finding(
                file.path, ref.span, f"{problem}, {_EFFECT}.", "Mend the link or create its target."
            )
        else:
            likely = _guesses(snap, file, ref) if count < MOST_FIXES else []
            if any(each.certain for each in likely) or not _is_harmless(file, ref):
                yield _names_nothing(snap, file, ref, likely)


def _guesses(snap: Snapshot, file: InstructionFile, ref: Ref) -> list[Guess]:
    variable, name = split_variable(file, ref.name)
    base = variables(file)[variable] if variable else file.bases[0]
    beside = paths.resolve(paths.parent(file.path), name)
    if file.definition and not variable and snap.entry(beside).kind in (Kind.FILE, Kind.FOLDER):
        return [Guess(Mistake.BESIDE, beside, certain=True)]
    return guesses(snap, base, name)


def _is_harmless(file: InstructionFile, ref: Ref) -> bool:
    """In a definition: no host looks for it, or the file is not meant to be there."""
    imports = [found for each in file.readings if (found := each.source.imports.get(ref.span.start))]
    if any(found.is_explicit for found in imports) or not file.definition:
        return False
    return not imports or need_not_exist(file, ref.span, ref.name)


def _space_in_path(snap: Snapshot, file: InstructionFile, ref: Ref) -> Finding:
    fix = respell(snap, file, ref, ref.target, safe=True)
    problem = f"The path ends at the first space and never reaches {code(ref.name)}, {_EFFECT}."
    remedy = f"{fix.title}." if fix else "Rename the file so that its path has no space."
    return Finding(file.path, ref.span, problem, remedy, fixes=(fix,) if fix else ())


def _names_nothing(snap: Snapshot, file: InstructionFile, ref: Ref, likely: list[Guess]) -> Finding:
    offers = (respell(snap, file, ref, guess.target, safe=guess.certain) for guess in likely)
    fixes = [fix for fix in offers if fix]
    # A file that differs from another only in letter case would collide with it on macOS and Windows.
    is_new_name = (
        not any(guess.mistake in (Mistake.CASE, Mistake.BESIDE) for guess in likely) and "\\" not in ref.name
    )
    if is_new_name and extension_of(ref.name) and not snap.is_secret(ref.target):
        fixes.append(Fix(f"Create {code(snap.label(ref.target))}", creates=ref.target))
    remedy = "Correct the path, create the file or remove the ref."
    if likely:
        name = name_for(snap, file, likely[0].target, like=ref.name)
        meant = code(f"@{{{name}}}" if uses_braces(file) else f"@{name}")
        is_elsewhere = file.definition and likely[0].mistake is Mistake.BASE
        remedy = _advice(Mistake.TYPO if is_elsewhere else likely[0].mistake, meant)
        is_alike = normalize("NFC", likely[0].target) == normalize("NFC", ref.target)
        if is_alike and likely[0].mistake is Mistake.CASE:
            remedy = f"The file's name looks the same, but is another form of Unicode: write {meant}."
    where = " in the folder where the agent starts" if likely and likely[0].mistake is Mistake.BESIDE else ""
    return Finding(
        file.path, ref.span, f"{code(ref.name)} does not exist{where}, {_EFFECT}.", remedy, fixes=tuple(fixes)
    )


def _advice(mistake: Mistake, meant: str) -> str:
    return {
        Mistake.CASE: f"Letter case counts on Linux: write {meant}.",
        Mistake.BASE: f"Paths start at this file's folder, not at the repository root: write {meant}.",
        Mistake.BESIDE: f"Paths here do not start at this file's folder: write {meant}.",
        Mistake.SEPARATOR: f"Paths take forward slashes: write {meant}.",
        Mistake.ENCODED: f"A ref is a path, not a URL with escapes: it should name {meant}.",
        Mistake.TYPO: f"Did you mean {meant}?",
        Mistake.MOVED: f"If the file has moved, write {meant}.",
    }[mistake]
