"""The third-party packages that a bundle lists or wraps, and their tools as the record gives them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import Resource
from agents_lsp.hosts.pi.resources.sources import locate_package
from agents_lsp.pi_tools.bundle.origins import DEPENDENCY_KEYS
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.pi_tools.bundle.record import Record, RecordedPackage
from agents_lsp.pi_tools.source.model import Extension, Place, Tool, Unresolved
from agents_lsp.syntax import semver
from agents_lsp.syntax.display import code
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object

_PACKAGE = re.compile(r"(?:.*node_modules/)?((?:@[^/]+/)?[^/.#][^/]*)")
_ALIAS = re.compile(r"\Anpm:@?[^@]+@")
_VERSION = r"(\d+\.\d+\.\d+[\w.+-]*)"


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


def with_recorded_tools(
    snap: Snapshot, record: Record, read: Sequence[tuple[Resource, Extension]]
) -> list[Extension]:
    """Add each recorded package's tools to the first extension that lists, wraps or else imports it."""
    wrapped = [dependencies_of(snap, entry, extension) for entry, extension in read]
    named = {each.name for group in wrapped for each in group}
    for group, (_, extension) in zip(wrapped, read, strict=True):
        for each in imports_of(snap, extension):
            if each.name in record.packages and each.name not in named:
                named.add(each.name)
                group.append(each)
    given: set[str] = set()
    return [
        _with_packages(snap, record, pair[1], group, given) for pair, group in zip(read, wrapped, strict=True)
    ]


def _with_packages(
    snap: Snapshot, record: Record, extension: Extension, dependencies: list[Dependency], given: set[str]
) -> Extension:
    tools = list(extension.tools)
    unresolved = {each.place: each for each in extension.unresolved}
    for each in dependencies:
        if (package := record.packages.get(each.name)) is None:
            continue
        if reason := why_outdated(snap, each, package):
            unresolved[each.place] = Unresolved(each.place, each.name, reason)
            continue
        unresolved.pop(each.place, None)
        if each.name not in given:
            given.add(each.name)
            tools += [Tool(name, each.place, each.place, package=each.name) for name in package.tools]
    # A wrapper's own source may already name a tool that it forwards.
    in_source = {tool.name for tool in extension.tools}
    tools = [tool for tool in tools if tool.package is None or tool.name not in in_source]
    return extension._replace(tools=tuple(tools), unresolved=tuple(unresolved.values()), is_observed=True)


def why_outdated(snap: Snapshot, dependency: Dependency, recorded: RecordedPackage) -> str | None:
    """Why the recorded version does not fit the manifest or lock file, as a clause. Ignores node_modules."""
    wanted, file = dependency.wanted, dependency.declared_in
    if wanted is not None and file is not None and not _satisfies(wanted, recorded):
        had = recorded.source if recorded.source and not is_range(wanted) else recorded.version
        return f"it has {code(had)}, and {code(snap.label(file))} asks for {code(wanted)}"
    top = paths.parent(paths.parent(dependency.folder)) if dependency.folder else None
    start = top or paths.parent(file or dependency.place.path)
    for folder in paths.ancestors(start, top or snap.root):
        for name, read in _LOCK_FILES.items():
            if not snap.is_file(lock := paths.child(folder, name)):
                continue
            if locked := read(snap, lock, paths.relative(start, folder), dependency):
                difference = (
                    f"it has {code(recorded.version)}, and {code(snap.label(lock))} has {code(locked)}"
                )
                return None if locked == recorded.version else difference
    return None


def is_range(wanted: str) -> bool:
    return semver.is_range(_ALIAS.sub("", wanted))


def _satisfies(wanted: str, recorded: RecordedPackage) -> bool:
    if not is_range(wanted):
        return redact(wanted) == redact(recorded.source or "")
    return wanted == "*" or semver.satisfies(recorded.version, _ALIAS.sub("", wanted))


def _npm(snap: Snapshot, lock: str, member: str, dependency: Dependency) -> str | None:
    """The locked version. `member` is the path from the lock file to the package with the dependency."""
    found, name = json_object(snap, lock), dependency.name
    steps = [] if member == "." else member.split("/")
    keys = [("packages", "/".join([*steps[:n], "node_modules", name])) for n in range(len(steps), -1, -1)]
    for table, key in (*keys, ("dependencies", name)):
        entries = found.get(table)
        if isinstance(entries, dict) and isinstance(entry := entries.get(key), dict):
            return _first(rf"\A{_VERSION}", str(entry.get("version")))
    return None


def _pnpm(snap: Snapshot, lock: str, member: str, dependency: Dependency) -> str | None:
    text = snap.read(lock).text.replace("\r\n", "\n")
    if "\nimporters:" in text:
        text = "".join(re.findall(rf"^  '?{re.escape(member)}'?:\n((?:(?:   .*)?\n)*)", text, re.M))
    return _first(rf"^ +'?{re.escape(dependency.name)}'?:\n +specifier: .*\n +version: {_VERSION}", text)


def _yarn(snap: Snapshot, lock: str, member: str, dependency: Dependency) -> str | None:
    key = f"{re.escape(dependency.name)}@(?:npm:)?{re.escape(dependency.wanted or '')}"
    return _first(rf'^(?:\S.*, )?"?{key}"?(?:, .*)?:\r?\n +version:? "?{_VERSION}', snap.read(lock).text)


def _bun(snap: Snapshot, lock: str, member: str, dependency: Dependency) -> str | None:
    node = jsonc_of(snap, lock).root
    for key in ("packages", dependency.name):
        node = node.get(key) if node else None
    return _first(rf"@{_VERSION}\Z", str(node.items[0].value)) if node and node.items else None


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text, re.M)
    return found[1] if found else None


_LOCK_FILES: dict[str, Callable[[Snapshot, str, str, Dependency], str | None]] = {
    "npm-shrinkwrap.json": _npm,
    "package-lock.json": _npm,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "bun.lock": _bun,
}
