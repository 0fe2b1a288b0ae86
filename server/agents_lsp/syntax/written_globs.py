"""The globs that an author meant by a value in frontmatter, and what a faulty glob may have meant."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.frontmatter import parse_fields
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

_QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"|'[^'\r\n]*+'"""
_BRACES = r"\{[^{}\r\n]*+(?:\{[^{}\r\n]*+\}[^{}\r\n]*+)*+\}"
_ITEM = regex(
    rf"(?<!\S)#.*|^[ \t]*-|({_QUOTED}|(?:{_BRACES}|[^\s,]| (?=[^\s#]))++)|\s",
    re.M,
)
_FLOW_LIST = regex(r"\s*\[(.*)\]\s*(?:#[^\n]*)?", re.S)
_BLOCK_SCALAR = regex(r"\s*[|>][-+]?(?=\s)")
_NO_VALUE = ("", "null", "~", "true", "false")
_LOOKS_LIKE_GLOB = regex(r"[*/]|\.\w+\Z")
_EVERYTHING = regex(r"(?:\.?/)?(?:\*\*/)*(?:\*\*?|\*\.\*)|\.?/|\.")
_LONGEST = 20_000


class Item(NamedTuple):
    span: Span
    """With its quotes."""
    globs: tuple[str, ...]


def items_in(text: str, value: Span) -> list[Item]:
    """Of a list in either style, a string with commas, or a block of lines; quoted or not."""
    start, end = value
    if end - start > _LONGEST:
        return []
    if flow := _FLOW_LIST.fullmatch(text, start, end):
        start, end = flow.span(1)
    elif block := _BLOCK_SCALAR.match(text, start, end):
        start = block.end()
    items = []
    for found in _ITEM.finditer(text, start, end):
        if written := (found[1] or "").lstrip():
            globs = tuple(each for each in _split(_value_of(written)) if each not in _NO_VALUE)
            items += [Item(Span(found.end() - len(written), found.end()), globs)] if globs else []
    return items


def _value_of(written: str) -> str:
    if written[0] not in "\"'":
        return written
    fields = parse_fields(f"key: {written}")
    return str(fields.get("key")) if isinstance(fields, dict) else written.strip("\"'")


def _split(value: str) -> Iterator[str]:
    depth = start = 0
    for mark in re.finditer(r"[{},]|\Z", value):
        depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
        if not mark[0] or (mark[0] == "," and not depth):
            yield value[start : mark.start()].strip()
            start = mark.end()


def is_everything(globs: list[str]) -> bool:
    return any(map(_EVERYTHING.fullmatch, globs)) and not any(glob.startswith("!") for glob in globs)


def looks_like_globs(globs: list[str]) -> bool:
    """As opposed to a sentence."""
    return all(" " not in glob or _LOOKS_LIKE_GLOB.search(glob) for glob in globs)


class Reading(NamedTuple):
    globs: tuple[str, ...]
    fault: str
    """Worded to follow the faulty glob."""
    certain: bool = True


def other_readings(glob: str, folder: str) -> Iterator[Reading]:
    """Each builds on the one before. `folder` is where globs start, as a path from the repository's root."""
    slips = (
        (r"\\+(?![\[\]\\])", "/", "has backslashes for slashes"),
        (r"(?<!\S)(?:\./)+", "", "starts with `./`"),
        (
            r"@?\(([^()|]*(?:\|[^()|]*)+)\)",
            lambda found: "{" + found[1].replace("|", ",") + "}",
            "has `(a|b)` for `{a,b}`",
        ),
        (r"\*\*(?=\.)", "**/*", "has a `**` that is not a whole segment"),
        (r"(?<![^/])\[((?:\.\.\.)?\w{2,})\]", r"\\[\1\\]", "has brackets, which stand for one letter"),
        (r"^(?=\.\w+\Z)", "*", "lacks a `*`"),
        (rf"^/?{re.escape(folder)}/", "", f"starts at the repository's root, and not in `{folder}`"),
    )
    for pattern, replacement, fault in slips:
        if (mended := re.sub(pattern, replacement, glob)) != glob:
            # Without a slash it would fit at any depth.
            is_freed = "/" in glob.removesuffix("/**") and "/" not in mended.removesuffix("/**").rstrip("/")
            glob = "/" + mended if is_freed else mended
            yield Reading((glob,), fault, certain=not mended.startswith("*") or replacement != "*")
    words = re.split(r"[\s;]+", glob)
    if words[1:] and all(map(_LOOKS_LIKE_GLOB.search, words)):
        yield Reading(tuple(words), "is read as one glob, as only a comma separates two")
    if re.match(r"/(?:home|Users|root|workspaces?|mnt|var|opt|tmp)/|~/|[A-Za-z]:/", glob):
        segments = glob.split("/")
        for at in range(2, min(len(segments), 10)):
            yield Reading(("/".join(segments[at:]),), "is an absolute path", certain=False)
