"""Remembered answers, and which of them a change makes stale.

A query is a pure function of a snapshot and hashable arguments. While it runs, each query that
it calls is noted, so that forgetting one answer forgets all that were built on it.
"""

from collections import OrderedDict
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
_compared: set[Callable[..., Any]] = set()
# Most answers have a reader or two, and the smallest set is four times the size of such a tuple.
_FEW_READERS = 12
_MOST_UNREAD = 200


class _Node:
    """One answer of a tracked memo, linked to what it read and to what has read it."""

    __slots__ = ("answer", "era", "key", "readers", "reads")

    def __init__(self, key: Key, era: int) -> None:
        self.key, self.era = key, era
        self.answer: Any = _ABSENT
        self.reads: Sequence[_Node] = ()
        self.readers: tuple[_Node, ...] | set[_Node] = ()


class Memo:
    def __init__(self, *, tracked: bool) -> None:
        """A one-shot run leaves `tracked` off and does not pay for the bookkeeping."""
        self.tracked = tracked
        self.revision = 0
        """Grows whenever an answer given so far may have changed."""
        self._answers: dict[Key, Any] = {}
        """When tracked, each is wrapped in a `_Node`."""
        self._running: _Node | None = None
        self._reads: list[_Node] = []
        self._era = 0
        """An era ends with `drop_unused`."""
        self._asked: set[_Node] = set()
        """In this era, from outside any query."""
        self._unread: set[_Node] = set()
        """Of earlier eras, those that may have no reader."""
        self._unread_young: set[_Node] = set()
        if not tracked:
            self._cache_methods()

    @property
    def remembered(self) -> int:
        return len(self._answers)

    def drop_unused(self) -> None:
        """Keep just what was asked for since the last call, and what that is built on."""
        while unread := self._unread or self._unread_young:
            self._drop_if_unused(unread.pop())
        self._unread, self._unread_young, self._asked = self._asked, set(), set()
        self._era += 1

    def forget_all(self) -> None:
        self.revision += 1
        for collection in (self._answers, self._asked, self._unread, self._unread_young):
            collection.clear()
        if not self.tracked:
            self._cache_methods()

    def _cache_methods(self) -> None:
        """Methods are the hottest queries, and with nothing to note the standard cache is faster."""
        for name, method in vars(type(self)).items():
            if hasattr(method, "__wrapped__"):
                setattr(self, name, cache(MethodType(method.__wrapped__, self)))

    def _forget(self, keys: Iterable[Key]) -> None:
        if not self.tracked:
            self.forget_all()
            return
        # Each half-typed name leaves answers behind, and the typing may leave no time for `drop_unused`.
        if len(self._unread_young) > _MOST_UNREAD:
            while self._unread_young:
                self._drop_if_unused(self._unread_young.pop())
        stale: list[_Node] = [node for key in keys if (node := self._answers.get(key))]
        # Oldest first, so that an answer built on many changed ones runs once, after them all.
        doubted: OrderedDict[_Node, Any] = OrderedDict()
        while stale or doubted:
            if stale:
                node = stale.pop()
                before = node.answer
                self._empty(node)
                if node.key[0] in _compared and (before is not _ABSENT or node in doubted):
                    # If it ran again in the meantime, some have read one answer and some the other.
                    if doubted.setdefault(node, before) is not before and before is not _ABSENT:
                        doubted[node] = before if doubted[node] == before else _ABSENT
                    continue
                self.revision += before is not _ABSENT
            else:
                node, before = doubted.popitem(last=False)
                if self._still_answers(node, before):
                    continue
                self.revision += 1
            stale += node.readers
            node.readers = ()
            self._note_unread(node)

    def _still_answers(self, node: _Node, before: Any) -> bool:
        if node.answer is _ABSENT:
            try:
                self._run(node)
            except Exception:
                # Whoever asks next meets the error again, and can report it.
                return False
        return bool(node.answer == before)

    def _ask(self, key: Key) -> _Node:
        node: _Node | None = self._answers.get(key)
        if node is None:
            node = self._answers[key] = _Node(key, self._era)
        reader, readers = self._running, node.readers
        if reader is None:
            self._asked.add(node)
        elif reader not in readers:
            self._reads.append(node)
            if isinstance(readers, set):
                readers.add(reader)
            else:
                node.readers = (*readers, reader) if len(readers) < _FEW_READERS else {*readers, reader}
        return node

    def _run(self, node: _Node) -> None:
        outer = self._running, self._reads
        # A run that raised has left its reads, since whoever caught the error depends on them.
        self._running, self._reads = node, [*node.reads]
        try:
            node.answer = node.key[0](self, *node.key[1:])
        finally:
            node.reads = tuple(self._reads)
            self._running, self._reads = outer

    def _empty(self, node: _Node) -> None:
        for read in node.reads:
            if isinstance(read.readers, set):
                read.readers.discard(node)
            else:
                read.readers = tuple([each for each in read.readers if each is not node])
            if not read.readers:
                self._note_unread(read)
        node.answer, node.reads = _ABSENT, ()

    def _note_unread(self, node: _Node) -> None:
        (self._unread_young if node.era == self._era else self._unread).add(node)

    def _drop_if_unused(self, node: _Node) -> None:
        if not node.readers and node not in self._asked and self._answers.get(node.key) is node:
            del self._answers[node.key]
            self._empty(node)


def key_of(decorated: Callable[..., Any], *args: Any) -> Key:
    return (cast(Any, decorated).__wrapped__, *args)


def query(function: Callable[[_Owner, *_Args], _Result]) -> Callable[[_Owner, *_Args], _Result]:
    """Remember the answer until something that it read changes. Callers must not modify it."""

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
    """A query that much depends on: it is run again at once, and an equal answer ends the change there."""
    _compared.add(function)
    return query(function)
