"""The resources of a start: the project's, then the user's, then those of their packages."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from agents_lsp.hosts.pi.resources import sources
from agents_lsp.hosts.pi.resources.model import Listing, Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.patterns import is_glob, is_override, passes, with_home
from agents_lsp.hosts.pi.resources.scan import (
    filtered_resources,
    listings,
    package_resources,
    resource_for,
    resources_at,
    scan,
    scan_skills,
    scan_templates,
)
from agents_lsp.hosts.pi.settings import (
    PROJECT_FOLDER,
    agent_folder,
    is_trusted,
    local_path,
    project_settings,
    user_settings,
)
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.tree import json_object

_SETTINGS_FILE = "settings.json"
_SHARED_FOLDER = ".agents"


class _Scope(NamedTuple):
    folder: str
    settings: Mapping[str, Any]
    shared_folders: tuple[str, ...]
    """The `.agents` folders, whose skills all agents share."""

    @property
    def file(self) -> str:
        return paths.child(self.folder, _SETTINGS_FILE)


class _Package(NamedTuple):
    scope: _Scope
    listing: Listing
    location: sources.Location
    filters: Mapping[str, Any] | None

    @property
    def only_adjusts(self) -> bool:
        return self.filters is not None and self.filters.get("autoload") is False


@query
def resources(snap: Snapshot, start: str, wanted: ResourceType) -> tuple[Resource, ...]:
    """All that a start loads, in Pi's order. Entries that are missing or out of reach keep their place."""
    return loaded(snap, mentions(snap, start, wanted))


@query
def mentions(snap: Snapshot, start: str, wanted: ResourceType) -> tuple[Resource, ...]:
    """With the resources that are disabled, or met twice."""
    return tuple(_resolve(snap, _scopes(snap, start), wanted))


def ignored_skills(snap: Snapshot, start: str) -> list[str]:
    """The files in the usual folders that would be skills but for an ignore file."""
    ignored = []
    for scope in _scopes(snap, start):
        for base in (scope.folder, *scope.shared_folders):
            scan_base = partial(
                scan_skills, snap, paths.child(base, "skills"), loose_at_top=base == scope.folder
            )
            kept = set(scan_base())
            ignored += [each.path for each in scan_base(ignoring=False) if each not in kept]
    return ignored


def package_caveats(snap: Snapshot, start: str) -> Iterator[str]:
    """A sentence for each package whose files may not be the ones that Pi loads."""
    for package in _packages(snap, _scopes(snap, start)) if snap.reach is Reach.MACHINE else ():
        name, location = code(package.listing.text), package.location
        if sources.needs_install(snap, location):
            yield f"Not shown: what {name} adds. Pi has yet to install it, and does so when it starts online."
        elif location.is_global and not sources.is_surely_global(snap, location.path):
            yield f"{name} is taken from {snap.label(location.path)}, on a guess at npm's global folder."


def package_folders(snap: Snapshot, start: str) -> list[str]:
    """Where the packages of a start lie, in Pi's order."""
    return [package.location.path for package in _packages(snap, _scopes(snap, start))]


def local_packages(snap: Snapshot, settings_file: str) -> list[str]:
    """The folders that one settings file lists by their paths."""
    scope = _Scope(paths.parent(settings_file), json_object(snap, settings_file), ())
    return [each.location.path for each in _listed_packages(snap, scope) if not each.location.is_installed]


def project_resources(snap: Snapshot, start: str, wanted: ResourceType) -> list[Resource]:
    """The project's part alone, which is the same for every user. Disabled resources are included."""
    return _resolve(snap, [_project_scope(snap, start)], wanted)


def agent_folder_resources(snap: Snapshot, folder: str, wanted: ResourceType) -> list[Resource]:
    """What Pi would find if this were the user's agent folder. Disabled resources are included."""
    return _resolve(
        snap, [_Scope(folder, json_object(snap, paths.child(folder, _SETTINGS_FILE)), ())], wanted
    )


def loaded(snap: Snapshot, found: Iterable[Resource]) -> tuple[Resource, ...]:
    """The first mention of a file decides whether it loads."""
    first: dict[str, Resource] = {}
    for each in found:
        first.setdefault(snap.entry(each.path).real, each)
    return tuple(each for each in first.values() if each.enabled)


def _scopes(snap: Snapshot, start: str) -> list[_Scope]:
    return (
        [_project_scope(snap, start), _user_scope(snap)] if is_trusted(snap, start) else [_user_scope(snap)]
    )


def _project_scope(snap: Snapshot, start: str) -> _Scope:
    shared = []
    for folder in paths.ancestors(start):
        if folder != snap.inputs.home:
            shared.append(paths.child(folder, _SHARED_FOLDER))
        if ".git" in snap.names(folder):
            break
    return _Scope(paths.child(start, PROJECT_FOLDER), project_settings(snap, start), tuple(shared))


def _user_scope(snap: Snapshot) -> _Scope:
    return _Scope(agent_folder(snap), user_settings(snap), (paths.child(snap.inputs.home, _SHARED_FOLDER),))


def _resolve(snap: Snapshot, scopes: list[_Scope], wanted: ResourceType) -> list[Resource]:
    packaged = [each for package in _packages(snap, scopes) for each in _in_package(snap, package, wanted)]
    listed = [list(_in_settings(snap, scope, wanted)) for scope in scopes]
    scanned = [list(_in_folders(snap, scope, wanted)) for scope in scopes]
    # A path belongs to the first that claims it, and claims are made in another order than loading.
    owners: dict[str, Resource] = {}
    for group in (packaged, *listed, *scanned):
        for each in group:
            owners.setdefault(each.path, each)
    in_order = [*(group for pair in zip(listed, scanned, strict=True) for group in pair), packaged]
    return [each for group in in_order for each in group if owners[each.path] is each]


def _entries(scope: _Scope, wanted: ResourceType) -> list[Listing]:
    entries = scope.settings.get(wanted.value)
    if wanted is ResourceType.SKILLS and isinstance(entries, dict):  # An older form, which Pi still reads.
        return listings(scope.file, (wanted.value, "customDirectories"), entries.get("customDirectories"))
    return listings(scope.file, (wanted.value,), entries)


def _in_settings(snap: Snapshot, scope: _Scope, wanted: ResourceType) -> Iterator[Resource]:
    """Here a glob finds nothing: it only filters what the plain entries found."""
    entries = _entries(scope, wanted)
    filters = [entry.text for entry in entries if is_override(entry.text) or is_glob(entry.text)]
    patterns = [with_home(snap, text) for text in filters]
    for entry in entries:
        if entry.text not in filters and not entry.text.startswith("builtin:"):
            for each in resources_at(snap, local_path(snap, scope.folder, entry.text.strip()), wanted, entry):
                yield each._replace(enabled=passes(each.path, patterns, scope.folder))


def _in_folders(snap: Snapshot, scope: _Scope, wanted: ResourceType) -> Iterator[Resource]:
    overrides = [with_home(snap, entry.text) for entry in _entries(scope, wanted) if is_override(entry.text)]
    own = paths.child(scope.folder, wanted.value)
    is_flat = wanted is ResourceType.PROMPTS
    found = {
        scope.folder: scan_templates(snap, own, is_recursive=False) if is_flat else scan(snap, own, wanted)
    }
    if wanted is ResourceType.SKILLS:
        for base in scope.shared_folders:
            found[base] = scan_skills(snap, paths.child(base, wanted.value), loose_at_top=False)
    for base, group in found.items():
        yield from (each._replace(enabled=passes(each.path, overrides, base)) for each in group)


def _packages(snap: Snapshot, scopes: list[_Scope]) -> list[_Package]:
    """The project's entry for a package replaces the user's, unless it only adjusts that one."""
    packages: list[_Package] = []
    places: dict[str, int] = {}
    for package in (each for scope in scopes for each in _listed_packages(snap, scope)):
        place = places.setdefault(package.location.identity, len(packages))
        if place == len(packages):
            packages.append(package)
        elif os.path.basename(package.scope.folder) == PROJECT_FOLDER:
            packages[place] = package
        elif packages[place].scope is not package.scope and packages[place].only_adjusts:
            packages[place] = packages[place]._replace(location=package.location)
            packages.append(package)
    return packages


def _listed_packages(snap: Snapshot, scope: _Scope) -> Iterator[_Package]:
    items = scope.settings.get("packages")
    for index, item in enumerate(items if isinstance(items, list) else ()):
        filters = item if isinstance(item, dict) else None
        source = item if filters is None else filters.get("source")
        if isinstance(source, str):
            keys = ("packages", index) if filters is None else ("packages", index, "source")
            location = sources.locate_package(snap, scope.folder, source)
            yield _Package(scope, Listing(scope.file, keys, source), location, filters)


def _in_package(snap: Snapshot, package: _Package, wanted: ResourceType) -> list[Resource]:
    path, is_installed, filters = package.location.path, package.location.is_installed, package.filters
    source = package.listing.text if is_installed else None
    if is_installed and snap.reach is Reach.SHARED:
        found = [Resource(path, Presence.UNSEEN)]
    elif snap.is_folder(path) and sources.needs_install(snap, package.location):
        found = [Resource(path, Presence.MISSING)]
    elif snap.is_folder(path):
        found = (
            filtered_resources(snap, path, wanted, filters)
            if filters
            else package_resources(snap, path, wanted)
        )
    elif snap.is_file(path):
        found = [Resource(path)] if wanted is ResourceType.EXTENSIONS else []
    else:
        found = [resource_for(snap, path)]
    if filters and filters.get(wanted.value) == []:
        found = [each._replace(enabled=False) for each in found]
    return [each._replace(listing=each.listing or package.listing, package=source) for each in found]
