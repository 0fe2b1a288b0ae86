"""What one package offers, and what a filter in the settings leaves of it."""

from collections.abc import Mapping
from typing import Any

from agents_lsp.hosts.pi.resources.model import Listing, Resource, ResourceType
from agents_lsp.hosts.pi.resources.patterns import expand_glob, fits, is_glob, is_override, passes, with_home
from agents_lsp.hosts.pi.resources.scan import index_file, manifest_entries, resource_for, resources_at, scan
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN

_RESOURCE_KEYS = ("extensions", "skills", "prompts", "themes")


def package_resources(snap: Snapshot, root: str, wanted: ResourceType) -> list[Resource]:
    """A list of any type in the manifest turns the usual folders off, and any of those the index file."""
    if lists_resources(snap, root):
        return _listed(snap, root, wanted, manifest_entries(snap, root, wanted.value) or [])
    if any(key in snap.names(root) for key in _RESOURCE_KEYS):
        return scan(snap, paths.child(root, wanted.value), wanted)
    return index_file(snap, root) if wanted is ResourceType.EXTENSIONS else []


def lists_resources(snap: Snapshot, root: str) -> bool:
    return any(manifest_entries(snap, root, key) is not None for key in _RESOURCE_KEYS)


def filtered_resources(
    snap: Snapshot, root: str, wanted: ResourceType, filters: Mapping[str, Any]
) -> list[Resource]:
    """For a package that the settings list as an object."""
    given = filters.get(wanted.value)
    patterns = (
        [with_home(snap, each) for each in given if isinstance(each, str)]
        if isinstance(given, list)
        else None
    )
    entries = manifest_entries(snap, root, wanted.value)
    if entries or (entries is not None and patterns is None):
        offered = _listed(snap, root, wanted, entries)
    else:
        offered = scan(snap, paths.child(root, wanted.value), wanted)
    if filters.get("autoload") is False:
        return _switched(offered, patterns or [], root)
    if patterns is None:
        return offered
    return [each._replace(enabled=bool(patterns) and passes(each.path, patterns, root)) for each in offered]


def _switched(offered: list[Resource], patterns: list[str], root: str) -> list[Resource]:
    """Without autoload only what a pattern names is decided, and the last pattern wins."""
    decided = {
        each.path: each._replace(enabled=not pattern.startswith(("-", "!")))
        for pattern in patterns
        for each in offered
        if fits(each.path, pattern, root)
    }
    return list(decided.values())


def _listed(snap: Snapshot, root: str, wanted: ResourceType, entries: list[Listing]) -> list[Resource]:
    overrides = [entry.text for entry in entries if is_override(entry.text)]
    found: list[Resource] = []
    for entry in entries:
        if is_override(entry.text):
            continue
        literal = paths.resolve(root, entry.text)
        if is_glob(entry.text) and snap.entry(_fixed_part(literal)).kind in UNSEEN:
            found.append(resource_for(snap, literal, entry))
            continue
        for path in expand_glob(snap, entry.text, root) if is_glob(entry.text) else [literal]:
            found += resources_at(snap, path, wanted, entry)
    return [each for each in found if passes(each.path, overrides, root)]


def _fixed_part(glob: str) -> str:
    return next((folder for folder in paths.ancestors(glob) if not is_glob(folder)), glob)
