"""Hover, the inlay hint, the lens, the outline and `render` give one figure for each host and source."""

import random
import re

import pytest
from lsprotocol import types

from agents_lsp.analysis.cost import outline
from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace.snapshot import Reach

ENTRY_FILES = {"pi": "AGENTS.md", "claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}
READING_HOSTS = ("claude", "gemini")
COMMENT = "<!--\n" + "A note for people only.\n" * 170 + "-->\n"
PIECES = ("Be brief.\n", "\n\n", "  \n", COMMENT, "见 😀 文档\n", "a <!-- b --> c\r\n", "x" * 41 + "\n")
OPENINGS = ("", "", "\ufeff", "---\ntitle: Some notes\n---\n", "\n\n")
WHOLE_FILE = types.Range(types.Position(0, 0), types.Position(99, 0))


def figures(text):
    """The file's own tokens, and those with its imports."""
    own, total = re.search(r"([\d,]+) tokens?(?:, ([\d,]+) with its imports)?", text).groups()
    return int(own.replace(",", "")), int((total or own).replace(",", ""))


async def hints(editor, name):
    params = types.InlayHintParams(editor.document(name), WHOLE_FILE)
    return [hint.label for hint in await editor.request(types.TEXT_DOCUMENT_INLAY_HINT, params)]


def outline_nodes(node):
    for child in node.children:
        yield child.label, child
        yield from outline_nodes(child)


def rendered_tokens(prompt, path):
    segments = [each for each in prompt["segments"] if each["path"] == str(path)]
    tokens = estimate_tokens("".join(prompt["text"][each["start"] : each["end"]] for each in segments))
    assert len(segments) > 1 or [tokens] == [each["tokens"] for each in segments]
    return tokens


@pytest.mark.parametrize("host", ENTRY_FILES)
async def test_every_view_gives_the_same_tokens(repo, start, host):
    repo.write(".agents-lsp.toml", f'hosts = ["{host}"]\npi.refs = "all"\n')
    entry, editor = ENTRY_FILES[host], await start()
    for seed in range(12):
        rng, folder = random.Random(seed), f"p{seed}"
        for name in ("a", "b", "c", "a2", "b2", "c2"):
            body = "".join(rng.choices(PIECES, k=rng.randrange(5))) + "\nText.\n"
            onward = f"\n@{name}2.md and more\n" * (len(name) == 1 and rng.random() < 0.4)
            repo.write(f"{folder}/{name}.md", rng.choice(OPENINGS) + body + onward)
        name = f"{folder}/{entry}"
        repo.write(name, "@a.md\n@b.md\n@c.md\n" + rng.choice(PIECES))
        editor.open(name)
        prompt = await editor.execute("agentsLsp.renderPrompt", {"uri": editor.uri(name), "host": host})
        snap = repo.snapshot(Reach.MACHINE)
        root = outline(snap, render_prompt(snap, str(repo.path(folder)), host, RenderOptions()).parts)
        lens, *later = await editor.request(
            types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(editor.document(name))
        )
        assert figures(lens.command.title)[0] == prompt["tokens"] == root.tokens
        # These two also send the file to a start at the root, once a file beside it is read.
        assert ["from the root" in each.command.title for each in later] == [True] * (host in READING_HOSTS)
        nodes, labels = dict(outline_nodes(root)), await hints(editor, name)
        if host == "codex":
            assert labels == ["not loaded"] * 3
            assert nodes[name].tokens == rendered_tokens(prompt, repo.path(name))
            continue
        for line, (stem, label) in enumerate(zip("abc", labels, strict=True)):
            node = nodes[f"{folder}/{stem}.md"]
            own = rendered_tokens(prompt, repo.path(node.label))
            total = own + sum(rendered_tokens(prompt, repo.path(each.label)) for each in node.children)
            assert figures(await editor.hover_text(name, line)) == figures(label) == (own, total), seed
            # The outline rounds once for a file and its imports together.
            assert total - len(node.children) <= node.tokens <= total


async def test_a_comment_costs_claude_nothing_in_any_view(repo, start):
    repo.lay_out("--- CLAUDE.md\n@a.md\n")
    repo.write("a.md", "Be brief\n\n" + COMMENT)
    editor = await start()
    assert "4.0 KiB · about 2 tokens" in await editor.hover_text("CLAUDE.md")
    assert await hints(editor, "CLAUDE.md") == ["~2 tokens"]
    prompt = await editor.execute("agentsLsp.renderPrompt", {"uri": editor.uri("CLAUDE.md")})
    assert rendered_tokens(prompt, repo.path("a.md")) == 2
    assert prompt["tokens"] < 20
    assert re.search(r"a\.md +~2 ", repo.run("render", "--format", "outline").stdout)


async def test_hosts_that_differ_each_have_their_figure(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- CLAUDE.md\n@AGENTS.md\n--- GEMINI.md\n@AGENTS.md\n")
    repo.write(".agents-lsp.toml", 'hosts = ["claude", "gemini"]\n')
    repo.write("a.md", "Be brief\n\n" + COMMENT)
    editor = await start()
    assert await hints(editor, "AGENTS.md") == ["~2 tokens (Gemini CLI: ~1,025)"]
    assert "- Gemini CLI loads it. It sends about 1,025 tokens." in await editor.hover_text("AGENTS.md")
