"""Copilot CLI's guards, with no agent."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from agents_lsp.live.agents import copilot_settings
from agents_lsp.live.agents.copilot import AGENT, package_cache
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.syntax.lax_yaml import parse_yaml
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach
from systems import needs_modes


def copy_of(repo):
    return Copy(repo.snapshot(Reach.MACHINE), str(repo.root), str(repo.root.parent / "copy"), AGENT.defuse)


@pytest.mark.parametrize(
    "yaml",
    [
        "mcp-servers: {a: 1}",
        "{description: d,'mcp-servers': {a: 1}}",
        '"\\u006dcp-servers": {a: 1}',
        '? "mcp-\\\n  servers"\n: {a: 1}',
        "? |-\n  mcp-servers\n: {a: 1}",
        "x: &k mcp-servers\n*k : {a: 1}",
        "hooks:\n  Stop: []",
    ],
)
def test_no_spelling_of_an_active_key_is_left(yaml):
    safe = AGENT.defuse("any.txt", f"---\n{yaml}\n").removeprefix("---\n")
    assert parse_yaml(f"{yaml}\n").keys() & {"mcp-servers", "hooks"}
    assert not parse_yaml(safe).keys() & {"mcp-servers", "hooks"}
    assert safe.replace(BREAK, "") == f"{yaml}\n"


def test_names_and_globs_stay():
    text = "---\nname: mcp-servers-guide\napplyTo: mcp-servers/**,src\\utils\n---\nSee @mcp-servers.md\n"
    assert AGENT.defuse("a.md", text) == text


def test_a_skill_that_the_model_cannot_call_is_refused(repo):
    repo.write(".github/skills/a/SKILL.md", "---\ndescription: A.\ndisable-model-invocation: true\n---\n")
    [skill] = AGENT.host.load(repo.snapshot(), str(repo.root)).definitions().sources
    with pytest.raises(RefusalError, match="disable-model-invocation"):
        AGENT.invoke(skill, "")


def test_only_known_settings_are_carried_over(repo):
    repo.write("~/.copilot/settings.json", '{"disabledSkills": ["a"], "statusLine": {}, "model": "mine",}')
    repo.write(".github/copilot/settings.json", '{"disableAllHooks": false, "model": "ours"}')
    copy = copy_of(repo)
    assert AGENT.guard(copy).variables["COPILOT_MODEL"] == "ours"
    user, project = (
        json.loads(Path(copy.moved(str(repo.path(f"{folder}/settings.json")))).read_bytes())
        for folder in ("~/.copilot", ".github/copilot")
    )
    assert user == {"disabledSkills": ["a"], "disableAllHooks": True, "ide": {"autoConnect": False}}
    assert project == {}


def test_a_link_does_not_bring_hooks_back(repo):
    repo.write("other/copilot/settings.json", "{}")
    hook = str(repo.write("other/hooks/a.json", "{}"))
    repo.path(".github").symlink_to("other")
    copy = copy_of(repo)
    copy.folders = [str(repo.root)]
    copy.add(hook)
    AGENT.guard(copy)
    assert not os.path.exists(copy.moved(hook))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"hooks": {"a": []}}', "`hooks`"),
        ('{"policyHelper": {"path": "a"}}', "`policyHelper`"),
        ("{", "check"),
    ],
)
def test_an_administrators_active_setting_is_refused(repo, monkeypatch, text, reason):
    path = repo.write("../managed.json", '{"model": "a"}')
    monkeypatch.setattr(copilot_settings, "managed_paths", lambda _: [str(path)])
    AGENT.guard(copy_of(repo))
    path.write_text(text)
    with pytest.raises(RefusalError, match=reason):
        AGENT.guard(copy_of(repo))


@needs_modes
def test_the_unpacked_program_is_kept_only_in_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    home = tmp_path / "home"
    cache = package_cache(home)
    assert cache.parent == tmp_path.resolve() and package_cache(home) == cache
    assert package_cache(tmp_path.parent / "home") is None
    cache.chmod(0o770)
    assert package_cache(home) is None
    cache.chmod(0o700)
    cache.symlink_to(cache.rename(tmp_path / "other"))
    assert package_cache(home) is None


def test_old_versions_of_the_program_are_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    versions = package_cache(tmp_path) / "pkg" / "system"
    for age, name in enumerate(("1.0.10", "1.0.9", "1.0.8")):
        (versions / name).mkdir(parents=True)
        os.utime(versions / name, (100 - age, 100 - age))
    compiled = Path(AGENT.launch("http://127.0.0.1", tmp_path, None).variables["NODE_COMPILE_CACHE"])
    assert sorted(os.listdir(versions)) == ["1.0.10", "1.0.9"]
    compiled.mkdir()
    assert package_cache(tmp_path) == compiled.parent and compiled.exists()
    (versions / "1.0.11").mkdir()
    assert package_cache(tmp_path) and not compiled.exists()
