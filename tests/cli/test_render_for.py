"""`render --for`, as a user calls it. tests/hosts/test_read_cases.py holds it to the real agents."""

import json
import os

import pytest

from systems import needs_scripts

LAYOUT = """
    --- CLAUDE.md
    Root.
    --- .claude/rules/api.md
    ---
    paths: src/api/**
    ---
    Api rule.
    --- src/CLAUDE.md
    Source. @notes.md @gone.md
    --- src/notes.md
    Notes.
    --- web/CLAUDE.md
    Web.
"""


def render(repo, *arguments, **options):
    done = repo.run("render", "--format", "json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def files(repo, items):
    return [os.path.relpath(each["path"], repo.root).replace(os.sep, "/") for each in items]


def test_what_comes_later_is_skipped_with_its_moment_and_cost(repo):
    rule, *others = render(repo.lay_out(LAYOUT))["skipped"]
    assert (rule["why"], rule["tokens"]) == ("deferred", 3)
    assert rule["when"] == "once a file that matches `src/api/**` is read"
    assert files(repo, others) == ["src/CLAUDE.md", "web/CLAUDE.md"]


def test_a_read_appends_to_the_start(repo):
    start, prompt = render(repo.lay_out(LAYOUT)), render(repo, "--for", "src/api/new.ts")
    assert prompt["text"].startswith(start["text"])
    assert files(repo, prompt["segments"]) == [
        "CLAUDE.md",
        "src/CLAUDE.md",
        "src/notes.md",
        ".claude/rules/api.md",
    ]
    assert [each["kind"] for each in prompt["segments"]] == [
        "instructions",
        "instructions",
        "reference",
        "rule",
    ]
    assert files(repo, prompt["skipped"]) == ["src/gone.md", "web/CLAUDE.md"]
    assert prompt["exact"]


def test_several_reads_send_each_file_once_and_in_order(repo):
    prompt = render(repo.lay_out(LAYOUT), "--for", "web/a", "--for", "src/b", "--for", "src/c")
    assert files(repo, prompt["segments"]) == ["CLAUDE.md", "web/CLAUDE.md", "src/CLAUDE.md", "src/notes.md"]
    assert prompt["notes"][-1] == "Claude Code adds nothing once it reads src/c."


def test_the_file_starts_at_the_working_folder(repo):
    repo.lay_out(LAYOUT).git("init", "-q")
    assert "Web." in render(repo, "..", "--for", "a.ts", cwd="web")["text"]
    (repo.home / "link").symlink_to(repo.root)
    assert "Web." in render(repo, "--for", str(repo.home / "link/web/a.ts"))["text"]


def test_a_git_ignored_folder_counts(repo):
    repo.lay_out(LAYOUT, "--- .gitignore\nweb/\n")
    assert "Web." in render(repo, "--for", "web/a.ts")["text"]


@pytest.mark.parametrize("host", ["pi", "codex"])
def test_some_agents_add_nothing(repo, host):
    repo.lay_out("--- AGENTS.md\nRoot.\n--- a/AGENTS.md\nBelow.\n")
    prompt = render(repo, "--host", host, "--for", "a/x.ts")
    assert prompt["text"] == render(repo, "--host", host)["text"]
    assert prompt["notes"][-1].endswith("adds nothing once it reads a/x.ts.")


def test_a_secret_that_comes_later_is_withheld(repo):
    repo.lay_out("--- a/CLAUDE.md\n@./.env\n--- a/.env\nKEY=hunter2\n")
    prompt = render(repo, "--for", "a/x.ts")
    assert "hunter2" not in json.dumps(prompt)
    assert "withheld" in prompt["text"]
    assert not prompt["exact"]


@pytest.mark.parametrize(
    ("arguments", "words"), [(["src"], "is a folder"), (["a", "--live", "--host=pi"], "`--for`")]
)
def test_a_wrong_call_is_named(repo, arguments, words):
    done = repo.lay_out(LAYOUT).run("render", "--for", *arguments)
    assert (done.returncode, words in done.stderr) == (2, True)


def test_diff_takes_a_read_too(repo):
    repo.lay_out(LAYOUT).git("init", "-q")
    repo.git("add", ".")
    repo.git("commit", "-qm", "first")
    repo.write("web/CLAUDE.md", "Changed.\n")
    assert "+Changed." in repo.run("diff", "HEAD", "--for", "web/a.ts").stdout


async def test_the_server_takes_a_read_too(repo, start):
    repo.lay_out(LAYOUT)
    editor = await start()
    editor.open("web/CLAUDE.md", "Unsaved.")
    argument = {"uri": editor.uri("."), "for": [editor.uri("web/a.ts")]}
    assert (await editor.execute("agentsLsp.renderPrompt", argument))["text"].endswith("Unsaved.")


@needs_scripts
@pytest.mark.parametrize("command", [("render",), ("diff", "HEAD")], ids=" ".join)
def test_pi_is_started_for_its_own_prompt_alone(repo, command):
    repo.lay_out(LAYOUT).git("init", "-q")
    repo.git("commit", "-qm", "first", "--allow-empty")
    repo.write("~/bin/pi", f'#!/bin/sh\necho > "{repo.home}/started"\n').chmod(0o755)
    env = {"PATH": f"{repo.home / 'bin'}{os.pathsep}{repo.environ()['PATH']}"}
    repo.run(*command, env=env)
    assert not repo.path("~/started").exists()
    repo.run(*command, "--host", "pi", env=env)
    assert repo.path("~/started").exists()


def test_a_file_in_place_of_the_folder_gets_a_note(repo):
    repo.lay_out("--- AGENTS.md\nA\n--- docs/a.md\nB\n").git("init")
    repo.git("commit", "--allow-empty", "-m", "first")
    for command in (("render",), ("diff", "HEAD")):
        told = repo.run(*command, "docs/a.md").stderr
        assert "the folder `docs`" in told and "`--for docs/a.md`" in told
        assert "--for" not in repo.run(*command, "docs").stderr
