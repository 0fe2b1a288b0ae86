"""The query cache: memoized results, and the dependencies by which a change invalidates them.

A query is a pure function of a snapshot and hashable arguments. While it runs, each query that
it calls is recorded, so that invalidating one result invalidates all that depend on it.
"""

# Evaluating the annotations with `TypeVarTuple` would cost each run a millisecond.
from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, wraps
from types import MethodType
from typing import Any, TypeVar, TypeVarTuple, cast

Key = tuple[Any, ...]
"""The undecorated function, then its arguments."""

_Owner = TypeVar("_Owner", bound="Memo")
_Args = TypeVarTuple("_Args")
_Result = TypeVar("_Result")
_ABSENT: Any = object()
_compared_queries: set[Callable[..., Any]] = set()
# Up to this many readers are kept in a tuple. Most have one or two, and a set is four times the size.
_TUPLE_LIMIT = 40
# An answer with more readers is not freed, as it would be worked out again for each.
_LITTLE_SHARED = 12


class _Node:
    """One cached result, linked to the queries that it called (`reads`) and that called it (`readers`)."""

    # With a fifth slot, each of some hundred thousand nodes would take a quarter more memory.
    __slots__ = ("answer", "key", "readers", "reads")

    def __init__(self, key: Key) -> None:
        self.key = key
        self.answer: Any = _ABSENT
        self.reads: Sequence[_Node] = ()
        self.readers: tuple[_Node, ...] | set[_Node] = ()


class Memo:
    def __init__(self, *, tracked: bool) -> None:
        """`tracked` records dependencies. A single run leaves it off, and saves the bookkeeping."""
        self.tracked = tracked
        self.revision = 0
        """Grows whenever an answer given so far may have changed."""
        self._answers: dict[Key, Any] = {}
        """When not tracked."""
        self._nodes: defaultdict[Callable[..., Any], dict[Key, _Node]] = defaultdict(dict)
        """When tracked, by query. One large table would take megabytes more each time it is rebuilt."""
        self._running: _Node | None = None
        self._reads: list[_Node] = []
        self._asked: set[_Node] = set()
        """The queries called from outside any query since the last `drop_unasked`."""
        self._asked_before: set[_Node] = set()
        self._maybe_unread: set[_Node] = set()
        self._outdated: set[_Node] = set()
        """Forgotten, and not run since. A run that raises counts, as a reader may have caught that."""
        if not tracked:
            self._cache_methods()

    @property
    def remembered(self) -> int:
        return len(self._answers) + sum(map(len, self._nodes.values()))

    def drop_unasked(self) -> None:
        """Evict all but the results requested since the last call, and their dependencies."""
        self._maybe_unread |= self._asked_before - self._asked
        self._asked_before, self._asked = self._asked, set()
        self._drop_unread()

    def release_below(self, key: Key) -> None:
        """Free the little-shared results that this one depends on. Their links stay, for invalidation."""
        pending = [*self._nodes[key[0]][key].reads]
        while pending:
            node = pending.pop()
            # A query that calls no other reads storage, so running it again might give another result.
            can_free = node.reads and node.key[1:] and len(node.readers) <= _LITTLE_SHARED
            if can_free and node.answer is not _ABSENT and node.key[0] not in _compared_queries:
                node.answer = _ABSENT
                pending += node.reads

    def forget_all(self) -> None:
        self.revision += 1
        for collection in (
            self._answers,
            self._nodes,
            self._asked,
            self._asked_before,
            self._maybe_unread,
            self._outdated,
        ):
            collection.clear()
        if not self.tracked:
            self._cache_methods()

    def _cache_methods(self) -> None:
        """Wrap the query methods in `functools.cache`, which is faster when nothing is tracked."""
        members = {name: each for owner in reversed(type(self).__mro__) for name, each in vars(owner).items()}
        for name, method in members.items():
            if hasattr(method, "__wrapped__"):
                setattr(self, name, cache(MethodType(method.__wrapped__, self)))

    def _forget(self, keys: Iterable[Key]) -> None:
        if not self.tracked:
            self.forget_all()
            return
        self._drop_unread()
        stale: list[_Node] = [node for key in keys if (node := self._nodes[key[0]].get(key))]
        # Oldest first, so that an answer built on many changed ones runs once, after them all.
        to_recheck: OrderedDict[_Node, Any] = OrderedDict()
        while stale or to_recheck:
            if stale:
                node = stale.pop()
                if node in self._outdated:
                    continue
                self._outdated.add(node)
                before, node.answer = node.answer, _ABSENT
                if node.key[0] in _compared_queries and (before is not _ABSENT or node in to_recheck):
                    # If it ran again in the meantime, some have read one answer and some the other.
                    if to_recheck.setdefault(node, before) is not before and before is not _ABSENT:
                        to_recheck[node] = before if to_recheck[node] == before else _ABSENT
                    continue
                self.revision += 1
            else:
                node, before = to_recheck.popitem(last=False)
                if self._is_unchanged(node, before):
                    continue
                self.revision += 1
            # They link again when they run. A file at the root has thousands, too many for each keystroke.
            stale += node.readers
            node.readers = ()

    def _is_unchanged(self, node: _Node, before: Any) -> bool:
        if node.answer is _ABSENT:
            try:
                self._run(node)
            except Exception:
                # Whoever asks next meets the error again, and can report it.
                return False
        return bool(node.answer == before)

    def _ask(self, key: Key) -> _Node:
        nodes = self._nodes[key[0]]
        node = nodes.get(key)
        if node is None:
            node = nodes[key] = _Node(key)
        reader, readers = self._running, node.readers
        if reader is None:
            self._asked.add(node)
        elif reader not in readers:
            self._reads.append(node)
            if isinstance(readers, set):
                readers.add(reader)
            else:
                node.readers = (*readers, reader) if len(readers) < _TUPLE_LIMIT else {*readers, reader}
        return node

    def _run(self, node: _Node) -> None:
        # Links are undone here and not on forgetting, so that an edit does not wait for it.
        # An answer that was only freed will read what it read before.
        if node in self._outdated:
            self._outdated.remove(node)
            self._unlink(node)
        outer = self._running, self._reads
        self._running, self._reads = node, [*node.reads]
        try:
            node.answer = node.key[0](self, *node.key[1:])
        finally:
            node.reads = tuple(self._reads)
            self._running, self._reads = outer

    def _unlink(self, node: _Node) -> None:
        for read in node.reads:
            if isinstance(read.readers, set):
                read.readers.discard(node)
            elif node in read.readers:
                at = read.readers.index(node)
                read.readers = read.readers[:at] + read.readers[at + 1 :]
            if not read.readers:
                self._maybe_unread.add(read)
        node.reads = ()

    def _drop_unread(self) -> None:
        """Evict unused results, as of half-typed names. Queries without arguments are costly, and stay."""
        while self._maybe_unread:
            node = self._maybe_unread.pop()
            is_used = node.readers or node in self._asked or node in self._asked_before
            # An outdated reader may still point at one that was evicted.
            if node.key[1:] and not is_used and self._nodes[node.key[0]].get(node.key) is node:
                del self._nodes[node.key[0]][node.key]
                self._outdated.discard(node)
                self._unlink(node)


def key_of(decorated: Callable[..., Any], *args: Any) -> Key:
    return (cast(Any, decorated).__wrapped__, *args)


def query(function: Callable[[_Owner, *_Args], _Result]) -> Callable[[_Owner, *_Args], _Result]:
    """Cache the result until one of its dependencies changes. Callers must not modify it."""

    @wraps(function)
    def remembered(memo: _Owner, /, *args: *_Args) -> _Result:
        key = (function, *args)
        answer: _Result
        if memo.tracked:
            node = memo._ask(key)
            if node.answer is _ABSENT:
                memo._run(node)
            answer = node.answer
        elif (answer := memo._answers.get(key, _ABSENT)) is _ABSENT:
            answer = memo._answers[key] = function(memo, *args)
        return answer

    return remembered


def compared_query(function: Callable[[_Owner, *_Args], _Result]) -> Callable[[_Owner, *_Args], _Result]:
    """A query with early cutoff: a change reruns it at once, and an equal result keeps its readers valid."""
    _compared_queries.add(function)
    return query(function)
