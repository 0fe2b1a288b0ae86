"""The files that git reports as changed: in commits, in the index and in the working tree."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agents_lsp.syntax.manifests import INCLUDED_SUFFIXES, MANIFEST_NAMES
from agents_lsp.workspace import paths
from agents_lsp.workspace.git import Blobs, git_records
from agents_lsp.workspace.limits import TooLargeError
from agents_lsp.workspace.storage import Disk

RAW = ("--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-textconv")
# A user's config must not change the output, nor have a program run.
_LOG = ("-c", "log.showRoot=false", "-c", "log.follow=false", "--literal-pathspecs", "log", *RAW)
_LOG_OPTIONS = ("--format=%H", "--no-show-signature", "--no-color", "--no-renames", "--full-history", "-c")


class Change(NamedTuple):
    status: str
    """Git's letter: A, D, M, R and so on."""
    name: str
    old_id: str
    new_id: str
    """Empty where there is no such version."""
    commit: str = ""
    new_name: str = ""
    similarity: int = 0


def parse_changes(records: Iterable[str]) -> Iterator[Change]:
    """From git's raw format. A merge lists only what differs from all its parents."""
    commit, rest = "", iter(records)
    for record in rest:
        fields = record.split()
        if fields and fields[0].startswith(":"):
            ids = [each if each.strip("0") else "" for each in fields[len(fields) // 2 : -1]]
            status, name = fields[-1], next(rest)
            moved = (next(rest), int(status[1:])) if status[0] == "R" else ("", 0)
            yield Change(status[0], name, ids[0], ids[-1], commit, *moved)
        elif fields:
            commit = fields[0]


def logged_changes(root: str, *options: str, names: Iterable[str] = ()) -> list[Change]:
    """The newest first. Names go through standard input, where neither their number nor a `-` matters."""
    feed = os.fsencode("".join(f"{line}\n" for line in ("--", *names)))
    return [*parse_changes(git_records(root, *_LOG, *_LOG_OPTIONS, "--stdin", *options, "--", feed=feed))]


def staged_changes(root: str, commit: str, renames: str) -> list[Change]:
    """Comparing with the working tree would have git run the repository's filters."""
    return [*parse_changes(git_records(root, "diff-index", "--cached", *RAW, renames, commit, "--"))]


def unstaged_removals(root: str, blobs: Blobs) -> list[Change]:
    """Git sees no rename to an untracked file, so one with the very same bytes counts as that."""
    records = (
        each.split("\t", 1) for each in git_records(root, "ls-files", "-z", "--deleted", "--stage", "-t")
    )
    gone = [Change("D", name, fields.split()[2], "") for fields, name in records if fields[0] == "R"]
    untracked: dict[int, list[str]] = {}
    for name in git_records(root, "ls-files", "-z", "--others", "--exclude-standard") if gone else ():
        if os.path.isfile(path := paths.resolve(root, name)) and not os.path.islink(path):
            untracked.setdefault(os.path.getsize(path), []).append(name)
    return [_with_copy(root, blobs, each, untracked) for each in gone] if untracked else gone


def _with_copy(root: str, blobs: Blobs, change: Change, untracked: dict[int, list[str]]) -> Change:
    data = stored_bytes(blobs, change.old_id)
    copies = (
        [name for name in untracked.get(len(data), ()) if saved_bytes(root, name) == data] if data else []
    )
    copies = [name for name in copies if last_name(name) == last_name(change.name)] or copies
    return change._replace(status="R", new_name=copies[0], similarity=100) if len(copies) == 1 else change


def indexed_manifests(root: str) -> dict[str, str]:
    """The object id of each. Those that a sparse checkout leaves out are not listed."""
    globs = (f"*{name}" for name in (*MANIFEST_NAMES, *INCLUDED_SUFFIXES))
    records = (each.split("\t", 1) for each in git_records(root, "ls-files", "-z", "-s", "-t", "--", *globs))
    return {name: fields.split()[2] for fields, name in records if fields[0] != "S"}


def is_object(data: bytes, object_id: str) -> bool:
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%s" % (len(data), data)).hexdigest() == object_id


def stored_bytes(blobs: Blobs, object_id: str) -> bytes | None:
    """None if the clone lacks them, or they cannot be read."""
    try:
        return blobs.read(object_id) if object_id else b""
    except (OSError, TooLargeError):
        return None


def saved_bytes(root: str, name: str) -> bytes:
    path = paths.resolve(root, name)
    try:
        return Disk().read(path) if os.path.isfile(path) else b""
    except (OSError, TooLargeError):
        return b""


def last_name(name: str) -> str:
    return name.rpartition("/")[2]
