"""OpenCode."""

import json
from pathlib import Path

from agents_lsp.hosts.opencode.host import OPENCODE
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source

_SWITCHES = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


class OpenCode(Agent):
    host = OPENCODE

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        # It would download ripgrep to list the files beside a skill.
        ripgrep = home / ".cache" / "opencode" / "bin" / "rg"
        ripgrep.parent.mkdir(parents=True, exist_ok=True)
        ripgrep.write_text("#!/bin/sh\n", encoding="utf-8")
        ripgrep.chmod(0o755)
        model = model or "stand-in"
        options = {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {model: {}}, "options": options}
        variables = {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"stand-in": provider}, "snapshot": False}),
            "OPENCODE_DB": ":memory:",
            "npm_config_offline": "true",
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHES},
        }
        # With a title, it makes no request for one.
        return Launch(["run", "--title", "t", "-m", f"stand-in/{model}"], variables)

    def read(self, path: str) -> Call:
        return Call("read", {"filePath": path})

    def start_subagent(self, name: str) -> list[Call]:
        return [Call("task", {"subagent_type": name, "description": "d", "prompt": TASK})]

    def invoke(self, definition: Source, arguments: str) -> Script:
        return Script(f"--command={definition.name}", flags=arguments.split())

    def guard(self, copy: Copy) -> Launch:
        return Launch()


AGENT = OpenCode()
