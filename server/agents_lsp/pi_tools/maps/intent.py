"""Classify prompts and replies for the project map, by English keywords."""

import re
from collections.abc import Iterable

BYPASS = "Map bypass:"

_ARCHITECTURE = re.compile(
    r"""\b(?:architect\w* | subsystems? | (?:data|control)[ -]flow | entry[ -]?points? | dependency\ graph
      | (?:system|overall|high-level)\ design | module\ boundar\w+ | fits?\ together
      | (?:project|repo|repository|code|codebase|folder|directory|module)\ (?:structure|layout|overview)
      | (?:structure|layout|overview|design|tour)\ of\ (?:the|this|our)
        \ (?:project|repo\w*|code\w*|system|app\w*)
      | how\b.{0,60}\b(?:structured|organi[sz]ed|laid\ out|layered)
      | (?:which|what)\ (?:module|package|layer|component|service)s?
      | where\b.{0,60}\b(?:live|lives|belongs?|implemented|handled))\b""",
    re.I | re.X,
)
_CLAIM = re.compile(
    r"""\b(?:architecture\ (?:is|has|uses|follows|consists|separates)
      | (?:project|repo|repository|codebase|system|app|application)
        \ (?:consists\ of|is\ (?:structured|organi[sz]ed|layered|split|divided|built\ around))
      | (?:module|package|layer|component|service|subsystem)s?
        \ (?:depends?\ on|owns?|talks?\ to|(?:is|are)\ responsible\ for)
      | (?:layered|hexagonal|event-driven|microservices?|client-server|monolithic)\ architecture)\b""",
    re.I | re.X,
)
_CHANGE = re.compile(
    r"\b(?:edit|fix|change|add|remove|delete|rename|refactor|implement|update|(?:re)?write|replace|modify)\b",
    re.I,
)
_JUSTIFICATION = re.compile(r"^[ \t>*_`#-]*map bypass[*_`]*[:\uff1a][*_`\s]*(.+)", re.I | re.M)
_MIN_LETTERS = 4


def asks_about_architecture(request: str) -> bool:
    return _ARCHITECTURE.search(request) is not None


def asks_for_a_change(request: str) -> bool:
    return _CHANGE.search(request) is not None


def claims_architecture(reply: str) -> bool:
    return _CLAIM.search(reply) is not None


def justification_in(replies: Iterable[str]) -> str | None:
    """The last bypass reason in the replies. The `<your reason>` placeholder does not count."""
    reasons: list[str] = [each for reply in replies for each in _JUSTIFICATION.findall(reply)]
    for reason in reversed(reasons):
        if sum(map(str.isalpha, re.sub(r"<[^<>]*>", "", reason))) >= _MIN_LETTERS:
            return reason.strip(" \t\r*_")
    return None
