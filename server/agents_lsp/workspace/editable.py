"""Which files a fix or a rename may change. Each reason is worded to follow a file's name."""

import os

from agents_lsp.workspace.installed import is_installed
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.writing import why_read_only


def why_not_editable(snap: Snapshot, path: str) -> str | None:
    # Our offsets would not be the editor's, and saving the text would not give the bytes back.
    if snap.is_file(path) and (fault := snap.read(path).fault):
        return f"is {fault.cause}"
    if is_installed(snap, path):
        return "belongs to an installed package"
    return why_read_only(path)


def why_not_fixed_unasked(snap: Snapshot, path: str) -> str | None:
    """For fixes that nobody picks one by one."""
    if reason := why_not_editable(snap, path):
        return reason
    if hard_link_id(path):
        return "has another name (a hard link), under which the fix may be wrong"
    if snap.why_unsure_what_is_missing():
        return "may name files that this checkout leaves out, and git could not be asked"
    return None


def hard_link_id(path: str) -> tuple[int, int] | None:
    """The same for all names of a file. None if it has only one."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_nlink > 1 else None
