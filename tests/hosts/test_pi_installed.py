import json
import os
import select
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.live.pi import probe
from agents_lsp.live.pi.installed import ask_installed
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from systems import needs_scripts

pytestmark = needs_scripts


class Machine:
    """A repository, and a `pi` beside it."""

    def __init__(self, repo):
        self.repo = repo
        self.log = repo.root.parent / "calls"
        self.environ = {"PATH": str(repo.root.parent / "bin")}
        self.install()

    def install(self, script=None, folder="../bin", **sections):
        fake = [
            sys.executable,
            str(Path(__file__).with_name("fake_pi.py")),
            str(self.log),
            json.dumps(sections),
        ]
        script = script or f'exec {shlex.join(fake)} "$@"'
        self.repo.write(f"{folder}/pi", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def asked(self):
        snap = Snapshot(str(self.repo.root), Inputs(self.environ, str(self.repo.home)), Reach.MACHINE)
        ask_installed(snap, "pi")
        return snap

    def render(self, model="acme/small"):
        snap = self.asked()
        return render_prompt(snap, snap.root, "pi", RenderOptions(model=model))

    def calls(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()] if self.log.exists() else []

    def cached(self):
        return list(self.repo.home.glob("**/agents-lsp/*"))


@pytest.fixture
def machine(repo):
    return Machine(repo)


def test_the_prompt_has_the_installed_wording_and_is_exact(machine, repo):
    path = repo.write("AGENTS.md", "Ours")
    prompt = machine.render()
    assert prompt.text == (
        "Hello, robot.\n\n<tools>\n- read: Open things\n- bash: Run things\n\nThat is all.\n</tools>\n\n"
        "<rules>\n- Shell it.\n- Look first.\n- Smile.\n</rules>\n\n<docs>\nAsk the owl.\n</docs>\n\n"
        f'<project_context>\nHouse rules:\n\n<project_instructions path="{path}">\nOurs\n'
        "</project_instructions>\n</project_context>\n\n"
        f"<model>\n{{Brain}} small of acme\n</model>\n\n<cwd>\n{repo.root}\n</cwd>"
    )
    assert prompt.tools == (("read", "Opens."), ("bash", "Runs."))
    assert prompt.exact


def test_one_answer_covers_other_tools_skills_and_models(machine):
    wording = machine.asked().inputs.installed
    assert wording.rules_before(["bash", "grep", "deploy"]) == ()
    assert wording.tools["grep"].snippet.text == "Find things"
    assert wording.no_tools.text == "Bare hands."
    assert wording.skills_lead["bash"].text == "Tricks, by bash."
    assert "{Brain} big alias Big One of acme" in machine.render("acme/big").text
    assert len(machine.calls()) == 1


def test_a_missing_model_costs_exactness_only_where_pi_names_it(machine):
    assert not machine.render(model=None).exact
    machine.install(model="")
    assert machine.render(model=None).exact


def test_pi_gets_no_key_no_project_and_no_network(machine, repo):
    folder = machine.environ["PATH"]
    machine.environ |= {
        "PATH": os.pathsep.join([str(repo.path("node_modules/.bin")), ".", folder]),
        "ACME_API_KEY": "dummy",
        "NODE_OPTIONS": "--require ./hook.js",
        "PI_CODING_AGENT_DIR": str(repo.home),
    }
    machine.render()
    (call,) = machine.calls()
    assert not {"ACME_API_KEY", "NODE_OPTIONS"} & set(call["env"])
    assert (call["env"]["PATH"], call["env"]["PI_OFFLINE"]) == (folder, "1")
    assert Path(call["env"]["PI_CODING_AGENT_DIR"]).parent.resolve() == Path(call["cwd"])
    assert "--no-extensions" in call["argv"]
    assert not os.path.exists(call["cwd"])


def test_a_pi_inside_the_workspace_is_not_run(machine, repo):
    machine.install(folder="bin")
    machine.environ["PATH"] = str(repo.path("bin"))
    assert "inside the workspace" in machine.render().inexact_reasons[0]
    assert machine.calls() == []


def test_a_new_release_behind_the_same_launcher_is_asked_again(machine):
    machine.render()
    Path(f"{machine.log}.release").write_text("2")
    machine.render()
    machine.render()
    assert len(machine.calls()) == 2


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"owl", b"cat")]
)
def test_a_damaged_cache_is_replaced(machine, damage):
    text = machine.render().text
    (entry,) = machine.cached()
    entry.write_bytes(damage(entry.read_bytes()))
    assert machine.render().text == machine.render().text == text
    assert len(machine.calls()) == 2


def test_the_cache_follows_xdg_and_need_not_be_writable(machine, repo):
    machine.environ["XDG_CACHE_HOME"] = str(repo.write("~/file", "not a folder"))
    assert machine.render().exact
    assert machine.cached() == []
    machine.environ["XDG_CACHE_HOME"] = str(repo.path("~/elsewhere"))
    machine.render()
    assert [entry.parent for entry in machine.cached()] == [repo.path("~/elsewhere/agents-lsp")]


def test_parallel_runs_agree_and_leave_one_entry(machine):
    with ThreadPoolExecutor(4) as pool:
        prompts = [future.result() for future in [pool.submit(machine.render) for _ in range(4)]]
    assert all(prompt.exact for prompt in prompts)
    assert len(machine.cached()) == 1


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo 'at line 1'; echo 'TypeError: Node is too old' >&2; exit 1", "(exit 1): `TypeError: Node is"),
        ("exit 0", "gave no answer"),
        ("echo '{' > answer.json", "not JSON"),
        ("echo '[]' > answer.json", "does not know"),
        ("""echo '{"prompts": null}' > answer.json""", "older than 0.86"),
    ],
)
def test_a_pi_that_fails_gives_placeholders_and_the_reason(machine, script, reason):
    machine.install(script)
    prompt = machine.render()
    assert prompt.text.startswith("[agents-lsp: Pi's own preamble]") and not prompt.exact
    assert reason in prompt.inexact_reasons[0]


@pytest.mark.parametrize("sections", [{"weather": "Sunny"}, {"cwd": "Somewhere"}, {"tools": "All of them"}])
def test_an_unknown_layout_is_never_called_exact(machine, sections):
    machine.install(**sections)
    assert "does not know" in machine.render().inexact_reasons[0]


def test_a_pi_that_failed_is_not_asked_again_at_once(machine):
    machine.install(f"echo [] >> {shlex.quote(str(machine.log))}; exit 1")
    assert machine.render().inexact_reasons == machine.render().inexact_reasons
    assert len(machine.calls()) == 1


def test_a_pi_that_hangs_is_ended_with_its_children(machine, repo, monkeypatch):
    # The pipe reads as ended once the last process that holds it is gone.
    pipe = repo.home / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        machine.install(f"exec > {shlex.quote(str(pipe))}; /bin/sleep 600 & echo started; wait")
        monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 1)
        assert "did not answer within" in machine.render().inexact_reasons[0]
        assert reader.read(100) == b"started\n"
        assert select.select([reader], [], [], 30)[0] and reader.read(1) == b""


def test_separate_processes_share_a_cold_cache(machine, repo):
    def render(_):
        return repo.run("render", "--host", "pi", "--model", "acme/big", env=machine.environ)

    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(render, range(4)))
    assert {(run.returncode, run.stdout) for run in runs} == {(0, runs[0].stdout)}
    calls = len(machine.calls())
    assert "Big One" in runs[0].stdout and machine.render().exact
    assert (len(machine.cached()), len(machine.calls())) == (1, calls)


@pytest.mark.parametrize("step", ["mkdir", "write_bytes", "replace"])
def test_a_read_only_cache_costs_only_time(machine, monkeypatch, step):
    # Permission bits do not stop the superuser, who runs many a CI job.
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(Path, step, refuse)
    assert machine.render().exact
    assert machine.cached() == []
