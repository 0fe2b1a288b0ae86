"""A unified diff in close to linear time: rapidfuzz matches the lines, a window at a time.

On whole texts the libraries are quadratic. For 200 edits in a million short, repeated lines this takes 0.5 s,
rapidfuzz takes 31 s, and difflib calls every line changed. For 8 MiB of prose: 1 s, 6 s and over 8 s.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

from rapidfuzz.distance import Indel

_WINDOW_LINES = 4000


def hunks(before: str, after: str) -> Iterator[str]:
    old, new = (text.split("\n") if text else [] for text in (before, after))
    for group in _Matcher(old, new).get_grouped_opcodes():
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            if tag != "equal":
                yield from ("+" + line for line in new[new_start:new_end])


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        numbers: dict[str, int] = {}
        self._old = [numbers.setdefault(line, len(numbers)) for line in old]
        self._new = [numbers.setdefault(line, len(numbers)) for line in new]

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for a, b, size in _matches(self._old, self._new):
            if blocks and (last := blocks[-1]) and (last.a + last.size, last.b + last.size) == (a, b):
                blocks[-1] = Match(last.a, last.b, last.size + size)
            else:
                blocks.append(Match(a, b, size))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: list[int], new: list[int]) -> Iterator[tuple[int, int, int]]:
    a = b = 0
    # Anchors bound the work, but a moved one can cost many matches, so short texts do without.
    anchors = _anchors(old, new) if max(len(old), len(new)) > _WINDOW_LINES else []
    for old_end, new_end in [*anchors, (len(old), len(new))]:
        for x, y, size in _common_runs(old[a:old_end], new[b:new_end]):
            yield a + x, b + y, size
        if old_end < len(old):
            yield old_end, new_end, 1
        a, b = old_end + 1, new_end + 1


def _anchors(old: list[int], new: list[int]) -> list[tuple[int, int]]:
    """Patience diff's anchors: the longest chain of lines that each side has once, in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: b for b, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []
    previous: dict[int, tuple[int, int | None]] = {}
    for a, line in enumerate(old):
        if (b := places.get(line)) is not None:
            length = bisect_left(ends, b)
            previous[b] = a, ends[length - 1] if length else None
            ends[length : length + 1] = [b]
    chain, b = [], ends[-1] if ends else None
    while b is not None:
        chain.append((previous[b][0], b))
        b = previous[b][1]
    return chain[::-1]


def _common_runs(old: list[int], new: list[int]) -> Iterator[tuple[int, int, int]]:
    """Runs of equal lines. Exact within one window; longer texts keep the first half of each window's."""
    a = b = 0
    while a < len(old) and b < len(new):
        is_last = max(len(old) - a, len(new) - b) <= _WINDOW_LINES
        kept = _WINDOW_LINES if is_last else _WINDOW_LINES // 2
        x = y = kept
        for run in Indel.editops(old[a : a + _WINDOW_LINES], new[b : b + _WINDOW_LINES]).as_matching_blocks():
            if (size := min(run.size, kept - max(run.a, run.b))) > 0:
                yield a + run.a, b + run.b, size
                x, y = run.a + size, run.b + size
        if is_last:
            return
        if max(x, y) < kept // 2:
            # Advance by half a step at least, or texts with few matches would take quadratic time.
            x, y = x + kept // 2, y + kept // 2
        a, b = a + x, b + y
