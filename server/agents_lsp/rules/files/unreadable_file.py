from collections.abc import Iterator
from functools import partial

from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.model.sources import Import, SourceKind, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.refs import extension_of
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.refs import TEXT_EXTENSIONS, Ref
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT, UNSEEN, Kind


@rule("unreadable-file", Severity.ERROR, Scope.FILE)
def unreadable_file(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[Finding]:
    """An instruction file or a target is not a regular UTF-8 file without NUL, or is past a limit.

    ## Why it matters
    Agents read every file as UTF-8. UTF-16 and binary files reach the model garbled, a link loop
    gives nothing, and a FIFO can hang the agent.

    ## Example
    ```powershell
    "Use pnpm." > AGENTS.md   # Windows PowerShell 5 writes UTF-16
    ```

    ## How to mend it
    The finding names the cause. The limits are 8 MiB a file, 1,000 files a folder ref and 64 MiB a prompt.
    Frontmatter with aliases or brackets past our limit is reported too, as we cannot tell whether it loads.
    """
    if file.content.fault and not file.is_imported and not file.content.is_secret:
        kind, real = snap.entry(file.path)
        if kind is Kind.MISSING:
            problem = f"This is a link to {code(snap.label(real))}, which does not exist, so agents skip it."
            yield Finding(file.path, Span(0, 0), problem, "Mend the link or create its target.")
        elif kind not in UNSEEN:
            yield _on_whole_file(file)
    past_limit = [(load, skip.reason) for load, skip in file.skips if skip.why is Why.LIMIT]
    if past_limit and not file.content.fault:
        loads = [load for load, _ in past_limit]
        problem = f"We cannot tell whether {hosts.subject(loads, 'load')} this {file.definition}"
        remedy = "Write the frontmatter as plain keys and values."
        yield Finding(
            file.path, Span(0, 0), f"{problem}: {hosts.reasons(past_limit)}.", remedy, hosts.ids(loads)
        )
    for ref in file.refs:
        imports = [found for each in file.readings if (found := each.source.imports.get(ref.span.start))]
        if limit := next((each.skip for each in imports if each.skip and each.skip.why is Why.LIMIT), None):
            problem = f"{code(ref.name)} is not checked or rendered: {limit.reason}."
            # Once the prompt is past a limit, the refs that follow have no fault of their own.
            fault = None if ref.entry.kind is Kind.FOLDER else limit.reason
            yield Finding(file.path, ref.span, problem, f"{limit.remedy}.", merge_key=fault)
        elif ref.entry.kind is Kind.FOLDER:
            yield from _in_folder(snap, file, ref, imports)
        elif (
            ref.entry.kind not in ABSENT
            and _is_faulty(content := snap.read(ref.target))
            and _matters(file, ref, imports)
        ):
            yield _finding(file.path, ref.span, code(ref.name), content)


def unreadable_text(snap: Snapshot, path: str) -> Finding | None:
    """For a file that reaches the prompt without being an instruction file, and is left out if illegible."""
    content = snap.read(path)
    if content.fault is None:
        return None
    finding = _finding(path, Span(0, 0), "This file", content)
    if not content.is_legible:
        finding = finding._replace(
            problem=f"This file is {content.fault.cause}, so the model gets none of it."
        )
    return finding._replace(rule=unreadable_file.id, severity=unreadable_file.severity)


def _on_whole_file(file: InstructionFile) -> Finding:
    """A host may drop a definition that it cannot read, where it would send another file garbled."""
    top = partial(_finding, file.path, Span(0, 0), "This file", file.content)
    is_rule = any(each.source.kind is SourceKind.RULE for each in file.readings)
    if not (file.content.was_read and (file.definition or is_rule)):
        return top()
    loads = [*(each.load for each in file.readings), *(load for load, _ in file.skips)]
    if not any(load.host.was_run for load in loads):
        effect = f"{loads[0].host.title} may get garbled text; its documentation does not say"
        return top(effect)._replace(severity=Severity.INFO)
    if not file.skips:
        return top()
    dropping = [load for load, skip in file.skips if skip.why is Why.INVALID]
    garbling = [each.load for each in file.readings if each.host.was_run]
    effects = [f"{hosts.subject(dropping, 'drop')} it"] if dropping else []
    effects += [f"{hosts.subject(garbling, 'get')} garbled text"] if garbling else []
    return top(", while ".join(effects) or "it is not checked or rendered")


def _is_faulty(content: Content) -> bool:
    return content.fault is not None and not content.is_secret


def _matters(file: InstructionFile, ref: Ref, imports: list[Import]) -> bool:
    """A ref to a picture is harmless where no host would load it."""
    if file.no_host_follows_refs:
        return False
    if extension_of(ref.name) in TEXT_EXTENSIONS or ref.entry.kind is not Kind.FILE:
        return True
    return any(found.files for found in imports)


def _in_folder(snap: Snapshot, file: InstructionFile, ref: Ref, imports: list[Import]) -> Iterator[Finding]:
    if faulty := [path for found in imports for path in found.files if _is_faulty(snap.read(path))]:
        others = f", like {plural(len(faulty) - 1, 'other file')} there," if faulty[1:] else ""
        yield _finding(file.path, ref.span, code(snap.label(faulty[0])) + others, snap.read(faulty[0]))


def _finding(path: str, span: Span, name: str, content: Content, effect: str = "") -> Finding:
    assert content.fault
    if content.was_read:
        effect = effect or "the model gets garbled text"
    else:
        effect = "it is not checked or rendered" if content.size else "agents get no text from it"
    return Finding(path, span, f"{name} is {content.fault.cause}, so {effect}.", f"{content.fault.remedy}.")
