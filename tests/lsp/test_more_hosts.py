"""The files of OpenCode, Copilot CLI and Cursor in the editor."""

import pytest

from agents_lsp.hosts.registry import HOSTS
from lsp.test_definitions import HEAD, shown

FILES = [
    ("cursor", ".cursorrules", ""),
    ("cursor", ".cursor/rules/api.mdc", "---\nglobs: src/*.ts\n---\n"),
    ("cursor", ".cursor/rules/asked.mdc", "---\ndescription: On releases\n---\n"),
    ("cursor", ".cursor/skills/ship/SKILL.md", HEAD),
    ("copilot", ".github/copilot-instructions.md", ""),
    ("copilot", ".github/instructions/api.instructions.md", '---\napplyTo: "src/*.ts"\n---\n'),
    ("copilot", ".github/skills/ship/SKILL.md", HEAD),
    ("copilot", ".github/agents/ship.agent.md", HEAD),
    ("opencode", "rules/style.md", ""),
    ("opencode", "rules/style.txt", ""),
    ("opencode", ".opencode/skills/ship/SKILL.md", HEAD),
    ("opencode", ".opencode/command/ship.md", HEAD),
    ("opencode", ".opencode/agent/ship.md", HEAD),
]


@pytest.mark.parametrize(("host", "name", "head"), FILES, ids=[name for _, name, _ in FILES])
async def test_a_file_gets_diagnostics_hover_a_lens_and_its_prompt(repo, start, host, name, head):
    repo.lay_out("--- .git/\n--- src/a.ts\n--- docs/a.md\nTwelve chars\n")
    if host == "opencode":
        repo.write("opencode.jsonc", '{"instructions": ["rules/*"]}')
    if host == "copilot":
        repo.write(".github/copilot-instructions.md", "Hello\n")
    repo.write(name, head + "Hello\n")
    editor = await start(options={"promptView": True})
    editor.open(name)
    editor.type(name, head + "@./gone.md is unsaved, as is [this](gone.md)\n")
    rule = "broken-link" if name.endswith((".md", ".mdc")) else "missing-ref"
    await editor.until(lambda: rule in [each.code for each in editor.diagnostics.get(repo.path(name), ())])
    assert HOSTS[host].title in await editor.hover_text(name, head.count("\n"), 2)
    [(title, prompt)] = (await shown(editor, name)).items()
    assert HOSTS[host].title in title
    assert "is unsaved" in prompt
    choices = await editor.execute("agentsLsp.promptChoices", {"uri": editor.uri(name)})
    assert choices["isInstructionFile"] and {"id": host, "title": HOSTS[host].title} in choices["hosts"]


async def test_the_settings_of_opencode_are_checked_as_they_are_typed(repo, start):
    repo.lay_out("--- .git/\n--- AGENTS.md\nHello\n--- opencode.json\n{}\n")
    editor = await start()
    editor.open("opencode.json")
    editor.type("opencode.json", '{"instructions": [')
    await editor.shows("opencode.json", "invalid-settings")
