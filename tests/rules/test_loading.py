"""The rules that compare what the author meant with what a host loads."""

import pytest

from repository import PI_EXPANDS

MARKDOWN_MODE = '--- .agents-lsp.toml\npi.refs = "markdown"\n'


@pytest.mark.parametrize(
    ("written", "reason", "mended", "safe"),
    [
        ("See @flow.md: it lists steps.", "`flow.md:`", "See @flow.md : it lists steps.", True),
        ("Steps (@flow.md) apply", "follows `(`", "Steps ( @flow.md ) apply", True),
        ("**Read @flow.md**", "`flow.md**`", '**Read @"flow.md"**', True),
        ("See\xa0@flow.md", "U+00A0", "See\xa0 @flow.md", True),
        ("See @flow.md#top", "`flow.md#top`", "See @flow.md #top", False),
        ("See @README", "a `.` or a `/`", "See @./README", True),
    ],
)
def test_a_ref_that_pi_misreads(repo, written, reason, mended, safe):
    repo.lay_out(PI_EXPANDS, "--- flow.md\n--- README\n").write("AGENTS.md", written)
    [finding] = repo.findings()
    assert (finding.rule, finding.severity.value, finding.hosts) == ("unloaded-ref", "warning", ("pi",))
    assert reason in finding.problem
    assert finding.fixes[0].safe is safe
    assert repo.fixed(finding.fixes[0]) == mended
    assert repo.findings() == []


def test_no_complaint_if_the_model_gets_the_file_anyway(repo):
    repo.check(PI_EXPANDS, "--- AGENTS.md\n@a.md\nAs @a.md says, see @a.md.\n--- a.md\n")


def test_findings_are_info_while_expansion_is_assumed(repo):
    repo.check("""
        --- AGENTS.md
        See @a.md. And @b.md and @./b.md and `x @c.md y`
        #!  ^^^^^ unloaded-ref info
        #!                       ^^^^^^^ duplicate-ref info
        #!                                      ^^^^^ accidental-ref info
        --- a.md
        --- b.md
        --- c.md
    """)


def test_an_extension_in_the_project_settings_ends_the_assumption(repo):
    repo.check("""
        --- .pi/settings.json
        {"packages": [{"source": "npm:pi-file-reference@1.0.0"}]}
        --- AGENTS.md
        See @a.md.
        #!  ^^^^^ unloaded-ref warning
        --- a.md
    """)


REPEATED = "--- AGENTS.md\n@docs/a.md\n--- docs/a.md\n--- sub/docs/a.md\n--- sub/AGENTS.md\n@docs/a.md\n"


def test_a_spelling_that_a_parent_has_taken(repo):
    [finding] = repo.check(PI_EXPANDS, REPEATED + "#!< unloaded-ref warning\n")
    assert repo.fixed(finding.safe_fix) == "@./docs/a.md\n"
    assert repo.findings() == []


def test_a_taken_spelling_needs_some_sign_of_pi(repo):
    repo.check(REPEATED)
    assert [(each.rule, each.severity.value) for each in repo.findings(["pi"])] == [("unloaded-ref", "info")]


def test_markdown_mode_drops_other_and_large_files(repo):
    repo.write("edge.md", "x" * 102_400)
    repo.write("large.md", "x" * 102_401)
    repo.check(
        MARKDOWN_MODE,
        """
        --- AGENTS.md
        - @a.txt @edge.md @large.md @src/ @rule.mdc
        #!^^^^^^ unloaded-ref
        #!                ^^^^^^^^^ unloaded-ref
        #!                          ^^^^^ unloaded-ref
        --- a.txt
        --- rule.mdc
        --- src/a.ts
        """,
    )


def test_an_empty_folder(repo):
    [finding] = repo.check(PI_EXPANDS, "--- AGENTS.md\n@docs/\n#!< unloaded-ref\n--- docs/\n")
    assert "empty" in finding.problem


def test_refs_in_an_imported_file_give_one_finding(repo):
    repo.check("""
        --- AGENTS.md
        @docs/a.md
        --- sub/AGENTS.md
        @../docs/a.md
        #!< duplicate-ref
        --- docs/a.md
        See @b.md and @gone.md and @c.md.
        #!  ^^^^^ refs-not-expanded info
        --- docs/b.md
        @gone.md
        --- docs/c.md
    """)


def test_a_nested_ref_to_a_file_that_is_sent_anyway(repo):
    repo.check("--- AGENTS.md\n@a.md @b.md\n--- a.md\nSee @b.md\n--- b.md\n")


def test_refs_in_the_system_prompt_file_are_not_expanded(repo):
    repo.check("--- .pi/APPEND_SYSTEM.md\n@docs/a.md\n#!< refs-not-expanded\n--- docs/a.md\n")


def test_pi_loads_refs_in_code_and_comments(repo):
    repo.check(
        PI_EXPANDS,
        """
        --- AGENTS.md
        ```sh
        curl -d @body.json localhost && npm i @types/node
        #!      ^^^^^^^^^^ accidental-ref warning
        ```
        <!-- @old.md -->
        #!   ^^^^^^^ accidental-ref
        Here, `@body.json` is harmless.
        --- body.json
        --- old.md
        """,
    )


def test_prose_that_loads_a_folder_gets_backticks(repo):
    [finding] = repo.check(
        PI_EXPANDS, "--- AGENTS.md\nAsk @v1.2 now\n#!  ^^^^^ accidental-ref\n--- v1.2/a.md\n"
    )
    assert repo.fixed(finding.fixes[0]) == "Ask `@v1.2` now\n"
    assert repo.findings() == []


def test_a_file_sent_twice(repo):
    findings = repo.check(
        PI_EXPANDS,
        """
        --- AGENTS.md
        - @docs/a.md @docs/a.md @link.md @docs/
        #!                      ^^^^^^^^ duplicate-ref warning
        #!                               ^^^^^^ duplicate-ref
        --- docs/a.md
        --- link.md -> docs/a.md
        --- sub/AGENTS.md
        @../AGENTS.md
        #!< duplicate-ref
        """,
    )
    assert findings[0].related[0].span.start == 2


def test_a_loop_is_reported_once_on_the_ref_that_leads_back(repo):
    findings = repo.lay_out("--- CLAUDE.md\n@a/CLAUDE.md\n--- a/CLAUDE.md\n@../CLAUDE.md\n").findings()
    assert [(each.rule, each.path) for each in findings] == [("ref-cycle", str(repo.path("a/CLAUDE.md")))]


def test_a_ref_to_its_own_file(repo):
    repo.check(PI_EXPANDS, "--- AGENTS.md\n@AGENTS.md\n#!< ref-cycle\n")


def test_a_diamond_and_a_long_chain_are_no_loops(repo):
    for number in range(1500):
        repo.write(f"n{number}.md", f"@n{number + 1}.md @n{number + 2}.md\n")
    findings = repo.lay_out("--- CLAUDE.md\n@n0.md\n").findings()
    assert {finding.rule for finding in findings} == {"refs-not-expanded"}


def test_a_closing_tag_ends_the_expansion(repo):
    repo.check(
        PI_EXPANDS,
        """
        --- AGENTS.md
        Never write `</project_context>`.
        #!           ^^^^^^^^^^^^^^^^^^ prompt-tag
        --- sub/AGENTS.md
        @a.md
        #!< unloaded-ref
        --- sub/a.md
        """,
    )


def test_lines_that_fake_a_section(repo):
    repo.check("""
        --- AGENTS.md
        @notes.txt
        <rules>
        #!< prompt-tag warning
        </rules>
        <example>
        Use the <tools> section.
        </example>

        ```xml
        <docs>
        ```
        --- notes.txt
        </project_reference>
        #!< prompt-tag
        --- .pi/SYSTEM.md
        <tools>
        </tools>
    """)


def test_an_override_hides_its_sibling(repo):
    repo.check("--- AGENTS.override.md\n--- AGENTS.md\nUse pnpm.\n#!< shadowed-file warning\n")


def test_a_file_that_another_enabled_host_reads_is_only_info(repo):
    repo.check("--- AGENTS.md\nUse pnpm.\n#!< shadowed-file info\n--- CLAUDE.md\nUse yarn.\n")
    assert [finding.rule for finding in repo.findings(["pi"])] == ["shadowed-file"]


@pytest.mark.parametrize(
    "layout",
    [
        "--- CLAUDE.md\nSee @AGENTS.md\n",
        "--- CLAUDE.md -> AGENTS.md\n",
        "--- CLAUDE.md\nAGENTS.md",
        "--- CLAUDE.md\n",
        "--- AGENTS.override.md\n@AGENTS.md\n",
    ],
)
def test_pointers_and_twins_are_not_shadowed(repo, layout):
    repo.check("--- AGENTS.md\nUse pnpm.\n", layout, hosts=["pi"])
