"""The second estimate, for Chinese, Japanese and Korean text."""

import json

import pytest

from agents_lsp.syntax.tokens import cjk_tokens

CHINESE = "提交之前先运行测试。" * 40


@pytest.mark.parametrize("text", [CHINESE, "テストを実行します。" * 40, "테스트를먼저실행해요" * 40])
def test_each_script_gets_it(text):
    assert cjk_tokens(text) == 380


@pytest.mark.parametrize("text", ["", "Run the tests.", "Запустите тесты.", "Run the tests. " * 9 + "测试"])
def test_other_text_does_not(text):
    assert cjk_tokens(text) is None


def test_render_tells_it_beside_the_usual_count(repo):
    repo.write("CLAUDE.md", CHINESE)
    prompt = json.loads(repo.run("render", "--format", "json").stdout)
    assert prompt["tokens"] == -(-len(prompt["text"]) // 4) and prompt["exact"]
    assert any(f"closer to {prompt['tokens'] + 280} than" in note for note in prompt["notes"])
    assert "closer to 380 (CJK)" in repo.run("render", "--format", "outline").stdout


async def test_hover_tells_it(repo, start):
    repo.lay_out(f"--- AGENTS.md\n@a.md\n--- a.md\n{CHINESE}")
    editor = await start()
    assert "about 100 tokens · closer to 380" in await editor.hover_text("AGENTS.md")
