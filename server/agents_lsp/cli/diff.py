"""`agents-lsp diff`."""

import sys
from argparse import Namespace
from contextlib import closing

from agents_lsp.analysis.diff import Changes
from agents_lsp.analysis.render import render_prompt
from agents_lsp.cli.diff_comment import comment
from agents_lsp.cli.targets import start_named
from agents_lsp.cli.terminal import ExitCode, Painter, note
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.live.installed import ask_installed_pi
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.syntax.display import code, listed, printable
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.revision import MissingObjectError, Revision, resolve_revision
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from agents_lsp.workspace.tree import git_root
from agents_lsp.workspace.working_tree import WorkingTree

_STYLES = {"+": "good", "-": "error", "@": "help"}


def run(arguments: Namespace) -> int:
    start = start_named(arguments.folder)
    root = git_root(start)
    if root is None:
        raise RefusalError(f"{start} is not in a git repository, so there is no revision to compare with.")
    commit, inputs = resolve_revision(root, arguments.revision), Inputs.of_process()
    with closing(Revision(root, commit)) as revision, closing(WorkingTree(root)) as working:
        changes = _compare(revision, working, start, inputs, arguments)
    if arguments.format == "markdown":
        sys.stdout.write(comment(changes, root, inputs.home))
    else:
        _write_text(changes)
    return ExitCode.FINDINGS if arguments.exit_code and changes.differs else ExitCode.CLEAN


def _compare(
    revision: Revision, working: WorkingTree, start: str, inputs: Inputs, arguments: Namespace
) -> Changes:
    revision.add_folder(start)
    working.add_folder(start)
    options = RenderOptions(arguments.agent, arguments.model, arguments.context_window)
    now = Snapshot(working.root, inputs, Reach.REPOSITORY, storage=working)
    if arguments.host in (None, "pi"):
        ask_installed_pi(now, start)
    after = render_prompt(now, start, arguments.host, options)
    then, old_notes = _past_snapshot(revision, now, start)
    try:
        before = render_prompt(then, start, after.host, options)
    except MissingObjectError:
        raise
    except RefusalError as refusal:
        before = Prompt(after.host, ())
        old_notes.append(f"The prompt counts as empty. {refusal}")
    notes = [*_remarks(now, after, before), *working.notes(), "Git-ignored files are left out."]
    old_notes += [*before.inexact_reasons, *before.notes, *revision.notes()]
    notes += [f"At {arguments.revision}: {each}" for each in old_notes if each not in notes]
    hosts = {host.id for snap in (then, now) for host in enabled_hosts(snap, start).hosts}
    if not arguments.host and (others := sorted(hosts - {after.host})):
        notes.append(f"Pass `--host` to compare the prompt of {listed([*map(code, others)], 'or')}.")
    return Changes(
        after.host, now.label(start), arguments.revision, before, after, now.label, [*dict.fromkeys(notes)]
    )


def _past_snapshot(revision: Revision, now: Snapshot, start: str) -> tuple[Snapshot, list[str]]:
    """The change under review may be the one that repairs the config."""
    then = Snapshot(now.root, now.inputs, Reach.REPOSITORY, storage=revision)
    for path, _, message in config_for(then, start).problems:
        revision.replace(path, now.read(path).text.encode())
        instead = "the working tree's is" if now.is_file(path) else "the defaults are"
        repaired = Snapshot(now.root, now.inputs, Reach.REPOSITORY, storage=revision)
        return repaired, [f"{now.label(path)} is not valid, so {instead} used. {message}"]
    return then, []


def _remarks(now: Snapshot, after: Prompt, before: Prompt) -> list[str]:
    known = {skip.path for skip in before.skipped}
    skipped = (skip for skip in after.skipped if skip.path not in known)
    return [
        *(f"Now skipped: {now.label(skip.path)}: {skip.reason}." for skip in skipped),
        *after.inexact_reasons,
        *after.notes,
    ]


def _write_text(changes: Changes) -> None:
    paint = Painter(sys.stdout)
    if changes.differs:
        for line in changes.lines():
            print(paint(_STYLES[line[0]], line) if line[0] in _STYLES else line)
        table: list[tuple[str, ...]] = [("Before", "After", "Change", f"Tokens of the {changes.host} prompt")]
        table += [(*row.figures, printable(row.source)) for row in (*changes.rows(), changes.total)]
        width = max(len(figure) for row in table for figure in row[:-1])
        print()
        for *figures, source in table:
            print(*(figure.rjust(width) for figure in figures), source, sep="  ")
    else:
        print(printable(f"No change to the {changes.host} prompt since {changes.revision}."))
    for message in changes.notes:
        note(message)
