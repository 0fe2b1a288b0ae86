"""Run a real agent for one turn through the product's capture, on a throw-away layout and with no guards.

Call `isolate` first.
"""

import json
import os
import tempfile
from pathlib import Path

from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.capture import Place, capture
from agents_lsp.live.process import TIMEOUT_NAME
from agents_lsp.live.render import agent_of
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import Script

# Globs below node_modules. Without install scripts, some of the programs in .bin are only stubs.
PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "gemini": ".bin/gemini",
    "codex": ".bin/codex",
    "pi": ".bin/pi",
    "opencode": "opencode-linux-*/bin/opencode",
    "copilot": "@github/copilot-linux-*/copilot",
}
INSTALLED = Path(__file__).parents[2] / ".tools" / "conformance"
TIME_LIMIT = {TIMEOUT_NAME: "180"}


class NoRequestError(RuntimeError):
    """The agent ended before it asked the model anything."""


class Pi(Agent):
    """`--live` takes Pi's request from inside, and so needs none of this."""

    def launch(self, url, home, model):
        provider = {"baseUrl": f"{url}/v1", "apiKey": DUMMY_KEY, "api": "openai-completions"}
        models = Path(home, ".pi", "agent", "models.json")
        models.parent.mkdir(parents=True, exist_ok=True)
        models.write_text(json.dumps({"providers": {"mock": provider | {"models": [{"id": "m"}]}}}))
        return Launch(["--no-session", "--model", "mock/m", "-p"], {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"})

    def read(self, path):
        return Call("read", {"path": path})

    def start_subagent(self, name):
        return []


def agent(host):
    return Pi() if host == "pi" else agent_of(host)


def program(host):
    modules = INSTALLED / host / "node_modules"
    if found := next(modules.glob(PROGRAMS[host]), None):
        return found
    raise FileNotFoundError(f"{modules} has no {PROGRAMS[host]}; scripts/with_tools.py installs it.")


def version(host):
    [package] = json.loads((INSTALLED / host / "package.json").read_bytes())["dependencies"]
    return json.loads((INSTALLED / host / "node_modules" / package / "package.json").read_bytes())["version"]


def path_with(folder, *hosts):
    """A PATH on which these agents are found, through links that are made in `folder`."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for host in hosts:
        if not (link := Path(folder, host)).exists():
            link.symlink_to(program(host))
    return os.pathsep.join([str(folder), os.environ["PATH"]])


def requests(host, start, home, env=(), **script):
    """Each request of the turn."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        place, extra = Place(str(start), str(home), temporary), Launch(variables=dict(env))
        turn = capture(
            agent(host), str(program(host)), place, Script(**script), os.environ | TIME_LIMIT, extra
        )
    if not turn.requests:
        raise NoRequestError(f"The agent sent no request. It said: {turn.ending.output}")
    return turn.requests
