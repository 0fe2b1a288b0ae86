import json

import pyromark
import pytest

from agents_lsp.workspace.names import HOST_IDS

TWO = ("--host", "claude", "--host", "codex")
AGENTS = "--- AGENTS.md\n# Rules\nUse tabs in every file.\nRun the tests first.\n"
RULES = "".join(
    f"--- .claude/rules/{each}.md\n---\npaths: {each}/**\n---\nFor {each}.\n" for each in ("api", "web")
)


def skill(folder, name):
    header = f"---\nname: {name}\ndescription: Does {name}.\n---\n"
    return f"--- {folder}/skills/{name}/SKILL.md\n{header}Run {name}.\n"


def compare(repo, *arguments, cwd="."):
    done = repo.run("compare", *arguments, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def states(repo, *arguments, cwd="."):
    files = json.loads(compare(repo, "--format", "json", *arguments, cwd=cwd))["files"]
    return {file["path"]: [cell["state"] for cell in file["hosts"].values()] for file in files}


def test_the_json_has_a_cell_for_each_file_and_host(repo):
    found = json.loads(compare(repo.lay_out(AGENTS, "--- CLAUDE.md\nMine.\n"), *TWO, "--format", "json"))
    assert (found.pop("version"), found.pop("hosts"), [*found]) == (1, ["claude", "codex"], ["files"])
    assert found["files"][0] == {
        "path": "AGENTS.md",
        "kind": "instructions",
        "hosts": {
            "claude": {
                "state": "never",
                "tokens": 0,
                "reason": "it is only a fallback, and `CLAUDE.md` comes first",
            },
            "codex": {"state": "start", "tokens": 14, "reason": ""},
        },
    }


@pytest.mark.parametrize(("glob", "is_dead"), [("src/**", False), ("./src/**", True), ("lib/**", True)])
def test_a_rule_that_waits_in_vain_is_marked(repo, glob, is_dead):
    repo.lay_out(f"--- .claude/rules/r.md\n---\npaths: {glob}\n---\nBe brief.\n--- src/a.ts\n")
    reason = f"it is sent once a file that matches `{glob}` is read" + ", but no file matches" * is_dead
    assert f"claude: {reason}\n" in compare(repo, "--host", "claude")


def test_each_state_and_the_files_that_nobody_reads(repo):
    command = "--- .claude/commands/c.md\nSee @docs/c.md\n--- docs/c.md\nC.\n"
    unread = "--- GEMINI.md\nG.\n--- .claude/Rules/x.md\nX.\n"
    repo.lay_out(AGENTS, RULES, skill(".claude", "s"), command, unread, "--- CLAUDE.md -> AGENTS.md").git(
        "init"
    )
    assert states(repo, *TWO, "..", cwd="docs") == {
        "../AGENTS.md": ["start", "start"],
        "../GEMINI.md": ["never", "never"],
        "c.md": ["later", "never"],
        "../.claude/Rules/x.md": ["never", "never"],
        "../.claude/rules/api.md": ["later", "never"],
        "../.claude/rules/web.md": ["later", "never"],
        "../.claude/skills/s/SKILL.md": ["listed", "never"],
        "../.claude/commands/c.md": ["listed", "never"],
    }


@pytest.mark.parametrize(
    "claude",
    [
        " -> AGENTS.md",
        "\n@AGENTS.md\n",
        "\n# CLAUDE.md\n\nThis file gives guidance to Claude Code.\n\n@AGENTS.md\n",
        "\n# For Claude\r\nUse tabs in every file.\r\nRun the tests first.",
    ],
)
def test_a_link_a_pointer_or_a_copy_is_no_gap(repo, claude):
    assert "Gaps" not in compare(
        repo.lay_out(AGENTS, f"--- CLAUDE.md{claude}", skill(".claude", "s"), skill(".agents", "s")), *TWO
    )


@pytest.mark.parametrize(
    ("claude", "expected"),
    [
        ("See [it](AGENTS.md).\n", ["Claude Code gets none of AGENTS.md: 14 tokens."]),
        ("@AGENTS.md\n\nNever push to main.\n", ["Codex gets none of CLAUDE.md: 8 tokens."]),
        (
            "Use tabs in every file.\n",
            ["Claude Code gets only what other files repeat of AGENTS.md: the rest is 5 tokens."],
        ),
    ],
)
def test_a_gap_gets_a_sentence(repo, claude, expected):
    out = compare(repo.lay_out(AGENTS, f"--- CLAUDE.md\n{claude}"), *TWO)
    assert [line.strip() for line in out.partition("Gaps\n")[2].splitlines()] == expected


def test_a_rule_that_only_points_is_no_gap(repo):
    rule = "--- .claude/rules/a.md\n---\npaths: src/**\n---\nFollow `AGENTS.md`.\n"
    assert "Gaps" not in compare(repo.lay_out(AGENTS, "--- CLAUDE.md -> AGENTS.md", rule), *TWO)


def test_a_file_that_another_agent_gets_twice_is_missing_once(repo):
    repo.lay_out("--- AGENTS.md\n@docs/a.md\n@docs/\n").write("docs/a.md", "x" * 400)
    assert "Codex gets none of docs/a.md: 100 tokens." in compare(repo, "--host", "pi", "--host", "codex")


def test_a_cut_is_a_gap(repo):
    repo.write("AGENTS.md", "A line of text.\n" * 3000)
    assert "Codex gets only the first part of AGENTS.md: the rest is 3,808 tokens." in compare(repo, *TWO)


def test_the_total_leaves_out_personal_files(repo):
    out = compare(repo.lay_out(AGENTS, "--- ~/.codex/AGENTS.md\nMy own.\n"), "--host", "codex")
    assert "~/.codex/AGENTS.md" in out and out.partition("Total at the start")[2].split()[0] == "14"
    assert "~/" not in compare(repo, "--host", "codex", "--repo-only")


def test_for_says_who_is_told_what(repo):
    repo.lay_out(AGENTS, RULES)
    found = states(repo, *TWO, "--for", "api/a.ts")
    assert (found[".claude/rules/api.md"][0], found[".claude/rules/web.md"][0]) == ("start", "later")
    out = compare(repo, *TWO, "--for", "api/a.ts")
    assert "Claude Code gets .claude/rules/api.md.\n  Codex gets nothing more." in out


def test_many_skills_and_all_hosts_fit_a_screen(repo):
    repo.lay_out(AGENTS, RULES, f"--- CLAUDE.md\n@{'long/' * 30}a.md\n--- {'long/' * 30}a.md\nLong.\n")
    repo.lay_out(*(skill((".claude", ".agents")[n % 2], f"skill-{n}") for n in range(200)))
    lines = compare(repo, *(f"--host={each}" for each in HOST_IDS)).splitlines()
    assert max(map(len, lines)) <= 100 and len(lines) < 60
    assert any(line.startswith("100 skills in .claude/skills") for line in lines)


def test_names_stay_text(repo):
    repo.write(".claude/rules/a|`<img>\x1b[2J\n::error::.md", "---\npaths: '`<img>**'\n---\nText.\n")
    out = compare(repo, *TWO, "--format", "markdown")
    assert "<img" not in pyromark.html(out, options=pyromark.Options.ENABLE_TABLES)
    assert "\x1b" not in (out := out + compare(repo, *TWO)) and "\n::" not in out


async def test_the_server_compares_with_unsaved_edits(repo, start):
    repo.lay_out("--- CLAUDE.md\nSaved.\n--- a.md\nA.\n")
    editor = await start()
    editor.open("CLAUDE.md", "@a.md")
    found = await editor.execute("agentsLsp.compare", {"uri": editor.uri("CLAUDE.md")})
    assert [file["path"] for file in found["files"]] == [
        str(repo.path(each)) for each in ("CLAUDE.md", "a.md")
    ]


async def test_the_server_adds_the_words_and_totals_of_the_table(repo, start):
    repo.lay_out("--- CLAUDE.md\nRoot.\n--- api/CLAUDE.md\nFor the API.\n--- api/a.ts\n")
    editor = await start()
    request = {"uri": editor.uri("."), "for": [editor.uri("api/a.ts")]}
    found = await editor.execute("agentsLsp.compare", request)
    cells = [file["hosts"]["claude"] for file in found["files"]]
    assert [each["word"] for each in cells] == ["start", "read"]
    assert [each["tokens"]["claude"] for each in found["totals"]] == [each["tokens"] for each in cells]
