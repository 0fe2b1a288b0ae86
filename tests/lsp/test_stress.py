"""Large inputs against the real server. Each wait has a timeout, and the memory used has a cap."""

import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types

from lsp.harness import SERVE

MOST_MEMORY_MB = 500
ALL_HOSTS = 'hosts = ["pi", "claude", "codex", "gemini"]\npi.refs = "all"\nrules.refs-not-expanded = "off"\n'
# Inside a user namespace the limit binds that namespace alone.
LIMITED = ("unshare", "-Ur", "sh", "-c", 'echo "$1" > "/proc/sys/user/$0" && shift && exec "$@"')


@pytest.fixture
async def start(start, repo):
    """Also holds each server's peak memory to the cap, where the system records it."""
    repo.write(".agents-lsp.toml", ALL_HOSTS)
    editors = []

    async def start_editor(**options):
        editors.append(await start(**options))
        return editors[-1]

    yield start_editor
    for editor in editors if sys.platform == "linux" else ():
        status = Path(f"/proc/{editor.process.pid}/status").read_text()
        assert int(status.partition("VmHWM:")[2].split()[0]) < MOST_MEMORY_MB * 1024


def limited(name, count):
    command = (*LIMITED, name, str(count))
    if sys.platform != "linux" or subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("needs a user namespace; test_watching.py simulates the limit")
    return (*command, *SERVE)


def faulty(editor):
    return {path for path, found in editor.diagnostics.items() if found}


async def test_a_switch_of_5000_files(repo, start):
    repo.git("init", "-b", "main")
    repo.git("add", ".")
    repo.git("commit", "-m", "main")
    repo.git("switch", "-c", "large")
    entries = {repo.write(f"p{n // 10}/q{n}/AGENTS.md", "@0.md @48.md @gone.md\n") for n in range(100)}
    for entry in entries:
        for n in range(49):
            entry.with_name(f"{n}.md").write_text("Text\n")
    repo.git("add", ".")
    repo.git("commit", "-m", "large")
    editor = await start()
    await editor.until(lambda: faulty(editor), entries)
    repo.git("switch", "main")
    await editor.until(lambda: faulty(editor), set())
    for branch in ("large", "main", "large"):
        repo.git("switch", branch)
    assert len(await editor.agrees_with_check()) == len(entries)
    repo.write("p9/q99/gone.md", "Back\n")
    await editor.shows("p9/q99/AGENTS.md")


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

    repo.write("AGENTS.md", "@p39/a.md\n")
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


LARGE = {
    "5 MB of prose": "Some words, `code` and a [link](#top) on a line of common length.\n\n" * 75_000,
    "1 MB of marks": "[(\"`'<{ [`` ![" * 72_000,
    "1 MB of brackets": "[" * 1_000_000,
}


@pytest.mark.filterwarnings("ignore:Client does not support documentation format")
@pytest.mark.parametrize("kind", LARGE)
async def test_a_large_buffer_still_gets_answers(repo, start, kind):
    repo.lay_out("--- AGENTS.md\n--- CLAUDE.md\n@AGENTS.md\n--- GEMINI.md\n@AGENTS.md\n--- guide.md\nGuide\n")
    editor = await start()
    text = f"@guide.md @gone.md\n\n{LARGE[kind]}\n\n@gui"
    editor.open("AGENTS.md", text)
    assert "Guide" in await editor.hover_text("AGENTS.md", 0, 3)
    for line, character in ((2, 500_000), (text.count("\n"), 4)):
        await editor.hover("AGENTS.md", line, character)
        params = types.CompletionParams(editor.document("AGENTS.md"), types.Position(line, character))
        offers = await editor.request(types.TEXT_DOCUMENT_COMPLETION, params)
    assert "guide.md" in [item.label for item in offers.items]
    assert "missing-ref" in [each.code for each in editor.diagnostics[repo.path("AGENTS.md")]]
    editor.type("AGENTS.md", "@guide.md\n")
    await editor.shows("AGENTS.md")
