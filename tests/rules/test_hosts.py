"""One file, and what each agent makes of it."""

import json

import pytest


def only(*hosts):
    return f'--- .agents-lsp.toml\nhosts = {json.dumps(hosts)}\npi.refs = "all"\n'


TWINS = "--- CLAUDE.md -> AGENTS.md\n--- GEMINI.md -> AGENTS.md\n"
ALL = only("pi", "claude", "codex", "gemini")


def render(repo, *arguments):
    return json.loads(repo.run("render", *arguments, "--format", "json").stdout)


def test_a_colon_after_a_ref_hides_it_from_pi_and_gemini(repo):
    (finding,) = repo.check(
        only("pi", "claude", "gemini") + TWINS,
        """
        --- AGENTS.md
        See @flow.md: it lists steps.
        #!  ^^^^^^^^ unloaded-ref warning
        --- flow.md
        Steps
        """,
    )
    assert finding.hosts == ("pi", "gemini")
    repo.fixed(finding.safe_fix)
    assert repo.findings() == []


def test_paths_in_claudes_folder_start_there(repo):
    (finding,) = repo.check(
        "--- .claude/CLAUDE.md\nSee @notes/a.md\n#!  ^^^^^^^^^^^ missing-ref\n--- notes/a.md\nA\n"
    )
    assert "Paths start at this file's folder" in finding.message
    assert repo.fixed(finding.safe_fix) == "See @../notes/a.md\n"


def test_an_import_outside_the_start_folder_needs_approval(repo):
    repo.check(
        """
        --- CLAUDE.md
        @RULES.md
        --- RULES.md
        Rules
        --- shared.md
        Shared
        --- sub/CLAUDE.md
        See @../shared.md
        #!  ^^^^^^^^^^^^^ unloaded-ref info
        """
    )
    repo.git("init", "--quiet")
    skipped = {each["path"]: each["reason"] for each in render(repo, "sub", "--host", "claude")["skipped"]}
    assert "approv" in skipped[str(repo.path("RULES.md"))]


@pytest.mark.parametrize(
    ("hosts", "written"),
    [
        (["pi"], '@"docs/my notes.md"\n'),
        (["claude"], "@docs/my\\ notes.md\n"),
        (["gemini"], None),
        (["pi", "claude"], None),
    ],
)
def test_the_fix_for_a_space_suits_every_host(repo, hosts, written):
    repo.lay_out(only(*hosts), TWINS, "--- AGENTS.md\n@docs/my notes.md\n--- docs/my notes.md\nN\n")
    (finding,) = repo.findings()
    assert "docs/my notes.md" in finding.message
    if written:
        assert repo.fixed(finding.safe_fix) == written and repo.findings() == []
    else:
        assert finding.fixes == () and "Rename" in finding.message


def test_codex_follows_none_of_ten_refs_and_says_so_once(repo):
    repo.lay_out(only("codex")).write("AGENTS.md", "".join(f"@{n}.md\n" for n in range(10)))
    for n in range(10):
        repo.write(f"{n}.md", "Text")
    assert [(each.rule, each.hosts) for each in repo.findings()] == [("refs-not-expanded", ("codex",))]


@pytest.mark.parametrize("config", ["", ALL])
def test_a_claude_md_that_only_points_to_agents_md_is_silent(repo, config):
    repo.check(config, "--- CLAUDE.md\n@AGENTS.md\n--- AGENTS.md\nBe brief.\n")


def test_a_claude_md_of_its_own_hides_agents_md(repo):
    repo.check(only("claude"), "--- CLAUDE.md\nOurs\n--- AGENTS.md\nTheirs\n#!< shadowed-file\n")


def test_claude_skips_mdx(repo):
    (finding,) = repo.check("--- CLAUDE.md\nSee @a.mdx\n#!  ^^^^^^ unloaded-ref warning\n--- a.mdx\nA\n")
    assert ".mdx" in finding.message and finding.fixes == ()


def test_gemini_rewrites_a_package_name(repo):
    (finding,) = repo.check(
        """
        --- GEMINI.md
        Install @types/node, not `@types/web`. Mail a@b.org.
        #!      ^^^^^^^^^^^ accidental-ref warning
        """
    )
    assert "error comment" in finding.message and not finding.safe_fix
    repo.fixed(finding.fixes[0])
    assert repo.findings() == []


def test_gemini_sends_a_repeated_file_twice_and_its_imports_are_not_to_blame(repo):
    (finding,) = repo.check(
        only("claude", "gemini"),
        """
        --- CLAUDE.md -> GEMINI.md
        --- GEMINI.md
        See @a.md and @a.md
        #!            ^^^^^ duplicate-ref warning
        --- a.md
        @b.md
        --- b.md
        B
        """,
    )
    assert finding.hosts == ("gemini",)


def test_a_loop_is_one_finding_for_all_hosts(repo):
    repo.check(
        only("claude", "gemini") + TWINS,
        "--- AGENTS.md\n@a.md\n--- a.md\nSee @AGENTS.md\n#!  ^^^^^^^^^^ ref-cycle\n",
    )


def test_claude_stops_after_four_hops(repo):
    repo.write("CLAUDE.md", "@1.md\n")
    for hop in range(1, 7):
        repo.write(f"{hop}.md", f"@{hop + 1}.md\n")
    (finding,) = repo.findings()
    assert (finding.rule, finding.path) == ("refs-not-expanded", str(repo.path("4.md")))


def test_a_deferred_rule_is_checked(repo):
    repo.write(".claude/rules/a.md", "---\npaths: [src/**]\n---\nSee @gone.md\n")
    repo.write("src/a.ts", "")
    assert [each.rule for each in repo.findings()] == ["missing-ref"]


LINE = "x" * 63 + "\n"


def test_the_line_where_codex_cuts(repo):
    repo.lay_out(only("codex")).git("init", "--quiet")
    repo.write("AGENTS.md", LINE * 500)
    repo.write("api/AGENTS.md", "é" * 32 + "\n" + LINE * 19)
    repo.write("api/v2/AGENTS.md", "Lost too\n")
    (finding,) = repo.findings()
    assert (finding.rule, finding.path) == ("truncated-file", str(repo.path("api/AGENTS.md")))
    assert repo.snapshot().lines(finding.path).line_of(finding.span.start) == 11
    assert "Started in `api`" in finding.message and "513 bytes" in finding.message


@pytest.mark.parametrize(("below", "expected"), [(None, []), ("Lost\n", ["sub/AGENTS.md"])])
def test_a_file_that_fills_codexs_budget_exactly(repo, below, expected):
    repo.lay_out(only("codex")).git("init", "--quiet")
    repo.write("AGENTS.md", LINE * 512)
    if below:
        repo.write("sub/AGENTS.md", below)
    assert [each.path for each in repo.findings()] == [str(repo.path(name)) for name in expected]


def test_an_import_graph_past_the_limit_is_one_finding(repo):
    for name, following in zip(["GEMINI", *"abcd"], "abcde", strict=True):
        repo.write(f"{name}.md", f"@{following}.md\n" * 40)
    repo.write("e.md", "Text")
    assert [each.rule for each in repo.findings()] == ["unreadable-file"]
