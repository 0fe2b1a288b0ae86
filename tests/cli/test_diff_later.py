"""`diff` beyond the start, and over all hosts."""

import shutil

import pyromark
import pytest

SKILL = (
    "--- .claude/skills/ship/SKILL.md\n---\nname: ship\ndescription: Ships.\n---\nTag it. See @docs/ship.md\n"
)
LAYOUT = f"""
--- CLAUDE.md
Be brief.
--- web/CLAUDE.md
Use React.
--- docs/ship.md
Push the tag.
--- .claude/rules/api.md
---
paths: api/**
---
Return JSON.
--- .claude/agents/helper.md
---
name: helper
description: Helps.
tools: Read
---
You help.
{SKILL}"""
SHARED = "--- AGENTS.md\nUse tabs.\n--- CLAUDE.md -> AGENTS.md\n--- .codex/config.toml\n"


def commit(repo, *layouts):
    repo.lay_out(*layouts).git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "step")


def edit(repo, name, old, new):
    repo.write(name, repo.path(name).read_text().replace(old, new))


def diff(repo, *arguments, code=1):
    done = repo.run("diff", "HEAD", "--exit-code", *arguments)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "old", "new", "shown"),
    [
        ("web/CLAUDE.md", "React", "Vue", "\n+Use Vue."),
        ("docs/ship.md", "Push", "Sign", "\n+Sign the tag."),
        (".claude/skills/ship/SKILL.md", "Ships", "Sails", "\n+- ship: Sails."),
        (
            ".claude/rules/api.md",
            "api/**",
            "srv/*",
            "`api/**` is read; now sent once a file that matches `srv/*`",
        ),
        (".claude/rules/api.md", "paths", "globs", "is read; now sent at the start"),
        (".claude/agents/helper.md", "Read", "Bash", "its tools were `tools: Read`; now `tools: Bash`"),
        (".claude/agents/helper.md", "tools", "omitClaudeMd: true\ntools", "\n-Be brief."),
    ],
)
def test_a_later_change_has_a_section(repo, name, old, new, shown):
    commit(repo, LAYOUT)
    edit(repo, name, old, new)
    assert shown in diff(repo).partition("Listed or sent later")[2]


def test_a_skill_that_is_renamed_or_gone(repo):
    commit(repo, LAYOUT)
    repo.git("mv", ".claude/skills/ship", ".claude/skills/sail")
    assert "renamed from `ship` to `sail`" in diff(repo)
    shutil.rmtree(repo.path(".claude/skills"))
    assert "skill `ship` is gone" in diff(repo)


def test_a_change_to_the_start_alone_has_no_further_section(repo):
    commit(repo, LAYOUT)
    edit(repo, "CLAUDE.md", "brief", "clear")
    assert diff(repo).endswith("  Total\n")
    assert diff(repo, "--all-hosts").count("+Be clear.") == 1


def test_what_no_model_gets_is_no_change(repo):
    commit(repo, LAYOUT)
    edit(repo, ".claude/agents/helper.md", "tools: Read", "color: red\ntools: [Read]")
    assert diff(repo, "--all-hosts", code=0) == "No change for Claude Code since HEAD.\n"


def test_a_placeholder_for_arguments_counts(repo):
    commit(repo, "--- .pi/prompts/p.md\nFix $1\n")
    edit(repo, ".pi/prompts/p.md", "$1", "$2")
    assert "+Fix ARG2" in diff(repo)


@pytest.mark.parametrize("name", ["CLAUDE.md", "web/CLAUDE.md", ".env"])
@pytest.mark.parametrize("arguments", [(), ("--all-hosts",)])
def test_a_change_inside_credentials_is_named_and_not_shown(repo, name, arguments):
    commit(repo, "--- .claude/rules/a.md\n@../../.env\n", f"--- {name}\nhttps://me:tok123@example.com/a\n")
    edit(repo, name, "tok123", "tok456")
    repo.git("add", "-A")
    out = diff(repo, *arguments)
    assert f"{name}: changed" in out and "tok" not in out.replace("tokens", "")


def test_all_hosts_shows_a_change_once(repo):
    commit(repo, SHARED, SKILL.replace(".claude", ".agents"), "--- .claude/skills -> ../.agents/skills")
    edit(repo, "AGENTS.md", "tabs", "spaces")
    edit(repo, ".agents/skills/ship/SKILL.md", "Ships", "Sails")
    out = diff(repo, "--all-hosts")
    assert out.count("+Use spaces.") == out.count("Sails") == 1
    assert out.count("changed [Pi, Claude Code and Codex]") == 2


def test_an_edit_for_another_start_gets_a_note(repo):
    commit(repo, "--- AGENTS.md\nA.\n--- web/AGENTS.md\nB.\n")
    edit(repo, "web/AGENTS.md", "B", "C")
    done = repo.run("diff", "HEAD", "--all-hosts")
    assert done.stdout.startswith("No change") and "web/AGENTS.md changed, but not for" in done.stderr
    assert "+C." in diff(repo, "web", "--all-hosts")


def test_a_lost_scope_is_one_change(repo):
    commit(repo, LAYOUT)
    edit(repo, ".claude/rules/api.md", "paths", "globs")
    out = diff(repo, "--all-hosts")
    assert out.count("[Claude Code]") == 1 and "now sent at the start" in out


def test_a_new_file_is_one_change(repo):
    commit(repo, "--- README.md\n")
    repo.write("AGENTS.md", "A.\n")
    assert diff(repo, "--all-hosts").count("\n--- ") == 1


def test_all_hosts_covers_one_that_is_gone(repo):
    commit(repo, "--- CLAUDE.md\nA.\n--- GEMINI.md\nB.\n")
    repo.path("GEMINI.md").unlink()
    assert "\n-B." in diff(repo, "--all-hosts")
    assert "leave out `--host`" in repo.run("diff", "HEAD", "--all-hosts", "--host", "pi").stderr


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_no_change_names_the_agents_for_which_there_is_one(repo, form):
    commit(repo, SHARED, "--- GEMINI.md\nB.\n")
    assert "did change" not in diff(repo, "--format", form, code=0)
    edit(repo, "GEMINI.md", "B", "C")
    assert "did change for Gemini CLI;" in diff(repo, "--format", form, code=0)


@pytest.mark.parametrize("arguments", [(), ("--all-hosts",)])
def test_the_comment_keeps_text_as_text_and_fits(repo, arguments):
    commit(repo, LAYOUT)
    for number in range(150):
        repo.write(f".claude/rules/{number}|`<img>.md", "---\npaths: '`<img>|'\n---\n```\n" + "<img>\n" * 200)
    repo.write("CLAUDE.md", "é line\n" * 30_000)
    out = diff(repo, "--format", "markdown", *arguments)
    assert "<img" not in pyromark.html(out, options=pyromark.Options.ENABLE_TABLES)
    assert len(out.encode()) < 65_536 and out.count("The diff is cut") == 2
