"""Where a path that a text names in backticks or in a command leads."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert, Markdown, parse_markdown
from agents_lsp.syntax.mentions import Mentions, PathMention, find_mentions
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import ABSENT
from agents_lsp.workspace.tree import folders_holding, json_object

_MANIFESTS = frozenset(
    ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "composer.json", "Gemfile", "Makefile")
)
_HEADING = regex(r"^ {0,3}(#{1,6})[ \t].*", re.M)
_WORD = regex(r"[\w@.][\w@./-]*")
_MOST_FOLDERS = 32
"""Of those that a section names, the nearest count."""


class Resolved(NamedTuple):
    base: str
    """The folder from which the name starts."""
    target: str
    """With symbolic links not followed."""


class Section(NamedTuple):
    span: Span
    headings: tuple[Span, ...]
    """Its own, then those that it lies under."""


@query
def markdown_with_spans(snap: Snapshot, path: str) -> Markdown:
    """`markdown_of` passes over a text whose only markup is code spans."""
    content, parsed = snap.read(path), markdown_of(snap, path)
    is_passed_over = not parsed.regions and content.is_legible and "`" in content.text
    return parse_markdown(content.text) if is_passed_over else parsed


@query
def mentions_in(snap: Snapshot, path: str) -> Mentions:
    return find_mentions(snap.read(path).text, markdown_with_spans(snap, path))


def resolve(snap: Snapshot, path: str, bases: tuple[str, ...], mention: PathMention) -> Resolved | None:
    """The file or folder that a mention in `path` names. `bases` are those of its `InstructionFile`."""
    found = candidates(snap, path, bases, mention)
    return next((each for each in found if _exists(snap, each.target)), None)


def listed_part(snap: Snapshot, path: str) -> str:
    """As much of a path as the listings hold. Unlike `entry`, it is quick for names that are not there."""
    part = snap.root
    for name in paths.segments(path, part) if paths.is_within(path, part) else ():
        if name not in snap.names(part):
            break
        part = paths.child(part, name)
    return part


def _exists(snap: Snapshot, path: str) -> bool:
    may_exist = not paths.is_within(path, snap.root) or listed_part(snap, path) == path
    return may_exist and snap.entry(path).kind not in ABSENT


def candidates(snap: Snapshot, path: str, bases: tuple[str, ...], mention: PathMention) -> Iterator[Resolved]:
    """All that a mention could name, the likeliest first. A leading `/` is the repository's root."""
    if mention.name.startswith("/"):
        yield Resolved(snap.root, paths.resolve(snap.root, mention.name.lstrip("/")))
        return
    for base in folders_meant(snap, path, bases, mention.span.start, mention.folder):
        yield Resolved(base, paths.resolve(base, mention.name))


def folders_meant(snap: Snapshot, path: str, bases: tuple[str, ...], at: int, moved_to: str) -> Iterator[str]:
    """The folders from which the text at an offset may speak, after a `cd` to `moved_to` if there is one."""
    own = own_folders(snap, path, bases)
    if moved_to:
        # In a list of commands, each `cd` may start from the top again.
        steps = moved_to.split("/")[-_MOST_FOLDERS:]
        ways = ("/".join(steps[first:]) for first in range(len(steps)))
        yield from dict.fromkeys(paths.resolve(base, way) for way in ways if way for base in own)
    yield from own
    yield from (each for each in _folders_discussed(snap, path, own, at) if each not in own)


@query
def own_folders(snap: Snapshot, path: str, bases: tuple[str, ...]) -> tuple[str, ...]:
    """The file's folder, those of links to it, and all above them up to the root."""
    inside = (each for each in (*bases, paths.parent(path)) if paths.is_within(each, snap.root))
    above = {folder for each in inside for folder in paths.ancestors(each, snap.root)}
    return tuple(sorted(above, key=lambda folder: (-len(folder), folder)))


def section_at(snap: Snapshot, path: str, at: int) -> Section:
    starts, sections = _sections(snap, path)
    return sections[bisect_right(starts, at) - 1]


@compared_query
def packages(snap: Snapshot) -> dict[str, tuple[str, ...]]:
    """The folders that hold a manifest, by their names and those in their `package.json`, in lower case."""
    found: dict[str, list[str]] = {}
    for folder in folders_holding(snap, _MANIFESTS):
        if folder != snap.root:
            declared = json_object(snap, paths.child(folder, "package.json")).get("name")
            for name in {os.path.basename(folder), *([declared] if isinstance(declared, str) else [])}:
                found.setdefault(name.lower(), []).append(folder)
    return {name: tuple(folders) for name, folders in found.items()}


def _folders_discussed(snap: Snapshot, path: str, own: tuple[str, ...], at: int) -> list[str]:
    """Those that the section names up to the end of this line, then those in the headings above it."""
    section, lines = section_at(snap, path, at), snap.lines(path)
    offsets, folders = _folders_named(snap, path, own, section.span)
    last = bisect_right(offsets, lines.span(lines.line_of(at)).end)
    found = folders[max(0, last - _MOST_FOLDERS) : last][::-1]
    for heading in section.headings:
        found += _folders_named(snap, path, own, heading)[1][:_MOST_FOLDERS]
    return [*dict.fromkeys(found)]


@query
def _folders_named(
    snap: Snapshot, path: str, own: tuple[str, ...], span: Span
) -> tuple[list[int], list[str]]:
    """Offsets, and the folder that each names: by its path, as a package, or by a path in that package."""
    text, offsets, folders = snap.read(path).text, list[int](), list[str]()
    for word in _WORD.finditer(text, *span):
        name = word[0].rstrip(".")
        found = [*packages(snap.shared).get(name.lower().rstrip("/"), ())]
        if "/" in name or text.endswith(("`", "cd "), 0, word.start()):
            # A folder may be named from the one before it, as in a nested list.
            targets = (paths.resolve(base, name) for base in (*own, *folders[-1:]))
            if target := next((each for each in targets if _exists(snap, each)), None):
                above = paths.ancestors(paths.parent(target), snap.root)
                found += [each for each in above if not _MANIFESTS.isdisjoint(snap.names(each))][:1]
                found += [target] * snap.is_folder(target)
        offsets += [word.start()] * len(found)
        folders += found
    return offsets, folders


@query
def _sections(snap: Snapshot, path: str) -> tuple[list[int], list[Section]]:
    text, markdown = snap.read(path).text, markdown_with_spans(snap, path)
    not_prose = (Inert.CODE_BLOCK, Inert.FRONTMATTER)
    headings = [each for each in _HEADING.finditer(text) if markdown.inert_at(each.end(1)) not in not_prose]
    starts = [0, *(each.start() for each in headings), len(text)]
    sections, open_headings = [Section(Span(0, starts[1]), ())], dict[int, Span]()
    for heading, end in zip(headings, starts[2:], strict=True):
        level = len(heading[1])
        above = {each: span for each, span in open_headings.items() if each < level}
        open_headings = {level: Span(*heading.span())} | above
        sections.append(Section(Span(heading.start(), end), tuple(open_headings.values())))
    return starts[:-1], sections
