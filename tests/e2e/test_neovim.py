import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "editors" / "neovim"
INSTRUCTIONS = "# 規則\n\n😀 日本語: read @docs/style.md first.\n"


@pytest.fixture
def project(repo):
    repo.git("init")
    repo.write("AGENTS.md", INSTRUCTIONS)
    repo.write("docs/style.md", "Write short sentences.\n")
    return repo


def play(repo, *scenario, plugin=PLUGIN):
    nvim = shutil.which("nvim")
    assert nvim, "nvim is not on the PATH"
    environ = repo.environ()
    environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), environ["PATH"]])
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


def test_a_live_prompt_needs_trust_and_is_never_refreshed(project):
    expected = {"when_refused": 0, "commands": ["agentsLsp.renderLivePrompt"], "text": "Built live"}
    assert play(project, "live") == expected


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


def test_the_server_starts_only_where_an_agent_has_files(repo):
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
        --- skills/.agents/skills/a/SKILL.md
        """
    )
    expected = {
        "plain/a.ts": False,
        "plain/README.md": False,
        "plain/AGENTS.md": "plain",
        "bundle/a.ts": "bundle",
        "mono/app/src/a.ts": "mono",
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
