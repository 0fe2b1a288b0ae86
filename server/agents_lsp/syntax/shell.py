"""Shell text as commands and words, as far as examples in a document need it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex

_TOKEN = regex(
    r"""
    (?P<skip>\\\r?\n|\#[^\r\n]*)
    |(?P<heredoc><<-?[ ]?['"]?(?P<mark>[A-Za-z_]\w*)['"]?)
    |(?P<redirect>[0-9&]?>>?(?:&[0-9])?)
    |(?P<end>&&?|\|\|?|[;()\r\n])
    |(?P<word>(?:"[^"\r\n]{0,1024}"|'[^'\r\n]{0,1024}'|<[\w ./-]{1,80}>|\\[^\r\n]|[^\s;&|()>])+)
    """,
    re.X,
)
_PREFIX = regex(r"[$%>❯!]|\w+=.*|sudo|time|env|exec|corepack|if|then|do|else")


class Word(NamedTuple):
    text: str
    """Without the quotes around it."""
    start: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.text))


class Command(NamedTuple):
    words: tuple[Word, ...]
    """The program first. A prompt, variables and the targets of `>` are left out."""
    folder: str
    """Where an earlier `cd` has led, as it is written."""


def commands_in(text: str, span: Span) -> Iterator[Command]:
    folder, outer = "", list[str]()
    for words, ending in _split(text, span):
        if words:
            yield Command(words, folder)
            if words[0].text in ("cd", "pushd"):
                target = words[1].text if words[1:] else "~"
                folder = f"{folder}/{target}" if folder and target[:1] not in "/~$" else target
        if ending == "(":
            outer.append(folder)
        elif ending == ")" and outer:
            folder = outer.pop()


def _split(text: str, span: Span) -> Iterator[tuple[tuple[Word, ...], str]]:
    words: list[Word] = []
    at, is_target, heredoc = span.start, False, ""
    while token := _TOKEN.search(text, at, span.end):
        at = token.end()
        if word := token["word"]:
            if not is_target and (words or not _PREFIX.fullmatch(word)):
                is_quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "\"'"
                words.append(Word(word[1:-1], token.start() + 1) if is_quoted else Word(word, token.start()))
            is_target = False
        elif token["redirect"]:
            is_target = bool(words) and not token[0][-1].isdigit()
        elif token["heredoc"]:
            heredoc = token["mark"]
        elif token["end"]:
            yield tuple(words), token[0]
            words, is_target = [], False
            if heredoc and token[0] in "\r\n":
                closing = re.compile(rf"^[ \t>]*{heredoc}\b", re.M).search(text, at, span.end)
                at, heredoc = closing.end() if closing else span.end, ""
    yield tuple(words), ""
