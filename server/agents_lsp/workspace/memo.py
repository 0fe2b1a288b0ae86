"""Remembered answers, and which of them a change makes stale.

A query is a pure function of a snapshot and hashable arguments. While it runs, each query that
it calls is noted, so that forgetting one answer forgets all that were built on it.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterable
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


class Memo:
    def __init__(self, *, tracked: bool) -> None:
        """A one-shot run leaves `tracked` off and does not pay for the bookkeeping."""
        self._answers: dict[Key, Any] = {}
        self._dependents: dict[Key, set[Key]] | None = {} if tracked else None
        self._running: list[Key] = []
        self.revision = 0
        """Grows whenever an answer given so far may have changed."""
        if not tracked:
            self._cache_methods()

    @property
    def remembered(self) -> int:
        return len(self._answers)

    def forget_all(self) -> None:
        """The only way to be rid of answers that nothing asks for any more."""
        self.revision += 1
        self._answers.clear()
        if self._dependents is None:
            self._cache_methods()
        else:
            self._dependents.clear()

    def _cache_methods(self) -> None:
        """Methods are the hottest queries, and with nothing to note the standard cache is faster."""
        for name, method in vars(type(self)).items():
            if hasattr(method, "__wrapped__"):
                setattr(self, name, cache(MethodType(method.__wrapped__, self)))

    def _forget(self, keys: Iterable[Key]) -> None:
        if self._dependents is None:
            self.forget_all()
            return
        stale = list(keys)
        # Oldest first, so that an answer built on many changed ones runs once, after them all.
        doubted: OrderedDict[Key, Any] = OrderedDict()
        while stale or doubted:
            if stale:
                key = stale.pop()
                before = self._answers.pop(key, _ABSENT)
                if key[0] in _compared and (before is not _ABSENT or key in doubted):
                    # If it ran again in the meantime, some have read one answer and some the other.
                    if doubted.setdefault(key, before) is not before and before is not _ABSENT:
                        doubted[key] = before if doubted[key] == before else _ABSENT
                    continue
                self.revision += before is not _ABSENT
            else:
                key, before = doubted.popitem(last=False)
                if self._still_answers(key, before):
                    continue
                self.revision += 1
            stale += self._dependents.pop(key, ())

    def _still_answers(self, key: Key, before: Any) -> bool:
        if key not in self._answers:
            try:
                self._answers[key] = self._run(key)
            except Exception:
                # Whoever asks next meets the error again, and can report it.
                return False
        return bool(self._answers[key] == before)

    def _run(self, key: Key) -> Any:
        self._running.append(key)
        try:
            return key[0](self, *key[1:])
        finally:
            self._running.pop()


def key_of(decorated: Callable[..., Any], *args: Any) -> Key:
    return (cast(Any, decorated).__wrapped__, *args)


def query(function: Callable[[_Owner, *_Args], _Result]) -> Callable[[_Owner, *_Args], _Result]:
    """Remember the answer until something that it read changes. Callers must not modify it."""

    @wraps(function)
    def remembered(memo: _Owner, /, *args: *_Args) -> _Result:
        key = (function, *args)
        answer: _Result = memo._answers.get(key, _ABSENT)
        if memo._dependents is None:
            if answer is _ABSENT:
                answer = memo._answers[key] = function(memo, *args)
            return answer
        if memo._running:
            memo._dependents.setdefault(key, set()).add(memo._running[-1])
        if answer is _ABSENT:
            answer = memo._answers[key] = memo._run(key)
        return answer

    return remembered


def compared_query(function: Callable[[_Owner, *_Args], _Result]) -> Callable[[_Owner, *_Args], _Result]:
    """A query that much depends on: it is run again at once, and an equal answer ends the change there."""
    _compared.add(function)
    return query(function)
