from lsprotocol import types
from pytest_lsp import client_capabilities

from lsp.harness import place

TEXT = '😀 见 @"my docs/说明.md"\r\n@a.md#set-up @a.md#L2 @docs/ @gone.md\r\n'


def lay_out(repo):
    repo.lay_out("--- my docs/说明.md\n--- a.md\n# A\n\n## Set up!\n--- docs/b.md\n--- docs/a.md\n")
    repo.write("AGENTS.md", TEXT)


async def definition(editor, line, character):
    params = types.DefinitionParams(editor.document("AGENTS.md"), types.Position(line, character))
    return await editor.request(types.TEXT_DOCUMENT_DEFINITION, params)


async def test_definition(repo, start):
    lay_out(repo)
    editor = await start(encoding="utf-8")

    async def targets(*position):
        return [(each.uri, each.range.start.line) for each in await definition(editor, *position) or ()]

    assert await targets(0, 9) == [(editor.uri("my docs/说明.md"), 0)]
    assert await targets(0, 8) == []
    assert await targets(1, 1) == [(editor.uri("a.md"), 2)]
    assert await targets(1, 14) == [(editor.uri("a.md"), 1)]
    assert await targets(1, 23) == [(editor.uri("docs/a.md"), 0), (editor.uri("docs/b.md"), 0)]
    assert await targets(1, 31) == []


async def test_links_and_the_origin_of_a_definition(repo, start):
    lay_out(repo)
    editor = await start(capabilities=client_capabilities("visual-studio-code"))
    [link] = await definition(editor, 0, 6)
    assert link.origin_selection_range.start.character == 5
    links = await editor.request(
        types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkParams(editor.document("AGENTS.md"))
    )
    assert [(place(each), each.target) for each in links] == [
        ((0, 5, 0, 21), editor.uri("my docs/说明.md")),
        ((1, 0, 1, 5), editor.uri("a.md") + "#L3"),
        ((1, 13, 1, 18), editor.uri("a.md") + "#L2"),
    ]
