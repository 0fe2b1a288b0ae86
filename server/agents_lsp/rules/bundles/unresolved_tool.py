from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.dependencies import package_of
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.pi_tools.bundle.record import RECORD_COMMAND, RECORD_NAME
from agents_lsp.pi_tools.source.model import Extension, Unresolved
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind

_RUN_IT = "Run `agents-lsp check --live` to check the real tools"


@rule("unresolved-tool", Severity.INFO, Scope.BUNDLE)
def unresolved_tool(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """Only running the code can tell which tools are registered here.

    ## Why it matters
    A tool whose name is computed, or that comes from a third-party package, cannot be held against
    `tools.jsonc`, so its wording may reach the model unreviewed. A package gets one finding, whether it is
    wrapped or listed, installed or not.

    A git-ignored entry is checked by the source that it is built from. Where none is found, or the entry
    cannot be read, the finding is a warning: none of that extension's tools was checked.

    ## Example
    ```ts
    for (const spec of await loadSpecs()) pi.registerTool(spec);
    ```

    ## How to mend it
    Write the name as a constant, or run `agents-lsp check --live`. For a package, add `--record` and
    commit the file that it writes. The finding returns when the package's version leaves the recorded one.
    """
    if not bundle.catalog.file.exists:
        return
    packages = set()
    for extension in extensions_of(snap, bundle):
        for each in extension.unresolved:
            if each.package is None:
                yield _own_finding(snap, extension, each)
                continue
            name = package_of(each.package) if extension.is_read else each.package
            if name not in packages:
                packages.add(name)
                cause, remedy = _cause_and_remedy(snap, each)
                problem = f"The tools of the package {code(name)} are not checked, as {cause}."
                yield Finding(*each.place, problem, remedy, ("pi",))


def _cause_and_remedy(snap: Snapshot, package: Unresolved) -> tuple[str, str]:
    if snap.inputs.live:
        return "it is not installed in this project", "Install it, then check again."
    if package.outdated:
        return f"{code(RECORD_NAME)} is out of date: {package.outdated}", f"Run {RECORD_COMMAND}."
    return "it is not read", f"{_RUN_IT}, and `--record` to keep them."


def _own_finding(snap: Snapshot, extension: Extension, unresolved: Unresolved) -> Finding:
    remedy, severity = f"{_RUN_IT}.", None
    if extension.is_read:
        problem = "Only running the code can tell which tools are registered here, so they are not checked."
    else:
        kind, fault = snap.entry(extension.path).kind, snap.read(extension.path).fault
        cause = kind.value if kind in UNSEEN or fault is None else fault.cause
        problem = f"The tools of {code(snap.label(extension.path))} are not checked, as it is {cause}."
        severity = None if kind in (Kind.OUTSIDE, Kind.NOT_CHECKED_OUT) else Severity.WARNING
        if kind is Kind.NOT_CHECKED_OUT:
            remedy = "Widen the sparse checkout, or initialise the submodule."
        elif kind is Kind.IGNORED:
            remedy = (
                "No source for it was found. List the source itself, set `rootDir` and `outDir` in "
                "`tsconfig.json`, or build it and run `agents-lsp check --live`."
            )
    return Finding(*unresolved.place, problem, remedy, ("pi",), severity=severity)
