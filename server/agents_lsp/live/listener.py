"""The HTTP side of the stand-in."""

import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

_Answer = Callable[[str, str, bytes], str | None]
"""From a request's path, `User-Agent` and body to an event stream."""


def serve_until(is_over: threading.Event, listener: socket.socket, answer: _Answer) -> None:
    """It sees `is_over` only after a connection."""
    server = _Server(listener.getsockname(), _Handler, bind_and_activate=False)
    server.socket.close()
    server.socket, server.answer = listener, answer
    while not is_over.is_set():
        server.handle_request()


class _Server(ThreadingTCPServer):
    """Unlike `HTTPServer`, it does not look its own name up, which can take seconds."""

    daemon_threads = True
    answer: _Answer

    def handle_error(self, *_: object) -> None:
        """An agent that is being ended drops its connections. One that got no answer says so itself."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        stream = self.server.answer(self.path, self.headers.get("User-Agent", ""), self._body())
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
