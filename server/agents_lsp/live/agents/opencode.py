"""OpenCode."""

import json
import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from agents_lsp.hosts.base import Load
from agents_lsp.hosts.opencode import agents, settings
from agents_lsp.hosts.opencode.declarations import AGENT as SUBAGENT
from agents_lsp.hosts.opencode.declarations import COMMAND, declared
from agents_lsp.hosts.opencode.globs import glob
from agents_lsp.hosts.opencode.host import OPENCODE
from agents_lsp.hosts.opencode.skills import find_skills
from agents_lsp.hosts.settings import STRING, Syntax, effective, read_settings
from agents_lsp.live.agents.base import DUMMY_KEY, Agent, Launch
from agents_lsp.live.agents.opencode_settings import as_json, carried_over, refuse_managed
from agents_lsp.live.agents.opencode_texts import defused, makes_absolute_ref, without_ways_out
from agents_lsp.live.copy import BREAK, Copy
from agents_lsp.live.replies import Call
from agents_lsp.live.stand_in import TASK, Script
from agents_lsp.model.sources import Source, SourceKind, Why
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError

_STAND_IN = "stand-in"
_URL_NAME = "AGENTS_LSP_STAND_IN"
_SWITCHES = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
_PACKAGE = "@opencode-ai/plugin"
# It has two loaders of plugins, and one of them heeds neither `--pure` nor any variable.
_CODE = tuple(f"{folder}/*.[jJtT][sS]" for folder in ("plugin", "plugins", "tool", "tools"))
_IN_CONFIG_FOLDER = (*settings.FILE_NAMES, *_CODE, "package.json", ".npmrc")
_IN_HOME = (".cache/opencode/bin", ".cache/opencode/*.json", ".local/*/opencode/*.json")
_RIPGREP = os.path.join("opencode", "bin", "rg.exe" if os.name == "nt" else "rg")
_FILES_BESIDE_SKILL = "#!/bin/sh\nexec find . -type f ! -name SKILL.md\n"
# Its parser of arguments would take these for a flag, a number or a call for help.
_NOT_A_WORD = regex(r"^(?=-|help\Z|(?:0\w|[\d.]*[.eE])[\d.]*\Z)")


class OpenCode(Agent):
    host = OPENCODE
    variables = (
        settings.NO_PROJECT_CONFIG,
        *(f"OPENCODE_DISABLE_CLAUDE_CODE{part}" for part in ("", "_PROMPT", "_SKILLS")),
        "OPENCODE_DISABLE_EXTERNAL_SKILLS",
        *(f"OPENCODE_ENABLE_{tool}" for tool in ("EXA", "PARALLEL")),
        *(f"OPENCODE_EXPERIMENTAL_{name}" for name in ("LSP_TOOL", "PLAN_MODE", "BACKGROUND_SUBAGENTS")),
    )
    active_names = (
        *settings.FILE_NAMES,
        *(f"{settings.PROJECT_FOLDER}/{each}" for each in _IN_CONFIG_FOLDER),
    )

    def launch(self, url: str, home: Path, model: str | None) -> Launch:
        # It would download ripgrep, which it needs to list the files beside a skill.
        ripgrep = home / ".cache" / _RIPGREP
        if os.name != "nt":
            ripgrep.parent.mkdir(parents=True, exist_ok=True)
            ripgrep.write_text(_FILES_BESIDE_SKILL, encoding="utf-8")
            ripgrep.chmod(0o755)
        name = model.split("/", 1)[-1] if model else _STAND_IN
        own = {"provider": {_STAND_IN: _provider(url, {name: {}})}, "snapshot": False}
        variables = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(own),
            "OPENCODE_DB": ":memory:",
            "npm_config_offline": "true",
            _URL_NAME: url,
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHES},
        }
        # With a title, it makes no request for one.
        return Launch(["run", "--title", "t", "-m", f"{_STAND_IN}/{name}"], variables)

    def read(self, path: str) -> Call:
        return Call("read", {"filePath": path})

    def start_subagent(self, name: str) -> list[Call]:
        return [Call("task", {"subagent_type": name, "description": "d", "prompt": TASK})]

    def invoke(self, definition: Source, arguments: str) -> Script:
        if definition.kind is SourceKind.SKILL and definition.listing and not arguments:
            return Script(calls=[Call("skill", {"name": definition.name})])
        if makes_absolute_ref(definition.text, arguments):
            raise RefusalError(
                "OpenCode was not run, as it would read an absolute path in `--args` from outside the copy. "
                "Give the path from the repository's root."
            )
        # It joins the words with spaces, and would put quotes around one that holds a space.
        words = arguments.replace("!", f"!{BREAK}").split(" ") if arguments else []
        return Script(f"--command={definition.name}", flags=[_NOT_A_WORD.sub(BREAK, each) for each in words])

    def defuse(self, path: str, text: str) -> str:
        return defused(text)

    def guard(self, copy: Copy) -> Launch:
        snap, start = copy.snap, copy.start
        refuse_managed(copy, self.host.title)
        _confine_refs(copy)
        _clear_folders(copy)
        for file in settings.layers(snap, start):
            if snap.is_file(file.path):
                copy.write(file.path, as_json(carried_over(copy, file)))
        _add_providers(copy)
        _add_ripgrep(copy)
        environ = snap.inputs.environ
        named = (name for name in ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR") if environ.get(name))
        variables = {
            # Not through `path_variables`, which would lead past a link that the settings have replaced.
            **{name: copy.moved(paths.resolve(start, environ[name])) for name in named},
            "XDG_CONFIG_HOME": copy.moved(paths.parent(settings.user_folder(snap))),
            **dict.fromkeys(("OPENCODE_PURE", "OPENCODE_DISABLE_FFF"), "1"),
            "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
        }
        # Says yes where it would ask, which is only about the stand-in's calls. What is denied stays so.
        return Launch(["--dangerously-skip-permissions"], variables)

    def undecided(self, load: Load) -> Collection[str]:
        skills = find_skills(load.snap, self.host, load.start)
        clashes = (skip for skip in skills.skipped if skip.why is Why.NAME_TAKEN)
        return {path for skip in clashes for path in (skip.path, skip.cause) if path}


def _provider(url: str, models: Mapping[str, Any]) -> dict[str, Any]:
    options = {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY}
    return {"npm": "@ai-sdk/openai-compatible", "models": models, "options": options}


def _confine_refs(copy: Copy) -> None:
    """Any file may be a command or a skill, through a link."""
    for path, text in copy.texts.items():
        if "@" in text and (file := Path(copy.moved(path))).is_file():
            safe = without_ways_out(copy, file.read_bytes().decode(errors="surrogateescape"))
            file.write_bytes(safe.encode(errors="surrogateescape"))
    skills = find_skills(copy.snap, OPENCODE, copy.start)
    for path in (*(each.path for each in skills.sources), *(each.path for each in skills.skipped)):
        # It adds the folder's path to the text of a skill that is typed.
        if without_ways_out(copy, defused(folder := paths.parent(path))) != folder:
            raise RefusalError(
                f"OpenCode was not run, as it could take the path of {copy.snap.label(path)} "
                "for a shell snippet or a ref."
            )


def _clear_folders(copy: Copy) -> None:
    snap, user = copy.snap, settings.user_folder(copy.snap)
    # The second loader reads a project's folders even where the user has turned them off.
    own = (paths.child(each, settings.PROJECT_FOLDER) for each in settings.project_folders(snap, copy.start))
    named = dict.fromkeys([*settings.config_folders(snap, copy.start), *own])
    folders = [each for each in named if each == user or snap.is_folder(each)]
    # Links first, so that what lies behind them is found.
    real = [*map(copy.folder, folders)]
    copy.remove(real, _IN_CONFIG_FOLDER)
    copy.remove([user], ["config.json"])
    if os.path.isfile(copy.moved(paths.child(user, "config"))):
        copy.remove([user], ["config"])
    copy.remove([snap.inputs.home], _IN_HOME)
    lock = json.dumps({"packages": {"": {"dependencies": {_PACKAGE: "*"}}}})
    for folder in folders:
        # Without these two it starts to install the package.
        if not os.path.exists(copy.moved(modules := paths.child(folder, "node_modules"))):
            copy.write(modules, "")
        copy.write(paths.child(folder, "package-lock.json"), lock)
        if glob(snap, folder, "{tool,tools}/*.{js,ts}"):
            copy.notes.append(f"The tools in {snap.label(folder)} are programs, and so were left out.")


def _add_providers(copy: Copy) -> None:
    """The prompt and the tools depend on the model's name, so the stand-in answers to each that is in use."""
    models: dict[str, dict[str, Any]] = {_STAND_IN: {_STAND_IN: {"id": _users_model(copy) or _STAND_IN}}}
    for kind in (SUBAGENT, COMMAND):
        for each in (
            each for group in declared(copy.snap, copy.start, kind).by_name.values() for each in group
        ):
            provider, _, name = str(each.fields.get("model")).partition("/")
            if name:
                models.setdefault(BREAK + provider, {})[name] = {}
    providers = {name: _provider(_URL_NAME, named) for name, named in models.items()}
    # The first file that it reads. No later one may have these keys.
    first = Path(copy.moved(paths.child(settings.user_folder(copy.snap), "config.json")))
    values = json.loads(first.read_bytes()) if first.exists() else {}
    text = as_json({**values, "provider": providers, "enabled_providers": [*providers], "share": "disabled"})
    first.write_text(text.replace(f'"baseURL": "{_URL_NAME}', f'"baseURL": "{{env:{_URL_NAME}}}'), "utf-8")


def _users_model(copy: Copy) -> str | None:
    """The main agent's, or that of the settings, or the one that was last picked."""
    snap, start = copy.snap, copy.start
    own = declared(snap, start, SUBAGENT).fields(agents.main_agent(snap, start)).get("model")
    for model in (own, effective(settings.layers(snap, start), "model", STRING).value):
        if isinstance(model, str) and model and not settings.PLACEHOLDER.search(model):
            return model.split("/", 1)[-1]
    state = _xdg_folder(copy, "XDG_STATE_HOME", ".local/state")
    match read_settings(snap, os.path.join(state, "opencode", "model.json"), Syntax.JSON).get("recent"):
        case [{"modelID": str(name)}, *_]:
            return name
    return None


def _add_ripgrep(copy: Copy) -> None:
    """The one that OpenCode has downloaded, where `launch`'s script cannot stand in for it."""
    own = os.path.join(_xdg_folder(copy, "XDG_CACHE_HOME", ".cache"), _RIPGREP)
    if os.name == "nt" and os.path.isfile(own):
        there = Path(copy.moved(copy.snap.inputs.home), ".cache", _RIPGREP)
        there.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(own, there)


def _xdg_folder(copy: Copy, name: str, default: str) -> str:
    return paths.resolve(copy.snap.inputs.home, copy.snap.inputs.environ.get(name) or default)


AGENT = OpenCode()
