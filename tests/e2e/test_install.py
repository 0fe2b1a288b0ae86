"""Each way of installing gives a command that works away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.agents import TIME_LIMIT, path_with

CHECKOUT = Path(__file__).resolve().parents[2]


def pip(*arguments):
    subprocess.run(
        [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments], check=True
    )


def wheel(folder):
    pip("wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    (built,) = folder.glob("*.whl")
    return built


def last_commit(folder):
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, last_commit])
def test_the_installed_command_checks_renders_compares_and_serves(repo, tmp_path, source):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip("--python", environment, "install", source(tmp_path))
    command = environment / ("Scripts" if os.name == "nt" else "bin") / "agents-lsp"
    repo.lay_out("--- AGENTS.md\nRead @guide.md and @gone.md\n--- guide.md\nThe guide.\n")

    def run(*arguments, stdin=b"", path=os.environ["PATH"]):
        env = {**repo.environ(), **TIME_LIMIT, "PATH": path, "PYTHONPATH": ""}
        return subprocess.run(
            [command, *arguments], cwd=repo.root, env=env, input=stdin, capture_output=True, timeout=120
        )

    checked = run("check", "--format", "json")
    assert checked.returncode == 1, checked.stderr
    assert [finding["rule"] for finding in json.loads(checked.stdout)["findings"]] == ["missing-ref"]

    # Pi's wording is there only if the probe was shipped.
    rendered = run("render")
    assert b"The guide." in rendered.stdout and b"[agents-lsp:" not in rendered.stdout, rendered.stderr

    compared = run("compare", "--host", "claude", "--host", "codex", "--format", "json")
    states = {each["path"]: each["hosts"] for each in json.loads(compared.stdout)["files"]}
    assert [states["guide.md"][host]["state"] for host in ("claude", "codex")] == ["start", "never"]

    # Pi is run from inside by a script that must be shipped too, and the others against a stand-in.
    for host, path in (("pi", os.environ["PATH"]), ("claude", path_with(tmp_path / "bin", "claude"))):
        live = run("render", "--live", "--host", host, "--format", "json", path=path)
        assert live.returncode == 0, live.stderr
        shown = json.loads(live.stdout)
        assert "Read @guide.md" in shown["text"] and shown["tools"]

    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}})
    served = run("serve", stdin=f"Content-Length: {len(request)}\r\n\r\n{request}".encode())
    assert b"agentsLsp.renderPrompt" in served.stdout, served.stderr
