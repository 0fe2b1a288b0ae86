import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

BUNDLE = """
--- package.json
{"pi": {"extensions": ["./a.ts"]}}
--- a.ts
export default (pi) => {
  pi.registerTool({ name: "deploy", description: "Ships it." });
  pi.registerTool({ name: "undo$" });
  pi.on("before_agent_start", (event) => { event.systemPromptOptions.sections.policy = "Be brief."; });
};
--- config/prompt/tools.jsonc
{ "remote": { "inherit": true }, "mcp__*": { "inherit": true } }
"""
ENTRY_KEYS = ["inherit", "snippet", "guidelines", "description"]


async def complete(editor, name, draft):
    """`|` is the cursor."""
    before, after = draft.split("|")
    editor.close(name)
    editor.open(name, before + after)
    line = before.rpartition("\n")[2]
    position = types.Position(before.count("\n"), len(line.encode("utf-16-le")) // 2)
    params = types.CompletionParams(editor.document(name), position)
    found = await editor.request(types.TEXT_DOCUMENT_COMPLETION, params)
    return {item.label: item for item in found.items} if found else {}


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(BUNDLE)
    item = types.ClientCompletionItemOptions(documentation_format=[types.MarkupKind.PlainText])
    abilities = types.TextDocumentClientCapabilities(
        completion=types.CompletionClientCapabilities(completion_item=item),
        publish_diagnostics=types.PublishDiagnosticsClientCapabilities(related_information=True),
    )
    return await start(capabilities=types.ClientCapabilities(text_document=abilities))


async def test_each_place_offers_its_own_words_less_those_that_are_there(editor):
    for file, draft, expected in [
        ("tools", '{ "read": { | } }', ENTRY_KEYS),
        ("tools", '{ "tools": { "read": { "|', ENTRY_KEYS),
        ("tools", '{ "read": { "promptSnippet": "x", "|", "inherit": true } }', ENTRY_KEYS[2:]),
        ("tools", '{ "tools": { "snippet": "A tool named tools", "inherit": true, | } }', ENTRY_KEYS[2:]),
        ("tools", '{ "read": { "inherit": | } }', ["true", "false"]),
        ("tools", '{ "read": { "snippet": "|" } }', []),
        ("tools", '{ "tools": {}, | }', []),
        ("tools", '{ // "|\n}', []),
        ("tools", "{ /* | */ }", []),
        ("tools", '{ "read"| }', []),
        ("tools", "{} |", []),
        ("tools", "|", []),
        ("routing", "{|}", ["rules"]),
        ("routing", '[{ "text": "a // b", | }]', ["scope", "tools"]),
        ("routing", '{ "rules": ["a", { "te|', ["text", "scope", "tools"]),
        ("routing", '[{ "scope": "|" }]', ["main", "subagent"]),
        ("routing", '{ "rules": [{ "scope": |\n "text": "a" }] }', ["main", "subagent"]),
        ("routing", '["|"]', []),
        ("sections", '{ |, "order": [] }', ["subagentExclude"]),
    ]:
        assert list(await complete(editor, f"config/prompt/{file}.jsonc", draft)) == expected, draft


async def test_names_of_tools_and_sections(editor):
    for file, draft, offered, withheld in [
        ("routing", '[{ "tools": ["read", "|"] }]', {"deploy", "bash", "remote"}, {"read", "mcp__*"}),
        ("tools", "{|}", {"deploy", "read", "grep", "tools"}, {"inherit"}),
        ("tools", '{ "tools": { "read": {}, "|', {"deploy", "bash"}, {"read", "tools"}),
        ("tools", '{ "de|, "read": {} }', {"deploy"}, {"read", "tools"}),
        ("tools", '{ "de|ploy": {} }', {"deploy"}, set()),
        ("tools", '{\n  "read": { "inherit": true,\n  "|\n  "bash": {}\n}', {"deploy"}, {"read", "bash"}),
        ("sections", '{ "order": [|, "rules"] }', {"tools", "tool_routing", "policy"}, {"rules", "preamble"}),
        ("sections", '{ "order": ["mine"], "subagentExclude": ["|', {"mine", "skills"}, set()),
    ]:
        found = set(await complete(editor, f"config/prompt/{file}.jsonc", draft))
        assert offered <= found and not withheld & found, draft


async def test_accepting_an_item_leaves_valid_text(repo, editor):
    for file, draft, label, result in [
        ("tools", '{ "de|" }', "deploy", '{ "deploy": {  } }'),
        ("tools", '{ "de| }', "deploy", '{ "deploy": {  } }'),
        ("tools", "\ufeff{ /* 😀 */ de|p }", "deploy", '\ufeff{ /* 😀 */ "deploy": {  } }'),
        ("tools", '{ "d|x": { "inherit": true } }', "deploy", '{ "deploy": { "inherit": true } }'),
        ("tools", '{"a": {} // b\r\n|\r\n"c": {}}', "ls", '{"a": {}, // b\r\n"ls": {  },\r\n"c": {}}'),
        ("tools", '{ "a": {}| }', "ls", '{ "a": {}, "ls": {  } }'),
        ("tools", '{ "a": { in| } }', "inherit", '{ "a": { "inherit": true } }'),
        ("routing", '[{ "scope": m| }]', "main", '[{ "scope": "main" }]'),
        ("sections", '{ "order": ["|, "rules"] }', "cwd", '{ "order": ["cwd", "rules"] }'),
    ]:
        name = f"config/prompt/{file}.jsonc"
        repo.write(name, "")
        item = (await complete(editor, name, draft))[label]
        editor.apply_to(editor.uri(name), [item.text_edit, *(item.additional_text_edits or ())])
        assert repo.path(name).read_bytes().decode() == result


async def test_a_client_with_snippets_gets_the_cursor_inside_the_value(repo, start):
    repo.lay_out(BUNDLE)
    editor = await start(capabilities=client_capabilities("visual-studio-code"))
    found = await complete(editor, "config/prompt/tools.jsonc", '{ "|" }')
    assert found["undo$"].text_edit.new_text == '"undo\\$": { $0 }'
    assert found["deploy"].filter_text == '"deploy"'
    assert "Ships it." in found["deploy"].documentation.value


async def test_files_of_the_same_name_elsewhere_get_nothing(repo, start):
    repo.lay_out("--- AGENTS.md\n--- config/prompt/tools.jsonc\n--- tools.jsonc\n")
    editor = await start()
    for name in ("config/prompt/tools.jsonc", "tools.jsonc"):
        assert await complete(editor, name, "{|}") == {}
