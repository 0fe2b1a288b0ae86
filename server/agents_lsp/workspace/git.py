"""The one place that runs git."""

import os
import subprocess

from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.programs import find_program

_TIMEOUT_SECONDS = 30
# A repository's own config could name a program as its fsmonitor. With that off, the commands
# we use run nothing, so a checkout that another user owns, as in many CI containers, is safe.
_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "safe.directory=*", "--no-optional-locks")
# Git sets these for its hooks, where they describe one repository and not each that we may read.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def run_git(root: str, *arguments: str) -> bytes:
    program = find_program("git", os.environ.get("PATH", ""), outside=root)
    if program is None:
        raise RefusalError("git is not on the PATH")
    try:
        done = subprocess.run(
            [program, *_OPTIONS, *arguments],
            cwd=root,
            env={name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RefusalError(f"git could not be run in {root}: {error}") from error
    if done.returncode:
        raise RefusalError(done.stderr.decode(errors="replace").strip() or "git failed")
    return done.stdout


def tracked_files(root: str) -> list[str]:
    """Where git cannot answer, nothing counts as tracked and the ignore files alone decide."""
    try:
        return sorted(os.fsdecode(run_git(root, "ls-files", "-z")).split("\0")[:-1])
    except RefusalError:
        return []
