"""The settings and environment variables that change what Copilot CLI loads."""

from collections.abc import Iterator

from agents_lsp.hosts.search import expand_names, project_top
from agents_lsp.hosts.settings import (
    STRINGS,
    Format,
    SettingsFile,
    Syntax,
    effective,
    environment,
    read_settings,
)
from agents_lsp.model.locations import GIT_MARKERS
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot

PROJECT_FOLDER = ".github"
FORMAT = Format(
    ("copilot/settings.json", "copilot/settings.local.json"),
    types={"skillDirectories": STRINGS, "disabledSkills": STRINGS},
)
_SKILL_SEARCHES = ("COPILOT_DYNAMIC_RETRIEVAL_SKILLS", "COPILOT_EMBEDDING_ONLY_SKILLS")
_LIST_BUDGET = 15_000


def home_folder(snap: Snapshot, start: str) -> str:
    named = environment(snap).get("COPILOT_HOME")
    return paths.resolve(start, named) if named else paths.child(snap.inputs.home, ".copilot")


def top_of(snap: Snapshot, start: str) -> str:
    """The repository's root; without git, the start folder."""
    return project_top(snap, start, GIT_MARKERS)


def folders_in_variable(snap: Snapshot, start: str, name: str) -> list[str]:
    named = map(str.strip, environment(snap).get(name, "").split(","))
    return [paths.resolve(start, each) for each in named if each]


def extra_skill_folders(snap: Snapshot, start: str) -> list[str]:
    top = top_of(snap, start)
    in_project = effective(_project_settings(snap, top), "skillDirectories").value
    # A project may name only its own folders, and only by a relative path.
    own = (paths.resolve(top, each) for each in in_project or () if not paths.is_absolute(each))
    return [
        *folders_in_variable(snap, start, "COPILOT_SKILLS_DIRS"),
        *(
            paths.resolve(start, each)
            for each in _user_list(snap, start, "skillDirectories", "skill_directories")
        ),
        *(each for each in own if paths.is_within(snap.entry(each).real, snap.entry(top).real)),
    ]


def disabled_skills(snap: Snapshot, start: str) -> list[str]:
    return _user_list(snap, start, "disabledSkills", "disabled_skills")


def list_budget(snap: Snapshot) -> int:
    """How many characters the listed skills may take with their descriptions."""
    named = environment(snap).get("SKILL_CHAR_BUDGET", "")
    return (int(named[:12]) if named.isdecimal() else 0) or _LIST_BUDGET


def inexact_reasons(snap: Snapshot, start: str) -> Iterator[str]:
    for name in filter(environment(snap).get, _SKILL_SEARCHES):
        yield f"{code(name)} in the environment may change which skills are listed."
    for file in _project_settings(snap, top_of(snap, start)):
        if file.get("disabledSkills"):
            yield (
                f"`disabledSkills` in {snap.label(file.path)} is not applied here, as Copilot CLI does not "
                "apply it to `copilot -p`. An interactive session may."
            )


def notes(snap: Snapshot, start: str) -> Iterator[str]:
    top = top_of(snap, start)
    hooks = expand_names(snap, top, [f"{PROJECT_FOLDER}/hooks/*.json"])
    servers = expand_names(snap, top, [".mcp.json", f"{PROJECT_FOLDER}/mcp.json"])
    for what, files in (("hooks", hooks), ("MCP servers", servers)):
        for path in files:
            yield f"The {what} in {snap.label(path)} can add text, which is not shown here."
    for file in _project_settings(snap, top):
        for key in filter(file.get, ("hooks", "enabledPlugins")):
            yield f"{code(key)} in {snap.label(file.path)} can add text, which is not shown here."


def project_files(snap: Snapshot, top: str) -> list[SettingsFile]:
    names = (paths.resolve(top, f"{PROJECT_FOLDER}/{name}") for name in FORMAT.names)
    return [read_settings(snap, path, FORMAT.syntax) for path in names]


def user_file(snap: Snapshot, start: str) -> SettingsFile:
    """Unlike a project's, it may have comments and trailing commas."""
    path = paths.child(home_folder(snap, start), "settings.json")
    return read_settings(snap, path, Syntax.COMMENTED_JSON)._replace(error=None)


def _project_settings(snap: Snapshot, top: str) -> list[SettingsFile]:
    return [file for file in project_files(snap, top) if not FORMAT.type_error(file)]


def _user_list(snap: Snapshot, start: str, key: str, old_key: str) -> list[str]:
    if snap.reach is not Reach.MACHINE:
        return []
    file = user_file(snap, start)
    return next((value for value in map(file.get, (key, old_key)) if STRINGS.accepts(value)), [])
