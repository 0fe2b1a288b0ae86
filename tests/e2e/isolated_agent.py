"""Call a real agent of tests/conformance/agents.py from a test, in a process that has only loopback."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from conformance.agents import AGENTS, Call
from e2e.loopback import isolate

TESTS = Path(__file__).parents[1]
INSTALLED = TESTS.parent / ".tools" / "conformance"


def requests(repo, host, calls, **options):
    """The body of each request of a turn in which the model makes `calls`."""
    return _in_child(repo, host, "requests", calls=calls, **options)


def run(repo, host, *arguments):
    """What one of the agent's own commands prints."""
    return _in_child(repo, host, "run", arguments=arguments)


def _in_child(repo, host, method, **options):
    options |= {"modules": INSTALLED / host / "node_modules", "start": repo.root, "home": repo.home}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-m", __name__, host, method, json.dumps(options, default=str)],
        cwd=TESTS,
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


if __name__ == "__main__":
    isolate()
    host, method, options = *sys.argv[1:3], json.loads(sys.argv[3])
    if "calls" in options:
        options["calls"] = [Call(*each) for each in options["calls"]]
    print(json.dumps(getattr(AGENTS[host], method)(**options)))
