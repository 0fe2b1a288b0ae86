import sys

import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from agents_lsp.lsp.positions import path_of
from lsp.harness import place

CATALOG, ROUTING, SOURCE = "config/prompt/tools.jsonc", "config/prompt/routing.jsonc", "a.ts"
BUNDLE = """
--- package.json
{"pi": {"extensions": ["./a.ts"]}}
--- AGENTS.md
Use `deploy`, `quiet` and `read`, never `other`.
--- config/prompt/preamble.md
Prefer `deploy`.
--- a.ts
const QUIET = "quiet";
export default (pi) => {
  pi.registerTool({ name: "deploy", description: "Ships it.", promptSnippet: "Own line" });
  pi.registerTool({ name: QUIET, description: "Hush.", parameters: { name: 1 } });
  for (const name of ["db_get", "db_put", "db_drop"]) pi.registerTool({ name, promptSnippet: "Db" });
};
--- config/prompt/tools.jsonc
{
  // Reviewed.
  "read": { "inherit": true }, "bash": { "inherit": true },
  "edit": { "inherit": true }, "write": { "inherit": true },
  "deploy": { "snippet": "New   line", "guidelines": ["Ask first."] },
  "db_*": { "inherit": true },
  "db_drop": { "snippet": "" },
  "quiet": { "inherit": true }, // Stays.
}
--- config/prompt/routing.jsonc
[{ "text": "Careful.", "tools": ["deploy", "read", "nothing"] }]
"""


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(BUNDLE)
    return await start()


def text_of(editor, name):
    return editor.repo.path(name).read_bytes().decode()


def on(editor, name, word):
    before = text_of(editor, name).partition(word)[0]
    return before.count("\n"), len(before.rpartition("\n")[2]) + 1


async def hover(editor, name, word):
    found = await editor.hover(name, *on(editor, name, word))
    return found and found.contents.value


async def definitions(editor, name, word):
    """Each as its file, line and text."""
    params = types.DefinitionParams(editor.document(name), types.Position(*on(editor, name, word)))
    found = []
    for each in await editor.request(types.TEXT_DOCUMENT_DEFINITION, params) or ():
        target, (line, start, _, end) = editor.repo.snapshot().label(path_of(each.uri)), place(each)
        found.append((target, line, text_of(editor, target).splitlines()[line][start:end]))
    return found


async def test_every_mention_shows_the_own_wording_and_that_of_render(editor):
    text = await hover(editor, CATALOG, "deploy")
    effective, own = text.split("Its own wording")
    assert "snippet: New line\nguidelines:\n- Ask first.\ndescription: Ships it." in effective
    assert "snippet: Own line\nguidelines: (none)" in own
    assert "- deploy: New line\n" in editor.repo.run("render").stdout
    for name in (ROUTING, SOURCE, "AGENTS.md", "config/prompt/preamble.md"):
        assert await hover(editor, name, "deploy") == text
    assert await hover(editor, SOURCE, "registerTool") == text


async def test_hover_explains_what_the_wording_does_not(editor):
    for name, word, expected in [
        ("AGENTS.md", "quiet", "can call it, but it is absent from `<tools>`: it has no `promptSnippet`"),
        (SOURCE, "QUIET, ", "Hush."),
        (CATALOG, "db_drop", "`snippet` is blank"),
        (CATALOG, "db_*", "2 tools: `db_get` and `db_put`."),
        (SOURCE, "name, prompt", "3 tools"),
        ("AGENTS.md", "read", "there is no `pi` on the PATH"),
        (ROUTING, "nothing", "is no tool that reading the extensions shows"),
    ]:
        assert expected in await hover(editor, name, word)
    for name, word in [
        ("AGENTS.md", "other"),
        (SOURCE, "name: 1"),
        (SOURCE, "export"),
        (CATALOG, "Reviewed"),
    ]:
        assert await hover(editor, name, word) is None


async def test_hover_follows_unsaved_edits_an_invalid_folder_and_a_custom_prompt(repo, editor):
    editor.open(SOURCE, text_of(editor, SOURCE).replace("Own line", "Typed line"))
    editor.open(ROUTING, "[")
    editor.open(".pi/SYSTEM.md", repo.write(".pi/SYSTEM.md", "Mine.").read_text())
    text = await hover(editor, CATALOG, "deploy")
    assert "Typed line" in text and "New line" not in text
    assert "invalid at `config/prompt/routing.jsonc:1`" in text
    assert "`SYSTEM.md` replaces" in text


async def test_definition_goes_both_ways(editor):
    [(file, line, text)] = registration = await definitions(editor, CATALOG, "deploy")
    assert (file, line) == (SOURCE, 2) and "registerTool" in text
    for name in (ROUTING, "AGENTS.md"):
        assert await definitions(editor, name, "deploy") == registration
    for word in ("deploy", "registerTool"):
        assert await definitions(editor, SOURCE, word) == [(CATALOG, 4, '"deploy"')]
    assert await definitions(editor, SOURCE, "QUIET, ") == [(CATALOG, 7, '"quiet"')]
    assert await definitions(editor, SOURCE, "db_put") == [(CATALOG, 5, '"db_*"')]
    assert await definitions(editor, CATALOG, "db_*") == [(SOURCE, 4, '"db_get"'), (SOURCE, 4, '"db_put"')]
    assert await definitions(editor, ROUTING, "read") == [(CATALOG, 2, '"read"')]
    assert await definitions(editor, CATALOG, "read") == []


@pytest.mark.parametrize("asked_in", [SOURCE, CATALOG])
async def test_a_typed_tool_is_flagged_in_the_catalog_and_only_a_quick_fix_adds_it(repo, start, asked_in):
    repo.lay_out(BUNDLE).write(ROUTING, "[]")
    saved = repo.path(CATALOG).read_text().replace("\n  ", "\n\t").replace("\n", "\r\n")
    repo.write(CATALOG, saved)
    editor = await start(capabilities=client_capabilities("visual-studio-code"))
    source = text_of(editor, SOURCE)
    editor.open(CATALOG)
    editor.open(SOURCE)
    await editor.shows(CATALOG)
    typed = source.replace("  for", '  pi.registerTool({ name: "fresh" });\n  for')
    for text, codes in [(typed, ["unregistered-tool"]), (source, []), (typed, ["unregistered-tool"])]:
        editor.type(SOURCE, text)
        await editor.shows(CATALOG, *codes)

    async def actions(kind):
        where = types.Range(types.Position(0, 0), types.Position(99, 0))
        params = types.CodeActionParams(editor.document(asked_in), where, types.CodeActionContext([], [kind]))
        return await editor.request(types.TEXT_DOCUMENT_CODE_ACTION, params)

    assert not await actions("source.fixAll")
    [fix] = (each for each in await actions("quickfix") if each.title.startswith("Register"))
    assert not fix.is_preferred
    editor.apply(fix.edit)
    assert text_of(editor, CATALOG) == saved.replace(
        "Stays.\r\n", 'Stays.\r\n\t"fresh": { "inherit": true },\r\n'
    )
    await editor.shows(CATALOG)
    await editor.shows(SOURCE)


async def test_without_a_bundle_a_hover_loads_no_typescript_parser(repo, start):
    repo.lay_out(
        """
        --- AGENTS.md
        Use `deploy`.
        --- .pi/extensions/a.ts
        export default (pi) => pi.registerTool({ name: "deploy" });
        """
    )
    # Importing the parser would now fail, and the hover with it.
    script = "import sys; sys.modules['tree_sitter'] = None; import agents_lsp.__main__"
    editor = await start(command=(sys.executable, "-c", script, "serve"))
    for name in ("AGENTS.md", ".pi/extensions/a.ts"):
        assert await hover(editor, name, "deploy") is None
