"""The frontmatter that Claude Code strips, and the `paths:` in it that put a rule off."""

import re
from typing import Any

from agents_lsp.syntax.globs import expand_braces

_OPENING = re.compile(r"---[^\S\n]*+\n")
_CLOSING = re.compile(r"---\s*")
_PLAIN_VALUE = re.compile(r"^([A-Za-z_-]++:)[ \t]++(?![\"'])(.*)", re.M)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_LEADING_TABS = re.compile(r"^\t+", re.M)
# The YAML parser would overflow its stack on blocks nested without end.
_DEEPLY_NESTED = re.compile(r"^(?:[ \t]|[-?:][ \t]){256}", re.M)
_PATTERN = re.compile(r"(?:\{[^{}]*+\}|[^,])++")


def body_start(text: str) -> int:
    """Any three dashes close the frontmatter, even in the middle of a line."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    return closing.end() if closing else 0


def path_patterns(text: str) -> list[str]:
    """Empty if the rule holds for all files, and so loads at launch."""
    source = text[: body_start(text)].rstrip()[3:-3]
    if "paths" not in source or _DEEPLY_NESTED.search(source):
        return []
    value = _fields(source.replace("\r\n", "\n")).get("paths")
    items = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
    patterns = [pattern for item in items for each in _PATTERN.findall(item) if (pattern := each.strip())]
    stems = {each.removesuffix("/**") for pattern in patterns for each in expand_braces(pattern)}
    return [] if stems <= {"", "**"} else patterns


def _fields(source: str) -> dict[Any, Any]:
    """Broken YAML gets a second try, with its one-line values quoted and its tabs as spaces."""
    import yaml_rs

    policy = yaml_rs.DuplicateKeyPolicy.LastWins
    mended = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), _PLAIN_VALUE.sub(_quoted, source))
    for attempt in (source, mended):
        try:
            fields = yaml_rs.loads(attempt + "\n", parse_datetime=False, duplicate_key_policy=policy)
        except (ValueError, TypeError, RecursionError):
            continue
        return fields if isinstance(fields, dict) else {}
    return {}


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    return f"{key} '" + value.replace("'", "''") + "'" if _NEEDS_QUOTES.search(value) else f"{key} {value}"
