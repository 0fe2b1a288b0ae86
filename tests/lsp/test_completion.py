import pytest
from lsprotocol import types

from repository import PI_EXPANDS

FILES = """
--- .gitignore
dist/
*.local.md
--- .env
--- dist/style.md
--- docs/style.local.md
--- docs/server.key
--- docs/style.md
# Style 😀
--- docs/my notes.md
--- docs/deep/规则.md
--- my docs/a.md
--- README
"""


async def complete(editor, text, name="AGENTS.md"):
    """`§` is the cursor. Returns the items by label."""
    before = text.partition("§")[0].split("\n")
    editor.open(name, text.replace("§", ""))
    position = types.Position(len(before) - 1, len(before[-1].encode("utf-16-le")) // 2)
    params = types.CompletionParams(editor.document(name), position)
    found = await editor.request(types.TEXT_DOCUMENT_COMPLETION, params)
    return {item.label: item for item in found.items} if found else {}


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(PI_EXPANDS, FILES, "--- AGENTS.md\n").write("docs/logo.png", b"\x89PNG\0\0\0\rIHDR")
    return await start(encoding="utf-16")


async def test_a_folder_at_a_time_without_ignored_files_or_secrets(editor):
    top = await complete(editor, "@§")
    assert set(top) == {"docs/", "my docs/", "README", ".gitignore", ".agents-lsp.toml"}
    inside = await complete(editor, "@docs/§")
    assert list(inside) == ["docs/my notes.md", "docs/style.md", "docs/deep/"]
    assert inside["docs/style.md"].detail == "~3 tokens"
    assert "# Style 😀" in inside["docs/style.md"].documentation.value


@pytest.mark.parametrize(
    ("text", "label", "result"),
    [
        ("😀\r\n😀 见 @dsty§\r\n", "docs/style.md", "😀\r\n😀 见 @docs/style.md\r\n"),
        ("@规§", "docs/deep/规则.md", "@docs/deep/规则.md"),
        ("See @notes§ now", "docs/my notes.md", 'See @"docs/my notes.md" now'),
        ('@"my docs/§"', "my docs/a.md", '@"my docs/a.md"'),
        ('@"my docs/"§', "my docs/a.md", '@"my docs/a.md"'),
        ("@READ§", "README", "@./README"),
        ("(@sty§).", "docs/style.md", "( @docs/style.md )."),
        ("@docs/s§ytle.md now", "docs/style.md", "@docs/style.md now"),
    ],
)
async def test_what_is_inserted_loads(repo, editor, text, label, result):
    item = (await complete(editor, text))[label]
    editor.apply_to(editor.uri("AGENTS.md"), [item.text_edit, *(item.additional_text_edits or ())])
    assert repo.path("AGENTS.md").read_bytes().decode() == result
    assert repo.findings() == []


async def test_matches_elsewhere_are_spelled_from_the_file(repo, editor):
    repo.write("pkg/AGENTS.md", "")
    assert list(await complete(editor, "@style§", "pkg/AGENTS.md")) == ["../docs/style.md"]
    assert list(await complete(editor, "@§", "pkg/AGENTS.md")) == ["../"]


@pytest.mark.parametrize("text", ["pat@§", "`@do§`", "```\n@§\n```", "no sign§", "@a.md and§"])
async def test_nothing_where_no_ref_is_being_typed(editor, text):
    assert await complete(editor, text) == {}


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("CLAUDE.md", {"my\\ notes.md", "./规则.md"}),
        ("GEMINI.md", {"a.mdx", "./规则.md"}),
    ],
)
async def test_only_what_the_host_loads_is_offered_in_its_own_spelling(repo, start, name, written):
    repo.lay_out(f"--- {name}\n--- a.mdx\nA\n--- my notes.md\nN\n--- 规则.md\nR\n")
    items = await complete(await start(), "@§", name)
    assert {item.text_edit.new_text for item in items.values()} == written
