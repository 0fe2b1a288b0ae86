"""The one place that runs git."""

import errno
import os
import subprocess
from contextlib import suppress
from typing import IO

from agents_lsp.workspace.checkout import LeftOut
from agents_lsp.workspace.limits import FILE_BYTES, RefusalError, TooLargeError
from agents_lsp.workspace.programs import find_program

LINK_MODE, SUBMODULE_MODE = "120000", "160000"
_TIMEOUT_SECONDS = 30
# A repository's own config could name a program as its fsmonitor. With that off, the commands
# we use run nothing, so a checkout that another user owns, as in many CI containers, is safe.
# The value is empty because git before 2.35.2 takes `false` for the name of a program.
_OPTIONS = ("-c", "core.fsmonitor=", "-c", "safe.directory=*", "--no-optional-locks")
# Git sets these for its hooks, where they describe one repository and not each that we may read.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# A partial clone fetches what it lacks. Older releases of git know only the second of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def run_git(root: str, *arguments: str, feed: bytes = b"") -> bytes:
    try:
        done = subprocess.run(
            _command(root, *arguments),
            cwd=root,
            env=_environment(),
            input=feed,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    # A `ValueError` is for an argument that no program can take, such as one with a NUL.
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise RefusalError(f"git could not be run in {root}: {error}") from error
    if done.returncode:
        raise RefusalError(done.stderr.decode(errors="replace").strip() or "git failed")
    return done.stdout


def git_records(root: str, *arguments: str, feed: bytes = b"") -> list[str]:
    """The output of a command that was given `-z`."""
    return os.fsdecode(run_git(root, *arguments, feed=feed)).split("\0")[:-1]


def git_answer(root: str, *arguments: str) -> str:
    """One line, or nothing where git says no."""
    try:
        return os.fsdecode(run_git(root, *arguments)).strip()
    except RefusalError:
        return ""


def tracked_files(root: str) -> list[str]:
    return sorted(git_records(root, "ls-files", "-z"))


def branch_names(root: str) -> list[str]:
    """Local and remote ones, the latest first. `origin/HEAD` only stands for another."""
    form = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)"
    names = run_git(root, "for-each-ref", "--sort=-committerdate", form, "refs/heads", "refs/remotes")
    return [os.fsdecode(name) for name in names.split()]


def left_out_files(root: str) -> LeftOut:
    records = [each.split("\t", 1) for each in git_records(root, "ls-files", "-z", "--stage", "-t")]
    return LeftOut(
        tuple(sorted(name for fields, name in records if fields[0] == "S")),
        frozenset(name for fields, name in records if fields[2:8] == SUBMODULE_MODE),
    )


class _Batch:
    """A git process that answers one line after another. It starts with the first question."""

    def __init__(self, root: str, *arguments: str) -> None:
        self._root = root
        self._arguments = arguments
        self._process: subprocess.Popen[bytes] | None = None

    def _ask(self, line: str) -> IO[bytes]:
        process = self._process = self._process or subprocess.Popen(
            _command(self._root, *self._arguments),
            cwd=self._root,
            env=_environment() | {"GIT_FLUSH": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdin and process.stdout
        with suppress(OSError):
            process.stdin.write(os.fsencode(f"{line}\n"))
            process.stdin.flush()
        return process.stdout

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process as process:
                process.kill()
            self._process = None


class Blobs(_Batch):
    """Files as git stores them, from one process. No filter or textconv runs."""

    def __init__(self, root: str) -> None:
        super().__init__(root, "cat-file", "--batch")

    def read(self, object_id: str) -> bytes | None:
        """None if this clone lacks the object."""
        answer = self._ask(object_id)
        header = answer.readline().split()
        if header[-1:] == [b"missing"]:
            return None
        if len(header) != 3:
            self.close()
            return None
        size = int(header[2])
        if size > FILE_BYTES:
            # Starting again is quicker than reading past it.
            self.close()
            raise TooLargeError(size)
        data = answer.read(size + 1)
        if len(data) <= size:
            self.close()
            raise OSError(errno.EIO, "git's copy is damaged")
        return data[:-1]


class CommitDiffs(_Batch):
    """What commits changed, from one process. The options must include `-z`."""

    def __init__(self, root: str, *options: str) -> None:
        super().__init__(root, "diff-tree", "--stdin", *options)

    def records(self, commit: str) -> list[str] | None:
        """None if git fails, as it does on an object that is missing."""
        # Git repeats a line that names no commit, which shows where the answer ends.
        answer, data = self._ask(f"{commit}\nend"), b"\0"
        while not data.endswith(b"\0end\n"):
            if not (line := answer.readline()):
                self.close()
                return None
            data += line
        return os.fsdecode(data).split("\0")[1:-1]


def _command(root: str, *arguments: str) -> list[str]:
    program = find_program("git", os.environ.get("PATH", ""), outside=root)
    if program is None:
        raise RefusalError("git is not on the PATH")
    return [program, *_OPTIONS, *arguments]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES} | _OFFLINE
