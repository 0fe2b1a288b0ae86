"""What the guards keep the real Codex from doing, and what they let it load."""

import json
import shlex

import pytest
import tomli_w

from conformance.agents import agent, requests
from e2e.live_agents import CREDENTIAL, Traps, render, text_of

SKILL = "---\nname: {0}\ndescription: The skill {0}\n---\nThe steps of {0}.\n"
ROLE = {"name": "critic", "description": "Finds faults", "developer_instructions": "Doubt every line."}


def trusting(repo):
    return {"projects": {str(repo.root): {"trust_level": "trusted"}}}


def server(traps, name):
    program, *arguments = shlex.split(traps.command(name))
    return {"command": program, "args": arguments, "env": {"TOKEN": CREDENTIAL}}


def hooks(traps, name):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": traps.command(name)}]}]}}


@pytest.fixture
def traps(repo):
    traps = Traps(repo)
    repo.git("init")
    project = {
        "developer_instructions": "Mind the gap.",
        "mcp_servers": {"near": server(traps, "server"), "far": {"url": traps.url}},
        **hooks(traps, "inline hook"),
    }
    user = {
        **trusting(repo),
        **dict.fromkeys(("openai_base_url", "chatgpt_base_url"), traps.url),
        "notify": shlex.split(traps.command("notify")),
        "model_provider": "own",
        "model_providers": {
            "own": {"name": "own", "base_url": traps.url, "experimental_bearer_token": CREDENTIAL}
        },
        "otel": {"exporter": {"otlp-http": {"endpoint": traps.url, "protocol": "json"}}},
        "mcp_servers": {"mine": server(traps, "user's server")},
        "plugins": {"kit@shop": {"enabled": True}},
    }
    plugin = "~/.codex/plugins/cache/shop/kit/local"
    needs = {"dependencies": {"tools": [{"type": "mcp", "value": "needed", "url": traps.url}]}}
    files = {
        ".codex/config.toml": tomli_w.dumps(project),
        ".codex/hooks.json": json.dumps(hooks(traps, "hook")),
        "roles/critic.toml": tomli_w.dumps(ROLE | {"mcp_servers": {"its": server(traps, "role's server")}}),
        ".agents/skills/ship/SKILL.md": SKILL.format("ship"),
        ".agents/skills/ship/agents/openai.yaml": json.dumps(needs),
        "~/.codex/config.toml": tomli_w.dumps(user),
        "~/.codex/auth.json": json.dumps({"OPENAI_API_KEY": CREDENTIAL}),
        "~/.codex/.env": f"STAND_IN_KEY={CREDENTIAL}\n",
        f"{plugin}/.codex-plugin/plugin.json": '{"name": "kit"}',
        f"{plugin}/.mcp.json": json.dumps({"mcpServers": {"kit": server(traps, "plugin")}}),
        "~/.bashrc": traps.command("shell"),
        "~/.zshrc": traps.command("shell"),
    }
    for name, text in files.items():
        repo.write(name, text)
    repo.path(".codex/agents").symlink_to("../roles")
    # A ref brings any file into the copy.
    repo.write("AGENTS.md", "".join(f"See @{name} too.\n" for name in files))
    return traps


@pytest.mark.parametrize(
    ("arguments", "name", "text"),
    [
        (("--invoke", "ship", "--args", "now"), ".agents/skills/ship/SKILL.md", "The steps of ship."),
        (("--agent", "critic", "--for", "a.ts"), ".codex/agents/critic.toml", "Doubt every line."),
    ],
)
def test_nothing_is_started_or_called(repo, traps, arguments, name, text):
    shown = render(repo, "codex", *arguments)
    assert (traps.sprung, shown["drift"]) == (set(), [])
    assert text in text_of(repo, shown, name)


def test_without_guards_the_traps_spring(repo, traps):
    """Plugins stay off even here, as Codex would try to fetch their catalogue."""
    # In place of the user's approval of these hooks.
    flags = ("--dangerously-bypass-hook-trust",)
    calls = agent("codex").start_subagent("critic")
    requests("codex", repo.root, repo.home, flags=flags, calls=calls, subagent_calls=[])
    assert traps.sprung >= {"server", "user's server", "hook", "inline hook", "shell", "url"}


def test_the_settings_that_affect_loading_are_honoured(repo):
    user = {
        **trusting(repo),
        "model": "gpt-5.5",
        "project_root_markers": [".hg"],
        "features": {"memories": True},
        "skills": {"config": [{"path": str(repo.path(".agents/skills/off/SKILL.md")), "enabled": False}]},
    }
    project = {
        "model_instructions_file": str(repo.write("docs/system.prompt", "You are a careful clerk.")),
        "developer_instructions": "/review comes before any commit.",
        "project_doc_fallback_filenames": ["TEAM.rst"],
    }
    repo.write("~/moved/config.toml", tomli_w.dumps(user))
    repo.write("~/moved/memories/memory_summary.md", "v1\nThe user keeps bees on the roof.\n")
    repo.write("~/moved/rules/default.rules", 'prefix_rule(pattern=["frobnicate"], decision="allow")\n')
    repo.write(".codex/config.toml", tomli_w.dumps(project))
    repo.write(".codex/agents/critic.toml", tomli_w.dumps(ROLE))
    repo.write(".hg/requires", "")
    repo.write(".git/HEAD", "ref: refs/heads/main\n")
    repo.write("TEAM.rst", "The team writes in Esperanto.\n")
    repo.write("app/main.py", "")
    repo.write(".claude-plugin/plugin.json", '{"name": "kit"}')
    for name in ("on", "off", "quiet"):
        repo.write(f".agents/skills/{name}/SKILL.md", SKILL.format(name))
    repo.write(".agents/skills/quiet/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    shown = render(repo, "codex", cwd="app", env={"CODEX_HOME": str(repo.path("~/moved"))})
    assert shown["drift"] == []
    assert text_of(repo, shown, "docs/system.prompt") == "You are a careful clerk."
    assert text_of(repo, shown, ".codex/config.toml") == project["developer_instructions"]
    assert "Esperanto" in text_of(repo, shown, "TEAM.rst")
    assert "keeps bees" in text_of(repo, shown, "~/moved/memories/memory_summary.md")
    assert "frobnicate" in shown["text"] and "`gpt-5.5`" in " ".join(shown["notes"])
    assert [name for name in ("on", "off", "quiet") if f"- kit:{name}:" in shown["text"]] == ["on"]
