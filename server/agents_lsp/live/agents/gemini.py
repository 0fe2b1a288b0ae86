"""Gemini CLI."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.definitions import shell_output
from agents_lsp.hosts.gemini import system_prompt
from agents_lsp.hosts.gemini.host import GEMINI, with_imports
from agents_lsp.hosts.gemini.settings import (
    PROJECT_FOLDER,
    distrust,
    home_folder,
    settings_for,
)
from agents_lsp.hosts.search import entry_source
from agents_lsp.live.agents import gemini_files, gemini_settings
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source, SourceKind
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError

_BANG = r"(?:!|\\(?:x|u00|U000000)21)"
_SNIPPET = regex(_BANG + r"\{((?:[^{}]|\{\{args\}\}|\{[^{}]*\})*+)\}")
# TOML can spell either sign with an escape or fold a line between them, and UTF-16 puts zeros there.
_SNIPPET_SIGN = regex(_BANG + r"(?=\0*\{|\\[xuU\s])")


class Gemini(Agent):
    host = GEMINI
    shows_folders = True
    settles = (
        *("can add instructions, which", "adds its notes on this project"),
        *("`context.includeDirectories`", "`GEMINI_CLI_IDE_WORKSPACE_PATH`"),
    )
    path_variables = ("GEMINI_CLI_HOME",)
    active_names = (
        ".env",
        *(
            f"{PROJECT_FOLDER}/{name}"
            for name in (".env", "settings.json", "policies", "trustedFolders.json")
        ),
        *(f"{PROJECT_FOLDER}/extensions/*/{name}" for name in gemini_files.ACTIVE_IN_EXTENSION),
    )

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        file = home / PROJECT_FOLDER / "settings.json"
        file.parent.mkdir(exist_ok=True)
        # A broken file stays broken.
        with suppress(ValueError):
            own = json.loads(file.read_bytes()) if file.exists() else {}
            file.write_text(
                json.dumps(gemini_settings.merged(own, gemini_settings.OFFLINE)), encoding="utf-8"
            )
        variables = {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": DUMMY_KEY,
            # In place of the system's keychain.
            "GEMINI_FORCE_FILE_STORAGE": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            # Otherwise it starts twice, the second time with a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_MODEL": "gemini-2.5-flash",
        }
        return Launch([*([f"--model={model}"] if model else []), "-p"], variables)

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

    def defuse(self, path: str, text: str) -> str:
        """In any file, as a command also runs the snippets in those that it pulls in."""
        if path.endswith(".toml"):
            text = _SNIPPET.sub(lambda found: found[1].strip() and shell_output(found[1].strip()), text)
        return _SNIPPET_SIGN.sub(lambda sign: sign[0] + BREAK, text)

    def guard(self, copy: Copy) -> Launch:
        snap, start = copy.snap, copy.start
        if reason := distrust(snap, start):
            raise RefusalError(f"Gemini CLI runs in an untrusted folder only interactively, and {reason}.")
        gemini_settings.refuse_unsafe_system(copy)
        copy.add(*gemini_files.unmodelled(snap, start))
        gemini_settings.add_what_they_name(copy)
        # Either may be a link, which has to be there before we look through it.
        copy.folder(paths.child(home_folder(snap, start), "extensions"))
        # Refs may have brought in anything, and the home may have been moved.
        homes = (snap.inputs.home, paths.parent(home_folder(snap, start)))
        copy.remove([*copy.folders, *homes], self.active_names)
        gemini_files.carry_over(copy)
        gemini_settings.carry_over(copy)
        variables = gemini_settings.variables(copy)
        if system := system_prompt.path_for(snap, start):
            variables["GEMINI_SYSTEM_MD"] = copy.moved(system)
        # No server has this name.
        return Launch([f"--allowed-mcp-server-names={BREAK}"], variables)

    def undecided(self, load: Load) -> Collection[str]:
        """What the static render says that it does not show."""
        snap, start = load.snap, load.start
        files = gemini_files.unmodelled(snap, start)
        entries = (entry_source(snap, SourceKind.INSTRUCTIONS, path) for path in files)
        known = {each.real for each in load.sources if each.is_at_start}
        found = (
            each for each in with_imports(snap, entries, settings_for(snap, start)) if each.real not in known
        )
        return {path for each in found for path in (each.path, each.real)}


AGENT = Gemini()
