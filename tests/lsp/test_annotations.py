"""Inlay hints, the code lens and progress."""

from pathlib import Path

from lsprotocol import types

from agents_lsp.lsp.positions import path_of

EVERYWHERE = types.Range(types.Position(0, 0), types.Position(99, 0))


async def hints(editor, where=EVERYWHERE):
    params = types.InlayHintParams(editor.document("AGENTS.md"), where)
    found = await editor.request(types.TEXT_DOCUMENT_INLAY_HINT, params)
    return [(each.position.line, each.position.character, each.label) for each in found]


async def lenses(editor, name="AGENTS.md"):
    return await editor.request(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(editor.document(name)))


async def test_hints_give_each_refs_tokens(repo, start):
    repo.lay_out(
        "--- 文 档.md\n1234567\n--- docs/a.md\n123\n--- docs/b.md\n123\n--- b.md\n123\n--- .env\nx\n"
    )
    repo.write("AGENTS.md", '😀 @"文 档.md"\r\n@docs/ @b.md, @gone.md @.env\r\n')
    editor = await start(encoding="utf-16")
    first = (0, 12, "~2 tokens")
    assert await hints(editor) == [first, (1, 6, "2 files, ~2 tokens"), (1, 12, "not loaded")]
    assert await hints(editor, types.Range(types.Position(0, 0), types.Position(1, 0))) == [first]


async def test_a_change_in_the_target_refreshes_the_hints(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n")
    workspace = types.WorkspaceClientCapabilities(inlay_hint=types.InlayHintWorkspaceClientCapabilities(True))
    editor, asked = await start(capabilities=types.ClientCapabilities(workspace)), []
    editor.client.feature(types.WORKSPACE_INLAY_HINT_REFRESH)(lambda params: asked.append(params))
    editor.open("AGENTS.md")
    assert await hints(editor) == [(0, 5, "~0 tokens")]
    repo.write("a.md", "12345678")
    await editor.until(lambda: bool(asked))
    await editor.until(lambda: editor.diagnostics[repo.path("AGENTS.md")], [])
    assert await hints(editor) == [(0, 5, "~2 tokens")]


async def test_the_lens_gives_the_total_and_opens_the_prompt(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n见 😀\n--- README.md\n")
    window = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(True))
    editor = await start(capabilities=types.ClientCapabilities(window=window))
    [lens] = await lenses(editor)
    prompt = await editor.execute("agentsLsp.renderPrompt", *lens.command.arguments)
    assert lens.command.title == f"Pi prompt: ~{prompt['tokens']} tokens"
    await editor.execute(lens.command.command, *lens.command.arguments)
    [shown] = editor.client.shown_documents
    assert Path(path_of(shown.uri)).read_text(encoding="utf-8") == prompt["text"] + "\n"
    assert await lenses(editor, "README.md") is None


async def test_a_client_with_a_prompt_view_is_told_of_changes(repo, start):
    repo.lay_out("--- AGENTS.md\n")
    editor, told = await start(options={"promptView": True}), []
    editor.client.feature("agentsLsp/didChange")(lambda params: told.append(params))
    [lens] = await lenses(editor)
    assert lens.command.command == "agentsLsp.showPrompt"
    editor.open("AGENTS.md", "new")
    await editor.until(lambda: bool(told))
    choices = await editor.execute("agentsLsp.promptChoices", {"uri": editor.uri("AGENTS.md")})
    assert (choices["start"], choices["isInstructionFile"]) == (str(repo.root), True)
    assert choices["hosts"] == [{"id": "pi", "title": "Pi"}]


async def test_the_first_scan_shows_progress(repo, start):
    repo.lay_out("--- AGENTS.md\n")
    window = types.WindowClientCapabilities(work_done_progress=True)
    editor = await start(capabilities=types.ClientCapabilities(window=window))

    def kinds():
        return [each.kind for reports in editor.client.progress_reports.values() for each in reports]

    await editor.until(kinds, ["begin", "end"])


async def test_a_config_change_applies_with_no_restart(repo, start):
    repo.lay_out("--- AGENTS.md\n@gone.md\n")
    editor = await start()
    await editor.shows("AGENTS.md", "missing-ref")
    repo.write(".agents-lsp.toml", 'rules.missing-ref = "off"\n')
    await editor.shows("AGENTS.md")
