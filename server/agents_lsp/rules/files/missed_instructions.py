from collections.abc import Iterator
from itertools import permutations

from agents_lsp.analysis.misplaced import folders_with_misplaced, is_home_copy, misplaced_in
from agents_lsp.analysis.pointers import link_as_text, mentions_of, pointer_to
from agents_lsp.analysis.verdicts import InstructionFile, Start
from agents_lsp.hosts.base import Load
from agents_lsp.hosts.registry import HOSTS, is_set_up
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.model.sources import SourceKind, Why
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_NAMES = sorted({name for host in HOSTS.values() for name in host.locations[0].names})


@rule("missed-instructions", Severity.WARNING, Scope.START)
def missed_instructions(snap: Snapshot, start: Start) -> Iterator[Finding]:
    """An agent that the project uses gets none of its instructions.

    ## Why it matters
    Each agent reads files of its own names. A link or a sentence loads nothing: the model may go and read
    the file, or may not. An agent that has settings in the project, but no file, starts with nothing.

    ## Example
    ```markdown
    <!-- CLAUDE.md -->
    See [AGENTS.md](AGENTS.md).
    ```

    ## How to mend it
    Import the file with a line `@AGENTS.md`; the quick fix adds it, and creates the agent's file if need
    be. Codex has no imports, so the text must be in `AGENTS.md` or behind a symbolic link of that name. A
    file with instructions of its own is not reported: see `shadowed-file`.
    """
    files = _written_files(snap, start)
    for holder, target in permutations(files, 2):
        if finding := _only_points(snap, holder, target):
            yield finding
    for load in start.loads:
        if files and _gets_nothing(snap, load, files):
            blank = {snap.entry(skip.path).real for skip in load.skipped}
            # The longest is not the one that points to the others.
            if unread := [file for file in files if file.path not in blank]:
                yield _has_no_file(snap, load, max(unread, key=lambda file: file.content.size))


def _written_files(snap: Snapshot, start: Start) -> list[InstructionFile]:
    """The folder's general instructions, for whichever host."""
    present = snap.names(start.folder)
    names = (name for name in _NAMES if name.partition("/")[0] in present)
    reals = dict.fromkeys(snap.entry(paths.resolve(start.folder, name)).real for name in names)
    return [file for real in reals if (file := start.files.get(real)) and file.content.text.strip()]


def _only_points(snap: Snapshot, holder: InstructionFile, target: InstructionFile) -> Finding | None:
    # Where there are no imports, words are the best that a file can do.
    missing = [
        (each.load, each.source)
        for each in holder.readings
        if each.follows_refs and not each.load.assumption and target.path not in each.sent
    ]
    span = pointer_to(snap, holder.path, target.path) if missing else None
    # A ref that fails and a link that became text have rules of their own.
    if not span or holder.refs or link_as_text(snap, holder.path):
        return None
    from agents_lsp.analysis.spelling import import_line

    text = holder.content.text
    line = import_line(snap, missing, target.path)
    if not line or target.content.text.split() == text.split():
        return None
    loads, newline = [load for load, _ in missing], "\r\n" if "\r\n" in text else "\n"
    added = newline * (1 if text.endswith("\n") else 2) + line + newline
    return Finding(
        holder.path,
        span,
        f"{hosts.subject(loads, 'do')} not load {code(snap.label(target.path))}: this file only names it, "
        "so the model starts without those instructions.",
        f"Add a line {code(line)}.",
        hosts.ids(loads),
        (Fix(f"Add {code(line)}", (Edit(holder.path, Span(len(text), len(text)), added),)),),
        (Related(target.path, Span(0, 0), "This is not loaded."),),
    )


def _gets_nothing(snap: Snapshot, load: Load, files: list[InstructionFile]) -> bool:
    """And not by choice, nor for a cause that another rule reports."""
    host, folder = load.host, load.start
    if any(not each.content.was_read or each.content.text.strip() for each in load.sources):
        return False
    if not is_set_up(snap, host, folder) or any(skip.why is not Why.EMPTY for skip in load.skipped):
        return False
    from agents_lsp.rules.files.invalid_settings import invalid_settings

    if is_home_copy(snap, folder) or any(
        host.id in each.hosts for each in invalid_settings.check(snap, folder)
    ):
        return False
    # A setting that we do not follow may send the file.
    if any(
        mentions_of(snap, path, file.path) for path in host.settings_files(snap, folder) for file in files
    ):
        return False
    # A git-ignored file is made on each machine, and a broken link is `unreadable-file`.
    usual = _usual_file(load)
    if not snap.is_file(usual) and snap.entry(usual) != (Kind.MISSING, usual):
        return False
    misplaced = (each for place in folders_with_misplaced(snap) for each in misplaced_in(snap, place))
    return not any(each.project == folder and host in each.hosts for each in misplaced)


def _usual_file(load: Load) -> str:
    return paths.child(load.start, min(load.host.locations[0].names, key=len))


def _has_no_file(snap: Snapshot, load: Load, target: InstructionFile) -> Finding:
    from agents_lsp.analysis.spelling import import_line

    path = _usual_file(load)
    name, fixes = code(snap.label(path)), []
    source = entry_source(snap, SourceKind.INSTRUCTIONS, path)
    line = (
        None
        if load.assumption
        else import_line(snap, [(load._replace(sources=(source,)), source)], target.path)
    )
    if line:
        is_new = not snap.is_file(path)
        title = f"Create {name} with {code(line)}" if is_new else f"Add {code(line)} to {name}"
        fixes = [Fix(title, (Edit(source.real, Span(0, 0), line + "\n"),), creates=path if is_new else None)]
    else:
        title = f"Move the text to {name} and import it here, or make {name} a symbolic link to this file"
    return Finding(
        target.path,
        snap.lines(target.path).span(0),
        f"{load.host.title} is set up here but does not read this file, so it gets no instructions.",
        f"{title}.",
        (load.host.id,),
        tuple(fixes),
        merge_key=load.host.id,
    )
