"""Skills, commands and subagents whose name or place is a little off the hosts' tables."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from agents_lsp.analysis.definitions import TOP_FOLDERS, definitions_in
from agents_lsp.analysis.misplaced import TEXT_SUFFIXES, Misplaced, is_for_readers, is_home_copy, name_key
from agents_lsp.analysis.purpose import has_header, is_for_people, is_set_aside
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.model.sources import SourceKind, Why
from agents_lsp.syntax.globs import matches_path
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN
from agents_lsp.workspace.tree import tree

_SKILL = "SKILL.md"
_NEARLY_FOUND = (Why.NOT_RECOGNIZED, Why.TOO_DEEP, Why.FILE_TYPE)
_PACKAGE_SIGNS = frozenset(
    (".claude-plugin", ".codex-plugin", "plugin.json", "gemini-extension.json", "package.json")
)
_INSTALLED = regex(r"plugins?|marketplaces?|extensions?|packages?|npm|git|worktrees?")
_OTHER_NAMES = {"subagent": "agent", "slashcommand": "command"}


class _Row(NamedTuple):
    host: Host
    kind: SourceKind
    pattern: list[str]

    @property
    def place(self) -> list[str]:
        return [*takewhile(lambda segment: "*" not in segment, self.pattern[:-1])]


_ROWS = [
    _Row(host, location.kind, name.split("/"))
    for host in HOSTS.values()
    for location in host.definitions
    for name in location.names
]


@compared_query
def folders_with_misplaced_definitions(snap: Snapshot) -> tuple[str, ...]:
    hidden = (folder for folder in tree(snap).folders if folder.find(os.sep + ".", len(snap.root)) >= 0)
    return tuple(folder for folder in hidden if misplaced_definitions_in(snap, folder))


@compared_query
def misplaced_definitions_in(snap: Snapshot, folder: str) -> tuple[Misplaced, ...]:
    """The files here that fit no enabled host's table, and look as if they were meant to."""
    way = paths.segments(folder, snap.root)
    top = next((at for at, name in enumerate(way) if name.lower() in TOP_FOLDERS), None)
    if top is None:
        return ()
    project, inner = os.path.join(snap.root, *way[:top]), way[top:]
    names, enabled = snap.names(folder), enabled_hosts(snap, folder)
    rows = [row for row in _ROWS if row.host in enabled.hosts]
    strays = [
        name
        for name in ([_SKILL] if _SKILL in names else sorted(filter(TEXT_SUFFIXES.search, names)))
        if not any(matches_path(row.pattern, [*inner, name]) for row in rows)
    ]
    if not strays or is_for_readers(way[:top]) or _is_part_of_something(snap, project, folder):
        return ()
    own = [row for row in _ROWS if row.pattern[0] == inner[0].lower()]
    found = []
    for path in filter(snap.is_file, (paths.child(folder, name) for name in strays)):
        for row, meant in _meant(snap, own, inner, path):
            if not any(matches_path(each.pattern, meant) for each in rows):
                # The folder is another host's, so the file has to go to the folder of one that is in use.
                near = next(
                    (each for each in rows if each.kind is row.kind and each.pattern[-1] == row.pattern[-1]),
                    None,
                )
                is_own_folder = any(host.folder_name == inner[0].lower() for host in HOSTS.values())
                if near is None or is_own_folder or is_home_copy(snap, project):
                    break
                meant = [*near.place, *meant[len(row.place) :]]
            hosts = dict.fromkeys(each.host for each in rows if matches_path(each.pattern, meant))
            found.append(Misplaced(path, os.path.join(project, *meant), project, tuple(hosts), row.kind))
            break
    return tuple(found)


def is_found_all_the_same(snap: Snapshot, file: Misplaced) -> bool:
    """Through a link or a setting, or as a copy that is kept for the hosts in use."""
    if snap.entry(file.path).real in _found(snap, file.project):
        return True
    if snap.entry(file.meant).kind in UNSEEN:
        # A script may well put a link or a copy there.
        return True
    is_other_hosts = paths.segments(file.path, file.project)[0] != paths.segments(file.meant, file.project)[0]
    return is_other_hosts and snap.is_file(file.meant)


@query
def _found(snap: Snapshot, project: str) -> frozenset[str]:
    files = definitions_in(snap, project).files.values()
    return frozenset(
        file.path
        for file in files
        if file.readings or any(skip.why not in _NEARLY_FOUND for _, skip in file.skips)
    )


def _is_part_of_something(snap: Snapshot, project: str, folder: str) -> bool:
    """Of another skill, a plugin or a package, or of what is put away on purpose."""
    inner = paths.segments(folder, project)[1:]
    # A skill may have any name, such as `write-docs`.
    groups = inner[:-1] if inner[1:] and _holds_skill(snap, folder) and inner[-1][0] not in "._" else inner
    if is_set_aside(groups) or (inner and _INSTALLED.fullmatch(inner[0])):
        return True
    between = [*paths.ancestors(folder, project)][1:-2]
    is_in_package = any(not _PACKAGE_SIGNS.isdisjoint(snap.names(each)) for each in between)
    return is_in_package or any(_holds_skill(snap, each) for each in between[:-1])


def _holds_skill(snap: Snapshot, folder: str) -> bool:
    return any("." in name and name_key(name) == "skill" for name in snap.names(folder))


def _meant(snap: Snapshot, rows: list[_Row], inner: list[str], path: str) -> Iterator[tuple[_Row, list[str]]]:
    """The rows that the file comes near, each with the path that would fit it."""
    name = os.path.basename(path)
    stem, key = TEXT_SUFFIXES.sub("", name), name_key(inner[1]) if inner[1:] else ""
    for row in rows:
        is_in_place = _OTHER_NAMES.get(key, key) == name_key(row.place[-1])
        if row.pattern[-1] == _SKILL:
            if skill := _skill_name(snap, inner, path, is_in_place=is_in_place):
                yield row, [*row.place, skill, _SKILL]
        elif row.kind is not SourceKind.SKILL and is_in_place and not is_for_people(path) and ".m" in name:
            suffix, below = row.pattern[-1].removeprefix("*"), inner[2:] if "**" in row.pattern else []
            is_meant = row.kind is SourceKind.COMMAND or has_header(snap.read(path).text)
            # Beside a file of the right type it is that one's source or its notes.
            if is_meant and (name.endswith(suffix) or stem + suffix not in snap.names(paths.parent(path))):
                yield row, [*row.place, *below, stem + suffix]


def _skill_name(snap: Snapshot, inner: list[str], path: str, *, is_in_place: bool) -> str | None:
    folder, name = os.path.split(path)
    stem, is_loose = TEXT_SUFFIXES.sub("", name), len(inner) == 2
    if name == _SKILL and not is_in_place:
        # Under another name it is a copy that is kept for a registry.
        return inner[-1] if is_loose and _named_in(snap, path) == inner[-1] else None
    if not is_in_place or ".m" not in name.lower():
        return None
    if name_key(name) == "skill":
        # With no folder of its own, `SKILLS.md` is a list of the skills.
        return _named_in(snap, path) if is_loose else inner[-1]
    if is_loose:
        return None if is_for_people(path) else stem
    if _holds_skill(snap, folder) or not has_header(snap.read(path).text):
        return None
    is_main_file = stem.lower() in (inner[-1].lower(), "readme", "index")
    return inner[-1] if is_main_file else None if is_for_people(path) else stem


def _named_in(snap: Snapshot, path: str) -> str | None:
    found = re.search(r"""\A---\s(?:.*\n){0,20}?name: *["']?([\w-]+)""", snap.read(path).text)
    return found[1] if found else None
