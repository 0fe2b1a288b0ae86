"""Recognising pi-file-reference among the extensions of a start, and how its release expands refs."""

from collections.abc import Iterator

from agents_lsp.hosts.pi.package import manifest_around
from agents_lsp.hosts.pi.resources.model import Presence, Resource, ResourceType
from agents_lsp.hosts.pi.resources.resolve import resources
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.snapshot import Snapshot

_NAME = regex(r"(?<![^/\\:])pi-file-reference(?![^/\\@.#])")
_VERSION = regex(r"[=v]?(\d{1,9})\.(\d{1,9})\.(\d{1,9})(?:[-+].*)?")
_OPEN_RANGE = regex(r"latest|\*|(?:[~^]|>=?)[\d.x]+|")
_FIRST_MARKDOWN_RELEASE = (0, 1, 7)


def is_file_reference(entry: Resource) -> bool:
    return bool(_NAME.search(entry.package or entry.path))


def installed_mode(snap: Snapshot, start: str) -> str | None:
    """None if the start does not have it."""
    entry = next(filter(is_file_reference, resources(snap, start, ResourceType.EXTENSIONS)), None)
    if entry is None:
        return None
    return "markdown" if (_release(snap, entry) or ()) >= _FIRST_MARKDOWN_RELEASE else "all"


def unknowns(snap: Snapshot, entry: Resource, mode: str) -> Iterator[str]:
    """Why it may not do what `mode` says, worded to follow "The extension X"."""
    release = _release(snap, entry)
    if release is None:
        yield "has no known version, and its releases expand refs in different ways"
    elif release < _FIRST_MARKDOWN_RELEASE:
        yield "is older than 0.1.7, and those releases differ in which files they search and in their tag"
    elif mode != "markdown":
        yield f"expands refs in `markdown` mode, though `pi.refs` says {code(mode)}"


def _release(snap: Snapshot, entry: Resource) -> tuple[int, ...] | None:
    """The one on disk, or else the one that Pi would install."""
    if entry.presence is Presence.FOUND:
        version = str(manifest_around(snap, entry).get("version"))
    elif entry.package:
        version = _NAME.split(entry.package)[-1].removeprefix(".git").strip("/@# ")
        if _OPEN_RANGE.fullmatch(version):
            return _FIRST_MARKDOWN_RELEASE  # Or a later one, as Pi takes the newest.
    else:
        return None
    found = _VERSION.fullmatch(version)
    return tuple(map(int, found.groups())) if found else None
