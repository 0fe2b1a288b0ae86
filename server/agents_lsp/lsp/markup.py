"""Text and file previews for the client, as Markdown or plain. Whatever is passed in stays text."""

import os
import re
from collections.abc import Iterable, Sequence

from lsprotocol import types

from agents_lsp.analysis.cost import RefCost
from agents_lsp.hosts.base import Host
from agents_lsp.syntax.display import backticks_around, plural, printable, size_of
from agents_lsp.syntax.redaction import redact
from agents_lsp.syntax.refs import extension_of
from agents_lsp.workspace import paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.secrets import shown_text

_ACTIVE = re.compile(r"[\\`*_\[\]<>&~|#!$@]|:(?=//)|(?<=www)\.")
_CODE = re.compile(r"`([^`]+)`")
_LINE_END = re.compile(r"\r\n?|\n")
_CHARACTERS_A_LINE = 100
_LOOK_AHEAD = 4000


class Markup:
    def __init__(self, formats: Sequence[types.MarkupKind] | None) -> None:
        """`formats` is what the client can show, best first."""
        known = (each for each in formats or () if isinstance(each, types.MarkupKind))
        self._kind = next(known, types.MarkupKind.PlainText)
        self._is_markdown = self._kind == types.MarkupKind.Markdown
        self._blocks: list[str] = []

    def content(self) -> types.MarkupContent:
        return types.MarkupContent(self._kind, "\n\n".join(self._blocks))

    def title(self, name: str, rest: str) -> None:
        self._blocks.append(f"{self._code(name)} {self._inline(rest)}")

    def paragraph(self, text: str) -> None:
        """As in all our messages, names stand between backticks."""
        self._blocks.append(self._inline(text))

    def items(self, texts: Iterable[str], *, numbered: bool = False) -> None:
        lines = [
            f"{f'{number}.' if numbered else '-'} {self._inline(text)}"
            for number, text in enumerate(texts, 1)
        ]
        if lines:
            self._blocks.append("\n".join(lines))

    def verbatim(self, text: str, language: str = "") -> None:
        text = "\n".join(map(printable, _LINE_END.split(redact(text))))
        fence = backticks_around(text, 3)
        self._blocks.append(f"{fence}{language}\n{text}\n{fence}" if self._is_markdown else text)

    def _inline(self, text: str) -> str:
        text = redact(text)
        if not self._is_markdown:
            return printable(text)
        pieces = _CODE.split(printable(text))
        # Two code spans that touch would read as one run of backticks.
        return "".join(
            self._code(piece)
            if index % 2
            else _ACTIVE.sub(r"\\\g<0>", piece) or " " * (0 < index < len(pieces) - 1)
            for index, piece in enumerate(pieces)
        )

    def _code(self, text: str) -> str:
        text = printable(redact(text))
        if not self._is_markdown:
            return text
        run, padding = backticks_around(text, 1), " " if "`" in text else ""
        return f"{run}{padding}{text}{padding}{run}"


def short_tokens(count: int) -> str:
    return f"~{plural(count, 'token')}"


def only_elsewhere(lead: Host, costs: Sequence[RefCost], words: str = "not loaded") -> str:
    """For a ref that the leading host leaves out, so that nobody takes the others' tokens for its own."""
    figures = ", ".join(f"{cost.host.title}: ~{cost.tokens:,}" for cost in costs if cost.host)
    return f"{words} by {lead.title} ({figures})"


def measure(cost: RefCost, *, with_tokens: bool = True) -> str:
    contents = [source.content for source in cost.sources]
    unread = sum(not content.was_read for content in contents)
    if unread == len(contents):
        return "not read"
    words = size_of(sum(content.size for content in contents))
    if with_tokens:
        words += f" · about {in_tokens(cost)}"
    if with_tokens and (closer := cost.cjk_tokens):
        words += f" · closer to {closer:,}, as it is Chinese, Japanese or Korean"
    return words + (f" ({plural(unread, 'file')} not read)" if unread else "")


def in_tokens(cost: RefCost) -> str:
    return plural(cost.tokens, "token") + (
        f", {cost.with_imports:,} with its imports" if cost.imported else ""
    )


def show_text(page: Markup, path: str, content: Content, most_lines: int) -> None:
    if content.fault:
        page.paragraph(f"The file is {content.fault.cause}.")
    if not content.is_legible:
        return
    text = content.text.rstrip("\r\n")
    if not text:
        page.paragraph("The file is empty.")
        return
    shown = _first_lines(text, most_lines)
    # A credential that the end of the preview cuts in two is known only by its whole line.
    safe = shown_text(path, text[: len(shown) + _LOOK_AHEAD])
    page.verbatim(
        _first_lines(safe, most_lines),
        "markdown" if paths.is_markdown(path) else extension_of(os.path.basename(path)),
    )
    if rest := text[len(shown) :]:
        lines = rest.count("\n")
        amount = plural(lines, "more line") if lines else plural(len(rest), "more character")
        page.paragraph(f"… and {amount} ({size_of(len(rest.encode(errors='replace')))}) not shown.")


def _first_lines(text: str, count: int) -> str:
    return "\n".join(text[: count * _CHARACTERS_A_LINE].split("\n")[:count]).removesuffix("\r")
