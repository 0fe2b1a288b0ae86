"""What Pi takes from a folder. This is all that differs between the types of resource."""

from collections.abc import Iterator
from typing import Any

from agents_lsp.hosts.pi.resources.model import Listing, Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.patterns import SKILL_FILE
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
    return scan_skills(snap, folder) if wanted is ResourceType.SKILLS else _scan_extensions(snap, folder)


def scan_skills(
    snap: Snapshot, top: str, *, loose_at_top: bool = True, ignoring: bool = True
) -> list[Resource]:
    """Loose Markdown files count only at the top of Pi's folders, and only below that of `.agents/skills`."""
    ignore_lines: list[str] = []

    def visit(folder: str, above: tuple[str, ...]) -> Iterator[Resource]:
        if (real := snap.entry(folder).real) in above:
            return
        ignore_lines.extend(_ignore_lines(snap, folder, top) if ignoring else ())
        children = _children(snap, folder, top, PatternList(ignore_lines))
        if (skill := paths.child(folder, SKILL_FILE)) in children and snap.is_file(skill):
            yield Resource(skill)
            return
        for path in children:
            if snap.is_folder(path):
                yield from visit(path, (*above, real))
            elif path.endswith(".md") and snap.is_file(path) and (folder == top) == loose_at_top:
                yield Resource(path)

    return list(visit(top, ()))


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
