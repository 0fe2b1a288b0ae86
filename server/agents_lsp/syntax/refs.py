"""The `@` tokens that an author may have meant as refs, each with the names it could stand for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.syntax.markdown import Markdown
from agents_lsp.syntax.patterns import regex

LONGEST_NAME = 1024
"""Longer tokens name no file, and the cap keeps the scan linear."""

_OPENERS = frozenset("([{<>|*“‘«（「『【《〈［")
_OPENERS_AT_WORD_START = "\"'_~"
_TRAILING = ".,:;!?)]}>\"'*_~|\\…”’»"
_MAX_TRAILING = 12
_PLAIN = regex(rf"[A-Za-z0-9./_-]{{1,{LONGEST_NAME}}}+(?<=[A-Za-z0-9/])(?!\S)")
"""The usual token, which can stand for only one name."""
_WORD = regex(rf"(?:\\ (?=\S)|\S){{1,{LONGEST_NAME}}}")
_QUOTED = regex(rf"""(["'])(?=\S)([^\r\n]{{1,{LONGEST_NAME}}}?)(?:(\1)|(?=[\r\n])|\Z)""")
_NAME_END = regex(
    r"\][(\[]|[。，、；：！？）」』】》〉］（—–|]|<(?:!--|/|br\b)"
    # Text that directly follows an extension: markup, a line number, a possessive, unspaced prose.
    r"|(?<=[A-Za-z0-9])(?:[`*]|['’]s\b|:L?\d|[,;]@)"
    r"|(?:(?<=\.md)|(?<=\.md[xc])|(?<=\.txt))[^\x00-\x20A-Za-z0-9./_\\-]"
)
_ESCAPE = regex(r"\\([ _*\[\]()#])")
_PLACEHOLDER = regex(r"[<>{}\[\]*$…]|\.\.\.|%\w+%|YYYY|\bpath/to/")
_EXTENSION = regex(r"[^/]\.([A-Za-z][A-Za-z0-9]{0,9})\Z")
_NEXT_WORD = regex(r" [^\s@]{1,255}")
_MAX_SPACES = 8


class Name(NamedTuple):
    text: str
    end: int
    """Where this name ends in the source, after any closing quote."""


class Token(NamedTuple):
    start: int
    """The offset of the `@`."""
    names: tuple[Name, ...]
    """The file names that it could mean: the literal one first, the most trimmed one last."""
    quoted: bool = False


def find_tokens(text: str, markdown: Markdown) -> Iterator[Token]:
    at = text.find("@")
    while at >= 0:
        following = at + 1
        if opens_ref(text, at) and not markdown.inert_at(at) and (token := _token(text, at)):
            yield token
            # Starting over inside an overlong word would read it again for each `@` in it.
            is_overlong = token.names[0].end - at > LONGEST_NAME
            following = token.names[0 if is_overlong else -1].end
        at = text.find("@", following)


def opens_ref(text: str, at: int) -> bool:
    """Whether the `@` follows a line start, white space, opening punctuation or emphasis."""
    if at == 0 or text[at - 1].isspace():
        return True
    if text[at - 1] in _OPENERS_AT_WORD_START:
        return not text[max(0, at - 4) : at].rstrip(_OPENERS_AT_WORD_START)[-1:].isalnum()
    return text[at - 1] in _OPENERS and not text.endswith("](", 0, at)


def names_with_spaces(text: str, token: Token) -> Iterator[Name]:
    """Candidate names that include the following words and end in a file extension."""
    start, end = token.start + 1, token.names[0].end
    for _ in range(_MAX_SPACES):
        word = _NEXT_WORD.match(text, end)
        if not word:
            return
        end = word.end()
        if "." in word[0]:
            yield from (name for name in _candidate_names(text, start, end) if extension_of(name.text))


def is_placeholder(name: str) -> bool:
    return _PLACEHOLDER.search(name) is not None


def extension_of(name: str) -> str:
    """A name's extension, in lower case and without the dot. Empty for a version number or a dot file."""
    match = _EXTENSION.search(name, max(0, len(name) - 12))
    return match[1].lower() if match else ""


def _token(text: str, at: int) -> Token | None:
    if plain := _PLAIN.match(text, at + 1):
        return Token(at, (Name(plain[0], plain.end()),))
    quoted = _QUOTED.match(text, at + 1)
    if quoted and text[at - 1 : at] != quoted[1]:
        return Token(at, (Name(quoted[2], quoted.end()),), quoted=quoted[3] == '"')
    word = _WORD.match(text, at + 1)
    return Token(at, _candidate_names(text, at + 1, word.end())) if word else None


def _candidate_names(text: str, start: int, end: int) -> tuple[Name, ...]:
    ends = [end, *_trimmed_ends(text, start, end)]
    word = text[start : ends[-1]]
    # A `#` before the last slash belongs to a folder's name.
    fragment = word.find("#", word.rfind("/") + 1)
    suffix = _NAME_END.search(word)
    for cut in sorted({fragment, suffix.start() if suffix else -1}, reverse=True):
        if cut > 0 and start + cut < ends[-1]:
            ends += [start + cut, *_trimmed_ends(text, start, start + cut)]
    if "\\" not in word:
        return tuple([Name(text[start:end], end) for end in ends])
    return tuple([Name(_ESCAPE.sub(r"\1", text[start:end]), end) for end in ends])


def _trimmed_ends(text: str, start: int, end: int) -> list[int]:
    ends: list[int] = []
    while end - 1 > start and text[end - 1] in _TRAILING and len(ends) < _MAX_TRAILING:
        if text[end - 1] in ".*>]}" and _ends_in_path_syntax(text, start, end):
            break
        end -= 1
        ends.append(end)
    return ends


def _ends_in_path_syntax(text: str, start: int, end: int) -> bool:
    """Whether the last marks are a segment of their own, as in `docs/*`, `docs/...` and `../..`."""
    _, slash, last = text[start:end].rpartition("/")
    if not slash:
        return False
    if last in ("*", "**", "\\*"):
        line = text[max(0, start - LONGEST_NAME) : start].rpartition("\n")[2]
        return not re.search(r"\*\S", line)
    return last in ("..", "...") or last[0] + last[-1] in ("<>", "[]", "{}")
