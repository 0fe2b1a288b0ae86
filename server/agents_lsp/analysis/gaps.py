"""The text that a host goes without. A pointer, a link and an equal copy are no gap."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from agents_lsp.analysis.compare import Comparison, FileRow
from agents_lsp.analysis.pointers import link_as_text, mentions_of, pointer_to
from agents_lsp.analysis.states import FileState, HostState, State
from agents_lsp.model.sources import SourceKind, Why
from agents_lsp.syntax.display import listed, plural
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

_NO_CONTENT = regex(r"\A\s*---.*?\n---|<!--.*?-->", re.S)
_NO_INSTRUCTION = regex(r"#+ .*|(?:[-*] )?@\S+|\W*")
_DEFINITIONS = (SourceKind.SKILL, SourceKind.COMMAND, SourceKind.SUBAGENT)
_NOUNS = {SourceKind.INSTRUCTIONS: "instruction file", SourceKind.REFERENCE: "imported file"}
_MOST_NAMED = 3
_SHARED_BY_CHANCE = 0.1
"""Two unrelated files can have this much of their text in common, such as a command."""


class Place(NamedTuple):
    """What files of one sort have in common."""

    kind: SourceKind
    pattern: str
    """From the start folder, such as `.claude/skills` or `**/AGENTS.md`."""

    def describe(self, count: int, spell: Callable[[str], str] = str) -> str:
        if self.pattern.startswith("**/") and paths.is_markdown(self.pattern):
            return f"{count:,} {spell(self.pattern[3:])} files in subfolders"
        return f"{plural(count, _NOUNS.get(self.kind, self.kind))} in {spell(self.pattern)}"


def place_of(comparison: Comparison, row: FileRow) -> Place:
    *folders, name = comparison.snap.label(row.real).split("/")
    is_below = paths.is_within(paths.parent(row.real), comparison.start)
    depth = len(comparison.snap.label(comparison.start).split("/")) * (
        comparison.start != comparison.snap.root
    )
    hidden = next((at for at, each in enumerate(folders) if each.startswith(".")), None)
    if hidden is not None and is_below and hidden > depth:
        return Place(row.kind, "/".join(["**", *folders[hidden : hidden + 2]]))
    if hidden is not None:
        return Place(row.kind, "/".join(folders[: hidden + 2]))
    if row.kind is SourceKind.INSTRUCTIONS and is_below and len(folders) > depth:
        return Place(row.kind, f"**/{name}")
    return Place(row.kind, "/".join(folders[: depth + 1]) or ".")


class _Gap(NamedTuple):
    row: FileRow
    extent: str
    """"none", "part" if other files hold the rest, or "cut"."""
    tokens: int


def gaps(comparison: Comparison, spell: Callable[[str], str]) -> list[str]:
    """Sentences, first those on what other agents get at the start. `spell` writes a label for the output."""
    snap, sentences = comparison.snap, []
    rows = [row for row in comparison.rows if _is_worth_having(comparison, row)]
    shared: dict[tuple[Place, str, int, tuple[str, ...]], list[str]] = {}
    for index, state in enumerate(comparison.states):
        title, groups = state.load.host.title, dict[tuple[Place, str], list[_Gap]]()
        for gap in _gaps_of(snap, state, index, rows):
            groups.setdefault((place_of(comparison, gap.row), gap.extent), []).append(gap)
        for (place, extent), own in groups.items():
            is_main = place.kind not in _DEFINITIONS and any(map(_is_at_start, (each.row for each in own)))
            if is_main and len(own) <= _MOST_NAMED:
                sentences += [
                    _sentence([title], spell(snap.label(each.row.real)), extent, each.tokens) for each in own
                ]
            else:
                key = place, extent, sum(each.tokens for each in own), tuple(each.row.real for each in own)
                shared.setdefault(key, []).append(title)
    for (place, extent, tokens, reals), titles in sorted(
        shared.items(), key=lambda item: item[0][0].kind in _DEFINITIONS
    ):
        what = spell(snap.label(reals[0])) if len(reals) == 1 else place.describe(len(reals), spell)
        sentences.append(_sentence(titles, what, extent, tokens))
    return sentences


def _sentence(titles: list[str], what: str, extent: str, tokens: int) -> str:
    subject, cost = f"{listed(titles)} {'gets' if len(titles) == 1 else 'get'}", plural(tokens, "token")
    if extent == "cut":
        return f"{subject} only the first part of {what}: the rest is {cost}."
    if extent == "part":
        return f"{subject} only what other files repeat of {what}: the rest is {cost}."
    return f"{subject} none of {what}: {cost}."


def _is_at_start(row: FileRow) -> bool:
    return any(cell.state is State.START for cell in row.cells)


def _is_unread(row: FileRow) -> bool:
    return all(cell.state is State.NEVER for cell in row.cells)


def _is_worth_having(comparison: Comparison, row: FileRow) -> bool:
    """Whether it is the repository's, meant for this start, and more than a signpost."""
    snap = comparison.snap
    if not paths.is_within(row.real, snap.root) or row.kind is SourceKind.STYLE:
        return False
    if not snap.read(row.real).was_read:
        return False
    if _is_unread(row):
        is_by_choice = any(
            cell.why in (Why.DISABLED, Why.NOT_RECOGNIZED, Why.OTHER_START) for cell in row.cells
        )
        if (
            is_by_choice
            or place_of(comparison, row).pattern.startswith("**/")
            or not paths.is_markdown(row.real)
        ):
            return False
    if row.kind in _DEFINITIONS:
        return True
    text = snap.read(row.real).text
    named = (path for other in comparison.rows if other is not row for path in (other.real, *other.links))
    targets = [path for path in named if os.path.basename(path) in text]
    # `pointer_to` would take a rule's frontmatter for something more to say.
    points_to = mentions_of if text.startswith("---") and len(_lines(text)) == 1 else pointer_to
    return not link_as_text(snap, row.real) and not any(points_to(snap, row.real, each) for each in targets)


def _gaps_of(snap: Snapshot, state: HostState, index: int, rows: list[FileRow]) -> Iterator[_Gap]:
    sent = [(file, set(_lines(file.text))) for file in state.files.values() if file.state is not State.NEVER]
    for row in rows:
        cell = row.cells[index]
        if cell.state is State.START and cell.source and cell.source.cut:
            yield _Gap(row, "cut", estimate_tokens(cell.source.content.text[cell.source.cut.offset :]))
        # A file that one agent rejects and no other looks for is that agent's loss alone.
        is_for_another = not cell.why and any(each.why for each in row.cells) and _is_unread(row)
        if cell.state is not State.NEVER or is_for_another:
            continue
        text, tokens = _text_and_tokens(snap, row)
        lines = _lines(text)
        if not _is_at_start(row) and any(own.issuperset(lines) for _, own in sent):
            continue
        known = set[str]().union(*(own for file, own in sent if _may_stand_in(file, row)))
        missing = [line for line in lines if line not in known]
        if missing and sum(map(len, missing)) >= sum(map(len, lines)) * (1 - _SHARED_BY_CHANCE):
            yield _Gap(row, "none", tokens)
        elif missing:
            yield _Gap(row, "part", estimate_tokens("\n".join(missing)))


def _may_stand_in(file: FileState, row: FileRow) -> bool:
    """Whether it may be one host's version of the row's file. Others share only boilerplate with that."""
    if row.kind in _DEFINITIONS:
        return bool(file.name) and any(each.name == file.name for each in row.cells)
    if file.state is State.START or _is_at_start(row):
        return file.state is State.START
    is_beside = paths.parent(file.real) == paths.parent(row.real) and row.kind is SourceKind.INSTRUCTIONS
    return is_beside or (row.kind is SourceKind.RULE and _stem(file.real) == _stem(row.real))


def _stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def _text_and_tokens(snap: Snapshot, row: FileRow) -> tuple[str, int]:
    """As another host gets it, else as it is saved."""
    others: list[FileState] = [cell for cell in row.cells if cell.state is not State.NEVER]
    if not others:
        return snap.read(row.real).text, estimate_tokens(snap.read(row.real).text)
    best = min(others, key=lambda cell: cell.state is not State.START)
    # What another host pays for twice is missing once.
    if (best.state is State.LISTED or best.why is Why.ALREADY_SENT) and best.source:
        return best.source.text, best.source.tokens
    return best.source.text if best.source and best.name else best.text, best.tokens


def _lines(text: str) -> list[str]:
    """Those that instruct: no frontmatter, comment, heading or bare ref. Spacing does not count."""
    lines = (" ".join(line.split()) for line in _NO_CONTENT.sub("", text.removeprefix("\ufeff")).split("\n"))
    return [line for line in lines if not _NO_INSTRUCTION.fullmatch(line)]
