"""Decide when the Pi package sends the project map, reminds the model of it, or blocks an edit.

`copies` are the texts of the package's own map messages among those that go to the model. Nothing else is
looked at, so a file or a summary that quotes the marker is never taken for the map.
"""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from agents_lsp.analysis.cost import budget_for
from agents_lsp.hosts.pi.bundles import map_mode, pair_in
from agents_lsp.model.prompt import Message
from agents_lsp.pi_tools.maps.message import HINT, MARKER, holds_root_pair, project_map
from agents_lsp.syntax.display import plural, printable
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot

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
_VERIFY = "Before you edit, verify in the source what the project map says. The source decides."
_CONSULT = "The project map can route this question: start at .pi-map.index.md, and confirm in the source."
_SYNTAX = f'a line of its own, "{BYPASS} <your reason>", which the user will see'
_BLOCKED = (
    "Not done: the project map is strict, and its root pair or trust line is not in your context. "
    f"Make the map with project_map_init if there is none, or repeat the call in a reply that has {_SYNTAX}."
)
_CLAIM_NEEDS_BYPASS = (
    f"The project map is strict. A claim about the architecture made without it must carry {_SYNTAX}."
)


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


class Scan(NamedTuple):
    """Which map message the model should get: `inject`, else the copy at index `keep`, else none."""

    is_active: bool
    is_strict: bool = False
    watch: list[str] | None = None
    """Files whose change calls for a new scan. None if they are the same as before."""
    digest: str | None = None
    keep: int | None = None
    inject: str | None = None
    display: bool = False
    notice: str | None = None
    reminder: str | None = None


class Decision(NamedTuple):
    """Whether a strict map allows an edit or an answer."""

    demand: str | None = None
    """The message to the model on why its edit is blocked or its claim needs a bypass. None to allow it."""
    notice: str | None = None


def scan(
    snap: Snapshot,
    start: str,
    window: int | None,
    copies: list[str],
    *,
    unchanged: str | None = None,
    request: str = "",
    is_editing: bool = False,
    reminded: list[str] | None = None,
) -> Scan:
    """Choose the map message. `unchanged` is the last scan's digest, if no watched file has changed."""
    mode = map_mode(snap, start)
    watch = pair_in(start) + [paths.child(each, CONFIG_NAME) for each in paths.ancestors(start, snap.root)]
    if mode == "off":
        return Scan(is_active=False, watch=watch)
    found, digests = Scan(is_active=True, is_strict=mode == "strict"), [*map(_digest, copies)]
    if unchanged and unchanged in digests:
        text = copies[digests.index(unchanged)]
    else:
        (message,), _ = project_map(snap, start, budget_for(snap, start, of_model=window).context_window)
        text = message.text
        found = found._replace(watch=watch + [part.path for part in message.parts if part.path])
        if text not in copies:
            found = found._replace(inject=text, display=text == HINT, notice=_notice(message, copies))
    reminder = _reminder(mode, text, request, is_editing)
    return found._replace(
        digest=_digest(text),
        keep=copies.index(text) if text in copies else None,
        reminder=None if reminder in (reminded or ()) else reminder,
    )


def check_edit(snap: Snapshot, start: str, copies: list[str], replies: list[str]) -> Decision:
    """Decide whether an edit may go ahead. `replies` are the model's since the user's last prompt."""
    return _decide(replies, _BLOCKED) if _is_bypass(snap, start, copies) else Decision()


def check_answer(snap: Snapshot, start: str, copies: list[str], replies: list[str]) -> Decision:
    is_claim = any(map(claims_architecture, replies))
    return (
        _decide(replies, _CLAIM_NEEDS_BYPASS) if is_claim and _is_bypass(snap, start, copies) else Decision()
    )


def _is_bypass(snap: Snapshot, start: str, copies: list[str]) -> bool:
    return map_mode(snap, start) == "strict" and not any(map(holds_root_pair, copies))


def _decide(replies: list[str], demand: str) -> Decision:
    reason = justification_in(replies)
    return Decision(notice=f"Project map bypassed: {printable(reason)}") if reason else Decision(demand)


def _reminder(mode: str, text: str, request: str, is_editing: bool) -> str | None:
    is_about_architecture = asks_about_architecture(request)
    if mode == "strict" and is_about_architecture and not holds_root_pair(text):
        return _CLAIM_NEEDS_BYPASS
    if text == HINT:
        return None
    if mode == "advisory":
        return _CONSULT if is_about_architecture else None
    return _VERIFY if is_editing or asks_for_a_change(request) else None


def _notice(message: Message, copies: list[str]) -> str | None:
    if not message.text.startswith(MARKER):
        return None
    verb = "updated" if any(copy.startswith(MARKER) for copy in copies) else "loaded"
    files = plural(sum(part.path is not None for part in message.parts), "file")
    return f"Project map {verb}: {files}, about {plural(estimate_tokens(message.text), 'token')}."


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
