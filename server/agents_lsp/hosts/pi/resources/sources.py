"""Where an entry of Pi's settings lies on disk."""

import re
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import NPM_SOURCE
from agents_lsp.hosts.pi.resources.npm import global_package, has_version
from agents_lsp.hosts.pi.settings import agent_folder
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Snapshot

_GIT = re.compile(
    r"(?:git:(?!//)\s*(?:\w+://)?|(?:https?|ssh|git)://)(?:[^@/]+@)?"
    r"(?P<host>[^/:]+)(?::\d+(?=/))?[/:](?P<path>[^@#]+)"
)
_SHORT_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}


class Location(NamedTuple):
    identity: str
    """Equal for two versions of one package."""
    path: str
    is_installed: bool
    """Fetched by Pi, and not a local path."""
    version: str | None = None
    """What an `npm:` source asks for, which may be nothing."""
    is_global: bool = False


def locate_package(snap: Snapshot, base: str, source: str) -> Location:
    """`base` is the folder of the settings file."""
    if npm := NPM_SOURCE.match(source):
        name = npm[1].strip()
        own = paths.resolve(base, f"npm/node_modules/{name}")
        falls_back = base == agent_folder(snap) and not snap.is_folder(own)
        found = global_package(snap, name) if falls_back else None
        return Location(f"npm:{name}", found or own, True, source[npm.end() + 1 :].strip(), bool(found))
    if git := _GIT.match(source.strip()):
        name = f"{_SHORT_HOSTS.get(git['host'], git['host'])}/{git['path'].strip('/').removesuffix('.git')}"
        return Location(f"git:{name}", paths.resolve(base, f"git/{name}"), True)
    path = local_path(snap, base, source)
    return Location(path, path, False)


def needs_install(snap: Snapshot, location: Location) -> bool:
    """Pi fetches such a package when it starts, and goes without it when offline."""
    if location.version is not None:
        return not has_version(snap, location.path, location.version)
    return location.is_installed and not snap.is_folder(location.path)


def local_path(snap: Snapshot, base: str, entry: str) -> str:
    entry = entry.strip()
    if entry.startswith("file://"):
        from urllib.request import url2pathname

        entry = url2pathname(entry.removeprefix("file://"))
    return target_of(snap, base, "~/" if entry == "~" else entry)
