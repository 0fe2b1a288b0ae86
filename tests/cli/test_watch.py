import json
import queue
import signal
import subprocess
import sys
import threading

import pytest

from agents_lsp.cli import check, watch
from agents_lsp.cli.main import main
from repository import PI_EXPANDS
from systems import needs_posix


@pytest.fixture
def watching(repo):
    """The process, and a function that waits for its next report."""
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@docs/a.md\n")
    command = [sys.executable, "-m", "agents_lsp", "check", "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, cwd=repo.root, env=repo.environ(), text=True, **pipes) as process:
        signal.signal(signal.SIGINT, inherited)
        lines = queue.Queue()
        threading.Thread(target=lambda: [*map(lines.put, process.stdout)], daemon=True).start()

        def report_with(text):
            report = ""
            while not (text in report and report.endswith("Ctrl-C ends it.\n")):
                report += lines.get(timeout=30)
            return report

        yield process, report_with
        process.kill()


def test_each_change_brings_a_new_report(repo, watching):
    _, report_with = watching
    report_with("missing-ref")
    repo.write("docs/a.md", "A")
    report_with("no findings")
    repo.write(".agents-lsp.toml", "host = 1")
    report_with(".agents-lsp.toml:1:1")
    repo.write(".agents-lsp.toml", f"hosts = {json.dumps(['pi'])}")
    repo.write("new/deep/AGENTS.md", "@gone.md")
    report_with("new/deep/AGENTS.md:1:1")


@needs_posix
def test_ctrl_c_ends_it(watching):
    process, report_with = watching
    report_with("missing-ref")
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=30) == 130


@pytest.mark.parametrize(
    ("name", "options", "checks"),
    [
        ("src/a.ts", [], 1),
        ("README.md", [], 1),
        ("docs/a.md", [], 2),
        ("src/AGENTS.md", [], 2),
        (".gitignore", [], 2),
        ("known.json", [], 1),
        ("known.json", ["--baseline", "known.json"], 2),
    ],
)
def test_only_a_change_to_what_was_used_brings_a_check(repo, monkeypatch, name, options, checks):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@docs/a.md\n--- docs/a.md\n--- src/a.ts\n--- README.md\n")
    repo.lay_out("--- .gitignore\n--- known.json\n{}\n")
    ran, changes = [], [name]

    def wait(_):
        if not changes:
            raise KeyboardInterrupt
        return {str(repo.write(changes.pop(), "More.\n"))}

    monkeypatch.chdir(repo.root)
    monkeypatch.setattr(watch, "_wait", wait)
    monkeypatch.setattr(check, "_check", lambda _, targets: ran.append(check.collect(targets)))
    assert main(["check", "--watch", *options]) == 130
    assert len(ran) == checks
