"""Gemini CLI."""

import json
from pathlib import Path

from agents_lsp.hosts.gemini.host import GEMINI
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source, SourceKind

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Agent):
    host = GEMINI

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        settings = home / ".gemini" / "settings.json"
        settings.parent.mkdir(exist_ok=True)
        own = json.loads(settings.read_bytes()) if settings.exists() else {}
        settings.write_text(json.dumps(own | _SETTINGS), encoding="utf-8")
        variables = {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            # Otherwise it starts twice, the second time with a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        return Launch(["-m", model or "gemini-2.5-flash", "-p"], variables)

    def read(self, path: str) -> Call:
        return Call("read_file", {"file_path": path})

    def start_subagent(self, name: str) -> list[Call]:
        return [Call("invoke_agent", {"agent_name": name, "prompt": TASK})]

    def invoke(self, definition: Source, arguments: str) -> Script:
        if definition.kind is SourceKind.COMMAND:
            return Script(f"/{definition.name} {arguments}".strip())
        return Script(
            calls=[Call("activate_skill", {"name": definition.name})],
            flags=["--allowed-tools", "activate_skill"],
        )

    def guard(self, copy: Copy) -> Launch:
        return Launch()


AGENT = Gemini()
