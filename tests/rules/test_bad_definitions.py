"""Files as people really save them, and hostile ones, for every host."""

import json

import pytest

SKILLS = {
    "pi": ".pi/skills/ship/SKILL.md",
    "codex": ".agents/skills/ship/SKILL.md",
    "gemini": ".gemini/skills/ship/SKILL.md",
    "claude": ".claude/skills/ship/SKILL.md",
    "opencode": ".opencode/skills/ship/SKILL.md",
    "copilot": ".github/skills/ship/SKILL.md",
    "cursor": ".cursor/skills/ship/SKILL.md",
}
GOOD = "---\nname: ship\ndescription: Go\n---\nShip it.\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12))


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_carriage_returns_are_named_and_mended(repo, host):
    repo.write(SKILLS[host], GOOD.replace("\n", "\r"))
    (finding,) = repo.findings([host])
    assert "its lines end in a carriage return alone" in finding.problem
    assert repo.fixed(finding.safe_fix) == GOOD


def test_carriage_returns_are_why_a_rule_lost_its_scope(repo):
    rule = '---\npaths: "src/**"\n---\nBe brief.\n'
    repo.write("src/a.ts", "")
    repo.write(".claude/rules/a.md", rule.replace("\n", "\r"))
    (finding,) = repo.findings(["claude"])
    assert "carriage return" in finding.problem
    assert repo.fixed(finding.safe_fix) == rule


@pytest.mark.parametrize("host", ["pi", "codex", "copilot"])
def test_frontmatter_that_never_closes_is_called_so(repo, host):
    repo.write(SKILLS[host], GOOD.replace("\n---", ""))
    (finding,) = repo.findings([host])
    assert "the frontmatter is never closed" in finding.problem


def test_a_host_that_took_the_frontmatter_for_text_does_not_hold_back_the_fix(repo):
    repo.write(SKILLS["codex"], "\n" + GOOD)
    (finding,) = repo.findings(["codex", "cursor"])
    assert repo.fixed(finding.safe_fix) == GOOD


@pytest.mark.parametrize("host", ["pi", "claude", "codex", "opencode", "copilot"])
def test_an_alias_bomb_gets_one_named_refusal(repo, host):
    repo.write(SKILLS[host], GOOD.replace("description", BOMB + "description"))
    (finding,) = repo.findings([host])
    assert "cannot tell whether" in finding.problem
    assert "limit on aliases" in finding.problem


def test_utf16_says_who_drops_a_skill_and_who_garbles_it(repo):
    repo.write(SKILLS["claude"], GOOD.encode("utf-16"))
    (finding,) = repo.findings(["claude", "opencode", "cursor"])
    assert finding.problem.endswith("so OpenCode drops it, while Claude Code gets garbled text.")
    assert [each.severity.value for each in repo.findings(["cursor"])] == ["info"]


@pytest.mark.parametrize("host", ["pi", "codex", "gemini", "copilot", "cursor"])
def test_a_ref_that_is_not_followed_is_not_called_missing(repo, host):
    repo.write("docs/a.md", "A")
    repo.write(SKILLS[host], GOOD + "Read @docs/a.md\n")
    repo.git("init")
    notes = repo.run("render", "--repo-only", "--host", host, "--invoke", "ship").stderr
    assert "Skipped docs/a.md" in notes
    assert "does not exist" not in notes
    assert ("never expands" in notes) == (host == "codex")


def test_a_cursor_rule_with_a_description_is_not_said_to_wait_for_its_name(repo):
    repo.write("src/a.ts", "")
    repo.write(".cursor/rules/a.mdc", "---\ndescription: Style\npaths: src/**\n---\nBe brief.\n")
    (finding,) = repo.findings(["cursor"])
    assert "the model or the user asks" in finding.problem


def test_opencode_is_not_told_to_import_its_instructions(repo):
    repo.lay_out("--- opencode.json\n{}\n--- GEMINI.md\nUse tabs.\n")
    (finding,) = repo.findings()
    assert (finding.rule, finding.fixes) == ("missed-instructions", ())
    assert "symbolic link" in finding.message


@pytest.mark.parametrize("flag", ["--invoke", "--agent"])
def test_a_name_that_the_default_host_lacks_leads_to_the_host_that_has_it(repo, flag):
    repo.lay_out("--- .pi/settings.json\n{}\n--- AGENTS.md\nUse tabs.\n")
    repo.write(SKILLS["claude"], GOOD)
    repo.write(".claude/agents/ship.md", GOOD)
    done = repo.run("render", "--repo-only", flag, "ship")
    assert done.returncode == 2
    assert "Claude Code has it: pass `--host claude`" in done.stderr


def test_a_bad_encoding_is_reported_once(repo):
    repo.write(SKILLS["codex"], GOOD.replace("Go", "Café").encode("latin-1"))
    (finding,) = repo.findings(["codex"])
    assert finding.problem.endswith("so Codex drops it.")


def test_a_system_prompt_file_that_keeps_codex_from_starting_is_reported(repo):
    repo.write(".codex/config.toml", 'model_instructions_file = "prompt.md"\n')
    repo.write("prompt.md", "Be brief.")
    (finding,) = repo.findings(["codex"])
    assert finding.rule == "invalid-settings"
    assert "`.codex/prompt.md`: it does not exist" in finding.problem
    repo.write(".codex/prompt.md", "Be brief.")
    assert repo.findings(["codex"]) == []


def test_a_primary_host_with_files_only_in_a_subfolder_stays_the_default(repo):
    repo.lay_out("--- sub/CLAUDE.md\nUse tabs.\n--- .cursorrules\nUse spaces.\n")
    assert json.loads(repo.run("render", "--repo-only", "--format", "json").stdout)["host"] == "claude"
