"""Faults of whole files: damaged, missed by a host, hidden by a sibling or cut."""

import pytest

AGENTS = "--- AGENTS.md\nUse pnpm.\n"
BIG = "Keep it small.\n" * 2800
CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"
LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"


def found(repo, hosts=()):
    label = repo.snapshot().label
    return [(label(each.path), each.rule, each.severity.value) for each in repo.findings(hosts)]


@pytest.mark.parametrize(
    "text",
    [CONFLICT, CONFLICT * 3, CONFLICT.replace("\n", "\r\n"), "\ufeff" + CONFLICT, "a\n>>>>>>> x\n", LFS],
)
def test_damage_gives_one_warning(repo, text):
    repo.write("AGENTS.md", text)
    assert found(repo) == [("AGENTS.md", "damaged-file", "warning")]


@pytest.mark.parametrize("name", ["a.md", "a.json"])
@pytest.mark.parametrize("text", [CONFLICT, LFS])
def test_an_imported_file_can_be_damaged(repo, name, text):
    repo.write("CLAUDE.md", f"@{name}\n")
    repo.write(name, text)
    assert found(repo) == [(name, "damaged-file", "warning")]


@pytest.mark.parametrize("text", [f"```\n{CONFLICT}```\n", "Title\n=======\n", f"```\n{LFS}```\n", "Hello"])
def test_examples_and_headings_are_no_damage(repo, text):
    repo.write("AGENTS.md", text)
    assert found(repo) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [("CLAUDE.md", "AGENTS.md"), ("GEMINI.md", "./AGENTS.md"), (".claude/CLAUDE.md", "../AGENTS.md")],
)
def test_a_link_checked_out_as_text_becomes_an_import(repo, name, text):
    repo.lay_out(AGENTS).write(name, text)
    assert found(repo) == [(name, "damaged-file", "warning")]
    repo.fixed(repo.findings()[0].fixes[0])
    assert found(repo) == []


def test_no_import_is_offered_to_a_host_without_imports(repo):
    repo.lay_out("--- CLAUDE.md\nUse pnpm.\n").write("AGENTS.md", "CLAUDE.md")
    (finding,) = repo.findings(["codex"])
    assert (finding.rule, finding.fixes) == ("damaged-file", ())


@pytest.mark.parametrize("name", ["CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md"])
@pytest.mark.parametrize(
    "text",
    [
        "See [AGENTS.md](AGENTS.md)",
        "Read AGENTS.md first.\n",
        "AGENTS.md\n",
        "# Notes\r\n\r\nThis file is for the agent.\r\n\r\nSee `@AGENTS.md`.\r\n",
        "请先阅读AGENTS.md。\n",
    ],
)
def test_naming_the_instructions_does_not_load_them(repo, name, text):
    repo.lay_out(AGENTS).write(name, text)
    (finding,) = (each for each in repo.findings() if each.rule != "broken-link")
    assert (finding.rule, finding.path) == ("missed-instructions", str(repo.path(name)))
    assert repo.fixed(finding.fixes[0]).startswith(text)
    assert [each for each in found(repo) if each[1] != "broken-link"] == []


def test_a_host_with_settings_and_no_file_is_given_one(repo):
    (finding,) = repo.check(AGENTS + "#!< missed-instructions warning\n--- .gemini/settings.json\n{}\n")
    (fix,) = finding.fixes
    assert fix.creates == str(repo.path("GEMINI.md")) and repo.fixed(fix) == "@AGENTS.md\n"
    assert found(repo) == []


def test_codex_is_not_offered_an_import(repo):
    (finding,) = repo.check("--- CLAUDE.md\nUse pnpm.\n#!< missed-instructions\n--- .codex/config.toml\n")
    assert finding.fixes == () and "symbolic link" in finding.remedy


@pytest.mark.parametrize(
    "layout",
    [
        "--- CLAUDE.md\n@AGENTS.md\n",
        "--- CLAUDE.md\n@AGENTS.md\n\nUse subagents.\n--- .pi/\n",
        "--- CLAUDE.md -> AGENTS.md\n--- GEMINI.md -> AGENTS.md\n",
        "--- CLAUDE.md\nUse pnpm.\n--- .pi/\n",
        "--- .claude/settings.json\n{}\n",
        '--- .gemini/settings.json\n{"context": {"fileName": "AGENTS.md"}}\n',
        "--- .gemini/styleguide.md\nBe kind.\n",
        "--- .gemini/settings.json\n{}\n--- .gitignore\nGEMINI.md\n",
        "--- fixtures/.gemini/settings.json\n{}\n",
    ],
)
def test_healthy_set_ups_are_silent(repo, layout):
    repo.check(AGENTS, layout)


def test_a_link_from_the_shared_name_is_healthy(repo):
    repo.check("--- CLAUDE.md\nUse pnpm.\n--- AGENTS.md -> CLAUDE.md\n--- .codex/\n")


@pytest.mark.parametrize(
    "text", ["Use tabs.\n", "Do not read AGENTS.md.\n", "Use tabs.\n\nAGENTS.md is for the others.\n"]
)
def test_files_that_are_kept_apart_are_info(repo, text):
    repo.lay_out(AGENTS).write("CLAUDE.md", text)
    assert found(repo) == [("AGENTS.md", "shadowed-file", "info")]
    assert repo.findings()[0].hosts == ("claude",)


def test_each_host_that_misses_a_file_is_named(repo):
    repo.lay_out(AGENTS, "--- CLAUDE.md\nUse tabs.\n")
    findings = repo.findings(["pi", "claude"])
    assert [(each.severity.value, each.hosts) for each in findings] == [
        ("info", ("claude",)),
        ("info", ("pi",)),
    ]


@pytest.mark.parametrize("hosts", [["pi"], ["claude"], []])
def test_a_copy_hides_nothing(repo, hosts):
    repo.write("AGENTS.md", "# AGENTS.md\n\nUse pnpm.\n")
    repo.write("CLAUDE.md", "# CLAUDE.md\r\n\r\nUse pnpm.\r\n")
    assert found(repo, hosts) == []


def test_a_cut_by_an_untraced_host_is_a_warning(repo):
    repo.write("AGENTS.md", BIG)
    repo.write("api/AGENTS.md", "Use pnpm.\n")
    assert found(repo) == [("AGENTS.md", "truncated-file", "warning")]
    assert found(repo, ["pi"]) == []


@pytest.mark.parametrize("name", ["AGENTS.md", "references/AGENTS.md"])
def test_a_file_in_a_skill_is_no_start(repo, name):
    repo.write(".agents/skills/x/SKILL.md", "---\nname: x\ndescription: d\n---\nRead AGENTS.md\n")
    repo.write(f".agents/skills/x/{name}", BIG)
    assert found(repo) == found(repo, ["codex"]) == []


@pytest.mark.parametrize(
    ("layout", "rules"),
    [
        ('--- .gemini/settings.json\n{"contextFileName": "AGENTS.md"}\n', ["invalid-settings"]),
        ('--- .gemini/settings.json\n{"context":\n', ["invalid-settings"]),
        ("--- .gemini/GEMINI.md\nUse tabs.\n", ["misplaced-file"]),
        ("--- .gemini/GEMINI.md\nUse tabs.\n--- .zshrc\n", []),
        ("--- .gemini/settings.json\n{}\n--- GEMINI.md -> gone.md\n", ["unreadable-file"]),
        ("--- CLAUDE.md\nSee @AGENTS.md's rules\n", ["unloaded-ref"]),
        ("--- CLAUDE.md\nSee .claude/rules/a.md\n--- .claude/rules/a.md\nUse pnpm.\n", []),
    ],
)
def test_missed_instructions_give_way_to_their_cause(repo, layout, rules):
    assert [rule for _, rule, _ in found(repo.lay_out(AGENTS, layout))] == rules
