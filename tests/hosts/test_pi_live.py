import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from systems import needs_scripts

pytestmark = needs_scripts
RECORD = ".agents-lsp.tools.json"
BUNDLE = """
    --- package.json
    { "name": "kit", "pi": { "extensions": ["./web.ts"] }, "dependencies": { "pi-web": "^1.2.0" } }
    --- config/prompt/tools.jsonc
    {}
    --- web.ts
    import web from "pi-web";
    export default function (pi) {
      web(pi);
      pi.registerTool({ name: process.env.NAME });
    }
    --- node_modules/pi-web/package.json
    { "version": "1.2.3" }
"""


class Pi:
    def __init__(self, repo):
        self.repo, self.folder = repo, repo.root.parent
        fake = [sys.executable, str(Path(__file__).with_name("fake_live_pi.py")), str(self.folder)]
        repo.write("../bin/pi", f'#!/bin/sh\nexec {shlex.join(fake)} "$@"\n').chmod(0o755)
        self.env = {"PATH": str(self.folder / "bin")}
        self.plans()

    def plans(self, **plan):
        self.repo.write("../plan.json", json.dumps(plan))

    def run(self, *arguments, **env):
        return self.repo.run(*arguments, env=self.env | env)

    def render(self, **env):
        done = self.run("render", "--live", "--model", "acme/big", "--format", "json", **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @property
    def call(self):
        path = self.folder / "call.json"
        return json.loads(path.read_text()) if path.exists() else None

    def has_left_nothing(self):
        call = self.call
        return eventually(lambda: not any(map(is_running, call["pids"]))) and not os.path.exists(
            call["env"]["AGENTS_LSP_SCRATCH"]
        )


@pytest.fixture
def pi(repo):
    return Pi(repo)


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition):
    return any(condition() or time.sleep(0.05) for _ in range(600))


def test_parts_are_traced_and_shadow_paths_mapped_back(repo, pi):
    home_file, own = repo.write("~/.pi/agent/AGENTS.md", "Home"), repo.write("AGENTS.md", "See @a.md")
    absent = repo.write("a.md", "Not expanded")
    block = '<project_instructions path="{}">\n{}\n</project_instructions>\n\n'.format
    pi.plans(text="Home made\n\n" + block(own, "See @a.md") + block("{agent}/AGENTS.md", "Home"))
    shown = pi.render()
    assert [(each["kind"], each["path"]) for each in shown["segments"]] == [
        ("live", None),
        ("instructions", str(own)),
        ("instructions", str(home_file)),
    ]
    assert shown["text"].endswith(block(home_file, "Home"))
    assert [each["path"] for each in shown["skipped"]] == [str(absent)]
    assert shown["exact"] and shown["budget"]["context_window"] == 50_000


def test_a_ref_that_only_the_running_pi_expands_is_traced_and_not_skipped(repo, pi):
    repo.lay_out('--- .agents-lsp.toml\npi = { refs = "off" }\n--- AGENTS.md\n@a.md\n--- a.md\nA\n')
    pi.plans(text=f'<file path="{repo.path("a.md")}">\nA\n</file>')
    shown = pi.render()
    assert [each["path"] for each in shown["segments"]] == [str(repo.path("a.md"))]
    assert [each["path"] for each in shown["skipped"]] == [str(repo.path("AGENTS.md"))]


def test_pi_gets_no_key_and_cannot_change_its_folder(repo, pi):
    files = {
        "auth.json": '{"key": "k-111"}',
        "oauth.json": '{"key": "k-222"}',
        "mcp.json": "{}",
        "trust.json": "{ }",
        "models.json": '{"providers": {"p": {"apiKey": "k-333", "headers": {"X": "k-444}"}}}}',
        "settings.json": '{"apiKeys": {"p": "k-555"}, "extensions": ["../x.ts", "-extensions/y.ts"]}',
    }
    for name, text in files.items():
        repo.write(f"~/.pi/agent/{name}", text)
    pi.render(ACME_API_KEY="k-666", DATABASE="db://me:k-777@host", MODE="fast")
    call = pi.call
    assert not [digit for digit in "1234567" if f"k-{digit * 3}" in json.dumps(call)]
    assert sorted(call["files"]) == ["models.json", "settings.json", "trust.json"]
    listed = json.loads(call["files"]["settings.json"])["extensions"]
    assert listed == [str(repo.path("~/.pi/x.ts")), "-extensions/y.ts"]
    assert (call["env"]["PI_OFFLINE"], call["env"]["MODE"]) == ("1", "fast")
    assert {"--no-mcp", "--no-session"} <= {*call["argv"]}
    assert {each.name: each.read_text() for each in repo.path("~/.pi/agent").iterdir()} == files


def test_the_checkout_replaces_an_installed_release(repo, pi):
    repo.lay_out(BUNDLE).write("~/.pi/agent/settings.json", '{"packages": ["npm:kit", "npm:other"]}')
    repo.write("~/.pi/agent/npm/node_modules/kit/package.json", '{"name": "kit"}')
    shown = pi.render()
    assert json.loads(pi.call["files"]["settings.json"])["packages"] == ["npm:other", str(repo.root)]
    assert not shown["exact"] and any("npm:other" in note for note in shown["notes"])


@pytest.mark.parametrize(
    "text",
    [
        '<project_reference path="{root}/.env">\nA=1\nTOKEN=hunter22\n\n</project_reference>',
        '<file path="id_rsa">\nhunter22</file>',
        "1: A=1\n2: TOKEN=hunter22",
        "The token is hunter22.",
        "Opened: hunter33",
    ],
)
def test_secrets_stay_withheld(repo, pi, text):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n@.env\n--- .env\nA=1\nTOKEN=hunter22\n--- id_rsa\n")
    opened = repo.write("secrets.json", '{"password": "hunter33"}')
    pi.plans(text=text.replace("{root}", str(repo.root)), reads=[str(opened)])
    shown = pi.render()
    assert "hunter" not in json.dumps(shown)
    assert "withheld" in shown["text"] and not shown["exact"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("render --live --agent x", "subagent"),
        ("render --live --repo-only", "--repo-only"),
        ("render --live --host claude", "no `claude` on the PATH"),
        ("check --live --host pi --host claude", "no `claude` on the PATH"),
        ("check --live --record --host claude", "--host pi"),
        ("check --record", "needs `--live`"),
        ("render --live", "rename `.pi/commands`"),
        ("check --live", "rename `.pi/commands`"),
    ],
)
def test_refusals_come_before_any_code_runs(repo, pi, arguments, cause):
    repo.lay_out(BUNDLE, "--- .pi/commands/a.md\n")
    done = pi.run(*arguments.split())
    assert (done.returncode, pi.call) == (2, None)
    assert cause in done.stderr


@pytest.mark.parametrize("command", ["render", "check"])
def test_a_missing_pi(repo, command):
    done = repo.run(command, "--live")
    assert done.returncode == 2 and "no `pi` on the PATH" in done.stderr


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (
            {"exit": 1, "says": "x\nError: bad TOKEN=hunter22\n at y"},
            "(exit 1): Error: bad [agents-lsp: with",
        ),
        (
            {"sleeps": 100, "says": "Waiting"},
            "within 4 seconds (AGENTS_LSP_LIVE_TIMEOUT sets this limit): Wait",
        ),
        ({"answer": []}, "cannot read"),
    ],
)
def test_a_failure_gives_pis_reason_and_leaves_no_process(repo, pi, plan, cause):
    repo.lay_out("--- AGENTS.md\n@.env\n--- .env\nTOKEN=hunter22\n")
    pi.plans(children=[False, "sleeps" in plan], **plan)
    done = pi.run("render", "--live", **({"AGENTS_LSP_LIVE_TIMEOUT": "4"} if "sleeps" in plan else {}))
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert pi.has_left_nothing()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interruption_leaves_no_process(repo, pi, name):
    pi.plans(sleeps=100, children=[False, True])
    with subprocess.Popen(
        [sys.executable, "-m", "agents_lsp", "render", "--live"],
        cwd=repo.root,
        env=repo.environ() | pi.env,
        # A shell starts background jobs with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert eventually(lambda: pi.call)
        process.send_signal(signal.Signals[name])
    assert process.returncode == 128 + signal.Signals[name]
    assert pi.has_left_nothing()


@pytest.fixture
def bundle(repo, pi):
    wrapper, package = str(repo.path("web.ts")), str(repo.path("node_modules/pi-web/index.js"))
    tools = {"search": [package, wrapper], "fetch": [package, wrapper], "computed": [wrapper]}
    pi.plans(tools=[{"name": name, "extension": wrapper, "callers": files} for name, files in tools.items()])
    return repo.lay_out(BUNDLE)


def test_check_places_each_real_tool_and_records_the_packages(bundle, pi):
    done = pi.run("check", "--live", "--record", "--format", "json")
    found = [each for each in json.loads(done.stdout)["findings"] if each["path"] == "web.ts"]
    assert [(each["rule"], each["line"], each["message"].split("`")[1]) for each in found] == [
        ("unregistered-tool", 3, "fetch"),
        ("unregistered-tool", 3, "search"),
        ("unregistered-tool", 4, "computed"),
    ]
    packages = [{"name": "pi-web", "version": "1.2.3", "tools": ["fetch", "search"]}]
    assert json.loads(bundle.path(RECORD).read_text()) == {"version": 1, "packages": packages}
    assert "already records" in pi.run("check", "--live", "--record").stderr
    bundle.write("node_modules/pi-web/package.json", '{"version": "1.3.0"}')
    assert "out of date for `pi-web`" in pi.run("check", "--live").stderr


def test_recording_keeps_line_ends_bom_mode_and_link(bundle, pi):
    target = bundle.write("kept/record", "\ufeff<<< corrupt\r\n")
    target.chmod(0o640)
    bundle.path(RECORD).symlink_to(target)
    pi.run("check", "--live", "--record")
    data = target.read_bytes()
    assert data.startswith(b'\xef\xbb\xbf{\r\n  "version": 1') and data.count(b"\n") == data.count(b"\r\n")
    assert bundle.path(RECORD).is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert os.listdir(target.parent) == ["record"]


def test_a_newer_record_is_left_alone(bundle, pi):
    record = bundle.write(RECORD, '{"version": 2}')
    done = pi.run("check", "--live", "--record")
    assert done.returncode == 2 and "format 2" in done.stderr
    assert record.read_text() == '{"version": 2}'


def test_a_package_that_is_not_installed_is_not_recorded_as_empty(repo, pi):
    repo.lay_out('--- .pi/settings.json\n{"packages": ["npm:gone@1.0.0"]}\n--- .pi/tools.jsonc\n{}\n')
    done = pi.run("check", "--live", "--record")
    assert "unresolved-tool" in done.stdout and "`gone` was not recorded" in done.stderr
    assert json.loads(repo.path(RECORD).read_text())["packages"] == []
