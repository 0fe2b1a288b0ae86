"""Call a real agent of tests/conformance/agents.py from a test, in a process that has only loopback."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from agents_lsp.live import process
from agents_lsp.live.capture import Place, bare_environment
from agents_lsp.live.replies import Call
from agents_lsp.live.request import Request
from conformance import agents
from e2e.loopback import isolate

TESTS = Path(__file__).parents[1]


def requests(repo, host, calls, **options):
    """Each request of a turn in which the model makes `calls`."""
    return [Request(*each) for each in _in_child(repo, host, calls=calls, **options)]


def run(repo, host, *arguments):
    """What one of the agent's own commands prints."""
    return _in_child(repo, host, arguments=arguments)


def _in_child(repo, host, **options):
    options |= {"host": host, "start": repo.root, "home": repo.home}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-m", __name__, json.dumps(options, default=str)],
        cwd=TESTS,
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def _answer(host, start, home, arguments=None, calls=(), **script):
    if arguments is None:
        return agents.requests(host, start, home, calls=[Call(*each) for each in calls], **script)
    with tempfile.TemporaryDirectory() as temporary:
        variables = bare_environment(os.environ, Place(start, home, temporary))
        return process.run([agents.program(host), *arguments], start, variables, 180).output


if __name__ == "__main__":
    isolate()
    print(json.dumps(_answer(**json.loads(sys.argv[1]))))
