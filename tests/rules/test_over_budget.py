import pytest

from agents_lsp.workspace.limits import FILE_BYTES


def lay_out(repo, budget, **tokens):
    repo.write(".agents-lsp.toml", f'pi.refs = "all"\nbudget = {{ {budget} }}\n')
    for name, count in tokens.items():
        repo.write(f"{name}.md", "abc\n" * count)


@pytest.mark.parametrize(
    "budget", ["max_tokens = 10000", "context_window = 26384", "context_window = 10000, reserve = 0"]
)
def test_the_ref_that_tips_it(repo, budget):
    lay_out(repo, budget, a=6000, b=6000, c=6000)
    (finding,) = repo.check(
        """
        --- AGENTS.md
        See @a.md and @b.md and @c.md
        #!            ^^^^^ over-budget error
        --- sub/AGENTS.md
        The fault is the parent's.
        """
    )
    assert "10,000" in finding.message and "about 18," in finding.message


def test_without_a_limit_everything_fits(repo):
    lay_out(repo, "reserve = 1", a=500_000)
    repo.check("--- AGENTS.md\n@a.md\n")


def test_what_only_the_chain_causes_stands_in_the_inner_folder(repo):
    lay_out(repo, "max_tokens = 10000", a=6000)
    repo.write("sub/AGENTS.md", "abc\n" * 6000)
    (finding,) = repo.lay_out("--- AGENTS.md\n@a.md\n").findings()
    assert finding.path == str(repo.path("sub/AGENTS.md")) and "`sub`" in finding.message
    assert 3000 < finding.span.start / 4 < 3500


def test_a_limit_below_pis_own_wording_still_blames_the_large_file(repo):
    lay_out(repo, "max_tokens = 100", a=10, b=1000)
    repo.check("--- AGENTS.md\nSee @a.md @b.md\n#!        ^^^^^ over-budget\n")


@pytest.mark.parametrize(("limit", "is_over"), [(FILE_BYTES // 12, True), (FILE_BYTES // 11, False)])
def test_size_alone_rules_out_only_what_cannot_fit(repo, limit, is_over):
    lay_out(repo, f"max_tokens = {limit}", a=FILE_BYTES // 4 + 1)
    findings = repo.lay_out("--- AGENTS.md\n@a.md\n").findings()
    assert ("over-budget" in [finding.rule for finding in findings]) == is_over


def test_the_answer_does_not_depend_on_where_the_checkout_lies(repo):
    lay_out(repo, "max_tokens = 1000", a=2000)
    (before,) = repo.lay_out("--- AGENTS.md\n@a.md\n").findings()
    repo.root = repo.root.rename(repo.root.with_name("long" * 20))
    assert [finding.message for finding in repo.findings()] == [before.message]
