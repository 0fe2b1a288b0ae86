"""Claude Code."""

import os
from collections.abc import Collection
from pathlib import Path

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.claude import settings
from agents_lsp.hosts.claude.definitions.finding import header_of
from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.live.agents import claude_policy, claude_settings, claude_text
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot

_SWITCHES = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
# Besides settings, its folders hold state, cached policy and logins, all as JSON. Case may not count.
_ACTIVE_IN_FOLDER = (
    *("*.[jJ][sS][oO][nN]", "plugins", "workflows", "ide", "remote", "state"),
    *("skills/manifest.json", "skills/*/.claude-plugin"),
)
# It may start the user's shell, and the API's client has profiles of its own.
_ACTIVE_AT_HOME = (
    *(".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshenv", ".zprofile", ".zshrc", ".zlogin"),
    *(".config/anthropic", "AppData/Roaming/Anthropic"),
)


class Claude(Agent):
    host = CLAUDE
    variables = claude_settings.VARIABLES
    settles = ("adds its notes on this project", "`autoMemoryDirectory`")
    active_names = (".mcp.json", *(f"{settings.PROJECT_FOLDER}/{name}" for name in _ACTIVE_IN_FOLDER))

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
        name, header = definition.name, header_of(definition)
        if header.text("context") == "fork":
            raise RefusalError(
                f"A live render cannot invoke {code(name)}, which has `context: fork` and so "
                "goes to a subagent of its own. Leave out `--live` to see its text."
            )
        is_models_alone = "user-invocable" in header.fields and not header.is_on("user-invocable")
        # A typed name ends at a space, and comes before the read that would make it known.
        if not (definition.listed_on or " " in name or is_models_alone):
            return Script(f"/{name} {arguments}".strip())
        if definition.listing is None:
            raise RefusalError(
                f"A live render cannot invoke {code(name)}, which can be neither typed at the start nor "
                "called by the model. Leave out `--live` to see its text."
            )
        call = Call("Skill", {"skill": name, **({"args": arguments} if arguments else {})})
        return Script(calls=[call], flags=["--allowedTools=Skill"])

    def defuse(self, path: str, text: str) -> str:
        return claude_text.defused(path, text)

    def guard(self, copy: Copy) -> Launch:
        claude_policy.refuse_if_active(copy.snap)
        home = copy.folder(settings.home_folder(copy.snap, copy.start))
        # What the notes refer to is copied too, so they must come before the removals.
        copy.add(_memory_file(copy.snap, copy.start))
        # A worktree's main checkout and the extra folders have settings that count too.
        others = (top for top, names, _ in os.walk(copy.root) if ".claude" in map(str.lower, names))
        copy.remove([*copy.folders, *map(copy.restored, others)], self.active_names)
        copy.remove([home], _ACTIVE_IN_FOLDER)
        copy.remove([copy.snap.inputs.home], _ACTIVE_AT_HOME)
        claude_settings.carry_over(copy)
        arguments = ["--strict-mcp-config", f"--settings={claude_settings.write_overrides(copy)}"]
        variables = {
            # Its entries in the macOS keychain are named after this folder, so it finds none of the user's.
            settings.HOME_VARIABLE: copy.moved(settings.home_folder(copy.snap, copy.start)),
            # It needs no certificate, and those of the system take time to read.
            "CLAUDE_CODE_CERT_STORE": "bundled",
        }
        return Launch([*arguments, "--no-session-persistence"], variables)

    def undecided(self, load: Load) -> Collection[str]:
        return [load.snap.entry(_memory_file(load.snap, load.start)).real]


def _memory_file(snap: Snapshot, start: str) -> str:
    return paths.child(claude_settings.memory_folder(snap, start), settings.MEMORY_NAME)


AGENT = Claude()
