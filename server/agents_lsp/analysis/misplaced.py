"""Files that were meant for a host, but whose name or place is a little off its table of locations."""

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from agents_lsp.analysis.discovery import is_in_skill
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.hosts.search import ANY_DEPTH
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import survey

TEXT_SUFFIXES = regex(r"(?:\.(?:md|mdx|mdc|markdown|txt))+ *$", re.I)
_NOT_LETTERS = regex(r"[-_. ]")
_MANIFESTS = frozenset(
    ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "Gemfile", "composer.json")
)
_HOME_FILES = frozenset((".bashrc", ".bash_profile", ".zshrc", ".gitconfig", ".vimrc", ".tmux.conf"))
_FOR_READERS = regex(r"doc|documentation|wiki|site|website|content|template|example|fixture|testdata")
_MOST_PAGES_AT_A_TOP = 3
"""A project's top has few Markdown files with lower-case names. With more, it is a set of documents."""


class Misplaced(NamedTuple):
    path: str
    meant: str
    """Where the hosts would find it."""
    project: str
    hosts: tuple[Host, ...]
    definition: SourceKind | None = None


@compared_query
def folders_with_misplaced(snap: Snapshot) -> tuple[str, ...]:
    if snap.inputs.only:
        return ()
    return tuple(
        folder for folder in survey(snap, _may_hold_a_slip, _near_names()) if misplaced_in(snap, folder)
    )


def _may_hold_a_slip(snap: Snapshot, folder: str, near: re.Pattern[str]) -> bool:
    is_hidden = folder.find(os.sep + ".", len(snap.root)) >= 0
    return folder == snap.root or is_hidden or bool(near.search("/" + "/".join(snap.names(folder))))


@compared_query
def misplaced_in(snap: Snapshot, folder: str) -> tuple[Misplaced, ...]:
    """Judged by names and places alone."""
    enabled = enabled_hosts(snap, folder)
    # The file may be the only trace that its host would have left.
    hosts = enabled.hosts if enabled.is_named else tuple(HOSTS.values())
    # Outside a host's own folder, only a name like one of its files can be a slip.
    way = folder.lower().split(os.sep)
    at_home = [host for host in hosts if host.folder_name in way]
    found = []
    for name in sorted(filter(TEXT_SUFFIXES.search, snap.names(folder))):
        path = paths.child(folder, name)
        near = hosts if name_key(name) in _row_keys() else at_home
        places = [(host, place) for host in near for place in _places(snap, host, path)]
        if not places or not snap.is_file(path) or is_in_skill(snap, folder):
            continue
        project, meant = place = places[0][1]
        if meant != path and not any(path in host.entry_files(snap, project) for host in enabled.hosts):
            readers = dict.fromkeys(host for host, each in places if each == place)
            found.append(Misplaced(path, meant, project, tuple(readers)))
    return tuple(found)


def is_home_copy(snap: Snapshot, folder: str) -> bool:
    """In someone's dotfiles, a host's folder is its home folder, where other locations hold."""
    return not _HOME_FILES.isdisjoint(snap.names(folder))


def is_for_readers(way: list[str]) -> bool:
    """Whether these folders lead to documents, samples or another tool's files."""
    return any(each.startswith(".") or _FOR_READERS.fullmatch(name_key(each)) for each in way)


@cache
def _row_keys() -> frozenset[str]:
    names = (name for host in HOSTS.values() for each in host.locations for name in each.names)
    return frozenset(name_key(os.path.basename(name)) for name in names)


def _near_names() -> re.Pattern[str]:
    """Finds in a folder's names, each after a `/`, those that may be slips. Most folders cost one search."""
    locations = (each for host in HOSTS.values() for each in host.locations)
    rows = {name for each in locations for name in each.names if "/" not in name}
    stems = {name_key(name.lstrip(".").partition(".")[0]) for name in rows}
    initials = "".join(stem[0] + stem[0].upper() for stem in stems)
    right = "|".join(re.escape(name) for name in rows if name.endswith(".md"))
    near = rf"\.?(?i:(?:{'|'.join(stems)})[^/]*\.(?:m|txt))"
    return re.compile(rf"/(?=[.{initials}])(?!(?:{right})(?:/|$)){near}")


def _places(snap: Snapshot, host: Host, path: str) -> Iterator[tuple[str, str]]:
    """The project folder and the path in it, for each row of the host's table that `path` comes near."""
    folder, name = os.path.split(path)
    rows = [each for location in host.locations for each in location.names]
    *above, _ = paths.segments(path, snap.root)
    own = next((at for at, each in enumerate(above) if each.lower() == host.folder_name), None)
    if own is None:
        for row in rows:
            if "/" not in row and name_key(row) == name_key(name) and _is_meant(snap, folder, name, row):
                yield folder, paths.child(folder, row)
            elif _bears_id(host, row) and os.path.basename(row) == name and folder == snap.root:
                yield folder, paths.resolve(folder, row)
        return
    project, inner = os.path.join(snap.root, *above[:own]), above[own + 1 :]
    if host.folder_name not in host.traces:
        # Others use this folder too, as with `.github`, so a name like `AGENTS.md` says little there.
        rows = [row for row in rows if row.startswith(host.folder_name + "/")]
    # A row in the host's own folder takes the smaller move.
    for row in sorted(rows, key=lambda row: "/" not in row):
        top, any_depth, suffix = row.partition(ANY_DEPTH)
        if any_depth:
            if inner and name_key(inner[0]) == name_key(os.path.basename(top)) and name_key(name) != "readme":
                renamed = name if name.endswith(suffix) else TEXT_SUFFIXES.sub(suffix, name)
                yield project, os.path.join(paths.resolve(project, top), *inner[1:], renamed)
            elif not inner and suffix.count(".") > 1 and name.endswith(suffix) and not _is_row(name, rows):
                # A suffix such as `.instructions.md` shows by itself what the file is.
                yield project, paths.child(paths.resolve(project, top), name)
        elif not inner and name_key(os.path.basename(row)) == name_key(name) and _is_top(snap, project):
            yield project, paths.resolve(project, row)


def _bears_id(host: Host, row: str) -> bool:
    """As `.github/copilot-instructions.md` does, whose name can be meant for nothing else."""
    return os.path.basename(row).startswith(f"{host.id}-")


def _is_row(name: str, rows: list[str]) -> bool:
    return any(name_key(os.path.basename(row)) == name_key(name) for row in rows)


@lru_cache(maxsize=256)
def name_key(name: str) -> str:
    """Equal for names that differ in letter case, separators, a plural or the suffix of a text file."""
    return _NOT_LETTERS.sub("", TEXT_SUFFIXES.sub("", name)).lower().removesuffix("s")


def _is_meant(snap: Snapshot, folder: str, name: str, row: str) -> bool:
    """Whether the file is more likely a slip for `row` than a document about agents."""
    way = paths.segments(folder, snap.root)
    if is_for_readers(way):
        return False
    if name.startswith(row.removesuffix("md")):
        return True
    names = snap.names(folder)
    pages = [each for each in names if each.endswith(".md") and each.islower() and each != "readme.md"]
    is_among_pages = name in pages and len(pages) > _MOST_PAGES_AT_A_TOP
    # `agents.txt` is a list of agents, or a note to web crawlers.
    return ".m" in name.lower() and _is_top(snap, folder) and not is_among_pages


def _is_top(snap: Snapshot, folder: str) -> bool:
    is_project = folder == snap.root or not _MANIFESTS.isdisjoint(snap.names(folder))
    return is_project and not is_home_copy(snap, folder)
