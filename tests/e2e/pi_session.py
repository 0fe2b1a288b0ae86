"""Real Pi in RPC mode, with our package installed in a throw-away home and a scripted model.

    def test_the_model_gets_the_file(tmp_path):
        pi = PiSession(tmp_path, {"a.md": "A", "~/.pi/agent/AGENTS.md": "Mine"}, context_window=50_000)
        with pi.running("--approve"):
            first, second = pi.prompt("Read it", call("read_full", path="a.md"), "Done.")
            assert "Mine" in system_prompt(first) and tool_results(second) == ["A"]
            pi.write({"a.md": "B"})
            pi.compact()
            pi.new_session()
        assert pi.notifications == pi.displayed == [] and pi.stderr == ""

A reply is a text, a `call`, a list of them, or SILENCE. When the script runs out, the model says "ok".
`pi.agents_lsp("render")` runs our command in the same folder and environment.
"""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing import Pipe
from pathlib import Path

from agents_lsp.live.replies import event_stream

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1] / "editors/pi"
SCRIPTS = Path(sys.executable).parent
PATIENCE_SECONDS = 120
SILENCE = object()
"""The model never answers, which leaves time to abort."""
SETTINGS = {
    "defaultProvider": "mock",
    "defaultModel": "mock-1",
    # With Pi's own figure, a short conversation has nothing to compact.
    "compaction": {"keepRecentTokens": 1},
}
_call_numbers = count(1)


def call(tool, /, **arguments):
    return {"name": tool, "arguments": json.dumps(arguments)}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def texts(request, *roles):
    return [text_of(message) for message in request["messages"] if message["role"] in roles]


def system_prompt(request):
    return texts(request, "system", "developer")[0]


def tool_results(request):
    return texts(request, "tool")


def tools(request):
    return {tool["function"]["name"]: tool["function"] for tool in request.get("tools", [])}


def _stream(reply):
    parts = reply if isinstance(reply, list) else [reply]
    calls = [
        {"index": index, "id": f"call_{next(_call_numbers)}", "type": "function", "function": function}
        for index, function in enumerate(part for part in parts if isinstance(part, dict))
    ]
    text = "".join(part for part in parts if isinstance(part, str))
    delta = {"role": "assistant", "content": text, "tool_calls": calls}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
    return event_stream({"choices": [choice]}) + "data: [DONE]\n\n"


class PiSession:
    """Change `env` before `running`, say to put another `agents-lsp` on the PATH."""

    def __init__(
        self, folder, files=None, *, context_window=128_000, settings=None, package=True, agents_lsp=True
    ):
        self.folder = Path(folder).resolve()
        self.home, self.project = self.folder / "home", self.folder / "project"
        self.context_window = context_window
        self.requests, self.events = [], []
        self.program = shutil.which("pi")
        assert self.program, "`pi` is not on the PATH: run `make e2e`"
        others = [each for each in os.get_exec_path() if not shutil.which("agents-lsp", path=each)]
        self.env = {
            "PATH": os.pathsep.join([str(SCRIPTS), *others] if agents_lsp else others),
            "HOME": str(self.home),
            "PI_OFFLINE": "1",
            "PI_TELEMETRY": "0",
        }
        (self.project / ".git").mkdir(parents=True, exist_ok=True)
        self.write({"~/.pi/agent/settings.json": json.dumps(SETTINGS | (settings or {})), **(files or {})})
        if package:
            self.install(self.copy_package(self.folder / "package"))

    def copy_package(self, place):
        return shutil.copytree(PACKAGE, place, ignore=shutil.ignore_patterns("node_modules"))

    def install(self, package, *options):
        self._run(self.program, "install", package, *options)

    def write(self, files):
        """Names are relative to the project, or start with `~/`. None deletes a file."""
        for name, content in files.items():
            path = self.home / name[2:] if name.startswith("~/") else self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def agents_lsp(self, *arguments):
        return self._run(SCRIPTS / "agents-lsp", *arguments)

    @contextmanager
    def running(self, *options, cwd="."):
        ours, theirs = Pipe()
        relay = [sys.executable, HERE / "pi_relay.py", str(theirs.fileno()), str(self.context_window)]
        with theirs, (self.folder / "stderr").open("ab") as stderr:
            self._process = subprocess.Popen(
                [*relay, self.program, "--mode", "rpc", *options],
                cwd=self.project / cwd,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._replies, self._unread = deque(), queue.SimpleQueue()
        threading.Thread(target=self._answer, args=(ours,), daemon=True).start()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self.command("get_state")
            yield self
            self._process.stdin.close()
            self._process.wait(PATIENCE_SECONDS)
        finally:
            if self._process.poll() is None:
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process.stdin.close()

    def prompt(self, message, *replies):
        """Wait until Pi rests, and return the requests that it made meanwhile."""
        requests, events = len(self.requests), len(self.events)
        if self.begin(message, *replies)["disposition"] != "handled":
            self.wait_for("agent_settled", since=events)
        return self.requests[requests:]

    def begin(self, message, *replies):
        """Send a prompt without waiting for its end."""
        self._replies = deque(replies)
        return self.command("prompt", message=message)

    def compact(self, summary="A summary."):
        # Pi asks twice when it cuts in the middle of a turn.
        self._replies = deque([summary, summary])
        return self.command("compact")

    def new_session(self):
        return self.command("new_session")

    def abort(self):
        return self.command("abort")

    def command(self, kind, **fields):
        """Send any RPC command, and return the data of its response."""
        since = len(self.events)
        self._process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self._process.stdin.flush()
        response = self.wait_for("response", since=since, command=kind)
        assert response["success"], response
        return response.get("data")

    def wait_for(self, kind, *, since=0, **fields):
        """The first such event from `events[since]` on. Each request counts as a `model_request`."""
        while not (found := self.events_of(kind, since=since, **fields)):
            try:
                event = self._unread.get(timeout=PATIENCE_SECONDS)
            except queue.Empty:
                event = None
            assert event, f"Pi sent no {kind}: {self.stderr}"
            self.events.append(event)
        return found[0]

    def events_of(self, kind, *, since=0, **fields):
        return [event for event in self.events[since:] if {"type": kind, **fields}.items() <= event.items()]

    @property
    def notifications(self):
        return [event["message"] for event in self.events_of("extension_ui_request", method="notify")]

    @property
    def displayed(self):
        """The messages of extensions that the terminal would show."""
        messages = (event["message"] for event in self.events_of("message_end"))
        return [text_of(each) for each in messages if each["role"] == "custom" and each.get("display")]

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text(errors="replace")

    def _run(self, *command):
        done = subprocess.run(
            command, cwd=self.project, env=self.env, input=b"", capture_output=True, timeout=PATIENCE_SECONDS
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode()

    def _answer(self, connection):
        with connection, suppress(EOFError, ConnectionError):
            while True:
                self.requests.append(connection.recv())
                self._unread.put({"type": "model_request"})
                reply = self._replies.popleft() if self._replies else "ok"
                connection.send(None if reply is SILENCE else _stream(reply))

    def _listen(self):
        unread = self._unread
        try:
            with self._process.stdout as lines:
                for line in lines:
                    unread.put(json.loads(line))
        finally:
            unread.put(None)
