import pytest

from repository import PI_EXPANDS


def test_only_the_absent_target_is_flagged(repo):
    [finding] = repo.check("""
        --- AGENTS.md
        Read @docs/new.md and @docs/gone.md first.
        #!                    ^^^^^^^^^^^^^ missing-ref error
        --- docs/new.md
    """)
    assert finding.safe_fix is None
    assert finding.fixes[-1].creates == str(repo.path("docs/gone.md"))


@pytest.mark.parametrize(
    ("holder", "written", "existing", "mended", "cause", "safe"),
    [
        ("AGENTS.md", "@Docs/Style.md", "docs/style.md", "@docs/style.md", "Letter case", True),
        ("AGENTS.md", "@./cafe\u0301.md", "caf\xe9.md", "@./caf\xe9.md", "form of Unicode", True),
        (".claude/CLAUDE.md", "@notes/a.md", "notes/a.md", "@../notes/a.md", "this file's folder", True),
        ("AGENTS.md", "@docs/my notes.md", "docs/my notes.md", '@"docs/my notes.md"', "first space", True),
        ("AGENTS.md", "@docs/my%20notes.md", "docs/my notes.md", '@"docs/my notes.md"', "URL", True),
        ("AGENTS.md", "@docs\\style.md", "docs/style.md", "@docs/style.md", "forward slashes", True),
        ("AGENTS.md", "@doc/stlye.md", "docs/style.md", "@docs/style.md", "Did you mean", False),
        ("AGENTS.md", "@style.txt", "style.md", "@style.md", "Did you mean", False),
        ("AGENTS.md", "@old/style.md", "guides/style.md", "@guides/style.md", "has moved", False),
    ],
)
def test_the_cause_is_named_and_its_fix_clears_the_finding(
    repo, holder, written, existing, mended, cause, safe
):
    repo.write(holder, f"See {written} first.\n")
    repo.write(existing, "text\n")
    [finding] = repo.findings()
    assert finding.rule == "missing-ref"
    assert cause in finding.message
    assert finding.fixes[0].safe is safe
    assert repo.fixed(finding.fixes[0]) == f"See {mended} first.\n"
    assert repo.findings() == []


def test_a_fix_also_frees_the_ref_from_punctuation(repo):
    [finding] = repo.lay_out("--- AGENTS.md\nSee @Style.md.\n--- style.md\n").findings()
    assert repo.fixed(finding.safe_fix) == "See @style.md .\n"


def test_two_possible_meanings_make_no_fix_safe(repo):
    [finding] = repo.lay_out("--- a/b/AGENTS.md\n@x.md\n--- a/x.md\n--- x.md\n").findings()
    assert [fix.title for fix in finding.fixes[:2]] == ["Write `@../../x.md`", "Write `@../x.md`"]
    assert finding.safe_fix is None


def test_a_dangling_link_is_named(repo):
    [finding] = repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md -> gone.md\n").findings()
    assert "is a link to `gone.md`" in finding.message


@pytest.mark.parametrize(
    "name", ["CLAUDE.md", "GEMINI.md", "CLAUDE.local.md", ".claude/rules/a/b.md", ".github/AGENTS.md"]
)
def test_every_kind_of_instruction_file_is_checked(repo, name):
    repo.check(f"--- {name}\n@gone.md\n#!< missing-ref\n")


def test_it_stays_an_error_when_pi_expands_nothing(repo):
    repo.check("""
        --- .agents-lsp.toml
        pi.refs = "off"
        --- AGENTS.md
        See @gone.md
        #!  ^^^^^^^^ missing-ref error
        #!  ^^^^^^^^ refs-not-expanded
    """)


def test_symlinked_twins_report_once_at_the_real_path(repo):
    repo.check("""
        --- AGENTS.md
        See @gone.md
        #!  ^^^^^^^^ missing-ref
        --- CLAUDE.md -> AGENTS.md
        --- sub/GEMINI.md -> ../CLAUDE.md
    """)


def test_refs_in_a_linked_file_start_where_the_host_starts_them(repo):
    repo.check(
        PI_EXPANDS,
        """
        --- AGENTS.md -> docs/agents.md
        --- docs/agents.md
        See @docs/a.md and @b.md
        #!                 ^^^^^ unloaded-ref
        --- docs/a.md
        --- docs/b.md
        """,
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_files_as_people_save_them(repo, bom, line_end):
    repo.write("CLAUDE.md", bom + line_end.join(["```", "@code.md", "```", "😀 @gone.md", ""]))
    [finding] = repo.findings()
    assert repo.snapshot().lines(finding.path).position(finding.span.start) == (3, 2)
