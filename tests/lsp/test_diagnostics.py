import json
import sys

import pytest

from lsp.harness import place
from repository import PI_EXPANDS

BROKEN = "@gone.md\n"


async def test_unopened_files_get_the_findings_of_check(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@gone.md @docs/a.md\n--- docs/a.md\n[x](no.md)\n```\n@b.md\n")
    repo.write("my 包 #1/AGENTS.md", "😀 @also.md\r\n<!-- agents-lsp: ignore secret-ref -->\r\n")
    editor = await start()
    assert len(await editor.agrees_with_check()) == 5
    assert (await editor.shows("AGENTS.md", "missing-ref"))[0].source == "agents-lsp"


async def test_diagnostics_follow_the_buffer_and_return_to_the_disk_on_close(repo, start):
    repo.write("AGENTS.md", BROKEN)
    editor = await start()
    editor.open("AGENTS.md", "Fine.\n")
    await editor.shows("AGENTS.md")
    editor.type("AGENTS.md", "@a.md @b.md\n")
    await editor.shows("AGENTS.md", "missing-ref", "missing-ref")
    editor.close("AGENTS.md")
    await editor.shows("AGENTS.md", "missing-ref")


async def test_an_unsaved_file_of_any_type_mends_a_ref(repo, start):
    repo.write("AGENTS.md", "@./new.ts\n")
    editor = await start()
    await editor.shows("AGENTS.md", "missing-ref")
    editor.open("new.ts", "export {};\n")
    await editor.shows("AGENTS.md")


async def test_an_imported_file_is_checked_only_while_it_is_imported(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@docs/a.md\n--- docs/a.md\nFine.\n")
    editor = await start()
    editor.open("AGENTS.md")
    editor.open("docs/a.md", "[x](no.md)\n")
    await editor.shows("docs/a.md", "broken-link")
    editor.type("AGENTS.md", "Nothing.\n")
    await editor.shows("docs/a.md")


@pytest.mark.parametrize(
    ("encoding", "column", "bom"), [("utf-8", 11, 3), ("utf-16", 5, 1), ("utf-32", 4, 1)]
)
async def test_positions_are_in_the_agreed_encoding(repo, start, encoding, column, bom):
    editor = await start(encoding=encoding)
    assert editor.capabilities.position_encoding == encoding
    editor.open("AGENTS.md", "\ufeff😀日本 @a.md\r\nx\f\u2028y\r\n😀日本 @b.md\r\n")
    found = await editor.shows("AGENTS.md", "missing-ref", "missing-ref")
    assert [*map(place, found)] == [(0, column + bom, 0, column + bom + 5), (2, column, 2, column + 5)]
    assert place(await editor.hover("AGENTS.md", 2, column)) == place(found[1])
    assert await editor.hover("AGENTS.md", 2, column - 1) is None
    assert await editor.hover("AGENTS.md", 99, 99) is None


async def test_folders_come_and_go(repo, start):
    for name in "abc":
        repo.write(f"{name}/AGENTS.md", BROKEN)
    editor = await start(folders=["a", "b"])
    await editor.shows("a/AGENTS.md", "missing-ref")
    await editor.shows("b/AGENTS.md", "missing-ref")
    editor.change_folders(added=["c"], removed=["a"])
    await editor.shows("c/AGENTS.md", "missing-ref")
    await editor.shows("a/AGENTS.md")


async def test_a_subfolder_of_a_repository_shows_its_own_files_and_open_ones(repo, start):
    repo.git("init")
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@gone.md\n--- a.md\n--- sub/AGENTS.md\n@../a.md @no.md\n")
    editor = await start(folders=["sub"])
    await editor.shows("sub/AGENTS.md", "missing-ref")
    assert repo.path("AGENTS.md") not in editor.diagnostics
    editor.open("AGENTS.md")
    await editor.shows("AGENTS.md", "missing-ref")
    editor.close("AGENTS.md")
    await editor.shows("AGENTS.md")


async def test_a_folder_of_clones_stands_for_them_all(repo, start):
    repo.write("one/AGENTS.md", BROKEN)
    repo.git("init", "one")
    await (await start()).shows("one/AGENTS.md", "missing-ref")


@pytest.mark.parametrize("name", ["AGENTS.md", "~/.pi/agent/AGENTS.md"])
async def test_a_lone_file_is_checked_and_watched(repo, start, name):
    folder = repo.write(name, "@docs/gone.md\n").parent
    editor = await start(folders=[])
    editor.open(name)
    await editor.shows(name, "missing-ref")
    repo.write(str(folder / "docs/gone.md"), "Here.\n")
    await editor.shows(name)


async def test_links_show_diagnostics_under_the_names_that_the_client_uses(repo, start):
    repo.lay_out("--- AGENTS.md\n@gone.md\n--- CLAUDE.md -> AGENTS.md\n")
    link = repo.root.parent / "link"
    link.symlink_to(repo.root)
    editor = await start(folders=[link])
    await editor.shows(link / "AGENTS.md", "missing-ref")
    editor.open(link / "CLAUDE.md")
    await editor.shows(link / "CLAUDE.md", "missing-ref")
    editor.type(link / "CLAUDE.md", "Fine.\n")
    await editor.shows(link / "AGENTS.md")
    assert set(editor.diagnostics) == {link / "AGENTS.md", link / "CLAUDE.md"}


async def test_a_bad_config_is_marked_and_a_good_one_applies_unsaved(repo, start):
    repo.lay_out("--- AGENTS.md\n@gone.md\n--- .agents-lsp.toml\n\nhots = []\n")
    editor = await start()
    assert place((await editor.shows(".agents-lsp.toml", "invalid-config"))[0])[0] == 1
    await editor.shows("AGENTS.md", "missing-ref")
    editor.open(".agents-lsp.toml", 'rules = { missing-ref = "off" }\n')
    await editor.shows(".agents-lsp.toml")
    await editor.shows("AGENTS.md")


async def test_a_failing_rule_is_reported_once_and_the_others_go_on(repo, start):
    script = (
        "import agents_lsp.rules.files.broken_link as module, agents_lsp.lsp.main as main\n"
        "module.broken_link = module.broken_link._replace(check=lambda *_: 1 / 0)\n"
        "raise SystemExit(main.run(None))"
    )
    repo.lay_out("--- AGENTS.md\n@gone.md\n--- a/AGENTS.md\n@no.md\n")
    editor = await start(command=(sys.executable, "-c", script))
    await editor.shows("a/AGENTS.md", "missing-ref")
    await editor.until(lambda: len(editor.client.log_messages), 2)
    assert "broken-link" in editor.client.messages.pop().message


async def test_a_tool_typed_into_an_extension_is_marked_there_and_in_the_prompt_folder(repo, start):
    repo.lay_out(
        '--- package.json\n{"pi": {"extensions": ["index.ts"]}}\n--- index.ts\nexport default () => {};\n',
    )
    inherited = {name: {"inherit": True} for name in ("read", "bash", "edit", "write")}
    repo.write("config/prompt/tools.jsonc", json.dumps(inherited))
    editor = await start()
    editor.open("index.ts", 'export default (pi) => { pi.registerTool({ name: "deploy" }); };\n')
    await editor.shows("index.ts", "unregistered-tool")
    await editor.shows("config/prompt/tools.jsonc", "unregistered-tool")
    editor.open("config/prompt/tools.jsonc", json.dumps({**inherited, "deploy": {"inherit": True}}))
    await editor.shows("index.ts")


async def test_settings_are_checked_as_they_are_typed(repo, start):
    repo.write(".gemini/settings.json", "{}")
    editor = await start()
    editor.open(".gemini/settings.json", '{"context":')
    await editor.shows(".gemini/settings.json", "invalid-settings")
    editor.type(".gemini/settings.json", '{"context": {}}')
    await editor.shows(".gemini/settings.json")
