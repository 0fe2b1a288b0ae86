"""Globs over `/`-separated paths, and lists of them with the meaning of a `.gitignore`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import lru_cache
from itertools import filterfalse, takewhile
from typing import NamedTuple

from agents_lsp.syntax.patterns import regex

_SPECIAL = regex(r"[*?\[\\]")
# Where a set ends is hard to tell, so all up to the last `]` is taken for part of it.
_WILDCARD = regex(r"\[.*\]|\\.?|[*?\[]", re.S)
_REMEMBERED_NAMES = 512
_ESCAPE = regex(r"\\(.)")
_BRACES = regex(r"\{([^{}]*,[^{}]*)\}")
_LOOSE_BRACES = regex(r"\{([^{}]++)\}")
_MOST_ALTERNATIVES = 256
_ASCII_LOWER = {capital: capital + 32 for capital in range(ord("A"), ord("Z") + 1)}
_ESCAPE_OR_SET = regex(r"\\.|\[[!^]?\]?(?:\[:[a-z]+:\]|[^\]])*+\]?")
_POSIX_CLASS = regex(r"(?<=.)\[:([a-z]+):\]")
# No range holds `/`, which parts segments, or starts with `!`, which would negate the set.
_POSIX_RANGES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": " \t",
    "cntrl": "\x01-\x1f\x7f",
    "digit": "0-9",
    "graph": "0-~!-.",
    "lower": "a-z",
    "print": "0-~ -.",
    "punct": ":-@!-.[-`{-~",
    "space": " \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


def expand_braces(pattern: str, *, loose: bool = False, most: int = _MOST_ALTERNATIVES) -> list[str]:
    """With `loose`, each choice is trimmed, and braces may hold a single one."""
    done, pending = list[str](), [pattern]
    while pending and len(done) < most:
        current = pending.pop()
        if match := (_LOOSE_BRACES if loose else _BRACES).search(current):
            head, tail = current[: match.start()], current[match.end() :]
            choices = [choice.strip() if loose else choice for choice in match[1].split(",")]
            pending += [head + choice + tail for choice in reversed(choices)]
        else:
            done.append(current)
    return done


def split_globs(text: str) -> Iterator[str]:
    """Cut a list at the commas outside braces."""
    depth = start = 0
    for mark in re.finditer("[{},]", text):
        depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        if mark[0] == "," and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]


def matches_name(pattern: str, name: str) -> bool:
    if not _SPECIAL.search(pattern):
        return pattern == name
    head, star, tail = pattern.partition("*")
    if star and not _SPECIAL.search(head + tail):
        return len(name) >= len(pattern) - 1 and name.startswith(head) and name.endswith(tail)
    return _compiled(pattern).match(name) is not None


def matches_path(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Match segment by segment. `**` takes any number of them, and at least one at the end."""
    reached = {0}
    for index, part in enumerate(pattern):
        if part == "**":
            reached = set(range(min(reached) + (index == len(pattern) - 1), len(path) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(path) and matches_name(part, path[at])}
        if not reached:
            return False
    return len(path) in reached


class _Pattern(NamedTuple):
    segments: tuple[str, ...]
    anchored: bool
    negated: bool
    folders_only: bool
    plain: str
    """The last segment with no wildcard, which a path must have. Empty if there is none."""


class PatternList:
    """Lines in `.gitignore` syntax: the last match decides, and a pattern with no slash fits any depth."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._patterns = [pattern for line in lines if (pattern := _parse(line))][::-1]
        # A name rules nearly all patterns out by a piece of plain text, with no need to compile them.
        self._by_name: dict[str, list[int]] = {}
        self._by_ending: dict[str, list[int]] = {}
        self._by_piece: dict[str, list[int]] = {}
        for index, pattern in enumerate(self._patterns):
            *earlier, ending = _WILDCARD.split(pattern.segments[-1])
            if not earlier or ending:
                (self._by_ending if earlier else self._by_name).setdefault(ending, []).append(index)
            else:
                self._by_piece.setdefault(max(earlier, key=len), []).append(index)
        self._endings = tuple(self._by_ending)
        self._candidates = lru_cache(maxsize=_REMEMBERED_NAMES)(self._find_candidates)

    def may_match(self, name: str) -> bool:
        return bool(self._candidates(name))

    def decide(self, path: Sequence[str], *, is_folder: bool) -> bool | None:
        """Whether the path itself is listed; None if no pattern speaks of it."""
        for pattern in self._candidates(path[-1]):
            if (pattern.folders_only and not is_folder) or (pattern.plain and pattern.plain not in path):
                continue
            if matches_path(pattern.segments, path if pattern.anchored else path[-1:]):
                return not pattern.negated
        return None

    def covers(self, path: Sequence[str], *, is_folder: bool = False) -> bool:
        """Whether the path, or a folder above it, is listed."""
        return bool(self._patterns) and any(
            self.decide(path[:depth], is_folder=is_folder or depth < len(path))
            for depth in range(1, len(path) + 1)
        )

    def may_cover_below(self, folder: Sequence[str]) -> bool:
        """False if nothing in the folder can be listed, so that a search may leave it out."""
        return any(
            not pattern.anchored
            or all(map(matches_name, takewhile(lambda part: part != "**", pattern.segments), folder))
            for pattern in self._patterns
            if not pattern.negated
        )

    def _find_candidates(self, name: str) -> list[_Pattern]:
        """The patterns whose last segment may fit, the last line first."""
        found = [index for piece, indexes in self._by_piece.items() if piece in name for index in indexes]
        found += self._by_name.get(name, ())
        if name.endswith(self._endings):
            found += (index for end in self._endings if name.endswith(end) for index in self._by_ending[end])
        return [self._patterns[index] for index in sorted(found)]


class CaselessPatternList(PatternList):
    def __init__(self, lines: Iterable[str], lower: Callable[[str], str] = str.lower) -> None:
        super().__init__(map(lower, lines))
        self._lower = lower

    def may_match(self, name: str) -> bool:
        return super().may_match(self._lower(name))

    def decide(self, path: Sequence[str], *, is_folder: bool) -> bool | None:
        return super().decide([*map(self._lower, path)], is_folder=is_folder)

    def may_cover_below(self, folder: Sequence[str]) -> bool:
        return super().may_cover_below([*map(self._lower, folder)])


def git_patterns(lines: Iterable[str], *, ignore_case: bool) -> PatternList:
    """As git itself reads them. The agents' own matchers know no POSIX classes such as `[[:digit:]]`."""
    lines = (_ESCAPE_OR_SET.sub(_with_ranges, line) if "[:" in line else line for line in lines)
    if ignore_case:
        return CaselessPatternList(lines, lambda text: text.translate(_ASCII_LOWER))
    return PatternList(lines)


def _with_ranges(characters: re.Match[str]) -> str:
    return _POSIX_CLASS.sub(lambda match: _POSIX_RANGES.get(match[1], match[0]), characters[0])


def _parse(line: str) -> _Pattern | None:
    line = line.removesuffix("\r")
    trimmed = line.rstrip(" ")
    line = trimmed + " " if trimmed.endswith("\\") and trimmed != line else trimmed
    body = line.removeprefix("!").removesuffix("/")
    if not body.strip("/") or line.startswith("#"):
        return None
    segments = tuple(body.removeprefix("/").split("/"))
    plain = next(filterfalse(_SPECIAL.search, reversed(segments)), "")
    return _Pattern(segments, "/" in body, line[0] == "!", line[-1] == "/", plain)


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    # fnmatch has no backslash escapes, and negates a class only with `!`.
    pattern = _ESCAPE.sub(lambda match: f"[{match[1]}]" if match[1] in "*?[" else match[1], pattern)
    return re.compile(translate(pattern.replace("[^", "[!")))
