"""Finding the files in an agent's request, and so where it differs from our render."""

import html
import re
from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from agents_lsp.model.prompt import TOOL_DESCRIPTION, Drift, Listed, Part, Prompt
from agents_lsp.model.sources import SourceKind
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths

# Agents escape, indent and label a text in their own ways, and fill variables in. We put marks in it.
_BETWEEN_FRAGMENTS = regex(r"""[\r\n<>&"'\\]|: |\[agents-lsp: (?!withheld)[^:\]]*(?:: )?|\]|\$\{\w+\}""")
_ONLY_A_MARK = regex(r"\s*(?:\[agents-lsp: (?!withheld)[^\]]*\]\s*)?")
_SHORTEST_FRAGMENT = 12
_MOST_FRAGMENTS = 300
_SHORTEST_ALONE = 24
_LABEL_DISTANCE = 400
# The share of a file that must be found. Agents fill variables into a definition, and cut a listing.
_NEARLY_ALL, _MOST = 0.9, 0.5
_LONGEST_UNNAMED = 2000
_DESCRIPTION = regex(r"""^description\s*[:=]\s*[|>]?[-+]?\s*["']*([^\r\n<>&"'\\]{16,80})""", re.M)
_DESCRIBED_AS = regex(r"(?:: |</name>\s*<description>)([^\r\n(<&\\]*)")
_DEFINITIONS = (SourceKind.SKILL, SourceKind.COMMAND, SourceKind.SUBAGENT)


class Traced(NamedTuple):
    parts: list[Part]
    listed: list[Listed]
    drift: list[Drift]


def trace(
    request: Sequence[Part], expected: Prompt, others: Mapping[str, str], undecided: Collection[str]
) -> Traced:
    """Splits the parts of `request` at the files in it. `others` has the text of those we do not expect."""
    text = _Text(request)
    pieces = [part for part in expected.parts if part.path and not _ONLY_A_MARK.fullmatch(part.text)]
    listings = [Part(each.text, each.kind, each.path) for each in expected.listed]
    found = text.claim_all([*pieces, *listings])
    size, seen = Counter[str](), Counter[str]()
    for piece, share in zip(pieces, found, strict=False):
        size[piece.path or ""] += len(piece.text)
        seen[piece.path or ""] += round(len(piece.text) * share)
    needed = {part.path: _MOST if part.kind in _DEFINITIONS else _NEARLY_ALL for part in pieces}
    missing = [path for path in size if seen[path] < size[path] * needed[path]]
    listed = []
    for entry, share in zip(expected.listed, found[len(pieces) :], strict=True):
        if share >= _MOST or text.claim_name(entry):
            listed.append(entry._replace(is_in_text=True))
        else:
            missing.append(entry.path)
    surplus = [*_unexpected(text, expected, others)]
    drift = [Drift(path, True, False) for path in missing] + [Drift(path, False, True) for path in surplus]
    return Traced(text.parts(), listed, [each for each in dict.fromkeys(drift) if each.path not in undecided])


def _unexpected(text: "_Text", expected: Prompt, others: Mapping[str, str]) -> Iterator[str]:
    unclaimed = [part for part in text.parts() if part.kind and not part.path]
    rest = "\n".join(part.text for part in unclaimed)
    all_lines = _lines(rest)
    beside_tools = _lines("\n".join(part.text for part in unclaimed if part.kind != TOOL_DESCRIPTION))
    skipped = {skip.path: skip for skip in expected.skipped}
    listed = {each.path for each in expected.listed}
    # Of two files with one text, that which the request names, or we know of, is the likelier.
    for path in sorted(others, key=lambda each: (each not in rest, each not in skipped)):
        own = [line for line in map(str.strip, others[path].lstrip("\ufeff").splitlines()) if line]
        is_known = path in skipped or path in listed or path in rest
        # A repository may keep a copy of the vendor's prompt or tools, and any file may share a heading.
        shared = [line for line in own if line in (all_lines if is_known else beside_tools)]
        is_telling = is_known or sum(map(len, own)) < _LONGEST_UNNAMED
        has_prose = any(len(line) >= (1 if is_known else 8) and line[0] != "#" for line in shared)
        is_whole = is_telling and has_prose and sum(map(len, shared)) >= sum(map(len, own)) * _MOST
        if is_whole and text.claim_all([Part(others[path], SourceKind.INSTRUCTIONS, path)])[0] >= _MOST:
            yield path
        elif is_known and path not in listed and (said := _DESCRIPTION.search(others[path][:2000])):
            kind = skipped[path].kind if path in skipped else None
            if said[1] in rest and text.claim_all([Part(said[1], kind or SourceKind.SKILL, path)])[0]:
                yield path


def _lines(text: str) -> set[str]:
    stripped = [line.strip() for line in html.unescape(text).splitlines()]
    return {*stripped, *(line.removeprefix("> ") for line in stripped)}


class _Text:
    """A request, and the spans of it that have been traced to a file. Each span is claimed once."""

    def __init__(self, request: Sequence[Part]) -> None:
        self._request = request
        self._text = "".join(part.text for part in request)
        self._claims: list[tuple[int, int, Part]] = []
        start = 0
        for part in request:
            if part.kind is None:
                self._claim(Span(start, start + len(part.text)), part)
            start += len(part.text)

    def claim_all(self, pieces: Sequence[Part]) -> list[float]:
        """The share of each piece that is found."""
        shares = [0.0] * len(pieces)
        # Long ones first, as a file may quote a shorter one.
        order = sorted(range(len(pieces)), key=lambda index: -len(pieces[index].text.strip()))
        copies = Counter(piece.text.strip() for piece in pieces)
        for _, group in groupby(order, key=lambda index: len(pieces[index].text.strip())):
            for index in (equally_long := [*group]):
                if copies[pieces[index].text.strip()] > 1:
                    shares[index] = self._claim_whole(pieces[index], is_labelled=True)
            for index in equally_long:
                shares[index] = shares[index] or self._claim_whole(pieces[index], is_labelled=False)
        for index in order:
            shares[index] = shares[index] or self._claim_fragments(pieces[index])
        return shares

    def claim_name(self, entry: Listed) -> bool:
        """Where the list is long, an agent may give a name alone."""
        name = re.escape(entry.name)
        for found in re.finditer(rf"{name}(?![\w-])", self._text):
            span = self._entry_at(Span(*found.span()), entry)
            if span and self._is_free(span):
                self._claim(span, Part("", entry.kind, entry.path))
                return True
        return False

    def parts(self) -> list[Part]:
        parts, claims, position, end = list[Part](), self._claims[::-1], 0, 0
        for whole in self._request:
            end += len(whole.text)
            while claims and claims[-1][0] < end:
                start, stop, part = claims.pop()
                parts += [
                    whole._replace(text=self._text[position:start]),
                    part._replace(text=self._text[start:stop]),
                ]
                position = stop
            parts.append(whole._replace(text=self._text[position:end]))
            position = max(position, end)
        return [part for part in parts if part.text]

    def _entry_at(self, name: Span, entry: Listed) -> Span | None:
        """Unless the name stands in no list, or another description follows: the agent may have its own."""
        start = self._text.rfind("\n", 0, name.start) + 1
        before, after = self._text[start : name.start], self._text[name.end : name.end + _LABEL_DISTANCE]
        said, own = _DESCRIBED_AS.match(after), _DESCRIBED_AS.search(entry.text)
        # The last word may be cut short, and an entry with no description may be given a stock one.
        if said and own and own[1] and not all(word in entry.text for word in said[1].split()[:4][:-1]):
            return None
        if before.lstrip(" \t") == "- ":
            end = self._text.find("\n", name.end)
            return Span(start, len(self._text) if end < 0 else end)
        is_last = after[:1] in "\r\n"
        is_among_others = before.endswith((", ", ": ")) and (after.startswith(", ") or is_last)
        is_alone_in_list = before.endswith(": ") and is_last
        if is_among_others and (not is_alone_in_list or entry.kind.removeprefix("sub") in before.lower()):
            return name
        return name if before.endswith("<name>") and after.startswith("<") else None

    def _claim_whole(self, piece: Part, *, is_labelled: bool) -> float:
        text = piece.text.lstrip("\ufeff").strip()
        label = "/".join(paths.segments(piece.path or "", "")[-2:])
        for spelling in dict.fromkeys((text, html.escape(text, quote=False))):
            for span in self._free(spelling):
                before = (
                    self._text[max(0, span.start - _LABEL_DISTANCE) : span.start] if is_labelled else label
                )
                if label in before.replace("\\", "/") and (
                    len(text) >= _SHORTEST_ALONE or self._stands_alone(span)
                ):
                    self._claim(span, piece)
                    return 1.0
        return 0.0

    def _claim_fragments(self, piece: Part) -> float:
        every = [each for each in map(str.strip, _BETWEEN_FRAGMENTS.split(piece.text)) if each]
        fragments = [each for each in every if len(each) >= _SHORTEST_FRAGMENT] or every
        fragments = fragments[:: 1 + len(fragments) // _MOST_FRAGMENTS]
        runs: list[Span] = []
        found = offset = 0
        for fragment in fragments:
            position = runs[-1].end if runs else 0
            if not (span := next(self._free(fragment, position), None)):
                continue
            found += len(fragment)
            gap = (at := piece.text.find(fragment, offset)) - offset
            # An escape is at most six times as long as the sign that it stands for.
            is_next = (
                runs and span.start - position <= 6 * gap + 8 and self._is_free(Span(position, span.end))
            )
            runs[-1:] = [Span(runs[-1].start, span.end)] if is_next else [*runs[-1:], span]
            offset = at + len(fragment)
        share = found / max(1, sum(map(len, fragments)))
        is_short = max(map(len, fragments), default=0) < _SHORTEST_FRAGMENT
        # Short words prove something only where they stand together, and start a line.
        if is_short and not (len(runs) == 1 and every != [piece.text.strip()] and self._starts_line(runs[0])):
            return 0.0
        for run in runs:
            if share >= _MOST or run.end - run.start > _LABEL_DISTANCE:
                self._claim(run, piece)
        return share

    def _free(self, needle: str, start: int = 0) -> Iterator[Span]:
        while needle and (start := self._text.find(needle, start)) >= 0:
            if self._is_free(span := Span(start, start + len(needle))):
                yield span
            start += 1

    def _is_free(self, span: Span) -> bool:
        after = bisect_left(self._claims, span.end, key=lambda claim: claim[0])
        return after == 0 or self._claims[after - 1][1] <= span.start

    def _stands_alone(self, span: Span) -> bool:
        """A few words may be anywhere in the vendor's text, so they must fill a line, a tag or a value."""
        return self._starts_line(span) and self._text[span.end : span.end + 16].lstrip(" \t")[:1] in "\r\n<"

    def _starts_line(self, span: Span) -> bool:
        before = self._text[max(0, span.start - 16) : span.start]
        # A file that is read has a number before each line.
        return re.sub(r"(?<=\n) *\d+\t", "", before).rstrip(" \t\ufeff")[-1:] in "\n>:"

    def _claim(self, span: Span, part: Part) -> None:
        insort(self._claims, (*span, part), key=lambda claim: claim[0])
