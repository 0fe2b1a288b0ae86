"""The real server at the real inotify limit."""

import subprocess

import pytest

from lsp.harness import SERVE
from repository import PI_EXPANDS

# Inside a user namespace the limit binds that namespace alone.
LIMITED = ("unshare", "-Ur", "sh", "-c", 'echo "$1" > "/proc/sys/user/$0" && shift && exec "$@"')


def limited(name, count):
    command = (*LIMITED, name, str(count))
    tried = subprocess.run([*command, "true"], capture_output=True, text=True)
    assert tried.returncode == 0, f"This test needs a user namespace: {tried.stderr}"
    return (*command, *SERVE)


@pytest.mark.parametrize(
    ("limit", "count", "is_reached_later"),
    [
        ("max_inotify_watches", 20, False),
        ("max_inotify_watches", 20, True),
        ("max_inotify_instances", 0, False),
    ],
)
async def test_past_the_inotify_limit_the_server_says_so_and_polls(
    repo, start, limit, count, is_reached_later
):
    def grow():
        for n in range(40):
            repo.write(f"p{n}/AGENTS.md", "Fine.\n")

    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@p39/a.md\n")
    if not is_reached_later:
        grow()
    editor = await start(command=limited(limit, count))
    await editor.shows("AGENTS.md", "missing-ref")
    if is_reached_later:
        assert editor.client.messages == []
        grow()
    await editor.until(lambda: len(editor.client.messages), 1)
    assert "polled" in editor.client.messages.pop().message
    repo.write("p39/a.md", "A\n")
    repo.write("new/deep/AGENTS.md", "@no.md\n")
    repo.write("p0/AGENTS.md", "@no.md\n")
    assert len(await editor.agrees_with_check()) == 2
    repo.path("p39").rename(repo.path("moved"))
    await editor.shows("AGENTS.md", "missing-ref")
