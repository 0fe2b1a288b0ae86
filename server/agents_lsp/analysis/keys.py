"""The keys of a rule's or a definition's frontmatter or TOML: which the hosts read, and where one may go."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.analysis.verdicts import InstructionFile, Start, readings_by_use
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.search import existing
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.toml_strings import strings_in
from agents_lsp.workspace.snapshot import Snapshot

_OPENING = regex(r"---[ \t]*\r?\n")
_CLOSING = regex(r"^---", re.M)
_TABLE = regex(r"^[ \t]*\[", re.M)
_KEY = regex(r"^([\w-]++)[ \t]*+[:=]", re.M)
_WORD = regex(r"([\w-]*+)([ \t]*+[:=])?")


class KeySlot(NamedTuple):
    """The start of a line, where a key stands or could."""

    span: Span
    separator: str
    """What a new key needs after it. Empty if that is there already."""
    others: frozenset[str]
    """The keys on the other lines."""


def known_keys(snap: Snapshot, start: Start, file: InstructionFile) -> dict[str, list[tuple[Host, str]]]:
    """Each key, with what it means to each host that reads it."""
    keys: dict[str, list[tuple[Host, str]]] = {}
    for host, kind in dict.fromkeys(_kinds(snap, start, file)):
        for key, meaning in host.frontmatter_keys().get(kind, {}).items():
            keys.setdefault(key, []).append((host, meaning))
    return keys


def slot_at(file: InstructionFile, offset: int) -> KeySlot | None:
    is_toml = file.path.endswith(".toml")
    text = file.content.text
    region, text = _top_of_toml(text) if is_toml else (_frontmatter(text), text)
    word = _WORD.match(text, text.rfind("\n", 0, offset) + 1)
    if not (region and word and region.start <= word.start() < region.end and offset <= word.end(1)):
        return None
    others = frozenset(each[1] for each in _KEY.finditer(text, *region) if each.start() != word.start())
    return KeySlot(Span(*word.span(1)), "" if word[2] else " = " if is_toml else ": ", others)


def _kinds(snap: Snapshot, start: Start, file: InstructionFile) -> Iterator[tuple[Host, SourceKind]]:
    """Hosts that leave the file out count too, as it may be half written."""
    yield from ((each.host, each.source.kind) for each in readings_by_use(start, file))
    yield from ((load.host, skip.kind) for load, skip in file.skips if skip.kind)
    for host in start.enabled.by_use if not (file.readings or file.definition) else ():
        for location in host.locations:
            if any(snap.entry(x).real == file.path for x in existing(snap, start.folder, location.names)):
                yield host, location.kind


def _frontmatter(text: str) -> Span | None:
    """While it is being typed it need not be closed."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    return Span(opening.end(), closing.start() if closing else len(text) + 1) if opening else None


def _top_of_toml(text: str) -> tuple[Span, str]:
    """What comes before the first table, and the text with each string made into one line of quotes."""
    pieces, done = [], 0
    for string in strings_in(text):
        pieces += [text[done : string.start], '"' * len(string.spelling)]
        done = string.start + len(string.spelling)
    masked = "".join(pieces) + text[done:]
    table = _TABLE.search(masked)
    return Span(0, table.start() if table else len(text) + 1), masked
