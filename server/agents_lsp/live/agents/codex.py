"""Codex."""

import shlex
from collections.abc import Collection
from pathlib import Path

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.codex.host import CODEX
from agents_lsp.hosts.codex.listing import is_nearly_full
from agents_lsp.hosts.codex.settings import setting
from agents_lsp.live.agents import codex_keys, codex_settings
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source, SourceKind

_KEY_NAME = "STAND_IN_KEY"
_PROVIDER = "stand_in"
_FULL_LIST = "Codex's list of skills is at or near its cap, and the copy's longer paths may push some out."
_SWITCHES = (
    *("analytics.enabled=false", "feedback.enabled=false", "otel.metrics_exporter=none"),
    *("check_for_update_on_startup=false", "features.plugins=false", "features.apps=false"),
)


class Codex(Agent):
    host = CODEX
    active_names = (".codex/config.toml", ".codex/hooks.json")
    # It reads through a shell, which is better not started.
    adds_on_read = False

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        provider = (
            *("name=stand-in", f"base_url={url}/v1", f"env_key={_KEY_NAME}", "wire_api=responses"),
            *("request_max_retries=0", "stream_max_retries=0"),
        )
        own = (f"model_providers.{_PROVIDER}.{each}" for each in provider)
        flags = _overrides(f"model_provider={_PROVIDER}", *own, *_SWITCHES)
        flags += [f"--model={model}"] if model else []
        return Launch(["exec", "--skip-git-repo-check", *flags], {_KEY_NAME: DUMMY_KEY})

    def read(self, path: str) -> Call:
        return Call("exec_command", {"cmd": shlex.join(["cat", path])})

    def start_subagent(self, name: str) -> list[Call]:
        """A model has one of two sets of tools, and a call of the other set does nothing."""
        spawn = {"agent_type": name, "message": TASK}
        return [
            Call("multi_agent_v1.spawn_agent", spawn),
            Call("collaboration.spawn_agent", {**spawn, "task_name": "t", "fork_turns": "none"}),
            Call("collaboration.wait_agent", {"timeout_ms": 10000}),
        ]

    def invoke(self, definition: Source, arguments: str) -> Script:
        return Script(f"${definition.name} {arguments}".strip())

    def guard(self, copy: Copy) -> Launch:
        codex_keys.refuse_unsafe_system_settings(copy)
        home = codex_settings.carry_over(copy)
        if is_nearly_full(copy.snap, copy.start, CODEX.load(copy.snap, copy.start).definitions().sources):
            copy.notes.append(_FULL_LIST)
        switches = _overrides(*(f"{key}={value}" for key, value in codex_keys.SWITCHES.items()))
        # On Windows it asks the system for the user's home, whatever the variables say.
        return Launch(["--ephemeral", *switches], {"CODEX_HOME": copy.moved(home)})

    def undecided(self, load: Load) -> Collection[str]:
        snap, start, found = load.snap, load.start, load.definitions()
        unsure = [snap.entry(codex_settings.memory_file(snap, start)).real]
        # With some models, the tool that lists the roles is sent only once it is searched for.
        if setting(snap, start, "model").value:
            unsure += (each.path for each in found.sources if each.kind is SourceKind.SUBAGENT)
        if is_nearly_full(snap, start, found.sources):
            unsure += (each.path for each in found.sources if each.kind is SourceKind.SKILL)
        return unsure


def _overrides(*settings: str) -> list[str]:
    """Codex takes a value that is not TOML for a string. Quotes would not survive a `.cmd` shim."""
    return [word for each in settings for word in ("-c", each)]


AGENT = Codex()
