"""Claude Code's guards, with no agent."""

import json
import plistlib
from pathlib import Path

import pytest

from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.definitions.header import parse_header
from agents_lsp.hosts.claude.definitions.mentions import SHELL_SNIPPET
from agents_lsp.live.agents import claude_policy
from agents_lsp.live.agents.claude import AGENT
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach


@pytest.fixture
def managed(repo, monkeypatch):
    folder = repo.root.parent / "managed"
    monkeypatch.setattr(settings, "MANAGED_FOLDER", str(folder))
    monkeypatch.setattr("agents_lsp.live.settings._MAC_PROFILES", str(folder))
    monkeypatch.setattr(claude_policy, "_TOKENS", (str(folder / "token"),))
    return lambda name, content: repo.write(f"../managed/{name}", content)


def guarded(repo, *added):
    copy = Copy(repo.snapshot(Reach.MACHINE), str(repo.root), str(repo.root.parent / "copy"), AGENT.defuse)
    copy.folders = [str(repo.root)]
    copy.add(*(str(repo.path(name)) for name in added))
    AGENT.guard(copy)
    return copy


@pytest.mark.parametrize(
    "header",
    [
        "hooks: x",
        "'mcpServers' : x",
        '"\\x68oo\\u006Bs": x',
        '? "ho\\\n  oks"\n: x',
        "name: &a hooks\n*a : x",
        "{name: a, isolation: remote}",
    ],
)
def test_an_active_key_is_disarmed_however_it_is_spelled(header):
    text = f"---\n{header}\n---\nBody\n"
    safe, active = AGENT.defuse("/a/notes.txt", text), {"hooks", "mcpServers", "isolation"}
    assert active & parse_header(text).fields.keys()
    assert parse_header(safe).fields and not active & parse_header(safe).fields.keys()
    assert safe.replace(BREAK, "") == text


def test_names_paths_and_prose_stay_as_they_are():
    text = "---\nname: hooks\npaths: [src/hooks/**, hooks.ts]\n---\nhooks: go $0! <!-- no --> @hooks\n"
    assert AGENT.defuse("/a/.claude/rules/a.md", text) == text


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ("!`ls`", ""),
        ("```!\nls\n```", ""),
        ("!$1`ls`", ""),
        ("```$1!\nls\n```", ""),
        ("$1`ls`", "!"),
        ("$1!\nls\n```", "```"),
        ("$1", "!`ls`"),
    ],
)
def test_no_snippet_is_left_once_the_arguments_are_filled_in(body, arguments):
    assert SHELL_SNIPPET.search(body.replace("$1", arguments))
    for path in ("/a/.claude/commands/a.md", "/a/linked.md"):
        assert not SHELL_SNIPPET.search(AGENT.defuse(path, body).replace("$1", AGENT.defuse("", arguments)))


def test_a_forked_skill_is_refused(repo):
    repo.write(".claude/skills/a/SKILL.md", "---\ndescription: d\ncontext: fork\n---\nBody\n")
    [skill] = AGENT.host.load(repo.snapshot(), str(repo.root)).definitions().sources
    with pytest.raises(RefusalError, match="context: fork"):
        AGENT.invoke(skill, "")


def test_only_settings_that_affect_loading_are_carried_over(repo, managed):
    values = {"model": "m", "newHelper": "x", "env": {"ANTHROPIC_MODEL": "m", "NODE_OPTIONS": "x"}}
    values["permissions"] = {"additionalDirectories": ["../" * 40]}
    path = repo.write(".claude/settings.json", json.dumps(values))
    copy = guarded(repo)
    assert json.loads(Path(copy.moved(str(path))).read_text()) == {
        "model": "m",
        "env": {"ANTHROPIC_MODEL": "m"},
        "permissions": {"additionalDirectories": [copy.moved(path.anchor)]},
    }


def test_what_a_ref_brings_in_is_removed(repo, managed):
    names = [
        "~/.claude/.config.json",
        "~/.claude/remote-settings.json",
        "~/.claude/plugins/a.md",
        "~/.zshenv",
        "~/main/.claude/settings.json",
    ]
    for name in (*names, "~/.claude/notes.md"):
        repo.write(name, "{}")
    repo.write("CLAUDE.md", "".join(f"@{name}\n" for name in (*names, "~/.claude/notes.md")))
    copy = guarded(repo, "CLAUDE.md")
    assert Path(copy.moved(str(repo.path("~/.claude/notes.md")))).exists()
    assert not any(Path(copy.moved(str(repo.path(name)))).exists() for name in names)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("managed-settings.json", '{"hooks": {"Stop": []}}', "`hooks`"),
        ("managed-settings.d/a.json", '{"env": {"ANTHROPIC_BASE_URL": "x"}}', "`env.ANTHROPIC_BASE_URL`"),
        ("managed-settings.json", "{", "cannot be checked"),
        ("managed-mcp.json", '{"mcpServers": {"a": {}}}', "`mcpServers`"),
        (".claude/skills/a/SKILL.md", "!`ls`", "shell snippets"),
        ("me/com.anthropic.claudecode.plist", plistlib.dumps({"apiKeyHelper": "x"}), "`apiKeyHelper`"),
        ("token", "", "credential"),
    ],
)
def test_what_it_would_read_from_a_fixed_place_is_refused(repo, managed, name, content, cause):
    managed(name, content)
    with pytest.raises(RefusalError, match=f"{cause}.*") as refusal:
        guarded(repo)
    assert Path(name).name in str(refusal.value)


def test_a_policy_that_only_forbids_is_let_through(repo, managed):
    policy = {
        "permissions": {"deny": ["Bash"]},
        "allowManagedHooksOnly": True,
        "env": {"DISABLE_UPDATES": "1"},
    }
    managed("managed-settings.json", json.dumps(policy))
    assert guarded(repo).notes == []
