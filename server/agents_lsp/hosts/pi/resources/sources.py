"""Where a package in Pi's settings lies on disk, worked out without running npm."""

import os
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import NPM_SOURCE
from agents_lsp.hosts.pi.settings import agent_folder, local_path, user_settings
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT
from agents_lsp.workspace.tree import json_object

_GIT = regex(
    r"(?:git:(?!//)\s*(?:\w+://)?|(?:https?|ssh|git)://)(?:[^@/]+@)?"
    r"(?P<host>[^/:]+)(?::\d+(?=/))?[/:](?P<path>[^@#]+)"
)
_SHORT_HOSTS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_MODULES = "node_modules" if os.name == "nt" else "lib/node_modules"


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
    path = local_path(snap, base, source.strip())
    return Location(path, path, False)


def needs_install(snap: Snapshot, location: Location) -> bool:
    """Pi fetches such a package when it starts, and goes without it when offline."""
    if location.version is not None:
        return not has_version(snap, location.path, location.version)
    return location.is_installed and not snap.is_folder(location.path)


def global_package(snap: Snapshot, name: str) -> str | None:
    """Where `npm install --global` has put a package."""
    prefixes = _prefixes(snap) if snap.reach is Reach.MACHINE else ()
    return next(
        filter(snap.is_folder, (paths.resolve(each, f"{_MODULES}/{name}") for each in prefixes)), None
    )


def is_surely_global(snap: Snapshot, package: str) -> bool:
    """`.npmrc` may move the global folder, but holds tokens and so is never opened."""
    if user_settings(snap).get("npmCommand"):
        return False
    has_npmrc = snap.entry(paths.child(snap.inputs.home, ".npmrc")).kind not in ABSENT
    return bool(_named_prefix(snap)) or (not has_npmrc and paths.is_within(package, _prefixes(snap)[0]))


def has_version(snap: Snapshot, package: str, wanted: str) -> bool:
    """Any version does for a tag like `latest`, or where none is asked for."""
    version = json_object(snap, paths.child(package, "package.json")).get("version")
    if not isinstance(version, str) or not version:
        return False
    if wanted in ("", version):
        return True
    from agents_lsp.syntax import semver

    return not semver.is_range(wanted) or semver.satisfies(version, wanted)


def _named_prefix(snap: Snapshot) -> str | None:
    environ = snap.inputs.environ
    return environ.get("npm_config_prefix") or environ.get("NPM_CONFIG_PREFIX")


@query
def _prefixes(snap: Snapshot) -> tuple[str, ...]:
    """npm's default is the one that holds Node. A prefix that was moved shows by the programs in it."""
    if named := _named_prefix(snap):
        return (paths.resolve(snap.root, named),)
    folders = [each for each in snap.inputs.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(each)]
    found = []
    for name in ("node.exe", "pi.cmd") if os.name == "nt" else ("node", "npm", "pi"):
        programs = [path for each in folders if snap.is_file(path := paths.resolve(each, name))]
        found += [os.path.dirname(snap.entry(path).real if name == "node" else path) for path in programs[:1]]
    return tuple(found if os.name == "nt" else map(os.path.dirname, found))
