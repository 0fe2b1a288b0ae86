"""Large inputs against the real server. Each wait has a timeout, and the memory used has a cap."""

import sys
from pathlib import Path

import pytest
from lsprotocol import types

MOST_MEMORY_MB = 500
ALL_HOSTS = 'hosts = ["pi", "claude", "codex", "gemini"]\npi.refs = "all"\nrules.refs-not-expanded = "off"\n'


@pytest.fixture
async def start(repo, start):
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
