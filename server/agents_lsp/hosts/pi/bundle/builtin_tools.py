"""Pi's own tools, and which of them are active."""

from collections.abc import Mapping, Sequence
from typing import Any

BUILTIN_TOOLS = (
    "read",
    "bash",
    "edit",
    "write",
    "powershell",
    "grep",
    "find",
    "ls",
    "codemode",
    "tool_search",
)
_ACTIVE_BY_DEFAULT = BUILTIN_TOOLS[:4]


def active_builtins(*settings: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(name for name in default_tools(*settings) if name in BUILTIN_TOOLS)


def default_tools(*settings: Mapping[str, Any], usual: Sequence[str] = _ACTIVE_BY_DEFAULT) -> tuple[str, ...]:
    """The user's settings come first. Plain names replace the set; `+x` and `-x` adjust it."""
    active = list(usual)
    for listed in (each["defaultTools"] for each in settings if isinstance(each.get("defaultTools"), list)):
        names = [name for name in listed if isinstance(name, str)]
        plain = [name for name in names if not name.startswith(("+", "-"))]
        if plain or not names:
            active = plain
        for name in names:
            if name.startswith("+"):
                active.append(name[1:])
            elif name.startswith("-"):
                active = [each for each in active if each != name[1:]]
    return tuple(dict.fromkeys(active))
