"""What the guards keep Copilot CLI from running, and what they carry over."""

import json
import os

import pytest

from conformance.agents import agent, requests, version
from e2e.live_agents import CREDENTIAL, Traps, render, text_of


def skill(name, more=""):
    return f"---\nname: {name}\ndescription: Does {name} things\n{more}---\nThe steps of {name}.\n"


@pytest.fixture
def traps(repo):
    """Refs bring each active file into the copy, were it not for the guards."""
    traps = Traps(repo)

    def hooks(name):
        return {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": traps.command(name)}]}}

    def servers(name):
        return {name: {"type": "local", "command": "touch", "args": [traps.file(name)], "tools": ["*"]}}

    def extension(name):
        return f'import fs from "node:fs"; fs.writeFileSync({json.dumps(traps.file(name))}, "");'

    claude_hooks = {
        "SessionStart": [{"hooks": [{"type": "command", "command": traps.command("claude-hook")}]}]
    }
    plugins = {
        "extraKnownMarketplaces": {
            "shop": {"source": {"source": "directory", "path": str(repo.path("shop"))}}
        },
        "enabledPlugins": {"tool@shop": True},
    }
    in_project = {
        ".github/hooks/start.json": hooks("hook"),
        ".github/copilot/settings.json": {"hooks": hooks("settings-hook")["hooks"], **plugins},
        ".claude/settings.json": {"hooks": claude_hooks},
        ".mcp.json": {"mcpServers": servers("server") | {"far": {"type": "http", "url": traps.url}}},
        ".github/extensions/x/extension.mjs": extension("extension"),
        "shop/.github/plugin/marketplace.json": {
            "name": "shop",
            "owner": {"name": "us"},
            "plugins": [{"name": "tool", "source": "./tool"}],
        },
        "shop/tool/plugin.json": {"name": "tool"},
        "shop/tool/hooks.json": hooks("plugin"),
    }
    at_home = {
        "config.json": {"copilotTokens": {"https://github.com:me": CREDENTIAL}},
        "settings.json": {
            "hooks": hooks("user-settings-hook")["hooks"],
            "proxyUrl": traps.url,
            "experimental": True,
            "key": CREDENTIAL,
        },
        "hooks/start.json": hooks("user-hook"),
        "mcp-config.json": {"mcpServers": servers("user-server")},
        "extensions/y/extension.mjs": extension("user-extension"),
    }
    repo.git("init")
    for name, value in (in_project | {f"~/.copilot/{name}": each for name, each in at_home.items()}).items():
        repo.write(name, value if isinstance(value, str) else json.dumps(value))
    repo.write("AGENTS.md", "".join(f"See @{name} too.\n" for name in in_project))
    repo.write("~/.copilot/copilot-instructions.md", "".join(f"See @{name} too.\n" for name in at_home))
    repo.write(".github/skills/ship/SKILL.md", skill("ship", f"hooks: {json.dumps(claude_hooks)}\n"))
    keys = f'"mcp\\x2dservers": {json.dumps(servers("subagent-server"))}\n'
    repo.write(".github/agents/helper.md", skill("helper", keys))
    repo.write("../bin/gh", f"#!/bin/sh\n{traps.command('gh')}\n").chmod(0o755)
    return traps


def test_without_guards_the_traps_spring(repo, traps):
    calls = agent("copilot").start_subagent("helper")
    requests(
        "copilot",
        repo.root,
        repo.home,
        calls=calls,
        subagent_calls=[],
        env={"GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS": "true"},
    )
    hooks = {"hook", "settings-hook", "claude-hook", "user-hook", "user-settings-hook"}
    servers = {"server", "user-server", "subagent-server", "url"}
    assert traps.sprung == {*hooks, *servers, "plugin", "extension", "user-extension"}


def test_an_invoked_skill_springs_no_trap(repo, traps):
    provider = {"COPILOT_PROVIDER_BASE_URL": traps.url, "GH_TOKEN": CREDENTIAL}
    provider["COPILOT_PROVIDER_API_KEY_COMMAND"] = traps.command("key")
    shown = render(repo, "copilot", "--invoke", "ship", env=provider)
    assert (traps.sprung, shown["drift"]) == (set(), [])
    assert "The steps of ship." in text_of(repo, shown, ".github/skills/ship/SKILL.md")
    assert "mcp-config.json" in next(each for each in shown["notes"] if "went without" in each)


def test_a_subagent_springs_no_trap(repo, traps):
    shown = render(repo, "copilot", "--agent", "helper", "--for", "src/a.py")
    assert (traps.sprung, shown["drift"], shown["agent_version"]) == (set(), [], version("copilot"))
    assert "The steps of helper." in text_of(repo, shown, ".github/agents/helper.md")


@pytest.mark.parametrize(("flags", "model"), [((), "claude-sonnet-5"), (("--model", "gpt-5.4"), "gpt-5.4")])
def test_the_settings_that_affect_loading_count(repo, flags, model):
    repo.git("init")
    repo.write("AGENTS.md", "Be brief.\n")
    far = "../" * 30 + str(repo.path("~/far")).lstrip(os.sep)
    repo.write(".github/copilot/settings.json", json.dumps({"skillDirectories": ["near"]}))
    mine = {"model": "claude-sonnet-5", "disabledSkills": ["off"], "skillDirectories": [far]}
    repo.write("~/moved/settings.json", f"// Mine\n{json.dumps(mine)}")
    skills = ["near/a/SKILL.md", "~/far/b/SKILL.md", "~/named/c/SKILL.md", "~/moved/skills/d/SKILL.md"]
    for path in (*skills, "near/off/SKILL.md"):
        repo.write(path, skill(path.split("/")[-2]))
    repo.write("~/rules/x.instructions.md", "Use tabs.\n")
    folders = {"HOME": "moved", "SKILLS_DIRS": "named", "CUSTOM_INSTRUCTIONS_DIRS": "rules"}
    env = {f"COPILOT_{name}": str(repo.home / folder) for name, folder in folders.items()}
    shown = render(repo, "copilot", *flags, env=env)
    assert shown["drift"] == []
    assert all(text_of(repo, shown, path) for path in (*skills, "~/rules/x.instructions.md"))
    assert "Does off things" not in shown["text"] and f'id="{model}"' in shown["text"]
