"""Recorded layouts: how to put one on disk, and which of its files a prompt holds.

The format is described under "conventions" in hosts.json, and in sources.json for cases that can have an
event.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from agents_lsp.analysis.discovery import open_snapshot
from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.pi.settings import trust_decision
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Inputs, Reach
from systems import is_lacking, needs_case, needs_git, needs_odd_names

CASE_FILES = [Path(__file__).with_name(name) for name in ("hosts.json", "found.json")]
PADDING_LINE = "x" * 63 + "\n"
SOURCE_FILES = [
    *(Path(__file__).with_name(name) for name in ("sources.json", "more-hosts.json")),
    *sorted(Path(__file__).parent.glob("found_*.json")),
]
MARKER = re.compile(r"MK\d+Z")
# The recordings were made on Linux. These show what does not hold on another system's disk.
BY_CASE = {
    *(f"{host}-names-case" for host in ("claude", "codex", "gemini", "copilot")),
    *("claude-name-case", "gemini-name-case", "copilot-refs-edges"),
    *("opencode-names-context", "opencode-skills-broken"),
}
BY_NAMES = {
    *(f"{host}-name-marks" for host in ("claude", "codex", "gemini")),
    *("claude-after-punct-more", "gemini-after-punct-more"),
    *("gemini-after-inline", "gemini-name-backslash", "copilot-refs-paths"),
}


def recorded_run(case, host):
    """The parameters of one test."""
    name = f"{host}-{case['id']}"
    marks = [needs_case] * (name in BY_CASE) + [needs_odd_names] * (name in BY_NAMES)
    return pytest.param(case, host, id=name, marks=marks)


def recorded_cases():
    return [case for file in CASE_FILES for case in json.loads(file.read_bytes())["cases"]]


def recorded_source_cases():
    return [case for file in SOURCE_FILES for case in json.loads(file.read_bytes())["cases"]]


def expected_render(case, host, sent):
    """What the agent sent, unless the case pins a known gap in our model."""
    return case.get("gap", {}).get(host, sent)


def in_order(case, host, names):
    """`names` in a form that can be compared, even where the disk decides the order."""
    is_unordered = host in case.get("unordered", ()) or case.get("hosts", {}).get(host, {}).get("unordered")
    return sorted(names) if is_unordered else list(names)


def rendered_files(case, host):
    with tempfile.TemporaryDirectory() as base:
        return Layout(case, base).rendered(host)


class Layout:
    """A case on disk, with a home of its own."""

    def __init__(self, case, base):
        self.case = case
        self.root = Path(os.path.realpath(base), "work", "proj")
        self.home = Path(os.path.realpath(base), "home")
        self.start = self.path(case["cwd"])
        self.environ = {name: self._filled(value) for name, value in case.get("env", {}).items()}
        for folder in (self.root, self.home, self.start):
            folder.mkdir(parents=True, exist_ok=True)
        for name, text in case["files"].items():
            if name.startswith("~/.gemini/acknowledgments/"):
                # Its keys are spelled as the system spells a path.
                text = text.replace('"{ROOT}"', json.dumps(str(self.root)))
            encoding = case.get("encodings", {}).get(name, "utf-8")
            self._new(name).write_bytes(self._filled(text).encode(encoding))
        for name, target in case.get("symlinks", {}).items():
            self._new(name).symlink_to(target)
        for name in case["git"]:
            if is_lacking(needs_git):
                # The folder alone marks a repository for our model of the hosts.
                Path(self.path(name), ".git").mkdir(parents=True)
            else:
                subprocess.run(["git", "init", "--quiet", "--template=", self.path(name)], check=True)

    def path(self, name):
        return Path(os.path.normpath(self.home / name[2:] if name.startswith("~/") else self.root / name))

    def files_in(self, text):
        """One name for each marker in `text`, in order."""
        names = {marker: name for name, marker in self.case["markers"].items()}
        return [names[marker] for marker in MARKER.findall(text) if marker in names]

    def rendered(self, host):
        return self.files_in(self.rendered_text(host))

    def snapshot(self, trusted=None):
        """Gemini CLI is always run with the folder trusted."""
        inputs = Inputs(
            {"GEMINI_CLI_TRUST_WORKSPACE": "true", **self.environ}, str(self.home), trusted=trusted
        )
        return open_snapshot(str(self.start), inputs, reach=Reach.MACHINE)

    def prompt(self, host, **options):
        """Where Pi would ask about trust, a render takes the answer for yes, and `pi --print` for no."""
        snap = self.snapshot()
        if host == "pi" and trust_decision(snap, str(self.start)) is None:
            snap = self.snapshot(trusted=False)
        return render_prompt(snap, str(self.start), host, RenderOptions(**options))

    def rendered_text(self, host, **options):
        """Our prompt. A file that holds credentials must not show, and has its marker put in its place."""
        snap = self.snapshot()
        prompt = render_prompt(snap, str(self.start), host, RenderOptions(**options)).to_json()
        text = prompt["text"]
        markers = {str(self.path(name)): marker for name, marker in self.case.get("markers", {}).items()}
        for segment in reversed(prompt["segments"]):
            if segment["path"] and snap.is_secret(segment["path"]):
                marker = markers[os.path.realpath(segment["path"])]
                assert marker not in prompt["text"], f"{segment['path']} is not withheld"
                text = text[: segment["start"]] + marker + text[segment["end"] :]
        return text

    def _new(self, name):
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _filled(self, text):
        def padding(match):
            size = int(match[1])
            return (PADDING_LINE * (size // len(PADDING_LINE) + 1))[:size]

        return re.sub(r"\{PAD:(\d+)\}", padding, text).replace("{ROOT}", self.root.as_posix())
