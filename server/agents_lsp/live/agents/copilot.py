"""Copilot CLI."""

from pathlib import Path

from agents_lsp.hosts.copilot.host import COPILOT
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source


class Copilot(Agent):
    host = COPILOT

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        variables = {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": model or "stand-in",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "XDG_CACHE_HOME": "/tmp/w/copilot-cache",  # TODO
        }
        return Launch(["--allow-all-paths", "-p"], variables)

    def read(self, path: str) -> Call:
        return Call("view", {"path": path})

    def start_subagent(self, name: str) -> list[Call]:
        return [Call("task", {"agent_type": name, "name": "t", "description": "d", "prompt": TASK})]

    def invoke(self, definition: Source, arguments: str) -> Script:
        # Only its interactive mode expands a typed name.
        return Script(calls=[Call("skill", {"skill": definition.name})])

    def guard(self, copy: Copy) -> Launch:
        return Launch()


AGENT = Copilot()
