"""The files that OpenCode's settings list, in the editor."""


async def test_a_file_is_checked_for_as_long_as_the_settings_list_it(repo, start):
    repo.lay_out("--- .git/\n--- docs/a.md\nSee [it](gone.md).\n--- docs/b.md\nMore.\n")
    repo.write("opencode.json", '{"instructions": ["docs/*.md"]}')
    editor = await start()
    editor.open("docs/a.md")
    await editor.shows("docs/a.md", "broken-link")
    editor.open("opencode.json")
    editor.type("opencode.json", '{"instructions": ["docs/b.md", "docs/c.md"]}')
    await editor.shows("opencode.json", "invalid-settings")
    await editor.shows("docs/a.md")
