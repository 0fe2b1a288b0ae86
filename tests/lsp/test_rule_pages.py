from pathlib import Path

from lsprotocol import types

from agents_lsp.lsp.positions import path_of
from lsp.harness import Editor

SHOWS_LINKS = types.ClientCapabilities(
    text_document=types.TextDocumentClientCapabilities(
        publish_diagnostics=types.PublishDiagnosticsClientCapabilities(code_description_support=True)
    )
)


def page_of(diagnostic):
    return Path(path_of(diagnostic.code_description.href))


async def test_a_code_links_to_the_text_of_the_rules_command(repo, start):
    repo.write("CLAUDE.md", "@gone.md\n")
    repo.write(".claude/agents/a.md", "---\nname: a\ndescription: d\ntools: Raed, Grep\n---\nHi\n")
    repo.write("sub/.agents-lsp.toml", "hots = 1\n")
    editor = await start(capabilities=SHOWS_LINKS)
    for name, rule in [
        ("CLAUDE.md", "missing-ref"),
        (".claude/agents/a.md", "unknown-tool"),
        ("sub/.agents-lsp.toml", "invalid-config"),
    ]:
        [diagnostic] = await editor.shows(name, rule)
        assert page_of(diagnostic).read_text(encoding="utf-8") == repo.run("rules", rule).stdout


async def test_a_page_is_written_once_and_goes_with_the_server(repo):
    repo.write("CLAUDE.md", "@gone.md\n")
    editor = Editor(repo)
    await editor.start(capabilities=SHOWS_LINKS)
    try:
        page = page_of((await editor.shows("CLAUDE.md", "missing-ref"))[0])
        page.write_text("Marked", encoding="utf-8")
        editor.open("CLAUDE.md", "@a.md @b.md\n")
        assert set(map(page_of, await editor.shows("CLAUDE.md", "missing-ref", "missing-ref"))) == {page}
        assert page.read_text(encoding="utf-8") == "Marked"
    finally:
        await editor.stop()
    assert not page.parent.exists()


async def test_a_client_that_shows_no_links_gets_none(repo, start):
    repo.write("CLAUDE.md", "@gone.md\n")
    editor = await start()
    assert (await editor.shows("CLAUDE.md", "missing-ref"))[0].code_description is None
