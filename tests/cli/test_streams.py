"""Standard streams that are closed or full."""

import subprocess
import sys

import pytest

from systems import needs_linux, needs_scripts, require

pytestmark = needs_scripts


def run(repo, words):
    repo.write("AGENTS.md", "@gone.md\n")
    command = ["sh", "-c", f'"$0" -m agents_lsp {words}', sys.executable]
    return subprocess.run(command, cwd=repo.root, env=repo.environ(), capture_output=True, text=True)


@pytest.mark.parametrize("words", ["check >&-", "render >&-", "serve >&-", "check >/dev/full"])
def test_output_that_cannot_be_written_gives_one_line(repo, words):
    if "full" in words:
        require(needs_linux)
    done = run(repo, words)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr


@pytest.mark.parametrize("closing", ["2>&-", "<&-"])
def test_the_other_streams_may_be_closed(repo, closing):
    done = run(repo, f"render {closing}")
    assert (done.returncode, done.stdout) == (0, run(repo, "render").stdout)
