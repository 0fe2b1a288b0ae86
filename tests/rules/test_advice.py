"""The finding names the real cause, once, and its advice mends it."""

import pytest

INCLUDE = '--- .agents-lsp.toml\ninclude = ["**/commands/**/*.md", "**/SKILL.md"]\n'


@pytest.mark.parametrize("project", ["", "web/"])
@pytest.mark.parametrize("name", ["commands/go.md", "commands/git/go.md", "skills/x/SKILL.md"])
def test_the_refs_of_a_command_start_at_its_project(repo, project, name):
    repo.check(INCLUDE, f"--- {project}.claude/{name}\n@docs/a.md\n--- {project}docs/a.md\n")


def test_a_command_is_fixed_from_its_project_and_links_from_its_folder(repo):
    text = "See @docs/A.md [b](b.md)\n#!  ^^^^^^^^^^ missing-ref\n"
    (finding,) = repo.check(
        INCLUDE, f"--- .claude/commands/go.md\n{text}--- .claude/commands/b.md\n--- docs/a.md\n"
    )
    assert repo.fixed(finding.fixes[0]) == "See @docs/a.md [b](b.md)\n"


@pytest.mark.parametrize(
    ("name", "text", "rule", "mended"),
    [
        ("AGENTS.md", "[a](../docs/a.md)", "broken-link", "[a](docs/a.md)"),
        ("web/AGENTS.md", "[a](../../../docs/a.md#x)", "broken-link", "[a](../docs/a.md#x)"),
        ("CLAUDE.md", "@../docs/a.md", "unportable-ref", "@docs/a.md"),
        ("GEMINI.md", "@../docs/a.md", "unloaded-ref", "@docs/a.md"),
    ],
)
def test_a_path_that_climbs_too_far_is_offered_the_file_inside(repo, name, text, rule, mended):
    repo.write(name, text)
    repo.write("docs/a.md", "A\n")
    (finding,) = repo.findings()
    assert finding.rule == rule and not finding.safe_fix
    assert repo.fixed(finding.fixes[0]) == mended


def test_a_link_to_another_repository_is_not_judged(repo):
    repo.check("--- AGENTS.md\n[a](../other/a.md) [b](../README.md)\n--- a.md\n--- README.md\n")


@pytest.mark.parametrize("link", [".claude/rules/r.md", ".claude/rules", ".claude/rules/team"])
def test_a_rule_that_links_out_of_the_repository_is_not_loaded(repo, link):
    repo.lay_out(f"--- CLAUDE.md\nHello\n--- {link} -> {repo.home / 'shared'}\n")
    (finding,) = repo.findings()
    assert (finding.rule, finding.severity.value) == ("unloaded-ref", "warning")
    assert finding.path == str(repo.path(link))


@pytest.mark.parametrize("name", ["CLAUDE.md", "GEMINI.md"])
def test_an_import_that_links_out_of_the_repository_is_not_loaded(repo, name):
    repo.check(f"--- {name}\n@x.md\n#!< unloaded-ref warning\n--- x.md -> ../o.md\n")


@pytest.mark.parametrize("ref", ["@../o.md", "@~/o.md"])
def test_gemini_loads_nothing_from_outside_on_any_machine(repo, ref):
    (finding,) = repo.check(f"--- GEMINI.md\n{ref}\n#!< unloaded-ref warning\n")
    assert "into the repository" in finding.remedy


@pytest.mark.parametrize(
    "text",
    [
        "<rules>\n@a.md\n@b.md\n</rules>\n",
        "<rules>\r\n@a.md\r\n@b.md\r\n</rules>\r\n",
        "<details>\n<summary>More</summary>\n- @a.md\n- See @b.md\n</details>\n",
    ],
)
def test_refs_in_an_html_block_make_one_finding_that_a_blank_line_mends(repo, text):
    repo.lay_out("--- a.md\nA\n--- b.md\nB\n").write("CLAUDE.md", text)
    (finding,) = repo.findings()
    assert finding.rule == "unloaded-ref" and len(finding.related) == 1
    assert repo.fixed(finding.safe_fix).split() == text.split()
    assert repo.findings() == []


def test_refs_between_stray_backticks_make_one_finding(repo):
    text = "A ` here\n\n@a.md\n#!< unloaded-ref\n\n@b.md\n\nand ` there\n"
    (finding,) = repo.check(f"--- GEMINI.md\n{text}--- a.md\nA\n--- b.md\nB\n")
    assert "1 more ref" in finding.problem and "marks" in finding.remedy


def test_a_folder_in_a_sentence_is_info_and_alone_a_warning(repo):
    repo.check("""
        --- CLAUDE.md
        Components live in @src/ui/ and so on
        #!                 ^^^^^^^^ unloaded-ref info

        - @src/tests/
        #!^^^^^^^^^^^ unloaded-ref warning
        --- src/ui/a.md
        --- src/tests/a.md
    """)


@pytest.mark.parametrize(
    ("name", "elsewhere", "is_guessed"),
    [("README.md", "tools/x", False), ("index.md", "tools/x", False), ("README.md", "web/docs", True)],
)
def test_a_common_name_alone_is_no_sign_of_a_move(repo, name, elsewhere, is_guessed):
    (finding,) = repo.check(
        f"--- AGENTS.md\n@docs/{name}\n#!< missing-ref\n--- docs/a.md\n--- {elsewhere}/{name}\n"
    )
    assert (elsewhere in finding.message) is is_guessed
