"""Copilot CLI's imports: which `@` words it takes, its limits on them, and where their text goes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from agents_lsp.hosts.search import entry_source
from agents_lsp.model.prompt import Part, source_part
from agents_lsp.model.sources import Import, Reason, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code, xml_escaped
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

_MOST_HOPS = 8
_MOST_FILES = 64
_MOST_BYTES = 524_288
_LAST_HOP = Reason(Why.TOO_DEEP, f"it follows refs for {_MOST_HOPS} hops, and this file is the last of them")
_TAG = "imported_custom_instruction"
# A word may hold further refs. The bound on its `@`s keeps the search linear.
_WORD = regex(r"""@(?<![A-Za-z0-9_.-]@)(?=((?:[^@\s<>"'`]*+@){0,3}+[^@\s<>"'`]*+)(?!@))""")
_TRAILING = ".,;:!?)]}"
_BACKTICKS = regex("`+")


@query
def expand(snap: Snapshot, path: str, base: str, boundary: str) -> tuple[Source, ...]:
    """An entry file and its imports, depth first. These must lie in `boundary`."""
    walk = _Walk(snap, boundary)
    walk.add(entry_source(snap, SourceKind.INSTRUCTIONS, path)._replace(base=base), ())
    return tuple(walk.sources)


class _Walk:
    """Each entry file has limits of its own."""

    def __init__(self, snap: Snapshot, boundary: str) -> None:
        self.sources: list[Source] = []
        self._snap, self._boundary, self._room = snap, boundary, _MOST_BYTES

    def add(self, source: Source, way: tuple[str, ...]) -> None:
        if len(way) == _MOST_HOPS:
            self.sources.append(source._replace(unfollowed=_LAST_HOP))
            return
        imports: dict[int, Import] = {}
        self.sources.append(source._replace(imports=imports))
        way, done = (*way, source.real), 0
        for found in imports_in(self._snap, source, source.content.text, self._boundary):
            if found.span.start < done:
                continue
            skip = found.skip or self._excess(found.target, way)
            imports[found.span.start] = found._replace(files=(), skip=skip) if skip else found
            # In `@a.md,@b.md` the second ref gets its turn, but not in a word with a `/`.
            done = found.span.end if not found.skip or "/" in found.spelling else done
            if not skip:
                file = entry_source(self._snap, SourceKind.REFERENCE, found.target)
                self._room -= file.content.size
                self.add(file._replace(via=found, base=paths.parent(file.real), prepare=_trimmed), way)

    def _excess(self, target: str, way: tuple[str, ...]) -> Skip | None:
        real = self._snap.entry(target).real
        if real in way:
            return Skip(target, Why.CYCLE, "it is among the files that lead to this ref", "Remove the ref")
        if any(each.real == real for each in self.sources):
            return Skip(target, Why.ALREADY_SENT, "another ref loads it")
        if len(self.sources) > _MOST_FILES:
            reason = f"it imports at most {_MOST_FILES} files for one instruction file"
            return Skip(target, Why.CUT, reason, "Import fewer files")
        if self._snap.read(target).size > self._room:
            reason = f"it imports at most {_MOST_BYTES:,} bytes for one instruction file"
            return Skip(target, Why.TOO_LARGE, reason, "Import fewer or smaller files")
        return None


def imports_in(snap: Snapshot, holder: Source, text: str, boundary: str) -> Iterator[Import]:
    """Each as if it were the only one."""
    for span in scan(text, has_bom=holder.content.bom and text is holder.content.text):
        spelling = text[span.start + 1 : span.end]
        target = paths.resolve(holder.base, spelling)
        skip = _refusal(snap, spelling, target, boundary) or _dead_end(snap, holder.base, spelling, target)
        yield Import(holder.path, span, spelling, target, () if skip else (target,), skip)


def _refusal(snap: Snapshot, spelling: str, target: str, boundary: str) -> Skip | None:
    kind, real = snap.entry(target)
    if not paths.is_within(real, snap.entry(boundary).real):
        place = "the repository" if boundary == snap.root else code(snap.label(boundary))
        reason = f"it imports only from inside {place}"
        return Skip(target, Why.OUTSIDE, reason, f"Copy or move the file into {place}")
    if kind is Kind.FOLDER:
        return Skip(target, Why.FOLDER, "it imports no folders", "Refer to the files themselves")
    if kind is not Kind.FILE:
        return not_a_file(target, kind)
    if spelling.endswith("/"):
        return Skip(target, Why.NOT_RECOGNIZED, "it takes a path that ends in `/` for a folder's")
    content = snap.read(target)
    if content.was_read and content.fault and "\ufffd" in content.text:
        return Skip(target, Why.UNREADABLE, f"it is {content.fault.cause}", content.fault.remedy)
    return None


def _dead_end(snap: Snapshot, base: str, spelling: str, target: str) -> Skip | None:
    """The system follows the path, so `a/../b.md` needs a folder `a`."""
    way = spelling.rpartition("/../")[0]
    if way and not snap.is_folder(paths.resolve(base, way)) and way.strip("./"):
        return Skip(target, Why.NOT_RECOGNIZED, f"the path leads through {code(way)}, which is no folder")
    return None


def scan(text: str, *, has_bom: bool = False) -> Iterator[Span]:
    for start, end in _prose(text, has_bom=has_bom) if "@" in text else ():
        for word in _WORD.finditer(text, start, end):
            name = word[1].rstrip(_TRAILING)
            if ("." in name or "/" in name) and not name.startswith(("/", "~")):
                yield Span(word.start(), word.end() + len(name))


def why_not_taken(text: str, ref: Span) -> str:
    word = _WORD.match(text, ref.start)
    if ref.start not in _signs_in_prose(text):
        return "it takes this for code, after a fence or a backtick that is still open"
    if not word:
        return f"it takes no `@` that follows {code(text[ref.start - 1])}"
    if not word[1]:
        return "it takes no quoted path, and has no way to spell a space in one"
    if word[1].startswith(("/", "~")):
        return f"it follows no path that starts with {code(word[1][0])}"
    return "it takes only paths that hold a `.` or a `/`"


@lru_cache(maxsize=1)
def _signs_in_prose(text: str) -> frozenset[int]:
    """One file's refs are asked about in a row."""
    sign = re.compile("@")
    return frozenset(found.start() for span in _prose(text) for found in sign.finditer(text, *span))


def _prose(text: str, *, has_bom: bool = False) -> Iterator[Span]:
    """The text outside code. A span of code ends with its line, and a fence's length plays no part."""
    fence, start = "", 0
    for line in text.split("\n"):
        opening = "" if has_bom and not start else line.lstrip()[:3]
        if opening in ("```", "~~~") and fence in ("", opening):
            fence = "" if fence else opening
        elif not fence and "@" in line:
            opened, resumed = "", start
            for run in _BACKTICKS.finditer(text, start, start + len(line)):
                if not opened:
                    yield Span(resumed, run.start())
                    opened = run[0]
                elif run[0] == opened:
                    opened, resumed = "", run.end()
            if not opened:
                yield Span(resumed, start + len(line))
        start += len(line) + 1


def inlined(snap: Snapshot, source: Source, following: Iterator[Source]) -> Iterator[Part]:
    """The file with each import in a tag after its ref. Takes the imports from `following`."""
    tagged = tagged_imports(source)
    if not tagged:
        yield source_part(source)
        return
    as_sent = str if source.is_at_start else xml_escaped
    text, done = as_written(source), 0
    for found in tagged:
        end, tag = (
            found.span.end + source.content.bom,
            f'\n\n<{_TAG} source="{snap.entry(found.target).real}"',
        )
        yield source_part(source, as_sent(text[done:end]))
        if found.files:
            yield Part(as_sent(f"{tag}>\n"))
            yield from inlined(snap, next(following), following)
            yield Part(as_sent(f"\n</{_TAG}>"))
        else:
            yield Part(as_sent(f'{tag} skipped="already-loaded" />'))
        done = end
    yield source_part(source, as_sent(text[done:]))


def tagged_imports(source: Source) -> list[Import]:
    """Those that leave a mark in the text: a repeat gets an empty tag."""
    imports = source.imports.values()
    return [each for each in imports if not each.skip or each.skip.why in (Why.CYCLE, Why.ALREADY_SENT)]


def as_written(source: Source) -> str:
    return _trimmed(source) if source.via else source.content.verbatim


def _trimmed(source: Source) -> str:
    return source.content.verbatim.rstrip()
