"""The tools that a bundle really registers, each credited to an entry and to a package or a place."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agents_lsp.hosts.pi.resources.model import Resource
from agents_lsp.hosts.pi.resources.patterns import is_glob
from agents_lsp.hosts.pi.resources.sources import locate_package, needs_install
from agents_lsp.hosts.pi.settings import is_trusted
from agents_lsp.live.pi.run import Registration, capture
from agents_lsp.pi_tools.bundle.dependencies import Dependency, dependencies_of, imports_of, is_range
from agents_lsp.pi_tools.bundle.model import Bundle, read_entries
from agents_lsp.pi_tools.bundle.record import RecordedPackage
from agents_lsp.pi_tools.source.library import PI_PACKAGE
from agents_lsp.pi_tools.source.model import Extension, Place, Tool
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object


class Inventory(NamedTuple):
    by_entry: Mapping[str, tuple[Tool, ...]]
    """For each entry that Pi loaded, the tools that its source does not show."""
    packages: Mapping[str, RecordedPackage]
    dependencies: Mapping[str, Dependency]
    """With those that are not installed, which Pi skips when it is offline."""


def take_inventory(snap: Snapshot, bundle: Bundle) -> Inventory:
    """Runs Pi with the bundle alone, so that the answer does not depend on whose machine this is."""
    machine = snap.widened()
    if not is_trusted(machine, bundle.root):
        raise RefusalError(f"Pi does not trust {bundle.root}, so its extensions were not run.")
    registered = capture(machine, bundle.root, bundle, None, as_user=False).registered
    read = read_entries(snap, bundle)
    homes = {entry.path: _home(machine, entry) for entry, _ in read}
    by_entry, dependencies, skipped = {}, dict[str, Dependency](), dict[str, Dependency]()
    for entry, extension in read:
        wrapped = dependencies_of(snap, entry, extension)
        if _is_skipped(machine, entry):
            skipped |= {each.name: each for each in wrapped}
            continue
        imported = [*wrapped, *imports_of(snap, extension)]
        folders = {folder: each for each in imported[::-1] if (folder := _installed(machine, each))}
        own = [each for each in registered if _closest(each.extension, homes) == homes[entry.path]]
        spelled = {tool.name for tool in extension.tools}
        tools = [_tool(each, extension, wrapped, folders) for each in own if each.name not in spelled]
        if os.path.exists(homes[entry.path]):
            by_entry[entry.path] = tuple(tools)
        registering = {tool.package for tool in tools}
        for each in imported:
            if each in wrapped or each.name in registering:
                dependencies.setdefault(each.name, each)
    found = [tool for group in by_entry.values() for tool in group]
    packages = {
        name: _package(machine, each, folder, found)
        for name, each in dependencies.items()
        if (folder := _installed(machine, each))
    }
    return Inventory(by_entry, packages, skipped | dependencies)


def _is_skipped(machine: Snapshot, entry: Resource) -> bool:
    if entry.package is None or entry.listing is None:
        return False
    return needs_install(machine, locate_package(machine, paths.parent(entry.listing.file), entry.package))


def _home(machine: Snapshot, entry: Resource) -> str:
    """The file or folder that an entry stands for. `check` does not expand a glob in an ignored folder."""
    fixed = (each for each in paths.ancestors(entry.path) if os.path.exists(each) or not is_glob(each))
    return machine.entry(next(fixed, entry.path)).real


def _closest(file: str, homes: Mapping[str, str]) -> str | None:
    real = os.path.realpath(file) if os.path.isabs(file) else file
    return max((home for home in homes.values() if paths.is_within(real, home)), key=len, default=None)


def _installed(machine: Snapshot, dependency: Dependency) -> str | None:
    above = paths.ancestors(paths.parent(dependency.place.path))
    usual = (paths.resolve(folder, f"node_modules/{dependency.name}") for folder in above)
    folder = next(filter(machine.is_folder, [dependency.folder] if dependency.folder else usual), None)
    return folder and machine.entry(folder).real


def _tool(
    registration: Registration,
    extension: Extension,
    wrapped: list[Dependency],
    folders: dict[str, Dependency],
) -> Tool:
    callers = [os.path.realpath(each) for each in registration.callers if os.path.isabs(each)]
    # Pi itself is on every stack, and is imported by most extensions.
    on_stack = (
        each
        for file in callers
        for folder, each in folders.items()
        if paths.is_within(file, folder) and not PI_PACKAGE.match(each.name)
    )
    # The innermost wrapped package, before any that is only imported and may be a mere helper.
    candidates = sorted(on_stack, key=lambda each: each not in wrapped)
    computed = [each.place for each in extension.unresolved if each.package is None]
    sites = [place for file in callers for place in computed if place.path == file]
    if candidates or (wrapped and not sites):
        source = (candidates or wrapped)[0]
        return Tool(registration.name, source.place, source.place, package=source.name)
    place = next(iter([*sites, *computed]), Place(extension.path, Span(0, 0)))
    return Tool(registration.name, place, place)


def _package(
    machine: Snapshot, dependency: Dependency, folder: str, tools: Iterable[Tool]
) -> RecordedPackage:
    version = json_object(machine, paths.child(folder, "package.json")).get("version")
    return RecordedPackage(
        dependency.name,
        version if isinstance(version, str) else "",
        tuple(sorted({tool.name for tool in tools if tool.package == dependency.name})),
        None if dependency.wanted is None or is_range(dependency.wanted) else redact(dependency.wanted),
    )
