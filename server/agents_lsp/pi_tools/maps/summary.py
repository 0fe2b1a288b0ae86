"""Summarise a file by its first heading or its leading comment."""

import os
import re
from collections.abc import Iterator

from agents_lsp.syntax.display import printable
from agents_lsp.syntax.markdown import parse_markdown

_MAX_LENGTH = 120
_SEARCHED_CHARS = 8192
_MARKDOWN = (".md", ".mdx", ".mdc", ".markdown")
_UNDERLINED = (".rst", ".txt")
_HASH_IS_CODE = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm", ".cs", ".css", ".scss", ".swift")

_UNDERLINED_HEADING = r"^(\w.*)\n(?:={3,}|-{3,})[ \t]*$"
_HEADING = re.compile(rf"^ {{0,3}}#{{1,6}}[ \t]+(\S.*)|{_UNDERLINED_HEADING}", re.M)
_PREAMBLE = re.compile(r"""#!.*|<\?php|<\?xml.*|(?i:<!doctype)[^>]*>|---$|["']use \w+["'];?""", re.M)
_BLOCK = re.compile(
    r'''/\*[*!]?(.*?)(?:\*/|\Z) | <!--(.*?)(?:-->|\Z) | \(\*(.*?)\*\) | \{-(.*?)-\} | --\[\[(.*?)\]\]
      | [ru]?"""(.*?)(?:"""|\Z) | [ru]?\'\'\'(.*?)\'\'\' ''',
    re.S | re.X,
)
_LINES = re.compile(r"(?:[ \t]*(?://|--|;|%|#(?!\[)).*\n?)+")
_LINE_MARKS = re.compile(r"^[ \t]*(?://[/!]?|--+|;+|%+|#+)", re.M)
_LICENCE = re.compile(r"copyright\b|©|SPDX-|@license|licen[sc]ed (?:to|under)|all rights reserved", re.I)
_PRAGMA = re.compile(
    r"-\*-|(?:en)?coding[:=]|vim?:|eslint|prettier-|biome-|@ts-|@flow|<reference|go:build|\+build|noqa"
    r"|(?:pylint|mypy|ruff|flake8|pyright|type|fmt|frozen_string_literal):|shellcheck |syntax=|:schema "
)


def summary_of(name: str, text: str) -> str:
    """A one-line summary, or "" if the file has no heading or leading comment."""
    head, suffix = re.sub(r"\r\n?", "\n", text[:_SEARCHED_CHARS]), os.path.splitext(name)[1].lower()
    if suffix in _MARKDOWN:
        found = _first_heading(head)
    elif suffix in _UNDERLINED and (heading := re.search(_UNDERLINED_HEADING, head, re.M)):
        found = heading[1]
    else:
        found = next(_comment_lines(head, hash_is_code=suffix in _HASH_IS_CODE), "")
    line = printable(" ".join(found.split()))
    return line if len(line) <= _MAX_LENGTH else line[: _MAX_LENGTH - 1] + "…"


def _first_heading(text: str) -> str:
    markdown = parse_markdown(text)
    for match in _HEADING.finditer(text):
        if not markdown.inert_at(match.start()):
            return re.sub(r"[ \t]#+\Z", "", (match[1] or match[2]).rstrip())
    return ""


def _comment_lines(text: str, *, hash_is_code: bool) -> Iterator[str]:
    """The lines of the comments before the first code, without licences and pragmas."""
    while text := text.lstrip():
        if match := _PREAMBLE.match(text):
            comment = ""
        elif match := _BLOCK.match(text):
            comment = match[match.lastindex or 0]
        elif not (hash_is_code and text[0] == "#") and (match := _LINES.match(text)):
            comment = _LINE_MARKS.sub("", match[0])
        else:
            return
        text = text[match.end() :]
        for line in comment.split("\n"):
            line = line.strip(" \t*=-#/")
            if _LICENCE.search(line):
                break
            if any(map(str.isalpha, line)) and not _PRAGMA.match(line):
                yield line
