"""A stand-in for Pi's agent folder, which Pi may write to and which holds no key."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from agents_lsp.hosts.pi.bundles import is_agent_folder, is_package
from agents_lsp.hosts.pi.resources.model import Presence, ResourceType
from agents_lsp.hosts.pi.resources.resolve import (
    agent_folder_resources,
    loaded,
    package_folders,
    project_resources,
)
from agents_lsp.hosts.pi.resources.scan import lists_resources, package_resources
from agents_lsp.hosts.pi.resources.sources import locate_package
from agents_lsp.hosts.pi.settings import agent_folder, user_settings
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.source.extension import read_extension
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.secrets import is_secret
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

# Keys and MCP servers, and what Pi would write to, or move things out of, through a link.
_LEFT_OUT = regex(
    r"(?:settings\.json|oauth\.json|mcp[^/]*\.json).*|.*\.(?:jsonl|lock|log)|sessions|tmp|tools"
)
_STRING = r'"(?:[^"\\]|\\.)*"'
_KEY = regex(rf'("apiKey"\s*:\s*){_STRING}')
_HEADERS = regex(rf'("headers"\s*:\s*)\{{(?:{_STRING}|[^"}}])*\}}')
_PATH_LISTS = ("extensions", "skills", "prompts", "themes")


def build_shadow(snap: Snapshot, shadow: Path, start: str, bundle: Bundle | None, *, as_user: bool) -> None:
    """The bundle is installed in it. Without `as_user` nothing else is."""
    shadow.mkdir()
    settings = _user_settings(snap, shadow) if as_user else {}
    if as_user:
        _mirror(snap, agent_folder(snap), shadow)
    if bundle:
        _install(snap, settings, start, bundle, as_user=as_user)
    (shadow / "settings.json").write_text(json.dumps(settings), encoding="utf-8")


def _mirror(snap: Snapshot, agent: str, shadow: Path) -> None:
    for name in snap.names(agent):
        path = paths.child(agent, name)
        if _LEFT_OUT.fullmatch(name) or is_secret(path, agent) or name.startswith("auth.json"):
            continue
        if name.endswith(".json") and snap.is_file(path):
            # Pi rewrites these. A key in `models.json` may also be a command, which it would run.
            text = _HEADERS.sub(r"\1{}", _KEY.sub(r'\1"dummy"', snap.read(path).text))
            (shadow / name).write_text(text, encoding="utf-8")
        elif snap.is_file(path) or snap.is_folder(path):
            _link(path, shadow / name)


def _link(target: str, link: Path) -> None:
    try:
        link.symlink_to(target, target_is_directory=os.path.isdir(target))
    except OSError:
        # Windows grants symbolic links to few users.
        (shutil.copytree if os.path.isdir(target) else shutil.copy)(target, link)


def _user_settings(snap: Snapshot, shadow: Path) -> dict[str, Any]:
    agent = agent_folder(snap)

    def moved(entry: Any) -> Any:
        """Relative paths into the folder hold in the shadow too, and the patterns on them must match."""
        if isinstance(entry, dict) and "source" in entry:
            return {**entry, "source": moved(entry["source"])}
        if not isinstance(entry, str):
            return entry
        sign, text = (entry[0], entry[1:]) if entry.startswith(("!", "+", "-")) else ("", entry)
        location = locate_package(snap, agent, text)
        path, is_installed = location.path, location.is_installed
        if is_installed or not (paths.is_absolute(text) or text.startswith("~") or ".." in Path(text).parts):
            return entry
        is_inside = paths.is_within(path, agent)
        return sign + (str(shadow / os.path.relpath(path, agent)) if is_inside else path)

    settings = {key: value for key, value in user_settings(snap).items() if key != "apiKeys"}
    for key in (*_PATH_LISTS, "packages"):
        if isinstance(settings.get(key), list):
            settings[key] = [moved(entry) for entry in settings[key]]
    return settings


def _install(snap: Snapshot, settings: dict[str, Any], start: str, bundle: Bundle, *, as_user: bool) -> None:
    root = bundle.root
    if as_user and snap.entry(root).real in (snap.entry(each).real for each in package_folders(snap, start)):
        return
    in_project = loaded(snap, project_resources(snap, root, ResourceType.EXTENSIONS))
    found = [each for each in in_project if each.presence is Presence.FOUND]
    if start != root:
        # Pi reads `.pi` in the start folder alone.
        settings["extensions"] = [*_list(settings, "extensions"), *(each.path for each in found)]
    if is_agent_folder(snap, root):
        if as_user and snap.entry(agent_folder(snap)).real == root:
            return
        listed = loaded(snap, agent_folder_resources(snap, root, ResourceType.EXTENSIONS))
        there = [each.path for each in listed if each.presence is Presence.FOUND]
        settings["extensions"] = [*_list(settings, "extensions"), *there]
        if not lists_resources(snap, root):
            return
    # Pi takes a package that offers nothing for an extension, and fails to load it.
    if not (is_package(snap, root) and any(package_resources(snap, root, kind) for kind in ResourceType)):
        return
    # A project may load its own package through a small extension, and Pi refuses a tool that comes twice.
    own = (each for each in found if not each.is_third_party)
    imported = {file for each in own for file in read_extension(snap, each.path).files}
    offered = package_resources(snap, root, ResourceType.EXTENSIONS)
    twice = [each.path for each in offered if snap.entry(each.path).real in imported]
    item = {"source": root, "extensions": [f"-{paths.relative(path, root)}" for path in twice]}
    others = [each for each in _list(settings, "packages") if not _is_copy(snap, each, root)]
    settings["packages"] = [*others, item if twice else root]


def _is_copy(snap: Snapshot, item: Any, root: str) -> bool:
    """Whether a listed package is a release of the bundle, whose place the checkout takes."""
    source = item.get("source") if isinstance(item, dict) else item
    if not isinstance(source, str):
        return False
    folder = locate_package(snap, agent_folder(snap), source).path
    theirs, ours = (
        json_object(snap, paths.child(each, "package.json")).get("name") for each in (folder, root)
    )
    return ours is not None and theirs == ours


def _list(settings: dict[str, Any], key: str) -> list[Any]:
    value = settings.get(key)
    return value if isinstance(value, list) else []
