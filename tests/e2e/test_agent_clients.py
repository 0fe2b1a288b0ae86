"""Real agents, set up with the files in editors/, pass our diagnostics on to their model."""

from itertools import pairwise
from pathlib import Path

import pytest

from agents_lsp.live.replies import Call
from e2e import isolated_agent

EDITORS = Path(__file__).parents[2] / "editors"
PLUGIN = EDITORS / "claude-code"
MISSING = "does not exist"


@pytest.fixture
def project(repo):
    repo.git("init")
    repo.write("docs/style.md", "Write short sentences.\n")
    return repo


def told(repo, host, calls, **options):
    """For each call, the text that the agent's next request adds."""
    requests = isolated_agent.requests(repo, host, calls, **options)
    assert len(requests) == len(calls) + 1
    sent = [[block.text for block in each.blocks] for each in requests]
    return ["\n".join(after[len(before) :]) for before, after in pairwise(sent)]


def claude_edits(repo):
    old, new = str(repo.path("CLAUDE.md")), str(repo.path("app/CLAUDE.md"))
    repo.write("CLAUDE.md", "Read @docs/style.md first.\n")
    return [
        Call("Read", {"file_path": old}),
        # This waits for the server to start, which a busy machine may not manage within the plugin's pause.
        Call("LSP", {"operation": "hover", "filePath": old, "line": 1, "character": 8}),
        Call("Edit", {"file_path": old, "old_string": "style", "new_string": "gone"}),
        Call("Write", {"file_path": new, "content": "Read @absent.md too.\n"}),
    ]


def claude(repo, *flags):
    return told(repo, "claude", claude_edits(repo), flags=["--permission-mode", "acceptEdits", *flags])


def test_claude_code_is_told_of_a_broken_ref_in_its_next_request(project):
    read, hovered, edited, written = claude(project, "--plugin-dir", PLUGIN)
    assert MISSING not in read + hovered
    assert "Write short sentences." in hovered
    assert f"`docs/gone.md` {MISSING}" in edited
    assert f"app/CLAUDE.md: `absent.md` {MISSING}" in written


def test_claude_code_keeps_the_plugin_once_it_is_installed_from_a_clone(project):
    said = isolated_agent.run(project, "claude", "plugin", "marketplace", "add", PLUGIN)
    said += isolated_agent.run(project, "claude", "plugin", "install", "agents-lsp@agents-lsp")
    assert f"`docs/gone.md` {MISSING}" in claude(project)[2], said


def test_claude_code_is_told_nothing_without_the_plugin(project):
    assert MISSING not in "".join(claude(project))
    assert "@docs/gone.md" in project.path("CLAUDE.md").read_text()


def opencode(repo):
    old, new = str(repo.path("AGENTS.md")), str(repo.path("app/AGENTS.md"))
    repo.write("AGENTS.md", "Read nothing first.\n")
    calls = [
        Call("edit", {"filePath": old, "oldString": "nothing", "newString": "@docs/style.md"}),
        Call("edit", {"filePath": old, "oldString": "style", "newString": "gone"}),
        Call("write", {"filePath": new, "content": "Read @absent.md too.\n"}),
        Call("write", {"filePath": new, "content": "```\nnever closed\n"}),
    ]
    return told(repo, "opencode", calls)


def test_opencode_is_told_of_a_broken_ref_and_of_a_warning_in_its_next_request(project):
    config = project.home / ".config/opencode/opencode.json"
    config.parent.mkdir(parents=True)
    config.write_bytes((EDITORS / "opencode/opencode.json").read_bytes())
    good, edited, written, warned = opencode(project)
    assert "ERROR" not in good
    assert f"`docs/gone.md` {MISSING}" in edited
    assert f"`absent.md` {MISSING}" in written
    assert "This fence is never closed" in warned


def test_opencode_is_told_nothing_without_the_config(project):
    assert "ERROR" not in "".join(opencode(project))
    assert "@docs/gone.md" in project.path("AGENTS.md").read_text()
