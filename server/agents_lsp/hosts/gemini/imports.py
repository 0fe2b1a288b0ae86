"""Gemini CLI's imports: which `@` words it takes, what it makes of each, and where their text goes."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agents_lsp.hosts.search import entry_source
from agents_lsp.model.prompt import Part, source_part
from agents_lsp.model.sources import Import, Reason, Skip, Source, SourceKind, Why, js_trimmed, not_a_file
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import JS_SPACE, LineIndex, Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import MIB, PROMPT_BYTES, RefusalError
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_URL_SCHEMES = ("http://", "https://", "file://")
MOST_HOPS = 5
MOST_NESTED_REFS = 50_000
"""Each inclusion of a file counts its refs again, so a few tiny files can make billions."""

_COMMENT_BYTES = 50
_LAST_HOP = Reason(Why.TOO_DEEP, f"it follows refs for {MOST_HOPS} hops, and this file is the last of them")
_TOO_LARGE = f"the imports up to here take the prompt past the limit of {PROMPT_BYTES // MIB} MiB"
_TOO_MANY = f"the imports up to here multiply past the limit of {MOST_NESTED_REFS:,} refs"
_IMPORT_LESS = "Import each file once, and only the files that matter"
_BLANKS = " \t\r\n"
_WORD = regex(r"@(?<![^ \t\r\n]@)[A-Za-z./][^ \t\r\n]*")
_BACKTICKS = regex("`+")


@query
def imports_of(snap: Snapshot, path: str, boundary: str, is_flat: bool) -> tuple[Import, ...]:
    content = snap.read(path)
    found = imports_in(snap, path, content.text, boundary, is_flat)
    return tuple(each for each in found if each.span.start or not content.bom)


def imports_in(snap: Snapshot, holder: str, text: str, boundary: str, is_flat: bool) -> Iterator[Import]:
    """Imports must lie in `boundary`. The flat format leaves every ref as text, even one that fails."""
    base = os.path.dirname(holder)
    for span in scan(text):
        spelling = text[span.start + 1 : span.end]
        target = paths.resolve(base, spelling)
        if spelling.startswith(_URL_SCHEMES):
            skip: Skip | None = Skip(target, Why.NOT_RECOGNIZED, "it imports no URLs", "Remove the `@`")
        else:
            skip = _refusal(snap, target, boundary)
        if skip is None:
            yield Import(holder, span, spelling, target, (target,))
        else:
            is_replaced = not is_flat and skip.why is not Why.UNSEEN
            yield Import(holder, span, spelling, target, skip=skip, is_replaced=is_replaced)


def _refusal(snap: Snapshot, target: str, boundary: str) -> Skip | None:
    kind, real = snap.entry(target)
    if not paths.is_within(real, snap.entry(boundary).real):
        place = "the repository" if boundary == snap.root else code(snap.label(boundary))
        how = "is a link that leads" if paths.is_within(target, boundary) else "lies"
        reason = f"it imports only from inside {place}, and this {how} outside"
        return Skip(target, Why.OUTSIDE, reason, f"Copy or move the file into {place}")
    if kind is Kind.FOLDER:
        return Skip(target, Why.FOLDER, "it imports no folders", "Refer to the files themselves")
    return None if kind is Kind.FILE else not_a_file(target, kind)


class Expansion(NamedTuple):
    sources: tuple[Source, ...]
    size: int


@query
def expand(snap: Snapshot, path: str, boundary: str, is_flat: bool, room: int) -> Expansion:
    """A ref whose imports pass `room` bytes, and each one after it, gets a skip in their stead."""
    return _Walk(snap, boundary, is_flat, room).expand(path)


class _Open(NamedTuple):
    """A file whose refs are being followed."""

    path: str
    imports: dict[int, Import]
    pending: Iterator[Import]


class _Walk:
    def __init__(self, snap: Snapshot, boundary: str, is_flat: bool, room: int) -> None:
        self._snap, self._boundary, self._is_flat, self._room = snap, boundary, is_flat, room
        self._sources: list[Source] = []
        self._size = self._refs = 0
        # Gemini CLI goes by paths, not by real files, and counts the entry file in neither of these.
        self._on_the_way: set[str] = set()
        self._sent: set[str] = set()

    def expand(self, path: str) -> Expansion:
        entry = self._open(path, None, 0)
        for found in entry.pending:
            count = len(self._sources)
            self._follow(entry, found)
            if excess := self._excess():
                del self._sources[count:]
                skip = Skip(found.target, Why.LIMIT, excess, _IMPORT_LESS)
                entry.imports[found.span.start] = found._replace(files=(), skip=skip)
        return Expansion(tuple(self._sources), self._size)

    def _follow(self, entry: _Open, first: Import) -> None:
        """Without recursion, as the flat format has no last hop."""
        stack = [entry._replace(pending=iter([first]))]
        while stack and not self._excess():
            holder = stack[-1]
            if (found := next(holder.pending, None)) is None:
                self._on_the_way.discard(stack.pop().path)
            elif skip := self._repeat(found.target):
                holder.imports[found.span.start] = found._replace(files=(), skip=skip)
            else:
                self._on_the_way.add(found.target)
                self._sent.add(found.target)
                stack.append(self._open(found.target, found, len(stack)))

    def _open(self, path: str, via: Import | None, hops: int) -> _Open:
        snap, content = self._snap, self._snap.read(path)
        unfollowed = _LAST_HOP if hops == MOST_HOPS and not self._is_flat else None
        found = () if unfollowed else imports_of(snap, path, self._boundary, self._is_flat)
        imports = {each.span.start: each for each in found}
        source = entry_source(snap, SourceKind.REFERENCE if via else SourceKind.INSTRUCTIONS, path)
        prepare = js_trimmed if self._is_flat else _without_refs
        self._sources.append(
            source._replace(via=via, imports=imports, unfollowed=unfollowed, prepare=prepare)
        )
        self._size += content.size * content.was_read + _COMMENT_BYTES * len(found)
        self._refs += len(found) if via else 0
        loading = [each for each in found if each.files]
        return _Open(path, imports, reversed(loading) if self._is_flat else iter(loading))

    def _repeat(self, target: str) -> Skip | None:
        if target in self._on_the_way:
            return Skip(target, Why.CYCLE, "it is among the files that lead to this ref", "Remove the ref")
        if self._is_flat and target in self._sent:
            return Skip(target, Why.ALREADY_SENT, "another ref loads it")
        return None

    def _excess(self) -> str | None:
        if self._size > self._room:
            return _TOO_LARGE
        return _TOO_MANY if self._refs > MOST_NESTED_REFS else None


def inlined_blocks(sources: Iterator[Source]) -> Iterator[tuple[Source, list[Part]]]:
    """Each entry file with its imports in place of their refs. The comments are in our own words."""
    for entry in sources:
        parts = [*_inlined(entry, sources)]
        if any(part.text for part in parts):
            yield entry, parts


def refuse_past_limit(snap: Snapshot, sources: list[Source]) -> None:
    for found in (found for source in sources if not source.via for found in source.imports.values()):
        if found.skip and found.skip.why is Why.LIMIT:
            line = snap.lines(found.holder).line_of(found.span.start) + 1
            raise RefusalError(
                f"{snap.label(found.holder)}:{line}: {code('@' + found.spelling)} is not rendered: "
                f"{found.skip.reason}. {found.skip.remedy}."
            )


def _inlined(source: Source, following: Iterator[Source]) -> Iterator[Part]:
    """Takes the file's imports from `following`."""
    *pieces, last = _pieces(source)
    for piece, found in zip(pieces, _replaced(source), strict=True):
        yield source_part(source, piece)
        if found.skip:
            yield Part(_failure(found, found.skip))
        else:
            yield Part(f"<!-- Import begins: {found.spelling} -->\n")
            yield from _inlined(next(following), following)
            yield Part(f"\n<!-- Import is complete: {found.spelling} -->")
    yield source_part(source, last)


def _replaced(source: Source) -> list[Import]:
    return [each for each in source.imports.values() if not (each.skip and each.skip.why is Why.UNSEEN)]


def _pieces(source: Source) -> list[str]:
    """The file's own text, cut at the refs that are replaced. Only an entry file is trimmed."""
    text, bom = source.content.verbatim, source.content.bom
    edges = [0, *(edge + bom for found in _replaced(source) for edge in found.span), len(text)]
    pieces = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not source.via:
        pieces[0] = pieces[0].lstrip(JS_SPACE)
        pieces[-1] = pieces[-1].rstrip(JS_SPACE)
    return pieces


def _without_refs(source: Source) -> str:
    return "".join(_pieces(source))


def _failure(found: Import, skip: Skip) -> str:
    if skip.why is Why.CYCLE:
        return f"<!-- Import loops, left out: {found.spelling} -->"
    cause = f"there is no file to be read at this path, '{found.target}'"
    return f"<!-- Cannot import: {found.spelling} - {cause if skip.why is Why.MISSING else skip.reason} -->"


def scan(text: str) -> Iterator[Span]:
    """It knows no Markdown beyond pairs of backticks."""
    words = [Span(*match.span()) for match in _WORD.finditer(text)]
    hidden = _code_spans(text) if words else []
    return (word for word in words if _around(hidden, word.start) is None)


def why_not_taken(text: str, ref: Span) -> str:
    before = text[ref.start - 1] if ref.start else "\n"
    first = text[ref.start + 1 : ref.start + 2]
    if before not in _BLANKS:
        shown = code(before) if before.isprintable() else f"U+{ord(before):04X}"
        return f"it takes an `@` only after a space, a tab or a line break, and this one follows {shown}"
    if first == "~":
        return "it never follows a path that starts with `~`"
    if first in ('"', "'", "<"):
        return "it takes no quoted path, and has no way to spell a space in one"
    if not _WORD.match(text, ref.start):
        return f"it takes only paths that start with an ASCII letter, `.` or `/`, not with {code(first)}"
    hidden, index = _layout(text)
    if pair := _around(hidden, ref.start):
        opens, closes = (index.line_of(edge) + 1 for edge in pair)
        lines = f"line {opens}" if opens == closes else f"lines {opens} and {closes}"
        return f"it pairs the backticks on {lines}, and takes all between them for code"
    return "the file's byte order mark stands directly before the `@`"


@lru_cache(maxsize=1)
def _layout(text: str) -> tuple[list[Span], LineIndex]:
    """One file's refs are asked about in a row."""
    return _code_spans(text), LineIndex(text)


def _around(spans: list[Span], offset: int) -> Span | None:
    after = bisect_right(spans, offset, key=lambda span: span.start)
    return spans[after - 1] if after and offset < spans[after - 1].end else None


def _code_spans(text: str) -> list[Span]:
    """Backticks pair with the next as many in a row. Where none follow, fewer of them open the span."""
    runs = [match.span() for match in _BACKTICKS.finditer(text)]
    longest_after = [0] * len(runs)
    for index in range(len(runs) - 1, 0, -1):
        longest_after[index - 1] = max(longest_after[index], runs[index][1] - runs[index][0])
    spans, index, done = [], 0, 0
    while index < len(runs):
        start, end = max(done, runs[index][0]), runs[index][1]
        left = end - start
        width = max(min(left, longest_after[index]), left // 2)
        if not width:
            index += 1
            continue
        if 2 * width <= left:
            done = start + 2 * width
        else:
            index += 1
            while runs[index][1] - runs[index][0] < width:
                index += 1
            done = runs[index][0] + width
        spans.append(Span(start, done))
    return spans
