"""The rules for instruction files, in skills, commands and subagents."""

import pytest

HEAD = "---\nname: ship\ndescription: Ships\n---\n"
SKILL = ".claude/skills/ship/SKILL.md"
COMMAND = ".claude/commands/go.md"


def found(repo, hosts=()):
    return [(each.rule, each.severity.value) for each in repo.findings(hosts)]


@pytest.mark.parametrize(
    ("name", "meant", "host"),
    [
        (".claude/skills/ship.md", SKILL, "claude"),
        (".claude/skills/ship/skill.md", SKILL, "claude"),
        (".claude/skills/ship/ship.md", SKILL, "claude"),
        (".claude/skills/SKILL.md", SKILL, "claude"),
        (".claude/skills/ops/ship/SKILL.md", SKILL, "claude"),
        (".claude/skill/ship/SKILL.md", SKILL, "claude"),
        (".claude/ship/SKILL.md", SKILL, "claude"),
        (".agents/skills/ship/SKILL.md", SKILL, "claude"),
        (".claude/command/go.md", COMMAND, "claude"),
        (".claude/commands/go.md.txt", COMMAND, "claude"),
        (".claude/subagents/db.md", ".claude/agents/db.md", "claude"),
        (".gemini/agents/team/db.md", ".gemini/agents/db.md", "gemini"),
        (".pi/prompts/git/go.md", ".pi/prompts/go.md", "pi"),
    ],
)
def test_a_misplaced_definition_is_moved(repo, name, meant, host):
    path = repo.write(name, HEAD + "Ship it.\n")
    (finding,) = repo.findings([host])
    assert (finding.rule, finding.fixes[0].moves) == ("misplaced-file", (str(path), str(repo.path(meant))))
    repo.write(meant, path.read_text())
    path.unlink()
    assert repo.findings([host]) == []


@pytest.mark.parametrize("name", [".gemini/commands/go.md", ".claude/skills/ops/ship/SKILL.md"])
def test_no_move_is_offered_that_would_not_do(repo, name):
    repo.write(name, HEAD).with_name("run.sh").touch()
    assert [(each.rule, each.fixes) for each in repo.findings()] == [("misplaced-file", ())]


@pytest.mark.parametrize(
    "name",
    [
        ".claude/skills/README.md",
        ".claude/skills/ship/notes.md",
        ".claude/skills/ship/templates/new/SKILL.md",
        ".claude/skills/ship/parts/new/SKILL.md",
        ".claude/skills/_archive/old/SKILL.md",
        ".claude/skills/kit/skills/a/SKILL.md",
        ".claude/plugins/kit/skills/a/SKILL.md",
        ".claude/skills/named.md",
        ".agents/skills/ship/SKILL.md",
        ".cursor/skills/a/SKILL.md",
        "skills/a/SKILL.md",
        "tests/fixtures/.claude/skills/a.md",
    ],
)
def test_a_file_that_is_there_for_another_reason_is_not_misplaced(repo, name):
    repo.write("CLAUDE.md", "For releases, read `.claude/skills/named.md`.\n")
    repo.write(".claude/skills/kit/.claude-plugin/plugin.json", "{}")
    repo.write(SKILL, HEAD)
    repo.write(name, HEAD)
    assert found(repo) == []


@pytest.mark.parametrize(
    ("first", "second", "host"),
    [
        (".claude/agents/a.md", ".claude/agents/b.md", "claude"),
        (SKILL, ".claude/commands/ship.md", "claude"),
        (".agents/skills/ship/SKILL.md", ".gemini/skills/ship/SKILL.md", "gemini"),
        (".agents/skills/ship/SKILL.md", ".codex/skills/ship/SKILL.md", "codex"),
    ],
)
def test_two_of_one_name_are_one_finding_unless_they_are_copies(repo, first, second, host):
    repo.write(first, HEAD + "One way.\n")
    repo.write(second, HEAD + "Another way.\n")
    assert found(repo, [host]) == [("shadowed-file", "warning")]
    repo.write(second, HEAD + "One way.\n")
    assert found(repo, [host]) == []


@pytest.mark.parametrize(
    ("name", "text", "rule", "written"),
    [
        (SKILL, HEAD + "Follow @steps.md first.\n", "missing-ref", "@${CLAUDE_SKILL_DIR}/steps.md "),
        (SKILL, HEAD + "See @${CLAUDE_SKILL_DIR}/Steps.md\n", "missing-ref", "@${CLAUDE_SKILL_DIR}/steps.md"),
        (COMMAND, "Follow @../../docs/a.md\n", "missing-ref", "Follow @docs/a.md"),
        (COMMAND, "Follow (@docs/a.md)\n", "unloaded-ref", "( @docs/a.md)"),
        (".gemini/commands/go.toml", 'prompt = "Follow @docs/a.md"\n', "unloaded-ref", "@{docs/a.md}"),
        (".gemini/commands/go.toml", 'prompt = "Follow @{docs/A.md}"\n', "missing-ref", "@{docs/a.md}"),
    ],
)
def test_a_ref_is_mended_from_the_hosts_own_base(repo, name, text, rule, written):
    repo.lay_out("--- docs/a.md\nA\n--- .claude/skills/ship/steps.md\nB\n").write(name, text)
    (finding,) = repo.findings()
    assert (finding.rule, finding.severity.value) == (rule, "warning")
    assert written in repo.fixed(finding.fixes[0])
    assert found(repo) == []


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        (COMMAND, "Read @docs/gone.md", [("missing-ref", "warning")]),
        (COMMAND, "Use @.env", [("secret-ref", "warning")]),
        (COMMAND, "Use @~/notes.md", [("unportable-ref", "info")]),
        (COMMAND, "Run `curl -d @docs/a.md host`", [("accidental-ref", "warning")]),
        (COMMAND, "```sh\nmake\n\nThen stop.", [("unclosed-fence", "warning")]),
        (SKILL, "See [the steps](references/steps.md)", [("broken-link", "info")]),
        (".claude/agents/db.md", "Read @docs/a.md and @docs/gone.md", [("refs-not-expanded", "info")]),
        (".claude/agents/db.md", "Never print @.env or @~/notes.md", [("refs-not-expanded", "info")]),
        (COMMAND, "Save the plan to @docs/plan.md. Then check @docs/plan.md", []),
        (COMMAND, "Name a file, e.g. @docs/api.md", []),
        (COMMAND, "If @docs/notes.md exists, follow it. Read @docs/$ARGUMENTS.md", []),
        (COMMAND, "```\n@docs/a.md\n```", []),
        (COMMAND, "```\n# Report\n```js\nx\n```\nEnd\n```\nDone.", []),
        (SKILL, "See [A](docs/a.md).\n\n## Output format\n\n- [Title](notes/first.md)", []),
    ],
)
def test_only_what_changes_the_prompt_is_reported(repo, name, body, expected):
    repo.lay_out("--- docs/a.md\nA\n--- .env\nA=1\n").write(name, f"{HEAD}{body}\n")
    assert found(repo) == expected


@pytest.mark.parametrize(
    ("instructions", "severity"), [(None, "warning"), ("Be brief.\n", "warning"), ("word " * 200, "error")]
)
def test_listings_count_toward_the_budget(repo, instructions, severity):
    repo.write(".agents-lsp.toml", "budget = { max_tokens = 150 }\n")
    if instructions:
        repo.write("CLAUDE.md", instructions)
    repo.write(SKILL, f"---\ndescription: {'word ' * 200}\n---\n")
    assert found(repo) == [("over-budget", severity)]
