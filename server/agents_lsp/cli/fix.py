"""`check --fix`, and its preview."""

import difflib
import sys

from agents_lsp.cli.targets import Target, shown
from agents_lsp.cli.terminal import complain, note
from agents_lsp.rules.fixing import Change, left_alone, repair
from agents_lsp.syntax.display import plural, printable_lines
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.secrets import shown_text
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.writing import write_atomically

_LINE = regex(r"[^\n]*\n|[^\n]+")
_ESCAPES = {'"': '\\"', "\\": "\\\\"}


def changes_for(targets: list[Target]) -> list[Change]:
    """Says which files are left alone."""
    changes = []
    for target in targets:
        snap = Snapshot(target.snap.root, target.snap.inputs, target.snap.reach, tracked=True)
        changes += repair(snap, target.covers)
        for path, message in left_alone(snap, target.covers):
            note(f"{shown(path)}: {message}")
    return changes


def write_changes(changes: list[Change]) -> bool:
    """Write the fixed files. False if one could not be written."""
    written = []
    for change in changes:
        try:
            write_atomically(
                change.path, change.after, keep_bom=change.has_bom, unless_changed_from=change.before.verbatim
            )
            written.append(change)
        except RefusalError as refusal:
            complain(str(refusal))
    if written:
        note(f"Fixed {_summary(written)}.")
    return len(written) == len(changes)


def preview(changes: list[Change]) -> None:
    """Print the fixes as a patch. When piped, it is one that `git apply` accepts."""
    for change in changes:
        old_name, new_name = (_quoted(f"{side}/{shown(change.path)}") for side in "ab")
        texts = (change.before.verbatim, "\ufeff" * change.has_bom + change.after)
        patch = _patch(old_name, new_name, *(shown_text(change.path, text) for text in texts))
        if patch != _patch(old_name, new_name, *texts):
            note(f"The patch hides credentials in {shown(change.path)}, so only `--fix` can apply it there.")
        sys.stdout.write(printable_lines(patch) if sys.stdout.isatty() else patch)
    note(f"Would fix {_summary(changes)}." if changes else "There is no safe fix to make.")


def _patch(old_name: str, new_name: str, old: str, new: str) -> str:
    lines = difflib.unified_diff(_LINE.findall(old), _LINE.findall(new), old_name, new_name)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _quoted(name: str) -> str:
    """Quote a file name as git does in a patch."""
    if name.isprintable() and _ESCAPES.keys().isdisjoint(name):
        return name + "\t" * (" " in name)
    data = name.encode(errors="surrogateescape")
    return '"' + "".join(_ESCAPES.get(chr(b), chr(b)) if 32 <= b < 127 else f"\\{b:03o}" for b in data) + '"'


def _summary(changes: list[Change]) -> str:
    return f"{plural(sum(change.fixed for change in changes), 'finding')} in {plural(len(changes), 'file')}"
