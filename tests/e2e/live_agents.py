"""`--live` with the real agents on the PATH, and traps that show what a run must never do.

There is no network namespace here, as users have none. Run as a module, this is the command, with a log of
all that the stand-in is sent.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

from agents_lsp.cli.main import main
from agents_lsp.live import listener
from conformance.agents import TIME_LIMIT, path_with

CREDENTIAL = "planted-9f8e7d6c5b4a"
LOG_NAME = "REQUEST_LOG"


def run(repo, *arguments, hosts, cwd=".", env=None):
    """The finished process, with the headers and bodies of all requests as `sent`."""
    base = repo.root.parent
    log = base / "requests.log"
    log.write_text("")
    ours = {"PATH": path_with(base / "bin", *hosts), LOG_NAME: str(log), **TIME_LIMIT}
    ours["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run(
        [sys.executable, "-m", "e2e.live_agents", *arguments],
        cwd=repo.path(cwd),
        env=repo.environ() | ours | (env or {}),
        capture_output=True,
        encoding="utf-8",
    )
    assert "Traceback" not in done.stderr, done.stderr
    done.sent = log.read_text(encoding="utf-8")
    return done


def render(repo, host, *arguments, **options):
    """The JSON of a live render that succeeds, and in which the planted credential shows nowhere."""
    before = trees(repo)
    done = run(
        repo, "render", "--live", "--host", host, "--format", "json", *arguments, hosts=[host], **options
    )
    assert done.returncode == 0, done.stderr
    assert done.sent and CREDENTIAL not in done.sent + done.stdout + done.stderr
    assert trees(repo) == before
    return json.loads(done.stdout)


def text_of(repo, shown, name):
    """What a render has traced to this file."""
    segments = [each for each in shown["segments"] if each["path"] == str(repo.path(name))]
    return "".join(shown["text"][each["start"] : each["end"]] for each in segments)


def trees(repo):
    paths = (path for top in (repo.root, repo.home) for path in top.rglob("*"))
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


class Traps:
    """Commands and a second loopback server for a project's settings to name. Each notes its use."""

    def __init__(self, repo):
        self._folder = repo.root.parent / "traps"
        self._folder.mkdir()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def file(self, name):
        """The path that a trap of this name makes."""
        return str(self._folder / name)

    def command(self, name):
        return shlex.join(["touch", self.file(name)])

    @property
    def sprung(self):
        """Their names. The server's is `url`."""
        return {each.name for each in self._folder.iterdir()}

    def _serve(self):
        while True:
            connection, _ = self._listener.accept()
            Path(self.file("url")).touch()
            with connection:
                connection.recv(65536)
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")


def _log_requests():
    read = listener._Handler._body

    def logged(handler):
        body = read(handler)
        with open(os.environ[LOG_NAME], "a", encoding="utf-8") as log:
            print(handler.headers, body.decode(errors="replace"), file=log)
        return body

    listener._Handler._body = logged


if __name__ == "__main__":
    _log_requests()
    sys.exit(main(sys.argv[1:]))
