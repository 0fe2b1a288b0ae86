import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from repository import PI_EXPANDS

EVERYWHERE = types.Range(types.Position(0, 0), types.Position(99, 0))


async def actions(editor, name="AGENTS.md", where=EVERYWHERE, only=None):
    params = types.CodeActionParams(editor.document(name), where, types.CodeActionContext([], only))
    return {each.title: each for each in await editor.request(types.TEXT_DOCUMENT_CODE_ACTION, params)}


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(PI_EXPANDS, "--- docs/style.md\n--- docs/my 笔记.md\n--- v1.2/a.md\n--- AGENTS.md\n")
    return await start(capabilities=client_capabilities("visual-studio-code"))


@pytest.mark.parametrize(
    ("written", "title", "mended"),
    [
        ("@docs/Style.md", "Write `@docs/style.md`", "@docs/style.md"),
        ("@docs/stlye.md", "Write `@docs/style.md`", "@docs/style.md"),
        ("@docs/my 笔记.md", 'Write `@"docs/my 笔记.md"`', '@"docs/my 笔记.md"'),
        ("@docs/style.md,", "Set `@docs/style.md` apart with a space", "@docs/style.md ,"),
        ("@v1.2", "Put it in backticks", "`@v1.2`"),
        ("@new/file.md", "Create `new/file.md`", "@new/file.md"),
    ],
)
async def test_a_quick_fix_clears_its_finding(repo, editor, written, title, mended):
    editor.open("AGENTS.md", f"x\r\n😀 {written} y\r\n")
    action = (await actions(editor))[title]
    await editor.shows("AGENTS.md", action.diagnostics[0].code)
    editor.apply(action.edit)
    await editor.shows("AGENTS.md")
    if written != mended:
        assert repo.path("AGENTS.md").read_bytes().decode() == f"x\r\n😀 {mended} y\r\n"


async def test_fix_all_leaves_the_guesses(repo, editor):
    editor.open("AGENTS.md", "@docs/Style.md\n@docs/stlye.md\n@docs/my 笔记.md\n")
    [action] = (await actions(editor, only=["source.fixAll"])).values()
    editor.apply(action.edit)
    assert (
        repo.path("AGENTS.md").read_bytes().decode() == '@docs/style.md\n@docs/stlye.md\n@"docs/my 笔记.md"\n'
    )


async def test_only_findings_at_the_cursor_get_quick_fixes(editor):
    editor.open("AGENTS.md", "@docs/Style.md\n\n@gone.md\n")
    cursor = types.Range(types.Position(2, 3), types.Position(2, 3))
    found = await actions(editor, where=cursor, only=["quickfix"])
    assert list(found) == ["Create `gone.md`", "Ignore this missing-ref finding"]


@pytest.mark.parametrize(
    ("text", "rule", "result"),
    [
        ("a\r\n@gone.md\r\n", "missing-ref", "a\r\n§\r\n@gone.md\r\n"),
        ("> - a\n>   - @gone.md\n", "missing-ref", "> - a\n>   §\n>   - @gone.md\n"),
        ("| a |\n|---|\n| @gone.md |\n", "missing-ref", "| a |\n|---|\n| @gone.md § |\n"),
        ("```\nx\ny @docs/style.md\n```\n", "accidental-ref", "§\n```\nx\ny @docs/style.md\n```\n"),
        ("a\n```\nx\n", "unclosed-fence", "a\n§\n```\nx\n"),
    ],
)
async def test_ignoring_a_finding(repo, editor, text, rule, result):
    editor.open("AGENTS.md", text)
    editor.apply((await actions(editor))[f"Ignore this {rule} finding"].edit)
    assert repo.path("AGENTS.md").read_bytes().decode() == result.replace(
        "§", f"<!-- agents-lsp: ignore {rule} -->"
    )
    assert repo.findings() == []


async def test_registering_a_tool_from_its_source(repo, editor):
    repo.write("package.json", '{"pi": {"extensions": ["x.ts"]}}')
    repo.write("x.ts", 'export default (pi) => {\n  pi.registerTool({ name: "部署" });\n};\n')
    repo.write("config/prompt/tools.jsonc", "// 😀\r\n{}\r\n")
    await editor.shows("x.ts", "unregistered-tool")
    found = await actions(editor, "x.ts")
    assert found["Ignore this unregistered-tool finding"].edit.document_changes[0].edits[0].new_text == (
        "  // agents-lsp: ignore unregistered-tool\n"
    )
    assert await actions(editor, "x.ts", only=["source"]) == {}
    editor.apply(found["Register `部署` in `tools.jsonc` as reviewed"].edit)
    await editor.shows("x.ts")


async def test_a_client_that_cannot_create_files_is_not_asked_to(repo, start):
    repo.write("AGENTS.md", "@gone.md\n")
    [action] = (await actions(await start())).values()
    assert action.title.startswith("Ignore")
    assert action.edit.changes


async def test_a_client_without_action_literals_gets_commands(repo, start):
    repo.lay_out("--- AGENTS.md\n@A.md\n--- a.md\n")
    editor = await start(
        capabilities=types.ClientCapabilities(types.WorkspaceClientCapabilities(apply_edit=True))
    )

    @editor.client.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        editor.apply(params.edit)
        return types.ApplyWorkspaceEditResult(True)

    command = (await actions(editor))["Write `@a.md`"]
    await editor.execute(command.command, *command.arguments)
    assert repo.path("AGENTS.md").read_text() == "@a.md\n"


async def test_a_quick_fix_moves_a_misplaced_file(repo, start):
    repo.write(".codex/AGENTS.md", "Use pnpm.\n")
    editor = await start(capabilities=client_capabilities("visual-studio-code"))
    editor.open(".codex/AGENTS.md", "Use pnpm.\n")
    await editor.shows(".codex/AGENTS.md", "misplaced-file")
    editor.apply((await actions(editor, ".codex/AGENTS.md"))["Move the file to `AGENTS.md`"].edit)
    assert repo.path("AGENTS.md").read_text() == "Use pnpm.\n"
    assert repo.findings() == []


async def test_a_quick_fix_creates_a_file_with_its_import(repo, start):
    repo.lay_out("--- AGENTS.md\nUse pnpm.\n--- .gemini/settings.json\n{}\n")
    editor = await start(capabilities=client_capabilities("visual-studio-code"))
    editor.open("AGENTS.md", "Use pnpm.\n")
    await editor.shows("AGENTS.md", "missed-instructions")
    editor.apply((await actions(editor))["Create `GEMINI.md` with `@AGENTS.md`"].edit)
    assert repo.path("GEMINI.md").read_text() == "@AGENTS.md\n"
    await editor.shows("AGENTS.md")
