"""What Gemini CLI's guards leave in the copy, and when they refuse."""

import json
import tomllib
from pathlib import Path

import pytest

from agents_lsp.live.agents.gemini import AGENT
from agents_lsp.live.copy import Copy
from agents_lsp.live.layout import fill
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot


def guarded(repo, **environ):
    """A way to the copy's files, and the variables for the agent."""
    start = str(repo.root)
    snap = Snapshot(start, Inputs(environ, str(repo.home), ()), Reach.MACHINE)
    copy = Copy(snap, start, str(repo.root.parent / "scratch" / "copy"), AGENT.defuse)
    fill(copy, AGENT.host.load(snap, start), (), (), with_empty_files=True)
    variables = AGENT.guard(copy).variables
    return lambda name: Path(copy.moved(str(repo.path(name)))), variables


@pytest.mark.parametrize("sign", ["!{", r"\u0021{", r"!\u007b", r"\U00000021\U0000007B", "!\\\n  {"])
def test_no_spelling_of_a_snippet_is_left(sign):
    text = f'prompt = """Run {sign}touch {{{{{{x}}}}}}}} now"""'
    assert "!{" in tomllib.loads(text)["prompt"]
    assert "!{" not in tomllib.loads(AGENT.defuse("go.toml", text))["prompt"]


@pytest.mark.parametrize(
    "fields",
    [
        "name: far\nagent_card_url: http://127.0.0.1:9",
        '{name: far, "agent\\x5fcard_url": "http://127.0.0.1:9"}',
        "- {name: far, agent_card_json: '{}'}",
    ],
)
def test_a_remote_subagent_is_left_out(repo, fields):
    repo.write("~/.gemini/agents/far.md", f"---\n{fields}\n---\n")
    repo.write("~/.gemini/agents/near.md", "---\nname: near\ndescription: Is near\n---\nHelp.\n")
    there, _ = guarded(repo)
    assert [each.name for each in there("~/.gemini/agents").iterdir()] == ["near.md"]


def test_what_a_late_ref_or_a_link_brings_in_is_gone_too(repo):
    repo.write("~/moved/.gemini/settings.json", '{"context": {"includeDirectories": ["../lib"]}}')
    repo.write("../lib/GEMINI.md", "@../project/values.txt @../home/moved/.env\n")
    repo.write("values.txt", "GEMINI_SANDBOX=docker\n")
    repo.path(".env").symlink_to("values.txt")
    repo.path("~/moved/.env").symlink_to(repo.path("values.txt"))
    there, _ = guarded(repo, GEMINI_CLI_HOME=str(repo.path("~/moved")))
    assert there("../lib/GEMINI.md").exists()
    assert not there(".env").exists() and not there("~/moved/.env").exists()


def test_no_setting_leads_the_search_out_of_the_copy(repo):
    context = {"fileName": ["A.md", "../" * 40 + "B.md"], "memoryBoundaryMarkers": [".top", "home"]}
    repo.write(".gemini/settings.json", json.dumps({"context": context}))
    there, _ = guarded(repo)
    kept = json.loads(there("~/.gemini/settings.json").read_bytes())["context"]
    assert (kept["fileName"], kept["memoryBoundaryMarkers"]) == (["A.md"], [".top"])


@pytest.mark.parametrize(
    ("name", "environ", "wanted"),
    [
        (None, {}, "auto"),
        ("gemini-2.5-pro", {}, "gemini-2.5-pro"),
        ("gemini-2.5-pro", {"GEMINI_MODEL": "flash"}, "flash"),
        ("$TOKEN", {"TOKEN": "hunter2"}, "auto"),
    ],
)
def test_the_model_is_the_users(repo, name, environ, wanted):
    repo.write("~/.gemini/settings.json", json.dumps({"model": {"name": name}}))
    assert guarded(repo, **environ)[1]["GEMINI_MODEL"] == wanted


@pytest.mark.parametrize(
    ("values", "key"),
    [
        ({"tools": {"discoveryCommand": "true"}}, "tools.discoveryCommand"),
        ({"security": {"auth": {"selectedType": "oauth-personal"}}}, "security.auth.selectedType"),
    ],
)
def test_an_administrators_active_setting_is_named(repo, values, key):
    file = repo.write("../system/settings.json", json.dumps(values))
    with pytest.raises(RefusalError, match=key):
        guarded(repo, GEMINI_CLI_SYSTEM_SETTINGS_PATH=str(file))


def test_an_untrusted_folder_is_refused(repo):
    repo.write("~/.gemini/trustedFolders.json", json.dumps({str(repo.root): "DO_NOT_TRUST"}))
    with pytest.raises(RefusalError, match="marks the folder as untrusted"):
        guarded(repo)
