"""The third-party packages that a bundle lists or wraps, and their requested versions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import Resource
from agents_lsp.hosts.pi.resources.sources import locate_package
from agents_lsp.pi_tools.source.model import Extension, Place
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

DEPENDENCY_KEYS = ("dependencies", "optionalDependencies", "devDependencies", "peerDependencies")
_PACKAGE = re.compile(r"(?:.*node_modules/)?((?:@[^/]+/)?[^/.#][^/]*)")


class Dependency(NamedTuple):
    name: str
    place: Place
    """Where it is listed or wrapped."""
    wanted: str | None = None
    """The requested version range, tag or source. None if nothing declares the package."""
    declared_in: str | None = None
    folder: str | None = None
    """Where Pi installs it. None for one that lies in a `node_modules` at or above `place`."""


def package_of(specifier: str) -> str:
    """`@a/b` for `@a/b/index.js`, and for a path into `node_modules`."""
    found = _PACKAGE.match(specifier)
    return found[1] if found else specifier


def dependencies_of(snap: Snapshot, entry: Resource, extension: Extension) -> list[Dependency]:
    """The packages that an entry lists, or visibly passes Pi's API to."""
    if entry.package and entry.listing:
        place = extension.unresolved[0].place
        location = locate_package(snap, paths.parent(place.path), entry.package)
        wanted = without_login(entry.package) if location.version is None else location.version or "*"
        return [Dependency(location.identity.removeprefix("npm:"), place, wanted, place.path, location.path)]
    return [
        _declared(snap, package_of(each.package), each.place) for each in extension.unresolved if each.package
    ]


def imports_of(snap: Snapshot, extension: Extension) -> Iterator[Dependency]:
    """Every package that the extension imports, as it may pass on Pi's API in an untraceable way."""
    for path in extension.files:
        from agents_lsp.pi_tools.source.modules import is_own, module_at

        module = module_at(snap, path)
        for specifier, node in module.imports.items():
            if not is_own(specifier):
                yield _declared(snap, package_of(specifier), module.place(node))


def without_login(source: str) -> str:
    return re.sub(r"(?<=://)[^/@]*@", "", source.strip())


def _declared(snap: Snapshot, name: str, place: Place) -> Dependency:
    for folder in paths.ancestors(paths.parent(place.path), snap.root):
        manifest = json_object(snap, path := paths.child(folder, "package.json"))
        for table in map(manifest.get, DEPENDENCY_KEYS):
            if isinstance(table, dict) and isinstance(table.get(name), str):
                return Dependency(name, place, without_login(table[name]) or "*", path)
    return Dependency(name, place)
