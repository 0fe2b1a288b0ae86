import pytest
from lsprotocol import types

from agents_lsp.lsp.positions import path_of
from lsp.harness import place


async def references(editor, name, line=0, character=0):
    params = types.ReferenceParams(
        types.ReferenceContext(True), editor.document(name), types.Position(line, character)
    )
    found = await editor.request(types.TEXT_DOCUMENT_REFERENCES, params)
    label = editor.repo.snapshot().label
    return [(label(path_of(each.uri)), *place(each)) for each in found]


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 12), ("utf-16", 6), ("utf-32", 5)])
async def test_from_a_ref_and_from_inside_the_target(repo, start, encoding, column):
    repo.write("AGENTS.md", '# 規則\r\n😀 日本 @"my docs/a.py" @other.md\r\n')
    repo.write("sub dir/AGENTS.md", '@"../my docs/"\n')
    repo.write("my docs/a.py", "print()\n")
    repo.write("other.md", "")
    editor = await start(encoding=encoding)
    expected = [("AGENTS.md", 1, column, 1, column + 15), ("sub dir/AGENTS.md", 0, 0, 0, 14)]
    assert await references(editor, "AGENTS.md", 1, column + 3) == expected
    assert await references(editor, "my docs/a.py", 0, 4) == expected


async def test_a_folder_ref_does_not_pull_in_deeper_files(repo, start):
    repo.lay_out("--- AGENTS.md\n@docs/\n--- docs/a.md\n--- docs/deep/b.md\n")
    assert await references(await start(), "docs/deep/b.md") == []


async def test_unsaved_ignored_and_accidental_refs_count_and_twins_count_once(repo, start):
    repo.lay_out(
        """
        --- .gitignore
        CLAUDE.local.md
        --- AGENTS.md
        --- CLAUDE.md -> AGENTS.md
        --- sub/CLAUDE.local.md
        @../a.md
        --- a.md
        """
    )
    editor = await start()
    editor.open("AGENTS.md", "```\n@a.md\n```\n@./a.md\n")
    assert await references(editor, "a.md") == [
        ("AGENTS.md", 1, 0, 1, 5),
        ("AGENTS.md", 3, 0, 3, 7),
        ("sub/CLAUDE.local.md", 0, 0, 0, 8),
    ]


async def test_refs_to_a_missing_file_are_found_from_one_of_them(repo, start):
    repo.lay_out("--- AGENTS.md\n@gone.md\n--- sub/AGENTS.md\n@../gone.md\n")
    found = await references(await start(), "AGENTS.md")
    assert [name for name, *_ in found] == ["AGENTS.md", "sub/AGENTS.md"]
