from collections.abc import Iterator

from agents_lsp.analysis.examples import need_not_exist
from agents_lsp.analysis.guesses import overshot
from agents_lsp.analysis.spelling import respell
from agents_lsp.analysis.verdicts import InstructionFile, Outcome, Start, verdicts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind


@rule("unportable-ref", Severity.INFO, Scope.REFS)
def unportable_ref(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """The target is git-ignored, absolute, under `~` or outside the repository.

    ## Why it matters
    It loads on some machines and not on others, so people on one team get different prompts.
    `check` does not look at such a target, so that its answer is the same everywhere; hover does.

    ## Example
    ```markdown
    @~/notes/style.md
    ```

    ## How to mend it
    Commit the file and use a relative path. If it is personal on purpose, ignore this finding.
    Where an agent would not load the target on any machine, `unloaded-ref` is reported instead.
    """
    for ref in file.refs:
        if ref.is_portable or snap.is_secret(ref.target):
            continue
        if file.definition and (file.no_host_follows_refs or need_not_exist(file, ref.span, ref.name)):
            continue
        if not any(each.outcome is Outcome.DROPPED for each in verdicts(snap, file, ref)):
            yield _finding(snap, file, ref)


def _finding(snap: Snapshot, file: InstructionFile, ref: Ref) -> Finding:
    remedy, fix = "Commit the file and use a relative path, unless it is personal on purpose.", None
    if ref.name.startswith("~/"):
        where = "is in a home folder"
    elif ref.name.startswith("/") or ref.name[1:2] == ":":
        where = "is an absolute path"
        inside = (ref.target, paths.resolve(snap.root, ref.name.lstrip("/")))
        meant = next((path for path in inside if snap.entry(path).kind in (Kind.FILE, Kind.FOLDER)), None)
        if meant and (fix := respell(snap, file, ref._replace(target=""), meant, safe=False)):
            remedy = f"{fix.title}, as a leading `/` is the root of the disk and not of the repository."
    else:
        where = f"is {ref.entry.kind.value}" if ref.entry.real == ref.target else f"leads {_beyond(ref)}"
        meant = overshot(snap, file.path, ref.name)
        if meant and (fix := respell(snap, file, ref, meant, safe=False)):
            remedy = f"{fix.title}, if the path has a `../` too many."
    problem = f"{code(ref.name)} {where}, so the model gets it only on machines that have it."
    return Finding(file.path, ref.span, problem, remedy, fixes=(fix,) if fix else ())


def _beyond(ref: Ref) -> str:
    return "to a git-ignored file" if ref.entry.kind is Kind.IGNORED else "out of the repository"
