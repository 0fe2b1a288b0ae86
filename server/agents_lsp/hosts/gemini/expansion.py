"""An entry file with all that it imports, in the order of the prompt."""

from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.gemini.imports import imports_of
from agents_lsp.model.sources import Import, Skip, Source, Why
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import MIB, PROMPT_BYTES
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

MOST_HOPS = 5
MOST_NESTED_REFS = 50_000
"""Each inclusion of a file counts its refs again, so a few tiny files can make billions."""

_COMMENT_BYTES = 50
_LAST_HOP = f"it follows refs for {MOST_HOPS} hops, and this file is the last of them"
_TOO_LARGE = f"the imports up to here take the prompt past the limit of {PROMPT_BYTES // MIB} MiB"
_TOO_MANY = f"the imports up to here multiply past the limit of {MOST_NESTED_REFS:,} refs"
_IMPORT_LESS = "Import each file once, and only the files that matter"


class Expansion(NamedTuple):
    sources: tuple[Source, ...]
    size: int


@query
def expand(snap: Snapshot, path: str, boundary: str, is_flat: bool, room: int) -> Expansion:
    """A ref whose imports pass `room` bytes, and each one after it, gets a skip in their stead."""
    return _Walk(snap, boundary, is_flat, room).expand(path)


class _Open(NamedTuple):
    """A file whose refs are being followed."""

    path: str
    imports: dict[int, Import]
    pending: Iterator[Import]


class _Walk:
    def __init__(self, snap: Snapshot, boundary: str, is_flat: bool, room: int) -> None:
        self._snap, self._boundary, self._is_flat, self._room = snap, boundary, is_flat, room
        self._sources: list[Source] = []
        self._size = self._refs = 0
        # Gemini CLI goes by paths, not by real files, and counts the entry file in neither of these.
        self._on_the_way: set[str] = set()
        self._sent: set[str] = set()

    def expand(self, path: str) -> Expansion:
        entry = self._open(path, None, 0)
        for found in entry.pending:
            count = len(self._sources)
            self._follow(entry, found)
            if excess := self._excess():
                del self._sources[count:]
                skip = Skip(found.target, Why.LIMIT, excess, _IMPORT_LESS)
                entry.imports[found.span.start] = found._replace(files=(), skip=skip)
        return Expansion(tuple(self._sources), self._size)

    def _follow(self, entry: _Open, first: Import) -> None:
        """Without recursion, as the flat format has no last hop."""
        stack = [entry._replace(pending=iter([first]))]
        while stack and not self._excess():
            holder = stack[-1]
            if (found := next(holder.pending, None)) is None:
                self._on_the_way.discard(stack.pop().path)
            elif skip := self._repeat(found.target):
                holder.imports[found.span.start] = found._replace(files=(), skip=skip)
            else:
                self._on_the_way.add(found.target)
                self._sent.add(found.target)
                stack.append(self._open(found.target, found, len(stack)))

    def _open(self, path: str, via: Import | None, hops: int) -> _Open:
        snap, content = self._snap, self._snap.read(path)
        unfollowed = _LAST_HOP if hops == MOST_HOPS and not self._is_flat else None
        found = () if unfollowed else imports_of(snap, path, self._boundary, self._is_flat)
        imports = {each.span.start: each for each in found}
        kind, real = "reference" if via else "instructions", snap.entry(path).real
        self._sources.append(Source(kind, path, real, content, paths.parent(path), via, imports, unfollowed))
        self._size += content.size * content.was_read + _COMMENT_BYTES * len(found)
        self._refs += len(found) if via else 0
        loading = [each for each in found if each.files]
        return _Open(path, imports, reversed(loading) if self._is_flat else iter(loading))

    def _repeat(self, target: str) -> Skip | None:
        if target in self._on_the_way:
            return Skip(target, Why.CYCLE, "it is among the files that lead to this ref", "Remove the ref")
        if self._is_flat and target in self._sent:
            return Skip(target, Why.ALREADY_SENT, "another ref loads it")
        return None

    def _excess(self) -> str | None:
        if self._size > self._room:
            return _TOO_LARGE
        return _TOO_MANY if self._refs > MOST_NESTED_REFS else None
