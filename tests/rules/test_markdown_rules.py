import pytest


def test_links_to_missing_local_files(repo):
    repo.check("""
        --- .gitignore
        dist
        --- docs/my notes.md
        --- docs/intro.md
        --- AGENTS.md
        [a](docs/gone.md#top) ![b](/art/gone.png) [c][ref]
        #!  ^^^^^^^^^^^^ broken-link info
        #!                         ^^^^^^^^^^^^^ broken-link
        [ok](docs/my%20notes.md) [ok](<docs/my notes.md>) [ok](/docs/intro.md?raw) [ok](docs/)
        [ok](./docs/intro)
        [ok](https://example.com/a.md) [ok](#top) [ok](mailto:a@example.com) [ok](/guide/intro) [ok](url)
        [ok](dist/a.md) [ok](../../issues) [ok](docs/{name}.md) `[ok](gone.md)` [ok](docs/intro.md:12)

        [ref]: gone.md
        #!     ^^^^^^^ broken-link
    """)


def test_a_link_written_from_the_root_is_mended(repo):
    [finding] = repo.lay_out("--- a/AGENTS.md\n[x](docs/x.md#top)\n--- docs/x.md\n").findings()
    assert repo.fixed(finding.safe_fix) == "[x](../docs/x.md#top)\n"
    assert repo.findings() == []


def test_a_linked_file_is_no_instruction_file(repo):
    repo.check("--- AGENTS.md\n[a](a.md)\n--- a.md\n@gone.md [b](gone.md)\n")


def test_an_unclosed_fence_is_the_one_finding_for_what_it_hides(repo):
    repo.check("--- a.md\n--- AGENTS.md\n````sh\n#!< unclosed-fence warning\nmake\n```\n@a.md @gone.md\n")


@pytest.mark.parametrize(
    "text",
    [
        "```\nx\n```",
        "```\r\nx\r\n````  \r\n\r\n",
        "> ~~~\n> x\n> ~~~\n",
        "- ```\n  x\n\ntext\n",
        "a\n\n    ```\n    x\n",
    ],
)
def test_fences_that_hide_nothing(repo, text):
    repo.write("AGENTS.md", text)
    assert repo.findings() == []


def test_a_suppression_covers_its_line_and_the_next(repo):
    repo.check("""
        --- AGENTS.md
        @a.md <!-- agents-lsp: ignore missing-ref, broken-link -- generated later -->
        @b.md [x](gone.md)
        @c.md
        #!< missing-ref
    """)


def test_a_suppression_in_code_is_an_example(repo):
    repo.check("--- AGENTS.md\n`<!-- agents-lsp: ignore missing-ref -->`\n@a.md\n#!< missing-ref\n")


def test_suppressions_that_suppress_nothing(repo):
    stale, misspelt, _ = repo.check("""
        --- AGENTS.md
        <!-- agents-lsp: ignore missing-ref -->
        #!                      ^^^^^^^^^^^ unused-ignore info
        text
        <!-- agents-lsp: ignore mising-ref -->
        #!                      ^^^^^^^^^^ unused-ignore
        <!-- agents-lsp: ignore -->
        #!< unused-ignore
    """)
    assert "`missing-ref`" in misspelt.remedy
    assert repo.fixed(stale.fixes[0]).startswith("text\n")
