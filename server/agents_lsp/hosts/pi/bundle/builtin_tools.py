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
    entries: list[Any] | None = None
    for given in (each["defaultTools"] for each in settings if "defaultTools" in each):
        if not isinstance(given, list):
            entries = []
        elif entries is not None and all(
            isinstance(each, str) and each.startswith(("+", "-")) for each in given
        ):
            entries = [*entries, *given]
        else:
            entries = given
    if entries is None:
        return tuple(usual)
    names = [name for name in entries if isinstance(name, str)]
    plain = [name for name in names if not name.startswith(("+", "-"))]
    active = plain if plain or not names else list(usual)
    for name in names:
        if name.startswith("+"):
            active.append(name[1:])
        elif name.startswith("-"):
            active = [each for each in active if each != name[1:]]
    return tuple(dict.fromkeys(active))
