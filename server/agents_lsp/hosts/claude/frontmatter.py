"""Frontmatter as Claude Code reads it, and the `paths:` in it that limit a rule or a skill to some files."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml, parse_fields
from agents_lsp.syntax.globs import CaselessPatternList, PatternList, expand_braces, split_globs
from agents_lsp.syntax.patterns import regex

# Any three dashes close it, even in the middle of a line.
_DIALECT = Dialect(regex(r"---[^\S\n]*+\n"), regex(r"---\s*"))
body_start = _DIALECT.body_start
split = _DIALECT.split
MOST_ALTERNATIVES = 1000
"""For all the braces of one `paths:` together."""

_PLAIN_VALUE = regex(r"^([A-Za-z_-]++:)[ \t]++(.*)", re.M)
_NEEDS_QUOTES = regex(r"[{}\[\]*&#!|>%@`]|: |^,")
# In a file with CRLF line ends, there is no second try if a value could be meant as YAML's own syntax.
_AMBIGUOUS = regex(r"""[#>|&!"']|\*[\w-]++\s*$|\[(?!.*\]\s*$)|\{(?!.*\})|.*\s#""")
# Its parser wants a closing quote indented, which ours does not.
_LONE_QUOTE = regex(r"""^["']\s*?$""", re.M)
_NEGATED_CLASS = regex(r"\[([!^])([^\[\]]*+)\]")
_CLASS_ESCAPES = {r"\d": "[0-9]", r"\s": "[ \t]", r"\w": "[a-z0-9_]"}
_LEADING_TABS = regex(r"^\t+", re.M)


def path_patterns(text: str) -> list[str]:
    """Empty if the rule holds for all files, and so loads at launch."""
    source = _DIALECT.split(text)[0]
    fields = read_fields(source) if "paths" in source else {}
    return patterns_in(fields.get("paths")) if isinstance(fields, dict) else []


def patterns_in(value: object) -> list[str]:
    """Of the value of `paths:`."""
    items = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
    patterns = [pattern for item in items for each in split_globs(item) if (pattern := each.strip())]
    return [] if set(_stems(patterns)) <= {"", "**"} else patterns


def in_scope(patterns: Iterable[str], path: list[str]) -> bool:
    return scope_matcher(patterns).covers(path)


def scope_matcher(patterns: Iterable[str]) -> PatternList:
    """The patterns work like the lines of a `.gitignore`, but with braces and without regard to case."""
    return CaselessPatternList(map(_as_ignore_line, _stems(patterns)))


def _as_ignore_line(stem: str) -> str:
    """Unlike in git, no class is negated, `\\d` and the like are classes, and `x/**/` takes all below `x`."""
    line = _NEGATED_CLASS.sub(r"[\2\1]", stem.lower()).replace("[/]", "/")
    line = re.sub(r"\\.", lambda escape: _CLASS_ESCAPES.get(escape[0], escape[0]), line)
    return line[:-1] if line.endswith("/**/") else line


def unexpanded(patterns: Iterable[str]) -> list[str]:
    """The patterns with too many alternatives. Claude Code takes their braces for plain characters."""
    return [pattern for pattern, alternatives in _expanded(patterns) if alternatives is None]


def _expanded(patterns: Iterable[str]) -> Iterator[tuple[str, list[str] | None]]:
    room = MOST_ALTERNATIVES
    for pattern in patterns:
        # With this many commas or groups the count is past the limit, and expanding would be slow.
        is_vast = max(pattern.count(","), pattern.count("{")) > MOST_ALTERNATIVES
        alternatives = [] if is_vast else expand_braces(pattern, loose=True, most=room + 1)
        if alternatives == [pattern]:
            yield pattern, alternatives
        elif is_vast or len(alternatives) > room:
            yield pattern, None
        else:
            room -= len(alternatives)
            yield pattern, alternatives


def _stems(patterns: Iterable[str]) -> list[str]:
    return [each.removesuffix("/**") for pattern, found in _expanded(patterns) for each in found or [pattern]]


def read_fields(source: str) -> dict[Any, Any] | InvalidYaml:
    """Broken YAML gets a second try, with its one-line values quoted and its tabs as spaces."""
    has_crlf, source = "\r\n" in source, source.replace("\r\n", "\n")
    fields = _parsed(source)
    if isinstance(fields, dict) or fields.is_too_deep:
        return fields
    changed = (line[2] for line in _PLAIN_VALUE.finditer(source) if _must_quote(line))
    if has_crlf and any(map(_AMBIGUOUS.match, changed)):
        return fields
    mended = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), _PLAIN_VALUE.sub(_quoted, source))
    return _parsed(mended)


def _parsed(source: str) -> dict[Any, Any] | InvalidYaml:
    if _LONE_QUOTE.search(source):
        return InvalidYaml("not valid YAML (a closing quote is not indented)")
    return parse_fields(source, allow_repeats=True)


def _must_quote(line: re.Match[str]) -> bool:
    ends = line[2][:1] + line[2][-1:]
    is_list = ends == "[]" and isinstance(parse_fields(line[0]), dict)
    return not is_list and ends not in ('""', "''") and _NEEDS_QUOTES.search(line[2]) is not None


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    return f"{key} '" + value.replace("'", "''") + "'" if _must_quote(line) else f"{key} {value}"
