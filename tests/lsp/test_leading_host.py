"""Every feature leads with the agent that the repository uses, and not with an assumed Pi."""

import pytest
from lsprotocol import types

from lsp.test_annotations import hints, lenses
from lsp.test_completion import complete

FILES = "--- AGENTS.md\n@a.md\n--- a.md\n1234567\n"


@pytest.mark.parametrize(
    ("trace", "title"),
    [
        ("--- CLAUDE.md\nHello\n", "Claude Code"),
        ("--- .codex/config.toml\n", "Codex"),
        ("--- .gemini/settings.json\n{}\n", "Gemini CLI"),
        ("--- .cursor/rules/a.mdc\nHello\n", "Cursor"),
        ("--- opencode.json\n{}\n", "OpenCode"),
        ("--- .github/copilot-instructions.md\nHello\n", "Copilot"),
    ],
)
async def test_the_agent_in_use_comes_first(repo, start, trace, title):
    repo.lay_out(FILES, trace)
    editor = await start(markup="plaintext")
    choices = await editor.execute("agentsLsp.promptChoices", {"uri": editor.uri("AGENTS.md")})
    used, assumed = (host["title"] for host in choices["hosts"])
    assert title in used and assumed == "Pi"
    outline = await editor.execute("agentsLsp.promptOutline", {"uri": editor.uri("src/a.ts")})
    assert outline["title"] == used
    heading, lines, size, *_ = (await editor.hover_text("AGENTS.md")).split("\n\n")
    assert lines.startswith(f"- {used} ")
    [(_, _, hint)] = await hints(editor)
    detail = (await complete(editor, "@a§"))["a.md"].detail
    if lines.startswith(f"- {used} loads it"):
        assert hint == detail == "~2 tokens"
    else:
        assert hint == detail == f"not loaded by {used} (Pi: ~2)"
        assert "token" not in heading and size == "Its size in Pi: 8 bytes · about 2 tokens."
    assert (await lenses(editor))[-1].command.title.startswith("Pi")


async def test_the_figure_is_that_of_the_agent_in_use(repo, start):
    repo.lay_out(
        "--- CLAUDE.md\n@AGENTS.md\n--- AGENTS.md\n@a.md\n--- a.md\n1234567\n\n<!-- 1234567890 -->\n"
    )
    editor = await start(markup="plaintext")
    assert await hints(editor) == [(0, 5, "~2 tokens (Pi: ~8)")]
    assert [each.command.arguments[0]["host"] for each in await lenses(editor)] == ["claude", "pi"]
    assert "about 2 tokens\n\n- Claude Code loads it." in await editor.hover_text("AGENTS.md")


async def test_of_several_agents_one_that_reads_the_file_leads(repo, start):
    repo.lay_out(FILES, "--- CLAUDE.md\nHello\n--- GEMINI.md\n@a.md\n")
    editor = await start(markup="plaintext")
    assert "\n\n- Gemini CLI loads it." in await editor.hover_text("GEMINI.md")
    params = types.InlayHintParams(
        editor.document("GEMINI.md"), types.Range(types.Position(0, 0), types.Position(1, 0))
    )
    [hint] = await editor.request(types.TEXT_DOCUMENT_INLAY_HINT, params)
    assert hint.label.startswith("~")


async def test_pi_leads_where_it_left_a_trace(repo, start):
    repo.lay_out(FILES, "--- .pi/settings.json\n{}\n--- .codex/config.toml\n")
    editor = await start(markup="plaintext")
    assert await hints(editor) == [(0, 5, "~2 tokens")]
    assert "\n\n- Pi loads it." in await editor.hover_text("AGENTS.md")
