from functools import partial

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from lsp.harness import place
from repository import PI_EXPANDS
from systems import wine_gap

MOVES_FILES = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(
            document_changes=True, resource_operations=[types.ResourceOperationKind.Rename]
        ),
        file_operations=types.FileOperationClientCapabilities(will_rename=True),
    ),
    text_document=types.TextDocumentClientCapabilities(
        rename=types.RenameClientCapabilities(prepare_support=True)
    ),
)


@pytest.fixture
def editor_on(repo, start):
    def start_on(*layouts):
        repo.lay_out(*layouts)
        return start(capabilities=MOVES_FILES)

    return start_on


def rename(editor, new_name, line=0, character=1):
    params = types.RenameParams(editor.document("AGENTS.md"), types.Position(line, character), new_name)
    return editor.request(types.TEXT_DOCUMENT_RENAME, params)


def prepare(editor, character):
    params = types.PrepareRenameParams(editor.document("AGENTS.md"), types.Position(0, character))
    return editor.request(types.TEXT_DOCUMENT_PREPARE_RENAME, params)


def will_move(editor, moves):
    files = [types.FileRename(editor.uri(old), editor.uri(new)) for old, new in moves.items()]
    return editor.request(types.WORKSPACE_WILL_RENAME_FILES, types.RenameFilesParams(files))


def text(repo, name="AGENTS.md"):
    return repo.path(name).read_bytes().decode()


async def test_rename_moves_the_file_and_rewrites_refs_to_it_and_in_it(repo, editor_on):
    repo.write("AGENTS.md", "# 規則\r\n😀 日本 @docs/a.md and [it](docs/a.md#top)\r\n")
    repo.write("sub dir/AGENTS.md", "See @../docs/a.md#top, then (@../docs/a.md).\n")
    editor = await editor_on("--- docs/a.md\n@./b.md ![](b.md)\n--- docs/b.md\n")
    assert editor.capabilities.rename_provider.prepare_provider
    editor.apply(await rename(editor, "新/😀.md", 1, 8))
    assert text(repo) == "# 規則\r\n😀 日本 @新/😀.md and [it](新/😀.md#top)\r\n"
    assert text(repo, "sub dir/AGENTS.md") == "See @../新/😀.md#top, then (@../新/😀.md).\n"
    assert text(repo, "新/😀.md") == "@../docs/b.md ![](../docs/b.md)\n"
    assert not repo.path("docs/a.md").exists()


@pytest.mark.parametrize(
    ("old", "typed", "new", "path"),
    [
        ("@docs/a.md", "my notes.md", '@"my notes.md"', "my notes.md"),
        ("@docs/a.md", '@"my notes.md"', '@"my notes.md"', "my notes.md"),
        ("@docs/a.md", "NOTES", "@./NOTES", "NOTES"),
        pytest.param(
            "@docs/a.md",
            "docs/A.md",
            "@docs/A.md",
            "docs/A.md",
            marks=wine_gap("no rename of letter case alone"),
        ),
        ("@./docs/a.md", "b.md", "@./b.md", "b.md"),
        ("@docs/ @docs/a.md", "x/guides", "@x/guides/ @x/guides/a.md", "x/guides/a.md"),
        ("@~/notes/", "~/mine", "@~/mine/", "~/mine/n.md"),
    ],
)
async def test_the_new_name_keeps_the_style_and_still_loads(repo, editor_on, old, typed, new, path):
    editor = await editor_on(PI_EXPANDS, f"--- AGENTS.md\n{old}\n--- docs/a.md\n--- ~/notes/n.md\n")
    editor.apply(await rename(editor, typed))
    assert text(repo) == new + "\n"
    assert repo.path(path).is_file()
    assert not {"missing-ref", "unloaded-ref"} & {finding.rule for finding in repo.findings()}


@pytest.mark.parametrize(
    ("moves", "parent", "child"),
    [({"sub/b.md": "sub/a.md"}, "@a.md\n", "@./a.md\n"), ({"a.md": "b.md"}, "@b.md\n", "@./b.md\n")],
)
async def test_a_spelling_that_a_parent_takes_is_avoided(repo, editor_on, moves, parent, child):
    editor = await editor_on("--- AGENTS.md\n@a.md\n--- a.md\n--- sub/AGENTS.md\n@b.md\n--- sub/b.md\n")
    editor.apply(await will_move(editor, moves))
    assert (text(repo), text(repo, "sub/AGENTS.md")) == (parent, child)


@pytest.mark.parametrize(
    ("line", "typed", "reason"),
    [
        (0, "docs/b.md", "exists already"),
        (0, "docs/b.md/c.md", "is not a folder"),
        (0, "other/", "names a folder"),
        (0, " ", "is empty"),
        (0, "a\0.md", "control character"),
        (0, "docs/a.txt", "No spelling"),
        (1, "docs/inner", "into itself"),
        (2, "new.md", "does not exist"),
        (3, "elsewhere", "whole repository"),
    ],
)
async def test_refusals(editor_on, line, typed, reason):
    editor = await editor_on(
        '--- .agents-lsp.toml\npi = { refs = "markdown" }\n',
        "--- AGENTS.md\n@docs/a.md\n@docs/\n@gone.md\n@./\n--- docs/a.md\n--- docs/b.md\n",
    )
    with pytest.raises(JsonRpcException, match=reason):
        await rename(editor, typed, line)


async def test_an_editor_that_cannot_move_files_is_refused(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n")
    with pytest.raises(JsonRpcException, match="move files"):
        await rename(await start(), "b.md")


async def test_helix_is_not_asked_to_move_a_file_to_a_new_folder(repo, editor_on, monkeypatch):
    as_helix = partial(types.InitializeParams, client_info=types.ClientInfo("helix"))
    monkeypatch.setattr(types, "InitializeParams", as_helix)
    editor = await editor_on("--- AGENTS.md\n@a.md\n--- a.md\n--- docs/\n")
    with pytest.raises(JsonRpcException, match="Create `new`"):
        await rename(editor, "new/a.md")
    editor.apply(await rename(editor, "docs/a.md"))
    assert text(repo) == "@docs/a.md\n"


async def test_prepare_offers_the_name_of_a_ref_that_leads_somewhere(editor_on):
    editor = await editor_on("--- AGENTS.md\n😀 @a.md#top, @gone.md\n--- a.md\n")
    found = await prepare(editor, 5)
    assert (found.placeholder, place(found)) == ("a.md", (0, 4, 0, 8))
    assert await prepare(editor, 0) is None
    with pytest.raises(JsonRpcException, match="does not exist"):
        await prepare(editor, 17)


async def test_several_moves_at_once(repo, editor_on):
    editor = await editor_on(
        """
        --- AGENTS.md
        @docs/a.md [a](<docs/a.md> "docs/a.md") [b](/b.md) [site](https://x.org/b.md) `@b.md`

        [ref]: ./docs/
        --- pkg/AGENTS.md
        @../b.md @own.md [route](guide) [up](../AGENTS.md)
        --- pkg/own.md
        --- docs/a.md
        --- b.md
        """
    )
    assert editor.capabilities.workspace.file_operations.will_rename
    editor.apply(await will_move(editor, {"docs": "my docs", "b.md": "c.md", "pkg": "apps/pkg"}))
    assert text(repo) == (
        '@"my docs/a.md" [a](<my docs/a.md> "docs/a.md") [b](/c.md) [site](https://x.org/b.md) `@b.md`\n'
        "\n[ref]: ./my%20docs/\n"
    )
    assert text(repo, "pkg/AGENTS.md") == "@../../c.md @own.md [route](guide) [up](../../AGENTS.md)\n"


async def test_an_open_instruction_file_moves_with_its_unsaved_refs(repo, editor_on):
    editor = await editor_on("--- AGENTS.md\n--- a.md\n--- b.md\n")
    editor.open("AGENTS.md", "@a.md\n")
    assert await will_move(editor, {"b.md": "c.md"}) is None
    editor.apply(await will_move(editor, {"AGENTS.md": "sub/AGENTS.md"}))
    assert text(repo) == "@../a.md\n"


async def test_a_ref_through_a_symbolic_link_follows_the_file(repo, editor_on):
    editor = await editor_on("--- AGENTS.md\n@link/a.md\n--- docs/a.md\n--- link -> docs\n")
    editor.apply(await rename(editor, "link/b.md"))
    assert text(repo) == "@docs/b.md\n"
    assert repo.path("docs/b.md").is_file()


async def test_a_move_that_no_spelling_suits_is_followed_with_a_warning(repo, editor_on):
    editor = await editor_on("--- AGENTS.md\n@a.md\n--- CLAUDE.md -> AGENTS.md\n--- a.md\nA\n")
    editor.apply(await will_move(editor, {"a.md": "a b.md"}))
    assert text(repo) == '@"a b.md"\n'
    assert "No spelling" in editor.client.messages.pop().message


@pytest.mark.parametrize("has_told_of_edits", [True, False])
async def test_the_move_in_our_own_rename_is_not_answered_again(editor_on, has_told_of_edits):
    editor = await editor_on("--- AGENTS.md\n@a.md\n--- a.md\n@./b.md\n--- b.md\n")
    *texts, _ = (await rename(editor, "deep/a.md")).document_changes
    if has_told_of_edits:
        editor.apply(types.WorkspaceEdit(document_changes=texts))
    assert await will_move(editor, {"a.md": "deep/a.md"}) is None


async def test_a_new_name_is_spelled_for_the_host_that_reads_the_file(repo, editor_on):
    editor = await editor_on('--- .agents-lsp.toml\nhosts = ["claude"]\n--- AGENTS.md\n@a.md\n--- a.md\nA\n')
    edit = await rename(editor, "my notes.md")
    assert [each.new_text for each in edit.document_changes[0].edits] == ["@my\\ notes.md"]
