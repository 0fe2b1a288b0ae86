"""Codex's settings, roles and the files beside its skills, in the copy and with nothing that acts."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agents_lsp.hosts.codex import settings as codex
from agents_lsp.hosts.codex.host import CODEX
from agents_lsp.hosts.codex.role_keys import key_fault
from agents_lsp.hosts.codex.roles import ROLE_FILES
from agents_lsp.hosts.codex.skills import POLICY_FILE, plugin_name, policy_in
from agents_lsp.hosts.search import existing
from agents_lsp.hosts.settings import SettingsFile, Syntax, is_string_list, parse_toml, read_settings
from agents_lsp.live import settings
from agents_lsp.live.agents.codex_keys import IN_CONFIG, IN_ROLE, SWITCHES, declared_roles, left_out
from agents_lsp.live.copy import Copy
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace import paths
from agents_lsp.workspace.secrets import shown_text
from agents_lsp.workspace.snapshot import Snapshot

_ACTIVE_IN_PROJECT = ("config.toml", "hooks.json")
_ACTIVE_AT_HOME = (
    *_ACTIVE_IN_PROJECT,
    *("auth.json", ".credentials.json", ".env", "environments.toml", "managed_config.toml"),
    *("requirements.toml", "*.sqlite*"),
)
_FILE_KEYS = ("model_instructions_file", "model_catalog_json")
_PATH_KEYS = (*_FILE_KEYS, "config_file", "path", "writable_roots")
_TEXT_KEYS = ("developer_instructions", "instructions", "description")
_ADD_TEXT = ("hooks", "mcp_servers", "plugins")
_CHANGE_REQUEST = ("apps", "default_permissions", "features", "model_provider", "profile", "skills")


def memory_file(snap: Snapshot, start: str) -> str:
    return paths.resolve(codex.home_folder(snap, start), "memories/memory_summary.md")


def carry_over(copy: Copy) -> str:
    """Returns Codex's home folder."""
    snap, home = copy.snap, codex.home_folder(copy.snap, copy.start)
    in_force = codex.layers(snap, copy.start).in_force
    # Codex itself decides which of these it trusts.
    above = (paths.child(each, codex.PROJECT_FOLDER) for each in paths.ancestors(copy.start))
    folders = [*dict.fromkeys([*filter(snap.is_folder, above), home])]
    names = [paths.child(each, "config.toml") for each in folders]
    names += [file.path for file in in_force if paths.parent(file.path) == home]
    configs = [read_settings(snap, path, Syntax.TOML) for path in dict.fromkeys(names)]

    # What is added may bring any other file along, so all adding comes before all removing and rewriting.
    copy.folder(home)
    _add_markers(copy)
    if codex.setting(snap, copy.start, "features.memories").value:
        copy.add(memory_file(snap, copy.start))
    copy.add(*(path for each in folders for path in existing(snap, each, (*ROLE_FILES, "rules/*.rules"))))
    declared = [path for file in configs for path in declared_roles(copy, file)]
    copy.add(*declared)
    for file in (*configs, *_roles_in_copy(copy, folders, declared)):
        named = (spelling for key in _FILE_KEYS if isinstance(spelling := file.get(key), str))
        copy.add(*(codex.path_in(snap, file.path, spelling) for spelling in named))

    roles = _roles_in_copy(copy, folders, declared)
    copy.remove(folders, _ACTIVE_IN_PROJECT)
    copy.remove([home], _ACTIVE_AT_HOME)
    _write_beside_skills(copy)
    for role in roles:
        _write_role(copy, role)
    for file in configs:
        _write_config(copy, file, _trust(copy) if file.path == paths.child(home, "config.toml") else {})
    copy.notes += _notes(copy, [file for file in configs if file in in_force], roles)
    return home


def _add_markers(copy: Copy) -> None:
    """The names by which it finds the project's top."""
    for file in codex.layers(copy.snap, copy.start).in_force:
        markers = file.get("project_root_markers")
        for name in markers if is_string_list(markers) else ():
            for path in (paths.resolve(folder, name) for folder in paths.ancestors(copy.start)):
                if copy.snap.is_folder(path):
                    copy.folder(path)
                elif copy.snap.is_file(path):
                    copy.add_name(path)


def _roles_in_copy(copy: Copy, folders: list[str], declared: list[str]) -> list[SettingsFile]:
    """A role is a whole layer of settings. The copy is searched, as it holds what Codex will find."""
    found, seen = [*declared], set()
    for top in (paths.child(each, "agents") for each in folders):
        for folder, below, names in os.walk(copy.moved(top), followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                below.clear()
                continue
            seen.add(real)
            inside = paths.resolve(top, os.path.relpath(folder, copy.moved(top)))
            found += (paths.child(inside, name) for name in names if name.lower().endswith(".toml"))
    return [_read_role(copy, path) for path in dict.fromkeys(found) if os.path.isfile(copy.moved(path))]


def _read_role(copy: Copy, path: str) -> SettingsFile:
    try:
        values, fault = parse_toml(Path(copy.moved(path)).read_bytes().decode("utf-8-sig"))
    except UnicodeDecodeError:
        return SettingsFile(path, error="it is not UTF-8")
    return SettingsFile(path, values, fault.cause if fault else None)


def _write_role(copy: Copy, role: SettingsFile) -> None:
    kept = _for_copy(copy, role.path, settings.picked(role.values, IN_ROLE))
    if not role.error and kept == role.values:
        return
    # Taking a faulty key out must not mend a role that Codex drops.
    if role.error or key_fault(role.values):
        settings.keep(copy, role._replace(error="it is faulty"), ())
    else:
        settings.write(copy, role.path, kept, Syntax.TOML)


def _write_config(copy: Copy, file: SettingsFile, trust: Mapping[str, Any]) -> None:
    if file.error:
        settings.keep(copy, file, ())
    elif trust or copy.snap.is_file(file.path):
        kept = _for_copy(copy, file.path, settings.picked(file.values, IN_CONFIG))
        settings.write(copy, file.path, {**kept, **trust}, Syntax.TOML)


def _for_copy(copy: Copy, holder: str, value: Any, key: str = "") -> Any:
    """Each path leads into the copy, also a relative one that would climb out of it."""
    if isinstance(value, dict):
        return {name: _for_copy(copy, holder, each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_for_copy(copy, holder, each, key) for each in value]
    if isinstance(value, str) and key in _PATH_KEYS:
        return copy.moved(codex.path_in(copy.snap, holder, value))
    return shown_text("", value) if isinstance(value, str) and key in _TEXT_KEYS else value


def _trust(copy: Copy) -> dict[str, Any]:
    """The user's and the administrator's decisions. Codex compares the paths as they are spelled."""
    found = codex.layers(copy.snap, copy.start)
    projects = {
        copy.moved(folder): {"trust_level": level}
        for file in found.in_force
        if file not in found.project and isinstance(tables := file.get("projects"), dict)
        for folder in tables
        if os.path.isabs(folder) and os.path.normpath(folder) == folder
        if (level := file.get("projects", folder, "trust_level"))
    }
    return {"projects": projects} if projects else {}


def _write_beside_skills(copy: Copy) -> None:
    """A skill's policy and its plugin's name. Both files can also name servers."""
    snap, found = copy.snap, CODEX.load(copy.snap, copy.start).definitions()
    known = [*(each.path for each in found.sources), *(each.path for each in found.skipped)]
    files = {snap.entry(path).real for path in known}
    folders = {paths.parent(each) for each in files if os.path.basename(each) == "SKILL.md"}
    for path in (paths.resolve(each, POLICY_FILE) for each in folders):
        if snap.is_file(path):
            policy = settings.picked(policy_in(snap, path), ("allow_implicit_invocation", "products"))
            settings.write(copy, path, {"policy": policy})
    for folder in {above for each in folders for above in paths.ancestors(each)}:
        if name := plugin_name(snap, folder):
            settings.write(copy, paths.resolve(folder, ".codex-plugin/plugin.json"), {"name": name})


def _notes(copy: Copy, configs: list[SettingsFile], roles: list[SettingsFile]) -> Iterator[str]:
    """The static notes tell of the project's hooks, servers and plugins."""
    snap, project = copy.snap, codex.layers(copy.snap, copy.start).project
    hooks = read_settings(snap, paths.child(codex.home_folder(snap, copy.start), "hooks.json"), Syntax.JSON)
    for file in (*configs, hooks, *roles):
        telling = _CHANGE_REQUEST if file in project else (*_ADD_TEXT, *_CHANGE_REQUEST)
        keys = [
            code(key)
            for key in left_out(file.values, IN_ROLE if file in roles else IN_CONFIG)
            if key.partition(".")[0] in telling and key not in SWITCHES
        ]
        if keys:
            yield f"Codex ran without {listed(keys)} of {snap.label(file.path)}, so its request may differ."
