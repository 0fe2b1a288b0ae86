import pytest


def misplaced(repo, *names, hosts=()):
    for name in names:
        repo.write(name, "{}" if name.endswith(".json") else f"Text number {names.index(name)}.\n")
    return [each for each in repo.findings(hosts) if each.rule == "misplaced-file"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("agents.md", "AGENTS.md"),
        ("Claude.md", "CLAUDE.md"),
        ("gemini.md", "GEMINI.md"),
        ("GEMINI.MD", "GEMINI.md"),
        ("AGENT.md", "AGENTS.md"),
        (".claude.md", "CLAUDE.md"),
        ("CLAUDE.md.txt", "CLAUDE.md"),
        ("api/AGENTS.md.md", "api/AGENTS.md"),
        ("CLAUDE-local.md", "CLAUDE.local.md"),
        ("AGENTS_override.md", "AGENTS.override.md"),
        (".claude/claude.md", ".claude/CLAUDE.md"),
        (".Claude/CLAUDE.md", ".claude/CLAUDE.md"),
        (".claude/CLAUDE.local.md", "CLAUDE.local.md"),
        (".claude/rules/web/style.mdc", ".claude/rules/web/style.md"),
        (".claude/rule/style.md", ".claude/rules/style.md"),
        (".gemini/GEMINI.md", "GEMINI.md"),
        (".codex/AGENTS.md", "AGENTS.md"),
        (".pi/AGENTS.md", "AGENTS.md"),
        (".pi/system.md", ".pi/SYSTEM.md"),
    ],
)
def test_a_near_miss_is_reported_and_the_move_mends_it(repo, name, meant):
    (finding,) = misplaced(repo, name)
    (fix,) = finding.fixes
    assert finding.severity.value == "warning" and not fix.safe
    assert fix.moves == (str(repo.path(name)), str(repo.path(meant)))
    text = repo.path(name).read_text()
    repo.path(name).unlink()
    if name.startswith(".Claude/"):
        repo.path(".Claude").rmdir()  # A disk that ignores letter case would use it again.
    repo.write(meant, text)
    assert repo.findings() == []


@pytest.mark.parametrize(
    "names",
    [
        ["docs/agents.md", "docs/package.json"],
        ["docs/providers/gemini.md"],
        ["src/providers/claude.md"],
        ["templates/CLAUDE.md.txt"],
        ["agents/reviewer/AGENT.md"],
        ["agents.txt"],
        ["agents.md", "install.md", "usage.md", "tools.md"],
        [".claude/commands/claude.md", ".claude/agents/gemini.md"],
        [".claude/rules/README.txt"],
        [".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules/agents.md"],
        [".cursor/rules/agents.mdc", ".github/agents.md", ".gemini/system.md", "QWEN.md"],
        [".codex/AGENTS.md", ".zshrc"],
        ["codex/.codex/AGENTS.md"],
        ["skills/x/SKILL.md", "skills/x/package.json", "skills/x/agents.md"],
    ],
)
def test_other_files_with_such_names_are_left_alone(repo, names):
    assert misplaced(repo, *names) == []


def test_a_package_has_a_top_of_its_own(repo):
    assert len(misplaced(repo, "web/package.json", "web/agents.md")) == 1


def test_named_hosts_are_the_only_ones_of_concern(repo):
    assert misplaced(repo, "gemini.md", hosts=["claude"]) == []


@pytest.mark.parametrize(
    "layout",
    [
        "--- CLAUDE.md\n@agents.md\n",
        "--- CLAUDE.md\nRead `agents.md` for the roles.\n",
        "--- CLAUDE.md -> agents.md\n",
        '--- .gemini/settings.json\n{"context": {"fileName": "agents.md"}}\n',
        '--- .agents-lsp.toml\ninclude = ["agents.md"]\n',
    ],
)
def test_a_file_that_is_in_use_is_not_misplaced(repo, layout):
    assert misplaced(repo.lay_out(layout), "agents.md") == []


def test_a_web_address_points_to_no_file(repo):
    assert len(misplaced(repo.lay_out("--- CLAUDE.md\nSee https://agents.md\n"), "agents.md")) == 1


def test_no_move_overwrites_a_file(repo):
    (finding,) = misplaced(repo, "GEMINI.md", ".gemini/GEMINI.md")
    assert finding.fixes == () and finding.remedy == "Move its text into `GEMINI.md`."


def test_the_command_reports_the_file_and_never_moves_it(repo):
    repo.write("agents.md", "Use pnpm.\n")
    done = repo.run("check", "--fix", "--strict", "--format", "sarif")
    assert done.returncode == 1 and '"fixes"' not in done.stdout
    assert [each.name for each in repo.root.iterdir()] == ["agents.md"]


@pytest.mark.parametrize(("name", "count"), [("claude.md", 0), ("gemini.md", 1)])
def test_a_pointer_matters_only_if_its_host_misses_the_target(repo, name, count):
    assert len(misplaced(repo.lay_out(f"--- {name}\nSee AGENTS.md\n"), "AGENTS.md")) == count


def test_a_page_that_a_package_publishes_is_a_document(repo):
    assert misplaced(repo.lay_out('--- web/package.json\n{"files": ["agents.md"]}\n'), "web/agents.md") == []
