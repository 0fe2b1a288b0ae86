"""Tiny inline repositories for tests.

    --- AGENTS.md
    Read @docs/new.md and @docs/old.md first.
    #!                    ^^^^^^^^^^^^ missing-ref
    --- docs/new.md
    --- CLAUDE.md -> AGENTS.md

A `#!` line marks a finding on the line above; `#!< rule` marks one that starts in the first two
columns. A severity may follow the rule. An unmarked finding fails the test.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from agents_lsp.rules.report import check
from agents_lsp.workspace.names import HOST_IDS
from agents_lsp.workspace.paths import forbidden_on_windows
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from systems import is_lacking, needs_git, needs_odd_names, require

MARK = re.compile(r"#!(?:<|( *)(\^+)) ([a-z-]+)(?: (info|warning|error))?")
PI_EXPANDS = '--- .agents-lsp.toml\nhosts = ["pi"]\npi = { refs = "all" }\n'


class Repository:
    def __init__(self, base):
        self.root = Path(os.path.realpath(base), "project")
        self.home = self.root.parent / "home"
        self.root.mkdir()
        self.home.mkdir()
        self.marks = []

    def path(self, name):
        return self.home / name[2:] if name.startswith("~/") else self.root / name

    def write(self, name, content):
        path = self.path(name)
        if min(str(path)) < " " or forbidden_on_windows(path.as_posix()):
            require(needs_odd_names)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def lay_out(self, *layouts):
        for layout in layouts:
            for name, body in re.findall(r"^--- (.+)\n?((?:(?!--- ).*\n?)*)", dedent(layout), re.M):
                self._add(name, body)
        return self

    def git(self, *arguments):
        if is_lacking(needs_git) and set(arguments) <= {"init", "-q", "--quiet"}:
            # The folder alone marks the root, which is all that many tests need.
            return self.path(".git").mkdir()
        require(needs_git)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)
        return done.stdout.decode()

    def snapshot(self, reach=Reach.SHARED, hosts=(), **options):
        return Snapshot(str(self.root), Inputs({}, str(self.home), tuple(hosts)), reach, **options)

    def findings(self, hosts=()):
        report = check(self.snapshot(hosts=hosts))
        assert report.failures == []
        return report.findings

    def check(self, *layouts, hosts=()):
        """Lay the files out, compare the findings with the marks, and return the findings."""
        findings = self.lay_out(*layouts).findings(hosts)
        snap = self.snapshot()
        remaining = list(self.marks)
        unmarked = []
        for finding in findings:
            line, column = snap.lines(finding.path).position(finding.span.start)
            place = (snap.label(finding.path), line, finding.rule)
            columns = (column, finding.span.end - finding.span.start)
            fitting = (
                mark
                for mark in remaining
                if mark[0] == place
                and (mark[1] == columns if mark[1] else column < 2)
                and mark[2] in (None, finding.severity.value)
            )
            if mark := next(fitting, None):
                remaining.remove(mark)
            else:
                unmarked.append((place, columns, finding.severity.value, finding.message))
        assert not unmarked and not remaining, f"unmarked: {unmarked}\nnot found: {remaining}"
        return findings

    def fixed(self, fix):
        """Apply a fix, and return the new text of the last file that it changed."""
        text = None
        for edit in sorted(fix.edits, reverse=True):
            content = self.snapshot().read(edit.path)
            text = content.text[: edit.span.start] + edit.text + content.text[edit.span.end :]
            Path(edit.path).write_bytes(("\ufeff" * content.bom + text).encode())
        return text

    def environ(self):
        """A process environment with a throw-away home, and no agent on its PATH."""
        dropped = (
            "PI_",
            "CLAUDE_",
            "CODEX_",
            "GEMINI_",
            "XDG_",
            "NO_COLOR",
            "FORCE_COLOR",
            "PYTHONDONTWRITE",
        )
        kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        folders = [
            each for each in os.get_exec_path() if not any(Path(each, host).exists() for host in HOST_IDS)
        ]
        return {
            **kept,
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "PATH": os.pathsep.join(folders),
        }

    def run(self, *arguments, cwd=".", env=None):
        """Run the command as a user would."""
        done = subprocess.run(
            [sys.executable, "-m", "agents_lsp", *arguments],
            cwd=self.path(cwd),
            env={**self.environ(), **(env or {})},
            capture_output=True,
            timeout=120,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def _add(self, name, body):
        if " -> " in name:
            name, target = name.split(" -> ")
            self.path(name).parent.mkdir(parents=True, exist_ok=True)
            self.path(name).symlink_to(target)
        elif name.endswith("/"):
            self.path(name).mkdir(parents=True, exist_ok=True)
        else:
            lines = []
            for line in body.splitlines(keepends=True):
                if mark := MARK.fullmatch(line.rstrip()):
                    columns = (len(mark[1]) + 2, len(mark[2])) if mark[2] else None
                    self.marks.append(((name, len(lines) - 1, mark[3]), columns, mark[4]))
                else:
                    lines.append(line)
            self.write(name, "".join(lines))
