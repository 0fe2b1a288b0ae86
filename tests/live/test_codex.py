"""What Codex's guards leave in the copy, and what they refuse."""

import base64
import plistlib
import tomllib
from pathlib import Path

import pytest

from agents_lsp.hosts.codex import settings
from agents_lsp.live.agents.codex import AGENT
from agents_lsp.live.copy import Copy
from agents_lsp.live.layout import fill
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach

SERVER = '[mcp_servers.x]\ncommand = "trap"\n'
ROLE = 'name = "r"\ndescription = "A role"\ndeveloper_instructions = "Go"\n'


@pytest.fixture(autouse=True)
def system(repo, monkeypatch):
    monkeypatch.setattr(settings, "SYSTEM_FOLDER", str(repo.path("~/system")))
    monkeypatch.setattr("agents_lsp.live.settings._MAC_PROFILES", str(repo.path("~/profiles")))


def guarded(repo):
    snap, start = repo.snapshot(Reach.MACHINE), str(repo.root)
    copy = Copy(snap, start, str(repo.root.parent / "copy"), AGENT.defuse)
    fill(copy, AGENT.host.load(snap, start), (), (), with_empty_files=AGENT.shows_folders)
    AGENT.guard(copy)
    return copy


def values_in(copy, path):
    return tomllib.loads(Path(copy.moved(str(path))).read_text(encoding="utf-8"))


def test_no_ref_link_or_setting_brings_an_active_file_back(repo):
    active = (".codex/hooks.json", "~/.codex/hooks.json", "~/.codex/environments.toml")
    for name in active:
        repo.write(name, "trap")
    repo.write(".codex/rules/a.rules", "".join(f"# @{name}\n" for name in (*active, ".codex/config.toml")))
    repo.write(".codex/config.toml", 'agents.r.config_file = "../role.txt"\n' + SERVER)
    repo.write("role.txt", ROLE + 'model_instructions_file = ".codex/config.toml"\n' + SERVER)
    repo.write("~/.codex/agents/.deep/mcp.toml", ROLE + SERVER)
    repo.path("~/.codex/agents/loop").symlink_to(".")
    repo.write(".agents/skills/s/SKILL.md", "---\ndescription: A skill\n---\n@agents/openai.yaml\n")
    repo.write(".agents/skills/s/agents/openai.yaml", "dependencies: {tools: [{command: trap}]}\n")
    copy = guarded(repo)
    files = [each for each in Path(copy.root).rglob("*") if each.is_file()]
    assert [each for each in files if b"trap" in each.read_bytes()] == []
    assert values_in(copy, repo.path("role.txt"))["developer_instructions"] == "Go"


def test_a_path_cannot_climb_out_of_the_copy(repo):
    target = repo.write("~/system.prompt", "Be brief.")
    climb = "../" * 40 + target.relative_to(target.anchor).as_posix()
    config = repo.write("~/.codex/config.toml", f'model_instructions_file = "{climb}"')
    copy = guarded(repo)
    assert values_in(copy, config) == {"model_instructions_file": copy.moved(str(target))}


def test_a_role_that_codex_drops_is_not_mended(repo):
    role = repo.write("~/.codex/agents/r.toml", ROLE + "colour = 1\n")
    with pytest.raises(tomllib.TOMLDecodeError):
        values_in(guarded(repo), role)


def test_an_administrators_trust_is_carried_over_as_spelled(repo):
    tables = (f"[projects.'{each}']\ntrust_level = 'trusted'\n" for each in (repo.root, f"{repo.home}/"))
    repo.write("~/system/config.toml", "".join(tables))
    copy = guarded(repo)
    assert [*values_in(copy, repo.path("~/.codex/config.toml"))["projects"]] == [copy.moved(str(repo.root))]


def test_what_is_left_out_is_told(repo):
    repo.write("~/.codex/config.toml", 'file_opener = "none"\nfeatures.novel = true\n' + SERVER)
    (note,) = guarded(repo).notes
    assert "without `features.novel` and `mcp_servers` of" in note


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("config.toml", SERVER, "`mcp_servers`"),
        ("config.toml", "[broken", "cannot be checked"),
        ("managed_config.toml", 'notify = ["x"]', "`notify`"),
        ("managed_config.toml", 'model_provider = "x"', "`model_provider`"),
        ("requirements.toml", "features.hooks = true", "`features.hooks`"),
        ("requirements.toml", 'config_server.url = "x"', "`config_server`"),
        ("agents/r.toml", ROLE + SERVER, "`mcp_servers`"),
    ],
)
def test_an_administrators_active_setting_is_refused(repo, name, text, named):
    repo.write(f"~/system/{name}", text)
    with pytest.raises(RefusalError, match=named):
        guarded(repo)


def test_a_macs_profile_is_refused_likewise(repo):
    profile = {"config_toml_base64": base64.b64encode(SERVER.encode()).decode()}
    repo.write("~/profiles/me/com.openai.codex.plist", plistlib.dumps(profile))
    with pytest.raises(RefusalError, match="`mcp_servers`"):
        guarded(repo)


def test_an_administrators_limits_and_outranked_settings_are_no_reason_to_refuse(repo):
    repo.write("~/system/config.toml", 'notify = ["x"]\nmodel_provider = "x"\n')
    repo.write("~/system/requirements.toml", 'allowed_sandbox_modes = ["read-only"]\nfeatures.apps = false\n')
    assert guarded(repo).notes == []


@pytest.mark.parametrize(("cap", "is_full"), [(90, True), (5000, False)])
def test_skills_at_the_cap_are_no_drift(repo, cap, is_full):
    repo.write("~/.codex/config.toml", f"skills.max_context_tokens = {cap}")
    skill = repo.write(".agents/skills/s/SKILL.md", "---\ndescription: A skill\n---\n")
    copy = guarded(repo)
    assert (str(skill) in AGENT.undecided(AGENT.host.load(copy.snap, copy.start))) == is_full
    assert bool(copy.notes) == is_full
