"""The HTML comments that Claude Code strips, and the text that is left."""

import re
from collections.abc import Iterator

from agents_lsp.hosts.claude.frontmatter import body_start
from agents_lsp.hosts.claude.markup import TOP_HTML, pieces
from agents_lsp.syntax.lines import Span

_LINE_ENDS = re.compile(r"(?:\r\n?|\n)*")
_COMMENT_START = re.compile(r"\s*<!--")


def around_comments(text: str, html: Span) -> list[Span] | None:
    """What is left of HTML without its comments. None unless it starts with a whole one."""
    start, end = html
    if not _COMMENT_START.match(text, start, end) or text.find("-->", start, end) < 0:
        return None
    left = []
    while (opening := text.find("<!--", start, end)) >= 0:
        if (closing := text.find("-->", opening + 4, end)) < 0:
            break
        left.append(Span(start, opening))
        start = closing + 3
    return [*left, Span(start, end)]


def text_as_sent(text: str) -> str:
    """Without the frontmatter, the comments that are blocks of their own, and white space at either end."""
    body = text[body_start(text) :]
    if "<!--" in body and (kept := "".join(_kept(text))) != body:
        body = kept.replace("\r\n", "\n").replace("\r", "\n")
    return body.strip().strip("\ufeff")


def _kept(text: str) -> Iterator[str]:
    at = body_start(text)
    for kind, (start, end) in pieces(text):
        if kind != TOP_HTML:
            continue
        start = at + len(text[at:start].rstrip(" "))
        yield text[at:start]
        at = start
        blank_lines = _LINE_ENDS.match(text, end)
        end = blank_lines.end() if blank_lines else end
        if left := around_comments(text, Span(start, end)):
            rest = "".join(text[slice(*span)] for span in left)
            yield rest if rest.strip() else ""
            at = end
    yield text[at:]
