"""What Pi takes from a folder or a package, and what a filter in the settings leaves of it."""

from collections.abc import Iterator, Mapping
from typing import Any

from agents_lsp.hosts.pi.resources.model import Listing, Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.patterns import (
    SKILL_FILE,
    expand_glob,
    fits,
    is_glob,
    is_override,
    passes,
    with_home,
)
from agents_lsp.hosts.pi.settings import RESOURCE_KEYS
from agents_lsp.syntax.globs import PatternList
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind
from agents_lsp.workspace.tree import json_object

_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")


def resources_at(snap: Snapshot, path: str, wanted: ResourceType, listing: Listing) -> list[Resource]:
    """What a listed file or folder stands for."""
    if snap.is_folder(path):
        return [each._replace(listing=each.listing or listing) for each in scan(snap, path, wanted)]
    return [resource_for(snap, path, listing)]


def resource_for(snap: Snapshot, path: str, listing: Listing | None = None) -> Resource:
    kind = snap.entry(path).kind
    if kind in (Kind.FILE, Kind.FOLDER):
        return Resource(path, Presence.FOUND, listing)
    return Resource(path, Presence.UNSEEN if kind in UNSEEN else Presence.MISSING, listing)


def scan(snap: Snapshot, folder: str, wanted: ResourceType) -> list[Resource]:
    if wanted is ResourceType.PROMPTS:
        return scan_templates(snap, folder, is_recursive=True)
    return scan_skills(snap, folder) if wanted is ResourceType.SKILLS else _scan_extensions(snap, folder)


def scan_skills(
    snap: Snapshot, top: str, *, loose_at_top: bool = True, ignoring: bool = True
) -> list[Resource]:
    """Loose Markdown files count only at the top of Pi's folders, and only below that of `.agents/skills`."""
    ignore_lines: list[str] = []
    seen: set[str] = set()

    def visit(folder: str) -> Iterator[Resource]:
        if (real := snap.entry(folder).real) in seen:
            return
        seen.add(real)
        ignore_lines.extend(_ignore_lines(snap, folder, top) if ignoring else ())
        children = _children(snap, folder, top, PatternList(ignore_lines))
        if (skill := paths.child(folder, SKILL_FILE)) in children and snap.is_file(skill):
            yield Resource(skill)
            return
        for path in children:
            if snap.is_folder(path):
                yield from visit(path)
            elif path.endswith(".md") and snap.is_file(path) and (folder == top) == loose_at_top:
                yield Resource(path)

    return list(visit(top))


def scan_templates(snap: Snapshot, top: str, *, is_recursive: bool) -> list[Resource]:
    """Subfolders count in a package and in a listed folder, but not in Pi's own."""
    found, pending, seen = [], [top], set()
    ignore_lines: list[str] = []
    while pending:
        path = pending.pop()
        kind, real = snap.entry(path)
        if kind is Kind.FILE and path.endswith(".md"):
            found.append(Resource(path))
        elif kind is Kind.FOLDER and real not in seen and (is_recursive or path == top):
            seen.add(real)
            ignore_lines += _ignore_lines(snap, path, top)
            pending += reversed(_children(snap, path, top, PatternList(ignore_lines)))
    return found


def manifest_entries(snap: Snapshot, root: str, key: str) -> list[Listing] | None:
    """None unless `package.json` has a list of nothing but strings for the key."""
    file = paths.child(root, "package.json")
    manifest = json_object(snap, file).get("pi")
    entries = manifest.get(key) if isinstance(manifest, dict) else None
    if not isinstance(entries, list) or not all(isinstance(each, str) for each in entries):
        return None
    return listings(file, ("pi", key), entries)


def listings(file: str, keys: tuple[str | int, ...], entries: Any) -> list[Listing]:
    numbered = enumerate(entries) if isinstance(entries, list) else ()
    return [Listing(file, (*keys, index), text) for index, text in numbered if isinstance(text, str)]


def index_file(snap: Snapshot, folder: str) -> list[Resource]:
    candidates = (paths.child(folder, name) for name in ("index.ts", "index.js"))
    return [Resource(path) for path in candidates if snap.is_file(path)][:1]


def _scan_extensions(snap: Snapshot, folder: str) -> list[Resource]:
    found = _own_entries(snap, folder)
    if _has_any(found):
        return found
    for path in _children(snap, folder, folder, PatternList(_ignore_lines(snap, folder, folder))):
        kind = snap.entry(path).kind
        if kind is Kind.FOLDER:
            found += _own_entries(snap, path)
        elif kind in (Kind.FILE, Kind.OUTSIDE) and path.endswith((".ts", ".js")):
            found.append(resource_for(snap, path))
    return found


def _own_entries(snap: Snapshot, folder: str) -> list[Resource]:
    """A manifest that a scan comes across is taken literally, with no globs or filters."""
    entries = manifest_entries(snap, folder, ResourceType.EXTENSIONS.value) or []
    found = [resource_for(snap, paths.resolve(folder, each.text), each) for each in entries]
    return found if _has_any(found) else found + index_file(snap, folder)


def _has_any(resources: list[Resource]) -> bool:
    return any(each.presence is not Presence.MISSING for each in resources)


def _children(snap: Snapshot, folder: str, top: str, ignored: PatternList) -> list[str]:
    names = sorted(name for name in snap.names(folder) if not name.startswith(".") and name != "node_modules")
    return [
        path
        for path in (paths.child(folder, name) for name in names)
        if not ignored.covers(paths.segments(path.lower(), top.lower()), is_folder=snap.is_folder(path))
    ]


def _ignore_lines(snap: Snapshot, folder: str, top: str) -> Iterator[str]:
    """Unlike git, Pi disregards letter case and a leading `/`, and anchors every nested line."""
    prefix = "" if folder == top else paths.relative(folder, top) + "/"
    for name in _IGNORE_FILES:
        if name not in snap.names(folder):
            continue
        for line in snap.read(paths.child(folder, name)).text.splitlines():
            if line.strip() and not line.lstrip().startswith("#"):
                sign = "!" if line.startswith("!") else ""
                yield (sign + prefix + line.removeprefix(sign).removeprefix("/")).lower()


def package_resources(snap: Snapshot, root: str, wanted: ResourceType) -> list[Resource]:
    """A list of any type in the manifest turns the usual folders off, and any of those the index file."""
    if lists_resources(snap, root):
        return _listed(snap, root, wanted, manifest_entries(snap, root, wanted.value) or [])
    if any(key in snap.names(root) for key in RESOURCE_KEYS):
        return scan(snap, paths.child(root, wanted.value), wanted)
    return index_file(snap, root) if wanted is ResourceType.EXTENSIONS else []


def lists_resources(snap: Snapshot, root: str) -> bool:
    return any(manifest_entries(snap, root, key) is not None for key in RESOURCE_KEYS)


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
