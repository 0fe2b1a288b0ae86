"""A quick test that a move concerns no instruction file. It may see a concern too many, never one too few.

It asks no host what it loads: it follows every `@`, from every folder that could be meant. So an edit to the
root's file, which is in every load, leaves the answers about the other folders alone.
"""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from agents_lsp.analysis.definitions import TOP_FOLDERS, definitions_in, has_definitions
from agents_lsp.analysis.discovery import invoked_from, own_files, start_folders
from agents_lsp.analysis.mentions import candidates, markdown_with_spans, mentions_in
from agents_lsp.analysis.movable import is_broken_by, symbolic_links
from agents_lsp.hosts.base import first_segments
from agents_lsp.hosts.registry import HOSTS, MARKER_NAMES
from agents_lsp.hosts.search import expand_names
from agents_lsp.syntax.markdown import Markdown, local_path
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.refs import LONGEST_NAME, find_tokens, names_with_spaces
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.memo import Key, compared_query, key_of, query
from agents_lsp.workspace.moves import Moves
from agents_lsp.workspace.refs import target_of
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind
from agents_lsp.workspace.tree import tree

_SHELF = 16
"""Folders are indexed in groups of this many. A repository with no more is read afresh, and has no index."""
_MOST_DEFINITIONS = 250
_SIGNS = (MARKER_NAMES | TOP_FOLDERS) - {"package.json"}
_AFTER_AT = regex(rf"@(?=\{{([^}}\n]{{1,{LONGEST_NAME}}})\}}|((?:\\ |[^\s]){{1,{LONGEST_NAME}}}))")
_MAY_END_NAME = regex(r"[^\w./-]|(?<=[\0-\x7f])[^\0-\x7f]|\.(?!\w|\.*/)|\Z")
_MARKUP = regex(r"[@`\]]|~~~|<!--|!\{|#file:")
"""A text without any has no link, no code and no path in an agent's own notation."""
_MOST_ENDS = 32
_VARIABLE = regex(r"""\A["']?\$\{?\w+\}?/""")


class _Named(NamedTuple):
    """What the files of some folders lead to."""

    paths: tuple[str, ...] = ()
    """Each as `_key` gives it. Those of a folder are one string, which is small and quick to search."""
    unseen: tuple[str, ...] = ()
    """Git-ignored or outside paths. They may be symbolic links that lead back in."""
    unseen_imports: tuple[tuple[str, str], ...] = ()
    """Such a path after an `@`, and the folder whose files it would add to."""
    unindexed: tuple[str, ...] = ()
    """The folders whose files may differ from machine to machine."""


def signs_of_concern(snap: Snapshot, moves: Moves) -> Iterator[bool]:
    """Short steps. Unless one is true, the moves need no edit and break no link. `snap` is tracked."""
    wide, snap = snap.widened(), snap.shared
    moved = [_key(snap, old) for old in moves.new_by_old]
    yield any(paths.is_within(snap.root, old) for old in moves.new_by_old)
    shelves = _shelves(snap)
    is_indexed = len(shelves) > 1
    afresh = [] if is_indexed else [folder for shelf in shelves for folder in shelf]
    yield _has_private_names(wide, snap.root)
    for shelf in shelves if is_indexed else ():
        named = _named_on(snap, shelf)
        yield any(key in each for each in named.paths for key in moved)
        afresh += named.unindexed
        for path in named.unseen:
            yield any(moves.after(each) != each for each in _spellings(wide, path))
        for path, folder in named.unseen_imports:
            afresh += [folder] * (wide.entry(path).kind is not Kind.MISSING)
            yield False
    for folder in dict.fromkeys(afresh):
        yield _has_private_names(wide, folder)
        yield _has_too_many_definitions(snap, folder)
        for found in _reached(wide, folder, _entry_files(wide, folder), set()):
            keys = "".join(_key(snap, path) for path in found)
            yield any(key in keys for key in moved)
    for link in symbolic_links(snap):
        yield is_broken_by(wide, link, moves)


def indexing(snap: Snapshot) -> Iterator[tuple[str, Key]]:
    """Brings the index up to date in short steps. Each gives a folder, and the answer about it."""
    shelves = _shelves(snap)
    if len(shelves) > 1:
        for shelf in shelves:
            for folder in shelf:
                _named_in(snap, folder)
                yield folder, key_of(_named_in, folder)
            _named_on(snap, shelf)
        _keep_index(snap)
        symbolic_links(snap)


@query
def _keep_index(snap: Snapshot) -> None:
    """A query without arguments is never dropped, and so neither is what it reads."""
    for shelf in _shelves(snap):
        _named_on(snap, shelf)


@query
def _shelves(snap: Snapshot) -> tuple[tuple[str, ...], ...]:
    starts, signs = set(start_folders(snap)), _signs(snap)
    folders = [
        each
        for each in tree(snap).folders
        if each in starts
        or not signs.isdisjoint(names := snap.names(each))
        # A config may name a file that git ignores.
        or ("package.json" in names and config_for(snap, each).include)
    ]
    return tuple(tuple(folders[first : first + _SHELF]) for first in range(0, len(folders), _SHELF))


@compared_query
def _signs(snap: Snapshot) -> frozenset[str]:
    return _SIGNS.union(*(first_segments(host.locations_for(snap, snap.root)) for host in HOSTS.values()))


@query
def _named_on(snap: Snapshot, shelf: tuple[str, ...]) -> _Named:
    found = [_named_in(snap, folder) for folder in shelf]
    return _Named(
        tuple(keys for each in found for keys in each.paths),
        tuple(path for each in found for path in each.unseen),
        tuple(pair for each in found for pair in each.unseen_imports),
        tuple(folder for each in found for folder in each.unindexed),
    )


@query
def _named_in(snap: Snapshot, folder: str) -> _Named:
    own = own_files(snap, folder)
    signs = [paths.child(folder, name) for name in _signs(snap).intersection(snap.names(folder))]
    # A host's folder may hold git-ignored files, and so may the globs of a config.
    if any(path not in own or not snap.is_file(path) for path in signs) or _may_include(snap, folder):
        return _Named(unindexed=(folder,))
    imports: set[str] = set()
    found = {path for each in _reached(snap, folder, own, imports) for path in each}
    unseen = sorted(path for path in found if snap.entry(path).kind in UNSEEN)
    return _Named(
        ("".join(_key(snap, path) for path in found),),
        tuple(unseen),
        tuple((path, folder) for path in unseen if path in imports),
    )


def _may_include(snap: Snapshot, folder: str) -> bool:
    config = config_for(snap, folder)
    files = (paths.child(folder, name) for name in snap.names(folder)) if config.include else ()
    return any(config.includes(path) and snap.entry(path).kind in UNSEEN for path in files)


def _has_private_names(wide: Snapshot, folder: str) -> bool:
    """Settings at home, or git-ignored ones, can make other files instructions in every folder."""

    def names(snap: Snapshot) -> set[str]:
        rows = (row for host in HOSTS.values() for row in host.locations_for(snap, folder))
        return {name for row in rows for name in row.names}

    return not names(wide) <= names(wide.shared)


def _has_too_many_definitions(snap: Snapshot, folder: str) -> bool:
    """Reading them all afresh would be no short step, so they are only counted."""
    names = {name for host in HOSTS.values() for row in host.definitions for name in row.names}
    return len(set(expand_names(snap, folder, names))) > _MOST_DEFINITIONS


def _entry_files(wide: Snapshot, folder: str) -> Iterator[str]:
    yield from own_files(wide, folder)
    if not TOP_FOLDERS.isdisjoint(wide.shared.names(folder)) and has_definitions(wide, folder):
        for load in definitions_in(wide, folder).loads:
            found = load.definitions()
            files = [*(each.path for each in found.sources), *(each.path for each in found.skipped)]
            yield from (path for path in files if paths.is_within(path, folder))


def _reached(snap: Snapshot, folder: str, files: Iterable[str], imports: set[str]) -> Iterator[set[str]]:
    """For each file, and each that it may import, its own paths and all that it names. Fills `imports`."""
    pending = [*dict.fromkeys(files)]
    seen = {_spellings(snap, path)[-2:] for path in pending}
    for path in pending:
        real, text = snap.entry(path).real, snap.read(path).text
        bases = (paths.parent(path), paths.parent(real), folder, *invoked_from(snap, path))
        # A definition's refs may start at the top of the repository.
        bases = tuple(dict.fromkeys(bases + (snap.root,) * (os.sep + "." in path.removeprefix(folder))))
        named = {path, *(_linked_and_mentioned(snap, real, bases) if _MARKUP.search(text) else ())}
        for target in _targets(snap, bases, _names_after_at(text)):
            members = snap.names(target) if snap.is_folder(target) else ()
            named.add(target)
            for each in (target, *(paths.child(target, name) for name in members)):
                kind, found = snap.entry(each)
                if kind in UNSEEN:
                    named.add(each)
                    imports.add(each)
                # Links can make ever longer names for one file.
                elif paths.is_markdown(found) and (key := _spellings(snap, each)[-2:]) not in seen:
                    seen.add(key)
                    pending += [each] * (kind is Kind.FILE)
        yield {spelling for each in named for spelling in _spellings(snap, each)}


def _targets(snap: Snapshot, bases: tuple[str, ...], names: set[str]) -> Iterator[str]:
    """Most words after an `@` name nothing. Looking each one up would fill the snapshot."""
    for base in bases if names else ():
        listed = {"", ".", "..", "~", *map(str.casefold, snap.names(base))}
        likely = (name for name in names if name.casefold().partition("/")[0] in listed or name[1:2] == ":")
        yield from (target_of(snap, base, name) for name in likely)


def _names_after_at(text: str) -> set[str]:
    """Those that an author may mean, and wherever a host's parser may end one."""
    if "@" not in text:
        return set()
    tokens = [*find_tokens(text, Markdown())]
    names = {name.text for token in tokens for name in (*token.names, *names_with_spaces(text, token))}
    for braced, word in _AFTER_AT.findall(text):
        word = _VARIABLE.sub("", braced.strip() or word).replace("\\ ", " ")
        ends = [each.start() for each in _MAY_END_NAME.finditer(word)]
        names.update(word[:end] for end in (*ends[:_MOST_ENDS], len(word)))
    return {name for each in names for name in (each, _VARIABLE.sub("", each).partition("#")[0]) if name}


def _linked_and_mentioned(snap: Snapshot, path: str, bases: tuple[str, ...]) -> Iterator[str]:
    markdown = markdown_with_spans(snap, path)
    for link in markdown.links:
        if name := unquote(local_path(link.destination)):
            starts = (snap.root,) if name.startswith("/") else bases
            yield from (paths.resolve(base, name.lstrip("/")) for base in starts)
    for mention in mentions_in(snap, path).paths:
        for base, target in candidates(snap, path, bases, mention):
            if snap.entry(target).kind is not Kind.MISSING:
                yield from (base, target)


def _spellings(snap: Snapshot, path: str) -> tuple[str, ...]:
    """As it is written, in its real folder, and with all links followed."""
    real = snap.entry(path).real
    if real == path and snap.reach is not Reach.MACHINE:
        return path, path
    return path, paths.child(snap.entry(paths.parent(path)).real, os.path.basename(path)), real


def _key(snap: Snapshot, path: str) -> str:
    """That of a folder starts those of all below it. Some disks ignore letter case."""
    return f"\0{path.removeprefix(snap.root).casefold()}{os.sep}"
