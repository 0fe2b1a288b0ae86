import json
import os

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agents_lsp.lsp.positions import path_of
from lsp.harness import CODECS, place

CATALOG, ROUTING, CONFIG = "config/prompt/tools.jsonc", "config/prompt/routing.jsonc", ".agents-lsp.toml"
# Each `TOOL` is a place of the tool `deploy`. Where `deploy` is spelled out, it is something else.
FILES = {
    "package.json": '{"pi": {"extensions": ["./a.ts"]}}',
    CONFIG: "[pi] # 😀\nforbid = ['old_name']\nsubagent_exclude_tools = [\n  'edit', 'TOOL', # Risky\n]\n",
    "AGENTS.md": "😀 `TOOL`, `` TOOL() `` and `read`, not `deploy_all`. @docs/a.md\n",
    "CLAUDE.md": "@AGENTS.md\n",
    "docs/a.md": "Then `TOOL`.\n",
    "config/prompt/subagent/agents/x.md": "é `TOOL`\n",
    "names.ts": "/* 😀 */ export const SHIP = 'TOOL' as const;\n",
    "a.ts": """import { SHIP } from "./names.ts";
const BASE = "base";
export default (pi) => {
  pi.registerTool({ name: SHIP });
  pi.registerTool({ name: `quiet` });
  for (const name of ["db_get", "db_put"]) pi.registerTool({ name });
  pi.registerTool({ name: BASE });
  pi.registerTool({ name: `${BASE}_two` });
  for (const name of Object.keys({ "keyed": 1 })) pi.registerTool({ name });
  pi.on("tool_call", (event) => {
    if (event.toolName !== "TOOL") pi.setActiveTools(["read", `TOOL`]);
    switch (event.toolName) { case "TOOL": return; }
  });
};
""",
    CATALOG: """{ /* 😀 */ "TOOL": { "snippet": "Ships" },
  "read": { "inherit": true }, "bash": { "inherit": true }, "edit": { "inherit": true },
  "write": { "inherit": true }, "db_*": { "inherit": true }, "base*": { "inherit": true },
  "keyed": { "inherit": true }, "mcp__x": { "inherit": true }, "quiet": { "inherit": true },
}
""",
    ROUTING: '[{ "text": "Careful 😀", "tools": ["TOOL", "read", "db_get"] }]\n',
}
PLACES = sorted(name for name, text in FILES.items() for _ in range(text.count("TOOL")))


def texts(tool, saved=str):
    return {name: saved(text.replace("TOOL", tool)) for name, text in FILES.items()}


def lay_out(repo, files, folder=""):
    for name, text in files.items():
        repo.write(folder + name, "").write_bytes(text.encode())


def text_of(editor, name):
    return editor.repo.path(name).read_bytes().decode()


def at(editor, name, word):
    lines = text_of(editor, name).removeprefix("\ufeff").partition(word)[0].split("\n")
    codec, unit = CODECS[editor.capabilities.position_encoding]
    return editor.document(name), types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // unit)


async def references(editor, name, word, declaration=True):
    """Each as its file and text."""
    document, position = at(editor, name, word)
    params = types.ReferenceParams(types.ReferenceContext(declaration), document, position)
    found = []
    for each in await editor.request(types.TEXT_DOCUMENT_REFERENCES, params):
        target, (line, start, _, end) = editor.repo.snapshot().label(path_of(each.uri)), place(each)
        found.append((target, text_of(editor, target).splitlines()[line][start:end]))
    return sorted(found)


async def prepare(editor, name, word):
    params = types.PrepareRenameParams(*at(editor, name, word))
    return await editor.request(types.TEXT_DOCUMENT_PREPARE_RENAME, params)


async def rename(editor, name, word, new):
    return await editor.request(types.TEXT_DOCUMENT_RENAME, types.RenameParams(*at(editor, name, word), new))


async def refusal(request):
    with pytest.raises(JsonRpcException) as caught:
        await request
    assert caught.value.code == types.LSPErrorCodes.RequestFailed
    return caught.value.message


def findings(repo):
    found = json.loads(repo.run("check", "--format", "json").stdout)["findings"]
    return [(each["path"], each["rule"]) for each in found]


@pytest.fixture
async def editor(repo, start):
    lay_out(repo, texts("deploy"))
    return await start()


async def test_every_place_leads_to_all_the_others(editor):
    everywhere = [(name, "deploy") for name in PLACES]
    for name, word in [*everywhere, ("a.ts", "SHIP })"), ("a.ts", "registerTool")]:
        assert await references(editor, name, word) == everywhere, name
    uses = [each for each in everywhere if each[0] != "names.ts"]
    assert await references(editor, CATALOG, "deploy", declaration=False) == uses


async def test_hover_knows_an_exclusion_and_a_use_in_the_source(editor):
    for name in (CONFIG, "a.ts"):
        position = at(editor, name, "deploy")[1]
        assert "Subagents do not get it" in await editor.hover_text(name, position.line, position.character)


async def test_references_serve_built_in_tools_and_globs_and_still_files(editor):
    reads = await references(editor, ROUTING, "read")
    assert reads == [(name, "read") for name in ("AGENTS.md", "a.ts", ROUTING, CATALOG)]
    covered = [("a.ts", "db_get"), ("a.ts", "db_put"), (ROUTING, "db_get"), (CATALOG, "db_*")]
    assert await references(editor, CATALOG, "db_*") == covered
    assert await references(editor, "docs/a.md", "Then") == [("AGENTS.md", "@docs/a.md")]


async def test_every_place_starts_the_same_rename(editor):
    expected = await rename(editor, CATALOG, "deploy", "ship")
    for name in set(PLACES):
        offered, start = await prepare(editor, name, "deploy"), at(editor, name, "deploy")[1]
        assert (offered.placeholder, offered.range.start) == ("deploy", start)
        assert offered.range.end.character == start.character + len("deploy")
        assert await rename(editor, name, "deploy", "ship") == expected
    assert (await prepare(editor, "a.ts", "name: SHIP")).placeholder == "deploy"
    assert await prepare(editor, "a.ts", "SHIP })") is None
    assert await prepare(editor, "AGENTS.md", "deploy_all") is None
    assert await rename(editor, CATALOG, "deploy", "deploy") is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_a_rename_changes_only_the_name_and_adds_no_finding(repo, start, encoding):
    def saved(text):
        return "\ufeff" * ('"pi"' not in text) + text.replace("\n", "\r\n")

    lay_out(repo, texts("deploy", saved))
    before, editor = findings(repo), await start(encoding=encoding)
    editor.open("names.ts")
    editor.apply(await rename(editor, CONFIG, "deploy", "ship-it"))
    assert {name: text_of(editor, name) for name in FILES} == texts("ship-it", saved)
    assert findings(repo) == before
    assert "- ship-it: Ships\n" in repo.run("render", "--host", "pi").stdout


async def test_unsaved_and_git_ignored_files_count(repo, editor):
    lay_out(repo, {".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": "`deploy`\n"})
    editor.open("docs/a.md", "New.\n\n`deploy` `deploy`\n")
    editor.apply(await rename(editor, CATALOG, "deploy", "ship"))
    assert text_of(editor, "docs/a.md") == "New.\n\n`ship` `ship`\n"
    assert text_of(editor, "CLAUDE.local.md") == "`ship`\n"


async def test_the_word_is_left_and_named_where_it_may_mean_something_else(repo, editor):
    editor.open("docs/a.md", "```\n`deploy`\n```\nWe deploy daily.\n")
    editor.open("names.ts", text_of(editor, "names.ts") + "const label = 'deploy';\n")
    editor.apply(await rename(editor, CATALOG, "deploy", "ship"))
    assert text_of(editor, "names.ts").endswith("'ship' as const;\nconst label = 'deploy';\n")
    assert "`names.ts:2`, `docs/a.md:2` and `docs/a.md:4`" in editor.client.messages.pop().message


async def test_what_cannot_be_renamed_is_refused_before_a_name_is_asked_for(editor):
    for name, word, reason in [
        (CATALOG, "read", "built into Pi"),
        (CATALOG, "mcp__x", "No source in this bundle shows"),
        (CATALOG, "db_*", "is a glob"),
        ("a.ts", "_two", "is computed at `a.ts:8`"),
        (CATALOG, "keyed", "is computed at `a.ts:9`"),
        ("a.ts", "registerTool({ name })", "registers `db_get` and `db_put`"),
    ]:
        assert reason in await refusal(prepare(editor, name, word))
        assert reason in await refusal(rename(editor, name, word, "other"))


async def test_a_name_that_cannot_be_right_is_refused(editor):
    for name, word, new, reason in [
        *((CATALOG, "deploy", new, "no name for a tool") for new in ("", "a b", 'a"', "é", "a*", "x" * 65)),
        (CATALOG, "deploy", "quiet", "a tool `quiet` already"),
        (CATALOG, "deploy", "grep", "a tool `grep` already"),
        (CATALOG, "deploy", "mcp__x", "an entry `mcp__x` already"),
        (CATALOG, "deploy", "old_name", "would report `forbidden-text`"),
        (ROUTING, "db_get", "fetch", "`db_*` in `config/prompt/tools.jsonc` would no longer apply"),
        ("a.ts", 'base"', "base1", "`base_two`"),
    ]:
        assert reason in await refusal(rename(editor, name, word, new))
    editor.apply(await rename(editor, ROUTING, "db_get", "db_fetch"))
    assert '["db_fetch", "db_put"]' in text_of(editor, "a.ts")


async def test_a_file_that_cannot_be_updated_stops_the_rename(repo, editor):
    for name in (ROUTING, CONFIG):
        editor.open(name, "[ [")
        assert f"Mend the error at `{name}:1`" in await refusal(rename(editor, CATALOG, "deploy", "ship"))
        editor.close(name)
    repo.path("names.ts").chmod(0o444)
    assert "`names.ts` names the tool and cannot be updated" in await refusal(
        rename(editor, CATALOG, "deploy", "ship")
    )


async def test_a_file_with_several_names_is_edited_once(repo, start):
    lay_out(repo, texts("deploy"))
    os.link(repo.path("docs/a.md"), repo.path("config/prompt/preamble.md"))
    repo.path("config/prompt/linked.md").symlink_to(repo.path("docs/a.md"))
    editor = await start()
    editor.apply(await rename(editor, CATALOG, "deploy", "go"))
    assert text_of(editor, "docs/a.md") == "Then `go`.\n"


async def test_a_rename_reaches_the_bundles_that_share_the_source_and_no_others(repo, start):
    files = texts("deploy")
    for folder in ("one/", "two/", "other/"):
        lay_out(repo, files, folder)
    repo.write("two/names.ts", "export { SHIP } from '../one/names.ts';\n")
    editor = await start()
    editor.apply(await rename(editor, "two/" + CATALOG, "deploy", "ship"))
    for folder, tool in [("one/", "ship"), ("two/", "ship"), ("other/", "deploy")]:
        for name in FILES.keys() - {"names.ts"}:
            assert text_of(editor, folder + name) == texts(tool)[name]


async def test_an_exclusion_that_serves_two_tools_stops_the_rename(repo, start):
    files = texts("deploy")
    repo.write(CONFIG, files.pop(CONFIG))
    for folder in ("one/", "two/"):
        lay_out(repo, files, folder)
    editor = await start()
    assert "another tool" in await refusal(rename(editor, "one/" + CATALOG, "deploy", "ship"))


async def test_a_recorded_tool_of_a_package_has_references_and_no_rename(repo, start):
    manifest = {"dependencies": {"web": "1.0.0"}, "pi": {"extensions": ["./node_modules/web/index.ts"]}}
    record = {"version": 1, "packages": [{"name": "web", "version": "1.0.0", "tools": ["fetch"]}]}
    files = {"package.json": json.dumps(manifest), ".agents-lsp.tools.json": json.dumps(record)}
    lay_out(repo, {**files, CATALOG: '{"fetch": {"inherit": true}}', "AGENTS.md": "`fetch`"})
    editor = await start()
    assert await references(editor, CATALOG, "fetch") == [("AGENTS.md", "fetch"), (CATALOG, "fetch")]
    assert "belongs to the package `web`" in await refusal(prepare(editor, "AGENTS.md", "fetch"))
