from repository import PI_EXPANDS


async def test_a_file_shows_its_path_size_tokens_verdict_and_unsaved_text(repo, start):
    repo.lay_out(PI_EXPANDS, "--- sub/AGENTS.md\n@../docs/a.md\n--- docs/a.md\nSaved.\n")
    editor = await start()
    editor.open("docs/a.md", "Be brief.\n")
    assert await editor.hover_text("sub/AGENTS.md") == (
        "`docs/a.md` · 10 bytes · about 3 tokens\n\n- Pi loads it.\n\n```markdown\nBe brief.\n```"
    )


async def test_each_enabled_host_has_a_line(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md (@b.md)\n--- a.md\nA\n--- b.md\nB\n--- GEMINI.md\nG\n")
    editor = await start()
    text = await editor.hover_text("AGENTS.md")
    assert "Pi loads it. Plain Pi leaves refs as text" in text
    assert "Gemini CLI does not read `AGENTS.md` at all." in text
    assert "Pi does not load it: it takes an `@` only after" in await editor.hover_text("AGENTS.md", 0, 8)


async def test_a_folder_lists_its_files_in_load_order(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@docs/\n--- docs/a.md\n--- docs/B.md\n--- docs/deep/c.md\n")
    text = await (await start()).hover_text("AGENTS.md")
    assert text.index("1. `B.md`") < text.index("2. `a.md`") < text.index("`deep`: a folder ref goes one")


async def test_a_broken_ref_shows_where_it_was_looked_for(repo, start):
    repo.write("sub/AGENTS.md", "@docs/a.md\n")
    assert f"`{repo.path('sub/docs/a.md')}`" in await (await start()).hover_text("sub/AGENTS.md")


async def test_a_long_file_is_clipped(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n@b.md\n")
    repo.write("a.md", "line\r\n" * 100)
    repo.write("b.md", "x" * 9000)
    editor = await start()
    assert "20 more lines" in await editor.hover_text("AGENTS.md")
    assert "1,000 more characters" in await editor.hover_text("AGENTS.md", 1)


async def test_secrets_are_withheld(repo, start):
    repo.lay_out("--- AGENTS.md\n@./.env\n@a.md\n@./\n--- .env\nKEY=hunter2\n--- a.md -> .env\n")
    editor = await start()
    editor.open(".env")
    for line in range(3):
        text = await editor.hover_text("AGENTS.md", line)
        assert "withheld" in text
        assert "hunter2" not in text


async def test_text_stays_text(repo, start):
    repo.write("AGENTS.md", '@"a`[x](y).md"\n')
    repo.write("a`[x](y).md", "````\n![i](u)\x1b\n")
    text = await (await start()).hover_text("AGENTS.md")
    assert text.startswith("`` a`[x](y).md ``")
    assert text.endswith("`````markdown\n````\n![i](u)\\x1b\n`````")


async def test_a_plain_text_client_gets_no_markup(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@a_b.md\n--- a_b.md\nText\n")
    hover = await (await start(markup="plaintext")).hover("AGENTS.md", 0, 0)
    assert hover.contents.kind == "plaintext"
    assert hover.contents.value == "a_b.md · 5 bytes · about 2 tokens\n\n- Pi loads it.\n\nText"


async def test_ignored_imported_and_outside_files(repo, start):
    repo.lay_out(
        "--- .gitignore\nCLAUDE.local.md\n--- CLAUDE.local.md\n@~/mine.md\n--- ~/mine.md\nMy notes\n",
        "--- AGENTS.md\n@docs/a.md\n--- docs/a.md\n@b.md\n--- docs/b.md\nB\n--- docs/other.md\n@b.md\n",
    )
    editor = await start()
    assert "My notes" in await editor.hover_text("CLAUDE.local.md")
    assert "Pi does not load it" in await editor.hover_text("docs/a.md")
    assert await editor.hover("docs/other.md", 0, 0) is None


async def test_an_at_sign_that_only_a_host_takes(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n```\n@a.md\n@no.md\n```\n--- a.md\nLoaded\n")
    editor = await start()
    assert "taken for one" in await editor.hover_text("AGENTS.md", 1)
    assert await editor.hover("AGENTS.md", 2, 0) is None


async def test_it_says_whether_a_file_fits_in_what_remains(repo, start):
    repo.write(".agents-lsp.toml", 'pi.refs = "all"\nbudget = { context_window = 5000, reserve = 1000 }\n')
    for name, tokens in (("a.md", 1000), ("b.md", 2000), ("c.md", 3000)):
        repo.write(name, "abc\n" * tokens)
    repo.write("AGENTS.md", "@a.md\n@b.md\n(@c.md)\n")
    editor = await start()
    assert "It fits whole: the rest of the prompt leaves about 2," in await editor.hover_text(
        "AGENTS.md", 1, 1
    )
    assert "It does not fit whole" in await editor.hover_text("AGENTS.md", 2, 2)


async def test_four_hosts_have_four_answers(repo, start):
    repo.write(".agents-lsp.toml", 'hosts = ["pi", "claude", "codex", "gemini"]\npi.refs = "all"\n')
    repo.lay_out("--- AGENTS.md\n@a.mdx\n--- a.mdx\nA\n--- GEMINI.md\n@AGENTS.md\n")
    lines = (await (await start()).hover_text("AGENTS.md")).splitlines()
    assert [line.partition(":")[0] for line in lines if line.startswith("- ")] == [
        "- Pi loads it.",
        "- Claude Code does not load it",
        "- Codex does not load it",
        "- Gemini CLI loads it.",
    ]
