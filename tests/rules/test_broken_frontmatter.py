import pytest

SKILL = ".agents/skills/ship/SKILL.md"
AGENT = ".claude/agents/db.md"
ALL = ["pi", "claude", "codex", "gemini"]


def skill(repo, text):
    """One file that all hosts find."""
    repo.lay_out("--- .claude/skills/ship -> ../../.agents/skills/ship")
    return repo.write(SKILL, text)


def framed(frontmatter):
    return f"---\n{frontmatter}\n---\nShip it.\n"


def test_only_the_hosts_that_trip_are_named(repo):
    skill(repo, framed("name: ship\ndescription: Use when: the build fails"))
    assert repo.findings(["claude", "codex", "gemini"]) == []
    (finding,) = repo.findings(ALL)
    assert (finding.rule, finding.hosts, finding.severity.value) == ("broken-frontmatter", ("pi",), "warning")
    assert repo.snapshot().lines(finding.path).line_of(finding.span.start) == 2
    assert repo.fixed(finding.safe_fix) == framed('name: ship\ndescription: "Use when: the build fails"')


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "mended"),
    [
        (framed("name: ship\ndescription: The #1 way"), 'name: ship\ndescription: "The #1 way"'),
        (framed('name: ship\ndescription: "Go" now'), 'name: ship\ndescription: "\\"Go\\" now"'),
        (framed('name: ship\ndescription: "Say "go" now"'), 'name: ship\ndescription: "Say \\"go\\" now"'),
        (framed("name: ship\ndescription: Use\n  when: red"), 'name: ship\ndescription: "Use when: red"'),
        (framed("name: ship\ndescription:Go"), "name: ship\ndescription: Go"),
        (framed("name: ship\n  description: Go"), "name: ship\ndescription: Go"),
        (
            framed("name: ship\ndescription: Go\nhint: [a] [b]"),
            'name: ship\ndescription: Go\nhint: "[a] [b]"',
        ),
        (framed("name: ship\ndescription: Go\nx:\n  - *.ts"), 'name: ship\ndescription: Go\nx:\n  - "*.ts"'),
        (framed("description: Go"), "name: ship\ndescription: Go"),
        ("\n" + framed("name: ship\ndescription: Go"), "name: ship\ndescription: Go"),
        ("---\nname: ship\ndescription: Go\nShip it.\n", "name: ship\ndescription: Go"),
        ("name: ship\ndescription: Go\n---\nShip it.\n", "name: ship\ndescription: Go"),
    ],
)
def test_one_fault_is_one_finding_with_a_safe_fix(repo, text, mended, newline):
    skill(repo, text.replace("\n", newline))
    (finding,) = repo.findings(ALL)
    assert repo.fixed(finding.safe_fix) == framed(mended).replace("\n", newline)
    assert repo.findings(ALL) == []


def test_two_faults_stand_on_their_own_lines_and_one_run_mends_both(repo):
    path = skill(repo, "\ufeff" + framed("name: ship\ndescription: Use when: red") + "See @gone/x.md\n")
    found = [each for each in repo.findings(["pi", "codex"]) if each.rule == "broken-frontmatter"]
    assert [(each.hosts, each.span.start) for each in found] == [(("codex",), 0), (("pi",), 15)]
    repo.run("check", "--fix", "--host", "pi", "--host", "codex")
    assert path.read_bytes().decode().startswith(framed('name: ship\ndescription: "Use when: red"'))


def test_a_bom_alone_is_dropped(repo):
    text = framed("name: ship\ndescription: Go")
    path = skill(repo, "\ufeff" + text)
    assert "-\ufeff---\n+---\n" in repo.run("check", "--fix", "--diff", "--host", "codex").stdout
    repo.run("check", "--fix", "--host", "codex")
    assert path.read_bytes() == text.encode()


def test_no_fix_is_offered_that_leaves_a_host_without_the_file(repo):
    found = repo.check("""
        --- .gemini/agents/db.md
        ---
        name: db
        description: Use when: slow
        #!< broken-frontmatter
        color: red
        #!< broken-frontmatter
        ---
        Tune it.
    """)
    assert [each.fixes for each in found] == [(), ()]


def test_a_subagent_without_frontmatter_but_no_supporting_file(repo):
    repo.check("""
        --- .claude/agents/db.md
        # Database expert
        #!< broken-frontmatter warning
        --- .claude/agents/README.md
        # Our agents
        --- .claude/agents/empty.md
        --- .claude/agents/references/sql.md
        # SQL
        --- .claude/agents/checklist.md
        # Checklist
        --- .claude/agents/review.md
        ---
        name: review
        description: Reviews
        ---
        Work through checklist.md.
    """)


def test_a_fault_for_an_assumed_host_is_info(repo):
    repo.write(SKILL, framed("name: ship\ndescription: Use when: red"))
    assert [each.severity.value for each in repo.findings()] == ["info"]


def test_a_fault_in_toml_stands_on_its_line(repo):
    repo.check("""
        --- .gemini/commands/go.toml
        description = "Go"
        prompt = "Match \\d"
        #!< broken-frontmatter
    """)


@pytest.mark.parametrize(
    "sign",
    [
        '--- skills-lock.json\n{"skills": {"ship": {"source": "a/b", "sourceType": "github"}}}',
        "--- .agents/skills/ship/LICENSE.txt\nMIT",
        "--- .gitmodules\n[submodule]\n  path = .agents/skills",
    ],
)
def test_in_a_vendored_skill_only_what_stops_it_is_reported(repo, sign):
    path = skill(repo, framed("name: ship\ndescription: The #1 way") + "See [it](gone.md) and @lost.md\n")
    assert len(repo.findings(["claude"])) == 3
    assert repo.lay_out(sign).findings(["claude"]) == []
    path.write_text(framed("name: ship"))
    assert [each.rule for each in repo.findings(["pi"])] == ["broken-frontmatter"]


def test_a_subagents_unknown_tools_are_one_finding(repo):
    repo.write(AGENT, framed("name: db\ndescription: Can read\ntools: read, Grep, Bassh, mcp__db__query"))
    (finding,) = repo.findings()
    assert finding.rule == "unknown-tool" and not finding.safe_fix
    assert "tools: Read, Grep, Bash, mcp" in repo.fixed(finding.fixes[0])
    assert repo.findings() == []
