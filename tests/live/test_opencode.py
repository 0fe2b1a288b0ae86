"""What OpenCode's guards leave in the copy. No agent runs here."""

import json
import re
from pathlib import Path

import pytest

from agents_lsp.analysis.render import definition_named
from agents_lsp.live.agents import opencode_settings
from agents_lsp.live.agents.opencode import AGENT
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.live.layout import fill
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot

SKILL = "---\nname: ship\ndescription: Ships\n---\nTag it.\n"


@pytest.fixture(autouse=True)
def managed(repo, monkeypatch):
    monkeypatch.setattr(opencode_settings, "managed_folder", lambda _: str(repo.path("~/managed")))


def loaded(repo, **environ):
    snap = Snapshot(str(repo.root), Inputs(environ, str(repo.home), ()), Reach.MACHINE)
    return AGENT.host.load(snap, str(repo.root))


def guarded(repo, *, git=True, **environ):
    if git:
        repo.write(".git/HEAD", "")
    load = loaded(repo, **environ)
    copy = Copy(load.snap, load.start, str(repo.root.parent / "scratch" / "copy"), AGENT.defuse)
    fill(copy, load, (), (), with_empty_files=False)
    return copy, AGENT.guard(copy)


def there(repo, copy, name):
    return Path(copy.moved(str(repo.path(name))))


def from_the_root(path):
    return path.relative_to(path.anchor).as_posix()


def test_no_entry_of_instructions_leads_out_of_the_copy(repo):
    outside = repo.write("~/notes.md", "Mine\n")
    entries = [
        "docs/*.md",
        "../" * 30 + from_the_root(outside),
        f"{{{repo.home.as_posix()}/none,none}}",
        "https://a.test/b",
    ]
    repo.write("opencode.json", json.dumps({"instructions": entries, "mcp": {}, "share": "auto"}))
    copy, _ = guarded(repo)
    kept = json.loads(there(repo, copy, "opencode.json").read_text())
    assert kept == {"instructions": ["docs/*.md", copy.moved(str(outside))]}


def test_without_git_nothing_is_looked_up_from_the_root_of_the_disk(repo):
    key = repo.write("~/.ssh/id_rsa", "key")
    from_root = from_the_root(key)
    repo.write("opencode.json", json.dumps({"instructions": [from_root]}))
    repo.write(".opencode/commands/go.md", f"@{from_root} @$1")
    copy, _ = guarded(repo, git=False)
    assert json.loads(there(repo, copy, "opencode.json").read_text()) == {
        "instructions": [copy.moved(str(key))]
    }
    assert there(repo, copy, ".opencode/commands/go.md").read_text() == f"{BREAK}@{from_root} {BREAK}@$1"


@pytest.mark.parametrize(
    ("word", "is_followed"),
    [
        *((each, True) for each in ("@docs/a.md", "@$1", "@docs/$ARGUMENTS.md")),
        *((each, False) for each in ("@$1/none/a.md", "$1@/none/a.md", "@/none/a.md", "$$1ARGUMENTS@/none")),
    ],
)
def test_a_ref_that_could_leave_the_copy_is_broken(repo, word, is_followed):
    repo.write(".opencode/commands/go.md", word)
    copy, _ = guarded(repo)
    text = there(repo, copy, ".opencode/commands/go.md").read_text(encoding="utf-8")
    assert copy.restored(text) == word
    assert (f"{BREAK}@" not in text) == is_followed


def test_a_placeholder_is_filled_in_with_prose_only(repo):
    repo.write("prompt.md", "Run !`this` {env:HOME}\n")
    fields = {"prompt": "{file:prompt.md}", "description": "{env:KEY}", "model": "{env:MODEL}"}
    repo.write("opencode.json", json.dumps({"agent": {"a": fields}}))
    copy, _ = guarded(repo)
    text = there(repo, copy, "opencode.json").read_text()
    assert not re.search(r"\{env:|\{file:|!`", text)
    assert json.loads(copy.restored(text))["agent"]["a"] == {
        "prompt": "Run !`this` {env:HOME}",
        "description": "{env:KEY}",
    }


def test_moved_settings_are_guarded_behind_links_too(repo):
    repo.write("AGENTS.md", "@real.json @extra/plugins/a.js @extra/tool/b.ts\n")
    repo.write("real.json", '{"plugin": ["a"], "default_agent": "plan"}')
    repo.lay_out("--- extra/plugins/a.js\nA\n--- extra/tool/b.ts\nB\n--- ~/link -> ../project/extra")
    repo.path("~/link.json").symlink_to(repo.path("real.json"))
    copy, launch = guarded(
        repo, OPENCODE_CONFIG=str(repo.path("~/link.json")), OPENCODE_CONFIG_DIR=str(repo.path("~/link"))
    )
    assert json.loads(Path(launch.variables["OPENCODE_CONFIG"]).read_text()) == {"default_agent": "plan"}
    folder = Path(launch.variables["OPENCODE_CONFIG_DIR"])
    assert (folder / "plugins").is_dir() and not [*folder.glob("*/*.[jt]s")]
    assert "are programs" in copy.notes[0]


def test_the_model_that_was_last_picked_is_used(repo):
    repo.write("~/.local/state/opencode/model.json", '{"recent": [{"providerID": "p", "modelID": "gpt-5"}]}')
    copy, _ = guarded(repo)
    providers = json.loads(there(repo, copy, "~/.config/opencode/config.json").read_text())["provider"]
    assert providers["stand-in"]["models"] == {"stand-in": {"id": "gpt-5"}}


@pytest.mark.parametrize(
    "values",
    [{"mcp": {"a": {}}}, {"share": "auto"}, {"instructions": ["https://a.test"]}, {"username": "{file:/a}"}],
)
def test_an_administrators_active_setting_is_refused_by_name(repo, values):
    repo.write("~/managed/opencode.json", json.dumps({"share": "disabled", "model": "a/b"}))
    guarded(repo)
    repo.write("~/managed/opencode.jsonc", json.dumps(values))
    with pytest.raises(RefusalError, match=f"would obey `{next(iter(values))}`"):
        guarded(repo)


def test_a_skill_whose_path_is_a_shell_snippet_is_refused(repo):
    repo.write(".opencode/skills/!`true`/SKILL.md", SKILL)
    with pytest.raises(RefusalError, match="for a shell snippet"):
        guarded(repo)


def test_an_absolute_argument_for_a_ref_is_refused(repo):
    repo.write(".opencode/commands/go.md", "Read @$1\n")
    command = definition_named(loaded(repo), "go")
    assert AGENT.invoke(command, "docs/a.md -v").flags == ["docs/a.md", f"{BREAK}-v"]
    with pytest.raises(RefusalError, match="absolute path"):
        AGENT.invoke(command, "/etc/hosts")


def test_either_of_two_skills_with_one_name_may_be_sent(repo):
    both = {str(repo.write(f"{folder}/skills/ship/SKILL.md", SKILL)) for folder in (".opencode", ".claude")}
    repo.write(".opencode/skills/other/SKILL.md", SKILL.replace("ship", "other"))
    assert AGENT.undecided(loaded(repo)) == both
