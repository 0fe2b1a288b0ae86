"""Codex."""

import shlex
from pathlib import Path

from agents_lsp.hosts.codex.host import CODEX
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source

_KEY_NAME = "STAND_IN_KEY"
_SWITCHES = (
    *("analytics.enabled=false", "feedback.enabled=false", 'otel.metrics_exporter="none"'),
    *("check_for_update_on_startup=false", "features.plugins=false", "features.apps=false"),
)


class Codex(Agent):
    host = CODEX

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        provider = (
            f'model_providers.stand_in={{name="stand-in",base_url="{url}/v1",env_key="{_KEY_NAME}",'
            'wire_api="responses",request_max_retries=0,stream_max_retries=0}'
        )
        flags = [
            word for item in ('model_provider="stand_in"', provider, *_SWITCHES) for word in ("-c", item)
        ]
        flags += [f"--model={model}"] if model else []
        return Launch(["exec", "--skip-git-repo-check", *flags], {_KEY_NAME: DUMMY_KEY})

    def read(self, path: str) -> Call:
        return Call("exec_command", {"cmd": shlex.join(["cat", path])})

    def start_subagent(self, name: str) -> list[Call]:
        spawn = {"agent_type": name, "message": TASK, "task_name": "t", "fork_turns": "none"}
        return [
            Call("collaboration.spawn_agent", spawn),
            Call("collaboration.wait_agent", {"timeout_ms": 10000}),
        ]

    def invoke(self, definition: Source, arguments: str) -> Script:
        return Script(f"${definition.name} {arguments}".strip())

    def guard(self, copy: Copy) -> Launch:
        return Launch()


AGENT = Codex()
