import json
import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
from pathlib import Path

import pytest

from conformance import agents

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "editors" / "neovim"
INSTRUCTIONS = "# 規則\n\n😀 日本語: read @docs/style.md first.\n"


@pytest.fixture
def project(repo):
    repo.git("init")
    repo.write("AGENTS.md", INSTRUCTIONS)
    repo.write("docs/style.md", "Write short sentences.\n")
    return repo


def lay_out_shop(repo, folder="."):
    files = {
        "CLAUDE.md": "Be brief.\n\nRead @docs/style.md\n",
        "docs/style.md": "Write short sentences.\n",
        "src/billing/CLAUDE.md": "Round half up.\n\nCount in cents.\n",
        "src/billing/tax.ts": "export const privateRate = 19;\n",
        "src/data.json": '{"privateRate": 19}\n',
        ".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: Use it to release\n---\nTag it.\n",
        ".claude/agents/critic.md": "---\nname: critic\ndescription: Reviews code\n---\nFind faults.\n",
    }
    for name, text in files.items():
        repo.write(f"{folder}/{name}", text)
    repo.git("init", folder)


@pytest.fixture
def shop(repo):
    lay_out_shop(repo)
    return repo


def snippet(word, page=HERE.parents[1] / "docs/neovim.md"):
    """The block of Lua in the docs that has this word."""
    text = page.read_text(encoding="utf-8")
    blocks = re.findall(r"(?:```|>)lua\n(.*?)^(?:```|<)", text, re.S | re.M)
    return next(textwrap.dedent(block) for block in blocks if word in block)


def config(repo, *words):
    repo.write(
        "~/init.lua", "".join(map(snippet, words)).replace("/path/to/agents-lsp", HERE.parents[1].as_posix())
    )
    return repo.path("~/init.lua")


def play(repo, *scenario, plugin=PLUGIN):
    nvim = shutil.which("nvim")
    assert nvim, "nvim is not on the PATH"
    environ = repo.environ()
    environ["PATH"] = os.pathsep.join(
        [sysconfig.get_path("scripts"), str(repo.path("~/bin")), environ["PATH"]]
    )
    add_plugin = f"lua vim.opt.runtimepath:append([[{plugin}]])"
    done = subprocess.run(
        [nvim, "--clean", "--headless", "-n", "--cmd", add_plugin, "-l", HERE / "neovim.lua", *scenario],
        cwd=repo.root,
        env=environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_a_broken_ref_is_underlined_until_its_file_exists_and_then_hover_shows_it(project):
    shutil.rmtree(project.path("docs"))
    seen = play(project, "diagnostic_and_hover")
    assert seen["underlined"] == ["@docs/style.md"]
    assert "Write short sentences." in seen["hover"]


def test_completion_finishes_a_path(project):
    assert play(project, "completion")["line"] == "😀 日本語 @docs/style.md"


def test_a_tool_is_completed_in_the_catalog_and_followed_to_its_extension(repo):
    repo.write("config/prompt/tools.jsonc", "{\n}\n")
    repo.write("extensions/a.ts", 'export default (pi) => pi.registerTool({ name: "deploy" });\n')
    seen = play(repo, "bundle")
    assert seen["line"].strip() == '"deploy": {  }'
    assert seen["definition"] == "a.ts"
    assert "absent from" in seen["hover"]


def test_a_quick_fix_mends_a_ref(project):
    project.write("AGENTS.md", INSTRUCTIONS.replace("style", "Style"))
    assert play(project, "quick_fix")["text"] + "\n" == INSTRUCTIONS


def test_a_skills_frontmatter_is_broken_and_mended_and_its_lens_invokes_it(repo):
    repo.git("init")
    repo.write(
        ".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Use it for this\n---\nTag it.\n"
    )
    seen = play(repo, "skill")
    assert (seen["code"], seen["line"]) == ("broken-frontmatter", 3)
    assert seen["text"] == '---\nname: ship\ndescription: "Use it for this:"\n---\nTag it.'
    assert "claude, ship invoked" in seen["title"]
    assert "Tag it." in seen["prompt"] and "- ship: Use it for this:" in seen["prompt"]


def test_a_path_is_completed_in_a_command_in_toml(project):
    project.write(".gemini/commands/go.toml", 'prompt = "Read @ now"\n')
    assert play(project, "toml")["line"] == 'prompt = "Read @{docs/style.md} now"'


def test_the_server_starts_for_the_files_of_cursor_and_copilot(repo):
    repo.write("a/.cursor/rules/x.mdc", "Hello\n")
    repo.write("b/.cursorrules", "Hello\n")
    repo.write("c/.github/workflows/ci.yml", "")
    assert play(repo, "other_agents") == ["a", "b", "c"]


def test_rename_moves_the_file_and_rewrites_an_unopened_one(project):
    project.write("sub/AGENTS.md", "😀 @../docs/style.md\r\n")
    assert play(project, "rename")["offered"] == "docs/style.md"
    assert project.path("my guides/文体.md").read_bytes() == b"Write short sentences.\n"
    assert '@"my guides/文体.md" first' in project.path("AGENTS.md").read_bytes().decode()
    assert project.path("sub/AGENTS.md").read_bytes().decode() == '😀 @"../my guides/文体.md"\r\n'


def test_the_prompt_split_follows_an_unsaved_edit_and_leads_to_the_source(project):
    project.write("docs/tests.md", "Test first.\n")
    seen = play(project, "prompt")
    assert seen["hosts"] == ["pi"]
    assert "Prompt for pi" in seen["title"]
    assert "Write short sentences." in seen["before"]
    assert "Test first." not in seen["before"]
    assert not seen["modifiable"]
    assert seen["source"] == "tests.md"
    assert project.path("AGENTS.md").read_bytes().decode() == INSTRUCTIONS


def test_a_live_prompt_is_of_the_followed_agent_needs_trust_and_is_never_refreshed(shop):
    shop.write("AGENTS.md", INSTRUCTIONS)
    agents.path_with(shop.path("~/bin"), "claude")
    seen = play(shop, "live")
    assert "Cursor cannot be run" in seen["cursor"]
    assert (seen["when_refused"], seen["runs"]) == (0, [["claude", 1], ["pi", 0]])
    assert ["guarded copy" in each for each in seen["questions"]] == [True, True, False]
    assert "code of its extensions" in seen["questions"][-1]
    assert f"claude {agents.version('claude')}, after reading src/billing/tax.ts" in seen["view"]["title"]
    text = seen["view"]["text"]
    assert seen["top"] == 1
    assert re.match(r"Tokens: ~[\d,]+ its own text.*\nNo drift", text)
    assert text.count("Round half up.") == text.count("Use it to release") == 1


def test_the_code_lens_opens_the_split(project):
    assert play(project, "lens")["has_split"]


def test_the_config_copied_alone_still_shows_the_prompt(project):
    shutil.copytree(PLUGIN / "lsp", project.path("~/alone/lsp"))
    assert not play(project, "lens", plugin=project.path("~/alone"))["has_split"]


def test_checkhealth_names_the_server_or_says_how_to_get_it(project):
    seen = play(project, "health")
    assert "Running in" in seen["found"]
    assert "ERROR" not in seen["found"]
    assert "`no-such-program` is not on the PATH" in seen["missing"]


def test_the_server_is_attached_only_to_files_that_concern_an_agent(repo):
    repo.lay_out(
        """
        --- ~/.claude/CLAUDE.md
        --- ~/scratch/a.ts
        --- plain/.git/
        --- plain/package.json
        {"name": "plain"}
        --- bundle/package.json
        {"pi": {}}
        --- mono/.git/
        --- mono/app/AGENTS.md
        --- pi/.git/
        --- pi/.pi/settings.json
        --- pi/lib/tool.ts
        pi.registerTool({ name: "deploy" });
        --- skills/.agents/skills/a/SKILL.md
        """
    )
    expected = {
        "plain/a.ts": False,
        "plain/README.md": False,
        "plain/AGENTS.md": "plain",
        "bundle/a.ts": "bundle",
        "mono/app/src/a.ts": False,
        "mono/app/src/a.jsx": False,
        "mono/app/tsconfig.json": False,
        "mono/app/README.md": "mono",
        "mono/app/.claude/settings.json": "mono",
        "pi/.pi/extensions/a.ts": "pi",
        "pi/lib/tool.ts": "pi",
        "pi/src/a.ts": False,
        "mono/app/Cargo.toml": False,
        "mono/app/.codex/agents/a.toml": "mono",
        "skills/.agents/skills/a/SKILL.md": "skills",
        "../home/scratch/a.ts": False,
        "../home/.claude/CLAUDE.md": ".claude",
    }
    assert play(repo, "roots", *expected) == expected


def test_the_prompt_split_switches_between_hosts(project):
    project.write(".agents-lsp.toml", 'hosts = ["claude", "codex"]\n')
    seen = play(project, "hosts")
    assert (seen["offered"], seen["windows"]) == (["claude", "codex"], 2)
    assert "Write short sentences." in seen["claude"]
    assert "@docs/style.md" in seen["codex"] and "Write short sentences." not in seen["codex"]


def test_the_prompt_follows_the_buffer_through_two_repositories_and_no_source_is_sent(repo):
    lay_out_shop(repo, "one")
    repo.write("two/GEMINI.md", "Second repository.\n")
    repo.git("init", "two")
    seen = play(repo, "follow")
    assert seen["servers_before"] == 0
    assert "Prompt for claude" in seen["tax"]["title"]
    assert "after reading src/billing/tax.ts" in seen["tax"]["title"]
    assert "Be brief." in seen["tax"]["text"] and "Round half up." in seen["tax"]["text"]
    assert "Be brief." in seen["data"]["text"] and "Round half up." not in seen["data"]["text"]
    assert "Prompt for gemini" in seen["other"]["title"] and "Be brief." not in seen["other"]["text"]
    assert "Tag it." in seen["skill"]["text"]
    assert seen["sent_on_typing"] == 0
    assert not any("privateRate" in each or "const typed" in each for each in seen["messages"])
    opened = [params for method, params in map(json.loads, seen["messages"]) if method.endswith("/didOpen")]
    assert [each["textDocument"]["uri"].rpartition("/")[2] for each in opened] == ["SKILL.md"]


def test_the_prompt_works_with_no_file_a_new_file_and_one_outside_any_project(shop):
    shop.write("~/.claude/CLAUDE.md", "My own habits.\n")
    shop.write("~/scratch/a.py", "")
    seen = play(shop, "no_file_or_project")
    assert "Round half up." not in seen["unnamed"]["text"] and "Round half up." in seen["new"]["text"]
    assert "My own habits." in seen["outside"]["text"] and "Be brief." not in seen["outside"]["text"]
    assert set(seen["roots"]) == {shop.root.as_posix(), False}


def test_the_chosen_agent_stays_chosen_and_a_wrong_name_does_not_replace_it(shop):
    seen = play(shop, "choice")
    assert seen["offered"] == ["critic"]
    assert "Find faults." in seen["subagent"]["text"]
    assert "`nobody` is not a host" in seen["refusal"]
    assert "Prompt for codex" in seen["kept"]["title"]


def test_a_lens_opens_its_own_hosts_prompt_and_an_edit_keeps_it(project):
    project.write(".agents-lsp.toml", 'hosts = ["claude", "codex"]\n')
    assert "Prompt for codex" in play(project, "second_lens")["title"]


def test_the_prompt_folds_by_part_and_lists_its_parts(shop):
    seen = play(shop, "folds")
    assert seen["fold"].startswith("src/billing/CLAUDE.md · ~")
    assert seen["fold_after_edit"] == seen["fold"]
    symbols = {each.split(" · ")[0] for each in seen["symbols"]}
    assert {"CLAUDE.md", "src/billing/CLAUDE.md", "listed"} <= symbols
    assert {"  .claude/agents/critic.md", "  .claude/skills/ship/SKILL.md"} <= symbols
    assert (seen["is_in_prompt"], seen["source"]) == (True, "src/billing/CLAUDE.md")


def test_the_outline_has_five_groups_folds_a_long_one_and_opens_its_rows(shop):
    shop.write("AGENTS.md", "Claude Code passes over this.\n")
    shop.write("web/CLAUDE.md", "Use tabs.\n")
    for number in range(15):
        shop.write(f".claude/commands/task{number}.md", "---\ndescription: A task\n---\nDo it.\n")
    seen = play(shop, "outline")
    groups = [match[1] for line in seen["lines"] if (match := re.match(r"([A-Z][a-z ]+) \(\d+\)", line))]
    assert groups[:5] == ["At the start", "For this file", "Listed", "Later", "Not loaded"]
    shown = "\n".join(seen["lines"])
    assert "src/billing/CLAUDE.md" in shown and "task3" not in shown and str(shop.root) not in shown
    assert "`CLAUDE.md` comes first" in seen["whole_row"]
    assert "Tag it." in seen["sent"]["text"]
    assert seen["opened"] == "docs/style.md"
    assert "task3" in "\n".join(seen["lines_later"])


def test_the_comparison_has_a_column_for_each_agent_and_says_why(shop):
    shop.write(".agents-lsp.toml", 'hosts = ["claude", "codex"]\n')
    shop.write("AGENTS.md", "Only for Codex.\n")
    seen = play(shop, "compare")
    rows = {line.split()[-1]: re.findall("start|never", line) for line in seen["lines"]}
    assert seen["title"].split()[:2] == ["claude", "codex"]
    assert rows["AGENTS.md"] == ["never", "start"]
    assert rows["CLAUDE.md"] == rows["src/billing/CLAUDE.md"] == ["start", "never"]
    assert "`CLAUDE.md` comes first" in seen["reasons"]
    assert seen["opened"] == "AGENTS.md"


def test_prompt_changes_are_shown_in_diff_mode_against_head_or_a_branch(project):
    project.git("add", ".")
    project.git("commit", "-m", "First")
    project.git("branch", "earlier")
    project.write("docs/style.md", "Write long sentences.\n")
    project.git("commit", "-am", "Second")
    seen = play(project, "changes")
    assert seen["branches"] == ["earlier"]
    assert seen["said"][0].startswith("No change") and "no-such-branch" in seen["said"][1]
    assert "Write short sentences." in seen["before"]
    assert {"Write long sentences.", "Not saved."} <= set(seen["after"])
    assert not any("sentences" in line for line in seen["before_at_head"])
    assert "Only the repository was read" in seen["notes"]
    assert seen["tabs"] == 2
    assert seen["left"] == {"tabs": 1, "file": "AGENTS.md", "is_diff": False}


def test_the_status_line_names_the_agent_or_says_that_the_server_died(shop):
    seen = play(shop, "status", config(shop, "status()"))
    assert re.search(r"Claude Code ~\d+", seen["running"])
    assert seen["restarted"].split() == seen["running"].split() and seen["is_new_server"]


@pytest.mark.parametrize("command", [["no-such-program"], ["agents-lsp", "no-such-command"]])
def test_a_server_that_cannot_start_shows_in_the_status_line_and_in_a_commands_message(shop, command):
    seen = play(shop, "no_server", config(shop, "status()"), *command)
    assert "agents-lsp: failed" in seen["status"]
    assert ":checkhealth agents_lsp" in seen["said"]


def test_with_the_config_from_the_docs_completion_inserts_nothing_until_asked(shop):
    seen = play(shop, "typing", config(shop, "runtimepath", "autotrigger"))
    assert seen == {"typed": "@docs/st", "accepted": "@docs/style.md"}


@pytest.mark.parametrize("word", ["autotrigger", "status()"])
def test_the_help_file_has_the_same_config_as_the_docs(word):
    assert snippet(word, PLUGIN / "doc/agents-lsp.txt") == snippet(word)


def test_hover_and_hints_lead_with_the_repositorys_agent(shop):
    # Claude Code drops the comment, and Pi would not.
    shop.write("docs/style.md", f"Write short sentences.\n\n<!-- {'filler ' * 200}-->\n")
    seen = play(shop, "hover_and_hint")
    assert int(re.match(r"~(\d+) tokens", seen["hint"])[1]) < 20
    assert re.search("Claude Code|Pi", seen["hover"])[0] == "Claude Code"
