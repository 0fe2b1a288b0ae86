"""The committed source of an entry that is only there once the package is built or installed."""

import os
import re
from collections.abc import Iterator

from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.patterns import expand_glob, is_glob, is_override
from agents_lsp.hosts.pi.resources.scan import manifest_entries, package_resources, resources_at, scan
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind
from agents_lsp.workspace.tree import json_object

DEPENDENCY_KEYS = ("dependencies", "optionalDependencies", "devDependencies", "peerDependencies")
_BUILT_SUFFIXES = (".js", ".mjs", ".cjs")
_SOURCE_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", *_BUILT_SUFFIXES)
_USUAL_OUTPUTS = ("dist", "build", "lib", "out")
_PNPM_PACKAGES = re.compile(r"^packages:.*\n((?:[ #-].*\n?|\r?\n)*)", re.M)
_YAML_ITEM = re.compile(r"""^ *- +["']?([^"'\s#]+)""", re.M)


def source_files(snap: Snapshot, entry: Resource) -> list[str]:
    """What to read for one of the bundle's own entries: itself, or what it is built from."""
    if entry.is_third_party or entry.presence is Presence.MISSING:
        return []
    if entry.presence is Presence.FOUND:
        return [entry.path]
    if snap.entry(entry.path).kind is not Kind.IGNORED or _is_filtered(snap, entry):
        return []
    for output, source in _build_folders(snap, entry.path):
        if not paths.is_within(entry.path, output) or (
            entry.path == output and source == paths.parent(output)
        ):
            continue
        if found := _sources_at(snap, source, paths.relative(entry.path, output)):
            return found
    return []


def _build_folders(snap: Snapshot, built: str) -> Iterator[tuple[str, str]]:
    """Pairs of an output folder and its source folder: those that a tsconfig names, then the usual ones."""
    above = paths.ancestors(paths.parent(built), snap.root)
    package = next((each for each in above if snap.is_file(paths.child(each, "package.json"))), snap.root)
    outputs, sources = list(_USUAL_OUTPUTS), ["src", "."]
    for name in sorted(snap.names(package)):
        if name.startswith("tsconfig") and name.endswith(".json"):
            root = jsonc_of(snap, paths.child(package, name)).root
            options = root.get("compilerOptions") if root else None
            for key, folders in (("outDir", outputs), ("rootDir", sources)):
                if options and (node := options.get(key)) and isinstance(node.value, str):
                    folders.insert(0, node.value)
    return ((paths.resolve(package, out), paths.resolve(package, src)) for out in outputs for src in sources)


def _sources_at(snap: Snapshot, folder: str, name: str) -> list[str]:
    stem, suffix = os.path.splitext(name)
    if suffix not in _BUILT_SUFFIXES:
        found = scan(snap, paths.resolve(folder, name), ResourceType.EXTENSIONS)
        return [each.path for each in found if each.presence is Presence.FOUND]
    matches = (expand_glob(snap, stem + each, folder) for each in _SOURCE_SUFFIXES)
    return [path for path in next(filter(None, matches), []) if not path.endswith(".d.ts")]


def _is_filtered(snap: Snapshot, entry: Resource) -> bool:
    """A manifest's `!` and `-` patterns speak of the built files, so they cannot be held against sources."""
    if entry.listing is None or (entry.path.endswith(_SOURCE_SUFFIXES) and not is_glob(entry.listing.text)):
        return False
    listed = manifest_entries(snap, paths.parent(entry.listing.file), ResourceType.EXTENSIONS.value)
    return any(is_override(each.text) for each in listed or ())


def in_workspace(snap: Snapshot, entry: Resource) -> list[Resource]:
    """An entry in `node_modules` as the package of this repository that is linked there. Else itself."""
    name, listing = entry.package_name, entry.listing
    if entry.presence is Presence.FOUND or entry.package or not name or not listing:
        return [entry]
    holder, found, rest = (entry.path.replace(os.sep, "/") + "/").rpartition(f"/node_modules/{name}/")
    member = _linked_folder(snap, os.path.normpath(holder), name) if found else None
    if member is None or _is_filtered(snap, entry):
        return [entry]
    if listing.keys[0] == "packages" and not rest:
        entries = package_resources(snap, member, ResourceType.EXTENSIONS)
    else:
        places = (is_glob(rest) and expand_glob(snap, rest, member)) or [paths.resolve(member, rest)]
        entries = [
            each for path in places for each in resources_at(snap, path, ResourceType.EXTENSIONS, listing)
        ]
    return [
        each._replace(enabled=entry.enabled, is_workspace_member=each.listing == listing) for each in entries
    ]


def _linked_folder(snap: Snapshot, holder: str, name: str) -> str | None:
    """By the manifests alone, so that the answer is the same before and after an install."""
    if not paths.is_within(holder, snap.root):
        return None
    tables = map(json_object(snap, paths.child(holder, "package.json")).get, DEPENDENCY_KEYS)
    wanted = next((str(each[name]) for each in tables if isinstance(each, dict) and name in each), "*")
    protocol, _, place = wanted.partition(":")
    if protocol in ("file", "link"):
        return folder if snap.is_folder(folder := paths.resolve(holder, place)) else None
    for top in paths.ancestors(holder, snap.root):
        for folder in _members(snap, top):
            manifest = json_object(snap, paths.child(folder, "package.json"))
            if manifest.get("name") == name:
                from agents_lsp.syntax.semver import satisfies

                is_linked = protocol in ("*", "workspace") or satisfies(str(manifest.get("version")), wanted)
                return folder if is_linked else None
    return None


def _members(snap: Snapshot, top: str) -> list[str]:
    listed = json_object(snap, paths.child(top, "package.json")).get("workspaces")
    listed = listed.get("packages") if isinstance(listed, dict) else listed
    globs = [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []
    if block := _PNPM_PACKAGES.search(snap.read(paths.child(top, "pnpm-workspace.yaml")).text):
        globs += _YAML_ITEM.findall(block[1])
    left_out = {path for each in globs if each.startswith("!") for path in expand_glob(snap, each[1:], top)}
    return [path for each in globs for path in expand_glob(snap, each, top) if path not in left_out]
