"""The frontmatter that Claude Code strips, and the `paths:` in it that limit a rule to some files."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml, parse_fields
from agents_lsp.syntax.globs import PatternList, expand_braces

# Any three dashes close it, even in the middle of a line.
_DIALECT = Dialect(re.compile(r"---[^\S\n]*+\n"), re.compile(r"---\s*"))
body_start = _DIALECT.body_start

_PLAIN_VALUE = re.compile(r"^([A-Za-z_-]++:)[ \t]++(?![\"'])(.*)", re.M)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_NEGATED_CLASS = re.compile(r"\[([!^])([^\[\]]*+)\]")
_CLASS_ESCAPES = {r"\d": "[0-9]", r"\s": "[ \t]", r"\w": "[a-z0-9_]"}
_LEADING_TABS = re.compile(r"^\t+", re.M)


def path_patterns(text: str) -> list[str]:
    """Empty if the rule holds for all files, and so loads at launch."""
    source = _DIALECT.split(text)[0]
    if "paths" not in source:
        return []
    value = _fields(source.replace("\r\n", "\n")).get("paths")
    items = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
    patterns = [pattern for item in items for each in _split_at_commas(item) if (pattern := each.strip())]
    return [] if set(_stems(patterns)) <= {"", "**"} else patterns


def in_scope(patterns: Iterable[str], path: list[str]) -> bool:
    """The patterns work like the lines of a `.gitignore`, but with braces and without regard to case."""
    return PatternList(map(_as_ignore_line, _stems(patterns))).covers([name.lower() for name in path])


def _as_ignore_line(stem: str) -> str:
    """Unlike in git, no class is negated, `\\d` and the like are classes, and `x/**/` takes all below `x`."""
    line = _NEGATED_CLASS.sub(r"[\2\1]", stem.lower()).replace("[/]", "/")
    line = re.sub(r"\\.", lambda escape: _CLASS_ESCAPES.get(escape[0], escape[0]), line)
    return line[:-1] if line.endswith("/**/") else line


def _split_at_commas(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in re.finditer("[{},]", text):
        depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        if mark[0] == "," and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]


def _stems(patterns: Iterable[str]) -> list[str]:
    return [each.removesuffix("/**") for pattern in patterns for each in expand_braces(pattern, loose=True)]


def _fields(source: str) -> dict[Any, Any]:
    """Broken YAML gets a second try, with its one-line values quoted and its tabs as spaces."""
    fields = parse_fields(source, allow_repeats=True)
    if isinstance(fields, InvalidYaml):
        mended = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), _PLAIN_VALUE.sub(_quoted, source))
        fields = parse_fields(mended, allow_repeats=True)
    return fields if isinstance(fields, dict) else {}


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    return f"{key} '" + value.replace("'", "''") + "'" if _NEEDS_QUOTES.search(value) else f"{key} {value}"
