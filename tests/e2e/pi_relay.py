"""Run Pi where it can reach only a mock model, and pass the mock's requests out to pi_session.py.

usage: pi_relay.py DESCRIPTOR CONTEXT_WINDOW COMMAND...

The descriptor is a connection that answers each request body with a stream, or with None for silence.
"""

import json
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path

from capture_pi import provider_at
from loopback import isolate, mock_model


def relay(connection, context_window, command):
    one_at_a_time = threading.Lock()

    def answer(body):
        with one_at_a_time:
            connection.send(body)
            stream = connection.recv()
        return stream or threading.Event().wait()

    with mock_model("/chat/completions", answer) as (url, _):
        models = {"providers": {"mock": provider_at(url, contextWindow=context_window)}}
        (Path.home() / ".pi/agent/models.json").write_text(json.dumps(models))
        return subprocess.call(command)


if __name__ == "__main__":
    if sys.platform == "linux":
        isolate()
    sys.exit(relay(Connection(int(sys.argv[1])), int(sys.argv[2]), sys.argv[3:]))
