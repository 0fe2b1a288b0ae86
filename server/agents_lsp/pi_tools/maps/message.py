"""The project map: a message that travels beside Pi's system prompt."""

import os
from collections.abc import Iterator

from agents_lsp.hosts.pi.bundles import PAIR_NAMES, has_root_pair, map_folders, map_mode, pair_in
from agents_lsp.hosts.pi.settings import is_trusted
from agents_lsp.model.prompt import Message, Part
from agents_lsp.model.sources import Skip, Why
from agents_lsp.syntax.display import plural
from agents_lsp.syntax.lines import utf16_length
from agents_lsp.syntax.tokens import UNITS_PER_TOKEN
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import MapConfig, config_for
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT

MARKER = "<project_map>"
TRUST_LINE = "index routes, map orients, source decides"

_KIND = "project-map"
HINT = "The project map is active, but this project has none yet. The project_map_init tool makes it."
_REMINDER = "This project has a map: each folder's .pi-map.index.md routes, and its .pi-map.md orients."
_OPENING = f"{MARKER}\n{TRUST_LINE}\nWhere the map and the source disagree, the source is right.\n"
_VERIFY = "Before an edit, verify in the source.\n"
_STRICT = (
    "To edit, or to make a claim about the architecture, without this map in view, justify the bypass.\n"
)
_CLOSING = "</project_map>"


def project_map(snap: Snapshot, start: str, window: int | None) -> tuple[list[Message], list[Skip]]:
    """At most one message, and each file of the map that it leaves out."""
    config, root_pair = config_for(snap, start).map, pair_in(start)
    mode, budget = map_mode(snap, start), _budget(config, window)
    if mode == "off":
        return [], []
    if not has_root_pair(snap, start):
        return [Message(_KIND, (Part(HINT),), budget)], []
    further = list(_further_files(snap, start))
    if mode != "advisory":
        return _packed(snap, start, _OPENING + _VERIFY + _STRICT * (mode == "strict"), further, budget)
    reason = "advisory mode sends only the root pair, and that only with `map.preload`"
    left_out = [Skip(path, Why.DISABLED, reason) for path in ([] if config.preload else root_pair) + further]
    if not config.preload:
        return [Message(_KIND, (Part(_REMINDER),), budget)], left_out
    messages, unreadable = _packed(snap, start, _OPENING, [], budget)
    return messages, unreadable + left_out


def holds_root_pair(message: str) -> bool:
    """Whether a message of ours still has its marker, the trust line and both files of the root pair."""
    return message.startswith(f"{MARKER}\n{TRUST_LINE}\n") and all(
        _file_tag(name) in message for name in PAIR_NAMES
    )


def _file_tag(name: str) -> str:
    return f'<map_file path="{name}">\n'


def _budget(config: MapConfig, window: int | None) -> int:
    return config.max_tokens if window is None else min(config.max_tokens, int(window * config.percent / 100))


def _further_files(snap: Snapshot, start: str) -> Iterator[str]:
    below = [each for each in map_folders(snap) if each != start and paths.is_within(each, start)]
    for folder in sorted(below, key=lambda each: (each.count(os.sep), each.replace(os.sep, "/"))):
        yield from (path for path in pair_in(folder) if snap.entry(path).kind not in ABSENT)


def _packed(
    snap: Snapshot, start: str, opening: str, further: list[str], budget: int
) -> tuple[list[Message], list[Skip]]:
    """The root pair whatever its size, then further files up to the first that would pass the budget."""
    root_pair, parts, skipped = pair_in(start), [Part(opening)], []
    room, stopped_at = budget * UNITS_PER_TOKEN - utf16_length(opening + _CLOSING), None
    over = f"the project map's budget of {plural(budget, 'token')}"
    for path in (*root_pair, *further):
        if stopped_at:
            skipped.append(Skip(path, Why.CUT, f"{over} ends at {snap.label(stopped_at)}"))
            continue
        if not paths.is_within(snap.entry(path).real, snap.root) and not is_trusted(snap, start):
            skipped.append(Skip(path, Why.UNTRUSTED, "it leads outside the project, which is not trusted"))
            continue
        content = snap.read(path)
        block = [
            Part(_file_tag(paths.relative(path, start))),
            Part(content.text, _KIND, path),
            Part("\n</map_file>\n"),
        ]
        size = sum(utf16_length(part.text) for part in block)
        if content.fault and not content.is_legible:
            skipped.append(Skip(path, Why.UNREADABLE, f"it is {content.fault.cause}"))
        elif size <= room or path in root_pair:
            parts += block
            room -= size
        else:
            stopped_at = path
            skipped.append(Skip(path, Why.CUT, f"it would pass {over}"))
    return [Message(_KIND, (*parts, Part(_CLOSING)), budget)], skipped
