"""A mock model API on loopback, and a network namespace in which an agent can reach nothing else."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def mock_model(endpoint, stream):
    """Yield the base URL and a list that fills with request bodies.

    `stream` answers each of them: a text, or a function that makes one from the body.
    """
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not self.path.partition("?")[0].endswith(endpoint):
                self.send_error(404)
                return
            request = json.loads(body)
            bodies.append(request)
            answer = stream(request) if callable(stream) else stream
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(answer.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()


def isolate():
    """Restart this program in a new network namespace with only loopback up."""
    here = os.readlink("/proc/self/ns/net")
    if os.environ.setdefault("CAPTURE_PARENT_NET", here) == here:
        flags = "-n" if os.getuid() == 0 else "-rn"
        os.execvp("unshare", ["unshare", flags, sys.executable, *sys.orig_argv[1:]])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
