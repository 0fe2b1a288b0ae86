"""Text for the client, as Markdown or plain. Whatever is passed in stays text."""

import re
from collections.abc import Iterable, Sequence

from lsprotocol import types

from agents_lsp.syntax.display import backticks_around, printable

_ACTIVE = re.compile(r"[\\`*_\[\]<>&~|#!$@]|:(?=//)|(?<=www)\.")
_CODE = re.compile(r"`([^`]+)`")
_LINE_END = re.compile(r"\r\n?|\n")


class Markup:
    def __init__(self, formats: Sequence[types.MarkupKind] | None) -> None:
        """`formats` is what the client can show, best first."""
        self._kind = formats[0] if formats else types.MarkupKind.PlainText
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
        text = "\n".join(map(printable, _LINE_END.split(text)))
        fence = backticks_around(text, 3)
        self._blocks.append(f"{fence}{language}\n{text}\n{fence}" if self._is_markdown else text)

    def _inline(self, text: str) -> str:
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
        text = printable(text)
        if not self._is_markdown:
            return text
        run, padding = backticks_around(text, 1), " " if "`" in text else ""
        return f"{run}{padding}{text}{padding}{run}"
