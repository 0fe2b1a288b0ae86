"""Users' text and numbers, as they appear in messages."""

import re
from collections.abc import Iterable, Sequence

from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import redact

_UNPRINTABLE = regex("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_QUOTE_LENGTH = 120
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


def xml_escaped(text: str) -> str:
    return text.translate(_XML_ESCAPES)


def printable(text: str) -> str:
    """Escape control characters and undecodable bytes, giving one line that is safe for a terminal."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.removesuffix("\r")) for line in text.split("\n"))


def terminal_width(text: str) -> int:
    """The width of a text in terminal cells."""
    if text.isascii():
        return len(text)
    import unicodedata

    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def code(text: str) -> str:
    # Once it is shortened, a credential may no longer look like one.
    return f"`{printable(shortened(redact(text)))}`"


def shortened(text: str) -> str:
    if len(text) <= _MAX_QUOTE_LENGTH:
        return text
    return f"{text[: _MAX_QUOTE_LENGTH // 2]}…{text[-_MAX_QUOTE_LENGTH // 2 :]}"


def backticks_around(text: str, shortest: int) -> str:
    """A Markdown code delimiter that is longer than any run of backticks in `text`."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def size_of(byte_count: int) -> str:
    if byte_count < 1024:
        return plural(byte_count, "byte")
    return f"{byte_count / 1024:.1f} KiB" if byte_count < 1024**2 else f"{byte_count / 1024**2:.1f} MiB"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is a likely typo of: one edit away, or two in a longer word."""
    max_edits, letters = 1 if len(word) < 6 else 2, set(word.lower())
    # An edit changes the length by one at most, and the set of letters by two. Most words have no
    # choice that close, which saves importing rapidfuzz.
    choices = [
        each
        for each in choices
        if abs(len(each) - len(word)) <= max_edits and len(letters ^ set(each.lower())) <= 2 * max_edits
    ]
    if not choices:
        return None
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    best = process.extractOne(
        word, sorted(choices), scorer=OSA.distance, processor=str.lower, score_cutoff=max_edits
    )
    return best[0] if best else None
