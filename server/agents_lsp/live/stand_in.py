"""A stand-in for the model on a loopback port. It follows a script, and keeps what it is sent."""

import json
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from agents_lsp.live.replies import Call, replier
from agents_lsp.live.request import Request

GREETING = "hi"
TASK = "Say hi, subagent."
_SUBAGENT_SECONDS = 2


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
        request = Request(body, client, path)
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
        if self._script.subagent_calls is not None and request.tools and not is_subagents:
            # An agent that does not wait for its subagent would end before that has asked.
            self.has_last.wait(_SUBAGENT_SECONDS)
        return reply(None)


@contextmanager
def standing_in(script: Script) -> Iterator[StandIn]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        stand_in, is_over = StandIn(script, listener.getsockname()[1]), threading.Event()

        def serve() -> None:
            # This import takes a while, which can pass as the agent starts.
            from agents_lsp.live.listener import serve_until

            serve_until(is_over, listener, stand_in.answer)

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield stand_in
        finally:
            is_over.set()
            socket.create_connection(listener.getsockname()).close()
            thread.join()
