"""A stand-in for the model on a loopback port. It follows a script, and keeps what it is sent."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import NamedTuple

from agents_lsp.live.replies import Call, replier
from agents_lsp.live.request import Request

GREETING = "hi"
TASK = "Say hi, subagent."
_POLL_SECONDS = 0.005


class Script(NamedTuple):
    """One turn: what the user types, and the tools that the model then calls, one at a time."""

    prompt: str = GREETING
    calls: Sequence[Call] = ()
    flags: Sequence[str] = ()
    """What the agent must be started with to go along."""
    subagent_calls: Sequence[Call] | None = None
    """If `calls` start a subagent with `TASK`, those that the subagent makes."""


class StandIn:
    def __init__(self, script: Script, port: int) -> None:
        self.proxy = f"http://127.0.0.1:{port}"
        """As a proxy it turns every request down."""
        # Other users of the machine can reach the port, and must not be able to pose as the agent.
        self._secret = f"/{os.urandom(8).hex()}"
        self.url = self.proxy + self._secret
        self.requests: list[Request] = []
        """Those of the conversation, without side requests such as that for a title."""
        self.side_requests: list[Request] = []
        self.last: Request | None = None
        """The one that follows the script's last call."""
        self.has_last = threading.Event()
        self._script = script
        self._pending = {False: [*script.calls], True: list(script.subagent_calls or ())}
        self._lock = threading.Lock()

    def answer(self, path: str, client: str, data: bytes) -> str | None:
        """An event stream. None for anything but a request to the model."""
        reply = replier(path) if path.removeprefix(self.proxy).startswith(self._secret) else None
        body = json.loads(data) if reply else None
        if reply is None or not isinstance(body, dict):
            return None
        request = Request(body, client)
        is_subagents = TASK.encode() in data and not request.has_typed(self._script.prompt)
        with self._lock:
            if self.last or not (is_subagents or request.tools):
                self.side_requests.append(request)
            else:
                self.requests.append(request)
                if pending := self._pending[is_subagents]:
                    return reply(pending.pop(0))
                if is_subagents == (self._script.subagent_calls is not None):
                    self.last = request
                    self.has_last.set()
        return reply(None)


@contextmanager
def standing_in(script: Script) -> Iterator[StandIn]:
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.stand_in = StandIn(script, server.server_address[1])
        threading.Thread(target=server.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    """Unlike `HTTPServer`, it does not look its own name up, which can take seconds."""

    daemon_threads = True
    stand_in: StandIn

    def handle_error(self, *_: object) -> None:
        """An agent that is being ended drops its connections. One that got no answer says so itself."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        stream = self.server.stand_in.answer(self.path, self.headers.get("User-Agent", ""), self._body())
        if stream is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(stream.encode())

    def log_message(self, *_: object) -> None:
        pass

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        return b"".join(chunks)
