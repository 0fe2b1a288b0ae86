"""Paths in backticks and in commands: hover, definition, links, and following a move."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agents_lsp.analysis.moves import rewrites_for
from agents_lsp.workspace.moves import Moves
from agents_lsp.workspace.snapshot import Reach
from lsp.harness import place
from lsp.test_rename import MOVES_FILES, prepare, rename, text, will_move

FILES = """
--- .git/
--- src/a.ts
first
second
--- src/index.ts
--- docs/guide.md
# One
## Two
--- web/package.json
{}
--- web/src/index.ts
--- web/src/page.ts
--- web/lib/notes.md
"""


async def test_a_path_that_resolves_has_hover_definition_and_a_link(repo, start):
    repo.lay_out(FILES)
    repo.write("AGENTS.md", "😀 `src/a.ts:2` `src/gone.ts` `src/` `cat docs/guide.md` `docs/guide.md#two`\n")
    editor = await start()
    hover = await editor.hover("AGENTS.md", 0, 4)
    assert place(hover) == (0, 3, 0, 11) and "first\nsecond" in hover.contents.value
    assert await editor.hover("AGENTS.md", 0, 18) is None
    assert "index.ts" in await editor.hover_text("AGENTS.md", 0, 31)
    document = editor.document("AGENTS.md")
    asked = types.DefinitionParams(document, types.Position(0, 4))
    [found] = await editor.request(types.TEXT_DOCUMENT_DEFINITION, asked)
    assert (found.uri, found.range.start.line) == (editor.uri("src/a.ts"), 1)
    links = await editor.request(types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkParams(document))
    guide = editor.uri("docs/guide.md")
    assert [each.target for each in links] == [editor.uri("src/a.ts") + "#L2", guide, guide + "#L2"]


async def test_hover_on_a_path_shows_no_secret(repo, start):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    repo.lay_out("--- .git/\n--- .env\nWORD=hunter2\n--- AGENTS.md\n`.env`\n`link.txt`\n`a.ts`\n")
    repo.path("link.txt").symlink_to(".env")
    repo.write("a.ts", f'connect("{token}")\n')
    editor = await start()
    shown = [await editor.hover_text("AGENTS.md", line, 2) for line in range(3)]
    assert "withheld" in shown[0] and "withheld" in shown[1] and "connect" in shown[2]
    assert not any("hunter2" in each or token in each for each in shown)


async def test_a_move_rewrites_paths_along_with_refs_and_links(repo, start):
    repo.lay_out(FILES)
    repo.write("AGENTS.md", "`docs/guide.md#two` @docs/guide.md [`docs/guide.md`](docs/guide.md)\r\n")
    editor = await start(capabilities=MOVES_FILES)
    editor.apply(await will_move(editor, {"docs": "文書"}))
    assert text(repo) == "`文書/guide.md#two` @文書/guide.md [`文書/guide.md`](文書/guide.md)\r\n"


async def test_renaming_a_path_moves_its_file_unless_the_text_could_not_follow(repo, start):
    repo.lay_out(FILES)
    repo.write("AGENTS.md", "`src/a.ts:2` `index.ts` `cat src/a.ts`\n")
    editor = await start(capabilities=MOVES_FILES)
    assert place(await prepare(editor, 3)) == (0, 1, 0, 9)
    with pytest.raises(JsonRpcException, match="cannot be written here"):
        await rename(editor, "a b.ts", character=31)
    editor.apply(await rename(editor, "lib/b.ts"))
    assert text(repo) == "`lib/b.ts:2` `index.ts` `cat lib/b.ts`\n"
    assert text(repo, "lib/b.ts") == "first\nsecond\n"
    editor.open("web/AGENTS.md", "`src/index.ts`\n")
    asked = types.PrepareRenameParams(editor.document("web/AGENTS.md"), types.Position(0, 2))
    with pytest.raises(JsonRpcException, match="several files"):
        await editor.request(types.TEXT_DOCUMENT_PREPARE_RENAME, asked)


ROOT, WEB, SKILL = "AGENTS.md", "web/AGENTS.md", ".agents/skills/ship/SKILL.md"
HEAD = "---\nname: ship\ndescription: Ships\n---\n"
MOVES = {
    "style": (ROOT, "`./src/a.ts:1` `/src/a.ts` `src/`", "src", "x", "`./x/a.ts:1` `/x/a.ts` `x/`"),
    "from the root": (WEB, "`src/a.ts`", "src/a.ts", "lib/b.ts", "`lib/b.ts`"),
    "from the folder": (WEB, "`src/page.ts`", "web/src", "web/app", "`app/page.ts`"),
    "upwards": (WEB, "`../src/a.ts`", "src", "lib", "`../lib/a.ts`"),
    "from a package": (ROOT, "# web\n`src/page.ts`", "web/src", "web/app", "# web\n`app/page.ts`"),
    "with its base": (ROOT, "In `web/`: `src/page.ts`", "web", "site", "In `site/`: `src/page.ts`"),
    "after cd": (ROOT, "`cd web && cat src/page.ts`", "web", "ui", "`cd ui && cat src/page.ts`"),
    "a block": (ROOT, "```sh\nnode src/a.ts\n```", "src", "x", "```sh\nnode x/a.ts\n```"),
    "a unique name": (WEB, "`lib/` has `notes.md`", "web/lib/notes.md", "web/lib/n.md", "`lib/` has `n.md`"),
    "the file leaves": (
        WEB,
        "`src/page.ts` `src/a.ts`",
        WEB,
        "docs/AGENTS.md",
        "`../web/src/page.ts` `src/a.ts`",
    ),
    "the file sinks": (WEB, "`src/page.ts` `./lib/`", WEB, "web/src/AGENTS.md", "`src/page.ts` `../lib/`"),
    "its folder moves": (
        WEB,
        "`src/page.ts` `../src/a.ts`",
        "web",
        "a/web",
        "`src/page.ts` `../../src/a.ts`",
    ),
    "the root's file moves": (ROOT, "`src/a.ts` `./src/a.ts`", ROOT, "docs/AGENTS.md", None),
    "a skill": (SKILL, HEAD + "`src/a.ts`", "src", "x", HEAD + "`x/a.ts`"),
    "two bases": (WEB, "`src/index.ts`", "web/src/index.ts", "web/src/main.ts", None),
    "a plain base": (WEB, "`./src/index.ts`", "web/src", "web/app", "`./app/index.ts`"),
    "a common name": (ROOT, "`src/` has `index.ts`", "src/index.ts", "src/main.ts", None),
    "missing or a pattern": (ROOT, "`src/gone.ts` `src/*.ts` src/a.ts", "src", "x", None),
    "a space": (ROOT, "`src/a.ts` `cat src/a.ts`", "src", "my src", "`my src/a.ts` `cat src/a.ts`"),
}


@pytest.mark.parametrize(("name", "before", "old", "new", "after"), MOVES.values(), ids=MOVES)
def test_a_path_follows_a_move_from_the_base_that_its_author_used(repo, name, before, old, new, after):
    repo.lay_out(FILES)
    repo.write(name, before)
    moves = Moves([(str(repo.path(old)), str(repo.path(new)))])
    rewrites = rewrites_for(repo.snapshot(Reach.MACHINE), moves)
    assert [each.text for each in rewrites] == ([after] if after else [])


@pytest.mark.parametrize(
    ("name", "template"),
    [
        (".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\nSee [it](mdc:src/{}).\n"),
        (".github/copilot-instructions.md", "See #file:../src/{}.\n"),
        (".gemini/commands/g.toml", 'prompt = "Review !{{cat src/{}}}"\n'),
    ],
)
async def test_a_move_rewrites_a_path_in_an_agents_own_notation(repo, start, name, template):
    repo.lay_out(FILES).write(name, template.format("a.ts"))
    editor = await start()
    editor.apply(await will_move(editor, {"src/a.ts": "src/b.ts"}))
    assert text(repo, name) == template.format("b.ts")
