"""Where a snapshot's files come from."""

import errno
import os
import stat
import sys
from enum import Enum
from typing import NamedTuple, Protocol

from agents_lsp.workspace import paths
from agents_lsp.workspace.checkout import LeftOut
from agents_lsp.workspace.limits import FILE_BYTES, TooLargeError

# Callers ask for regular files only. O_NONBLOCK covers one that became a FIFO since.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# Git writes version 2 of its index unless it needs more, as it does for the skip-worktree flag.
_INDEXES_WITH_FLAGS = (b"DIRC\0\0\0\3", b"DIRC\0\0\0\4")
_MOST_LINKS = 64  # Windows follows 63.
_LARGEST_SEARCHED_INDEX = 1_000_000


class Kind(Enum):
    FILE = "a file"
    FOLDER = "a folder"
    LINK = "a symbolic link"
    """Only in a listing; an `Entry` has followed it."""
    SPECIAL = "a FIFO, socket or device"
    LOOP = "a loop of symbolic links"
    DENIED = "in a folder that cannot be read"
    MISSING = "missing"
    IGNORED = "git-ignored"
    OUTSIDE = "outside the repository"
    NOT_CHECKED_OUT = "not in this checkout"
    """Left out by a sparse checkout, or in a submodule that is not initialised."""


UNSEEN = (Kind.IGNORED, Kind.OUTSIDE, Kind.NOT_CHECKED_OUT)
"""Out of the snapshot's reach: it may or may not exist."""
ABSENT = (Kind.MISSING, *UNSEEN)


class Entry(NamedTuple):
    kind: Kind
    real: str
    """The path with symbolic links followed, as far as they can be."""


class Storage(Protocol):
    """A source of files: the disk or a git revision. `names`, `read` and `link_text` raise `OSError`."""

    def names(self, folder: str) -> dict[str, Kind]: ...

    def read(self, path: str) -> bytes: ...

    def link_text(self, path: str) -> str: ...

    def tracked(self, root: str) -> list[str]:
        """The sorted, `/`-separated paths that git tracks below `root`. May raise `RefusalError`."""

    def may_be_sparse(self, git_folder: str) -> bool:
        """A quick test, which starts no git."""

    def plain_index(self, git_folder: str) -> bytes | None:
        """Git's index, if it is small and spells each tracked path out. A search of it can spare us git."""

    def left_out(self, root: str) -> LeftOut:
        """May raise `RefusalError`."""


class Disk:
    finds_changes = False
    """Whether it can tell by itself that an answer of its has changed."""

    def names(self, folder: str) -> dict[str, Kind]:
        # Listings are cached and repeat the same names, so interning them saves memory.
        file, other, intern = Kind.FILE, _other_kind, sys.intern
        with os.scandir(folder) as entries:
            return {
                intern(each.name): file if each.is_file(follow_symlinks=False) else other(each)
                for each in entries
            }

    def read(self, path: str) -> bytes:
        descriptor = os.open(path, _OPEN_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "not a regular file")
            if status.st_size > FILE_BYTES:
                raise TooLargeError(status.st_size)
            data = os.read(descriptor, status.st_size + 1)
            # The size is wrong for a file that is being written, and on some virtual file systems.
            while len(data) != status.st_size and (more := os.read(descriptor, FILE_BYTES)):
                data += more
                if len(data) > FILE_BYTES:
                    raise TooLargeError(len(data))
            return data
        finally:
            os.close(descriptor)

    def link_text(self, path: str) -> str:
        return _link_text(path)

    def tracked(self, root: str) -> list[str]:
        from agents_lsp.workspace.git import tracked_files

        return tracked_files(root)

    def may_be_sparse(self, git_folder: str) -> bool:
        try:
            descriptor = os.open(os.path.join(git_folder, "index"), _OPEN_FLAGS)
            with open(descriptor, "rb", buffering=0) as index:
                return index.read(8) in _INDEXES_WITH_FLAGS
        except (OSError, ValueError):
            return False

    def plain_index(self, git_folder: str) -> bytes | None:
        try:
            is_split = any(name.startswith("sharedindex.") for name in os.listdir(git_folder))
            path = os.path.join(git_folder, "index")
            index = b"" if is_split or os.stat(path).st_size > _LARGEST_SEARCHED_INDEX else self.read(path)
        except (OSError, ValueError):
            return None
        return index if index.startswith(b"DIRC\0\0\0\2") else None

    def left_out(self, root: str) -> LeftOut:
        from agents_lsp.workspace.git import left_out_files

        return left_out_files(root)

    def entry(self, path: str) -> Entry:
        """What the operating system finds at `path`, under its own rules for letter case."""
        # Windows would drop a name's last dots and spaces, but not for the agents, which use `\\?\` paths.
        if os.name == "nt" and any(
            name.endswith((".", " ")) for name in os.path.normpath(path).split(os.sep)
        ):
            return Entry(Kind.MISSING, path)
        try:
            mode = os.stat(path).st_mode
        except ValueError:
            return Entry(Kind.MISSING, path)
        except OSError as error:
            kind = {errno.ELOOP: Kind.LOOP, errno.EACCES: Kind.DENIED}.get(error.errno or 0, Kind.MISSING)
            return Entry(kind, os.path.realpath(path) if os.path.islink(path) else path)
        kind = Kind.FILE if stat.S_ISREG(mode) else Kind.FOLDER if stat.S_ISDIR(mode) else Kind.SPECIAL
        return Entry(kind, os.path.realpath(path))


def leads_to_other_share(path: str, root: str, home: str) -> bool:
    """By its spelling, or through symbolic links in the repository, which are read and not followed."""
    for _ in range(_MOST_LINKS):
        if paths.is_other_share(path, root, home):
            return True
        if not paths.is_within(os.path.normcase(path), os.path.normcase(root)):
            return False
        inside = (each for each in reversed([*paths.ancestors(path)]) if len(each) > len(root))
        if (link := next(filter(os.path.islink, inside), None)) is None:
            return False
        try:
            path = paths.resolve(paths.parent(link), _link_text(link) + path[len(link) :])
        except OSError:
            return False
    return False


def _link_text(path: str) -> str:
    """Windows gives an absolute target in a long form, which would not compare with our paths."""
    text = os.readlink(path)
    if os.name == "nt" and text.startswith("\\\\?\\"):
        return "\\" + text[7:] if text[4:8] == "UNC\\" else text[4:] if text[5:6] == ":" else text
    return text


def _other_kind(entry: os.DirEntry[str]) -> Kind:
    return Kind.LINK if entry.is_symlink() else Kind.FOLDER if entry.is_dir() else Kind.SPECIAL
