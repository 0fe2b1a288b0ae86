"""Claude Code."""

from pathlib import Path

from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source

_SWITCHES = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")


class Claude(Agent):
    host = CLAUDE

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        variables = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            **dict.fromkeys(_SWITCHES, "1"),
        }
        return Launch([*([f"--model={model}"] if model else []), "-p"], variables)

    def read(self, path: str) -> Call:
        return Call("Read", {"file_path": path})

    def start_subagent(self, name: str) -> list[Call]:
        return [
            Call(
                "Agent",
                {"subagent_type": name, "description": "d", "prompt": TASK, "run_in_background": False},
            )
        ]

    def invoke(self, definition: Source, arguments: str) -> Script:
        return Script(f"/{definition.name} {arguments}".strip())

    def guard(self, copy: Copy) -> Launch:
        return Launch()


AGENT = Claude()
