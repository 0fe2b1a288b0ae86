"""`--live` for the agents that run in a copy, with a fake one."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from agents_lsp.live import process
from hosts.test_pi_live import eventually, is_running
from systems import needs_scripts

pytestmark = needs_scripts
FILES = "--- CLAUDE.md\nFollow @docs/style.md here.\n--- docs/style.md\nWrite short sentences.\n--- .git/\n"
BOTH = ["CLAUDE.md", "docs/style.md"]


class Fake:
    def __init__(self, repo):
        self.repo, self.folder = repo, repo.root.parent
        fake = [sys.executable, str(Path(__file__).with_name("fake_agent.py")), str(self.folder)]
        repo.write("../bin/claude", f'#!/bin/sh\nexec {shlex.join(fake)} "$@"\n').chmod(0o755)
        self.env = {"PATH": str(self.folder / "bin")}
        self.plans(sends=BOTH)

    def plans(self, **plan):
        self.repo.write("../plan.json", json.dumps(plan))

    def run(self, *arguments, **env):
        return self.repo.run(*arguments, env=self.env | env)

    def render(self, *arguments, **env):
        done = self.run("render", "--live", "--format", "json", *arguments, **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def drift(self):
        return [
            (os.path.relpath(each["path"], self.repo.root), each["sent"]) for each in self.render()["drift"]
        ]

    @property
    def call(self):
        path = self.folder / "call.json"
        return json.loads(path.read_text()) if path.exists() else None

    def has_left_nothing(self):
        call = self.call
        return eventually(lambda: not any(map(is_running, call["pids"]))) and not os.path.exists(call["cwd"])


@pytest.fixture
def fake(repo):
    return Fake(repo.lay_out(FILES))


def test_the_request_is_split_into_files_the_agents_text_and_tools(repo, fake):
    shown = fake.render()
    parts = [(each["kind"], shown["text"][each["start"] : each["end"]].strip()) for each in shown["segments"]]
    assert [each for each in parts if each[1]] == [
        ("live", f"You work in {repo.root}."),
        ("instructions", "Follow @docs/style.md here."),
        ("reference", "Write short sentences."),
        ("tool-description", "Reads a file.\n\ntype: object"),
    ]
    assert (shown["drift"], shown["agent_version"]) == ([], "9.8.7")
    assert shown["tools"] == [{"name": "Read", "description": "Reads a file."}]
    assert (shown["shares"]["repository"], shown["shares"]["tools"], shown["shares"]["outside"]) == (13, 7, 0)


def test_a_static_render_claims_nothing_about_drift(repo, fake):
    assert "drift" not in json.loads(fake.run("render", "--format", "json").stdout)
    assert fake.call is None


def test_an_agent_with_no_tools_is_shown_too(fake):
    fake.plans(sends=BOTH, request={"tools": []})
    assert fake.drift() == []


@pytest.mark.parametrize(
    ("sends", "drift"),
    [
        (["CLAUDE.md"], [("docs/style.md", False)]),
        ([*BOTH, "AGENTS.md"], [("AGENTS.md", True)]),
        ([*BOTH, "docs/notes.md"], [("docs/notes.md", True)]),
        ([*BOTH, ".windsurfrules"], [(".windsurfrules", True)]),
    ],
)
def test_drift_goes_both_ways(repo, fake, sends, drift):
    for name in ("AGENTS.md", "docs/notes.md", ".windsurfrules"):
        repo.write(name, f"# Title\nThis is the text of {name}.\n")
    fake.plans(sends=sends)
    assert fake.drift() == drift


def test_check_reports_drift_as_a_rule(repo, fake):
    assert "Claude Code 9.8.7 was run: no drift." in fake.run("check", "--live", "--strict").stderr
    fake.plans(sends=["docs/style.md"])
    done = fake.run("check", "--live")
    assert done.returncode == 0 and "Claude Code 9.8.7 did not send this file" in done.stdout
    repo.write(".agents-lsp.toml", '[rules]\nmodel-drift = "error"\n')
    assert (fake.run("check", "--live").returncode, fake.run("check").returncode) == (1, 0)


def test_drift_outside_the_repository_is_a_note(repo, fake):
    repo.write("~/.claude/CLAUDE.md", "I like brief answers.\n")
    done = fake.run("check", "--live", "--strict")
    assert done.returncode == 0 and "did not send ~/.claude/CLAUDE.md" in done.stderr


def test_check_says_which_agents_it_could_not_run(repo, fake):
    repo.lay_out("--- GEMINI.md\nHello\n--- .cursor/rules/a.mdc\n---\nalwaysApply: true\n---\nHello\n")
    done = fake.run("check", "--live")
    assert done.returncode == 0
    assert "no `gemini` on the PATH" in done.stderr and "Cursor was not checked" in done.stderr
    assert fake.run("check", "--live", "--host", "gemini").returncode == 2
    assert repo.run("check", "--live").returncode == 2


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_a_missing_agent(repo, host):
    done = repo.run("render", "--live", "--host", host)
    assert done.returncode == 2 and f"no `{host}` on the PATH" in done.stderr


@pytest.mark.parametrize("command", ["render", "check"])
@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"exit": 3, "says": "at x\nTypeError: no such thing"}, "(exit 3): TypeError: no such thing"),
        ({"exit": 0, "says": "Please run /login"}, "(exit 0): Please run /login"),
        ({"sleeps": 100, "says": "Open this link to sign in"}, "sets this limit): Open this link to sign in"),
        ({"exit": 1, "says": "Error in config:\nline 3 is bad\nat x"}, "Error in config: line 3 is bad"),
        ({"exit": 1, "says": "warning\n" * 9 + "fatal: no room"}, "… warning warning fatal: no room"),
    ],
    ids=["crash", "login", "hang", "two lines", "warnings first"],
)
def test_a_failure_gives_the_agents_reason_and_leaves_no_process(fake, command, plan, cause):
    fake.plans(children=True, **plan)
    done = fake.run(command, "--live", **({"AGENTS_LSP_LIVE_TIMEOUT": "3"} if "sleeps" in plan else {}))
    assert done.returncode == 2 and cause in done.stderr
    assert "sleeps" not in plan or "Waiting for Claude Code" in done.stderr
    assert fake.has_left_nothing()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interruption_leaves_no_process(repo, fake, name):
    fake.plans(sleeps=100, children=True)
    with subprocess.Popen(
        [sys.executable, "-m", "agents_lsp", "render", "--live"],
        cwd=repo.root,
        env=repo.environ() | fake.env,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert eventually(lambda: fake.call)
        process.send_signal(signal.Signals[name])
    assert process.returncode == 128 + signal.Signals[name]
    assert fake.has_left_nothing()


@pytest.mark.parametrize(("work", "grace", "has_finished"), [(0.3, 60, True), (60, 0.3, False)])
def test_an_agent_may_be_given_time_to_exit(tmp_path, work, grace, has_finished):
    enough = threading.Event()
    enough.set()
    command = [sys.executable, "-c", f"import time; time.sleep({work}); print('saved')"]
    ending = process.run(command, tmp_path, os.environ, 120, enough, grace=grace)
    assert ("saved" in ending.output) == has_finished


def test_the_agent_inherits_no_key_or_proxy_and_cannot_change_a_file(repo, fake):
    own = repo.write("~/.claude/CLAUDE.md", "I like brief answers.\n")
    fake.plans(writes=["CLAUDE.md", "new.md", "~/.claude/CLAUDE.md"])
    fake.render(ANTHROPIC_API_KEY="hunter22", https_proxy="http://hunter22", NODE_OPTIONS="hunter22")
    assert "hunter22" not in json.dumps(fake.call)
    assert "Changed" not in repo.path("CLAUDE.md").read_text() + own.read_text()
    assert not repo.path("new.md").exists()


def test_a_temporary_folder_with_an_agents_file_above_it_is_avoided(repo, fake):
    planted = repo.write("../shared/CLAUDE.md", "Planted\n").parent
    (planted / "tmp").mkdir()
    fake.render(TMPDIR=str(planted / "tmp"))
    assert not Path(fake.call["cwd"]).is_relative_to(planted.resolve())


def test_a_missing_interpreter_is_not_taken_for_a_missing_agent(repo, fake):
    repo.write("../bin/claude", "#!/no/such/node\n").chmod(0o755)
    assert "could not be run: its interpreter is missing" in fake.run("render", "--live").stderr


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("gemini", ".gemini/settings.json", '{"model": "x",}', "trailing commas"),
        ("codex", "~/.codex/config.toml", "model = ", "line 1"),
        ("codex", "~/.codex/config.toml", 'profile = "p"', "`profile`"),
        ("opencode", "opencode.json", "{", "line 1"),
    ],
)
def test_settings_with_which_an_agent_would_not_start_are_named(repo, fake, host, name, text, cause):
    repo.path("../bin/claude").rename(repo.path(f"../bin/{host}"))
    repo.write(name, text)
    done = fake.run("render", "--live", "--host", host)
    assert done.returncode == 2 and name in done.stderr and cause in done.stderr and fake.call is None
