"""Which of Copilot CLI's settings go into the copy, and which of an administrator's rule a run out."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from agents_lsp.hosts.copilot import settings as own
from agents_lsp.hosts.copilot.host import COPILOT
from agents_lsp.hosts.settings import STRING, STRINGS, SettingsFile, Syntax, effective, read_settings
from agents_lsp.live import settings
from agents_lsp.live.copy import Copy
from agents_lsp.syntax.display import listed
from agents_lsp.workspace import paths

ACTIVE_IN_PROJECT = (
    *(f".github/{name}" for name in (*own.FORMAT.names, "hooks", "extensions", "mcp.json", "lsp.json")),
    *(".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".lsp.json", ".vscode/mcp.json"),
)
_ADDING_IN_HOME = ("mcp-config.json", "lsp-config.json", "hooks", "extensions", "installed-plugins")
_ACTIVE_IN_HOME = (*_ADDING_IN_HOME, "config.json", "providers.json", "*.json", "*.db", "ide", "pkg")
_FOLDER_KEYS = ("skillDirectories", "skill_directories")
_KEPT = (*_FOLDER_KEYS, "disabledSkills", "disabled_skills", "includeCoAuthoredBy")
_OFF_SWITCHES = {"disableAllHooks": True, "ide": {"autoConnect": False}}
_FOLDER_VARIABLES = ("COPILOT_SKILLS_DIRS", "COPILOT_CUSTOM_INSTRUCTIONS_DIRS")
_MANAGED_KEYS = ("hooks", "policyHelper", "telemetry", "enabledPlugins", "extraKnownMarketplaces")


def carry_over(copy: Copy) -> dict[str, str]:
    """Returns the variables that go with the files."""
    snap, start = copy.snap, copy.start
    top, user = own.top_of(snap, start), own.user_file(snap, start)
    project = [file for file in own.project_files(snap, top) if snap.is_file(file.path)]
    # A link on the way to these may be new in the copy, and lead to a file that a ref has brought.
    home, *_ = [copy.folder(paths.parent(file.path)) for file in (user, *project)]
    copy.remove(copy.folders, ACTIVE_IN_PROJECT)
    copy.remove([home], _ACTIVE_IN_HOME)
    for file in project:
        settings.keep(copy, _confined(copy, file, top), _KEPT)
    kept = settings.picked(_confined(copy, user, start).values, _KEPT)
    settings.write(copy, user.path, settings.with_moved_paths(copy, kept) | _OFF_SWITCHES)
    copy.notes += _notes(copy, top, user)
    variables = {
        name: ",".join(copy.moved(copy.place(folder)) for folder in folders)
        for name in _FOLDER_VARIABLES
        if (folders := own.folders_in_variable(snap, start, name))
    }
    environ = snap.inputs.environ
    model = environ.get("COPILOT_PROVIDER_MODEL_ID") or environ.get("COPILOT_MODEL")
    model = model or effective([user, *project], "model", STRING).value
    # With `auto`, GitHub's server chooses.
    return variables | ({"COPILOT_MODEL": model} if model and model != "auto" else {})


def _confined(copy: Copy, file: SettingsFile, base: str) -> SettingsFile:
    """A folder whose `..` would lead out of the copy is named by its whole path."""

    def inside(name: str) -> str:
        stays = paths.is_within(paths.resolve(copy.moved(base), name), copy.root)
        return name if stays else paths.resolve(base, name)

    folders = {key: [*map(inside, file.get(key))] for key in _FOLDER_KEYS if STRINGS.accepts(file.get(key))}
    return file._replace(values={**file.values, **folders})


def _notes(copy: Copy, top: str, user: SettingsFile) -> Iterator[str]:
    snap = copy.snap
    yield f"{COPILOT.title} ran offline, so it lacks its web tools, GitHub's MCP server and its memories."
    found = [
        *(paths.resolve(top, f".github/{name}") for name in ("extensions", "lsp.json")),
        *(paths.child(paths.parent(user.path), name) for name in _ADDING_IN_HOME),
    ]
    names = [snap.label(path) for path in found if snap.is_file(path) or snap.names(path)]
    names += [f"`hooks` in {snap.label(user.path)}"] * bool(user.get("hooks"))
    if names:
        yield f"The run went without {listed(names)}, which can add text or tools."


def refuse_if_managed(copy: Copy) -> None:
    """Neither a switch nor another home keeps it from these."""
    files = [read_settings(copy.snap, path, Syntax.COMMENTED_JSON) for path in managed_paths(copy)]
    for file in files:
        if not file.values:
            settings.refuse_if_unreadable(COPILOT.title, file)
    settings.refuse_if_set(copy, COPILOT.title, [*files, *_device_policies()], _MANAGED_KEYS)


def managed_paths(copy: Copy) -> list[str]:
    environ, folder = copy.snap.inputs.environ, "/etc/github-copilot"
    hooks = os.path.join(folder, "policy.d")
    if sys.platform == "darwin":
        folder = "/Library/Application Support/GitHubCopilot"
    elif sys.platform == "win32":
        folder = os.path.join(environ.get("PROGRAMFILES", r"C:\Program Files"), "GitHubCopilot")
        hooks = os.path.join(environ.get("PROGRAMDATA", r"C:\ProgramData"), "GitHub", "Copilot", "policy.d")
    policies = sorted(glob.glob(os.path.join(glob.escape(hooks), "*.json"), include_hidden=True))
    return [os.path.join(folder, "managed-settings.json"), *policies]


def _device_policies() -> Iterator[SettingsFile]:
    """Only the names count. One such as `telemetry.endpoint` stands for a nested setting."""
    for place, name in _policy_names():
        yield SettingsFile(place, {name.partition(".")[0]: True})


def _policy_names() -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    for file in settings.mac_profiles("com.github.copilot"):
        settings.refuse_if_unreadable(COPILOT.title, file)
        found += ((file.path, name) for name in file.values)
    if sys.platform == "win32":
        import winreg

        place = r"SOFTWARE\Policies\GitHubCopilot"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            values = range(winreg.QueryInfoKey(key)[1])
            found += ((rf"HKLM\{place}", winreg.EnumValue(key, index)[0]) for index in values)
        place = r"SOFTWARE\Policies\GitHub\Copilot"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, place) as key:
            found.append((rf"HKLM\{place}\{winreg.EnumKey(key, 0)}", "hooks"))
    return found
