"""Markdown for a pull request comment. There, users' text appears only as code."""

import html
import os
import re
from collections.abc import Callable, Iterable

from agents_lsp.syntax.display import backticks_around, plural, printable
from agents_lsp.syntax.redaction import redact

# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and a pipeline may add a line.
COMMENT_BYTES = 65_000
_FOLDED_BYTES = 6_000
_LONGEST_LINE = 2_000
_LONGEST_NAME = 300
_BACKTICK_RUN = 30


def folded(title: str, lines: Iterable[str], noun: str) -> str:
    """Plain lines behind a title that opens on a click. Nothing if there are none."""
    kept, more = fitting([clip(short_runs(printable(redact(line)))) for line in lines], _FOLDED_BYTES)
    kept += [f"... and {plural(more, f'more {noun}')}"] if more else []
    return f"\n<details><summary>{title}</summary>\n\n{block(kept, 'text')}\n</details>\n" if kept else ""


def without_folders(names: dict[str, str]) -> Callable[[str], str]:
    """Prompts hold absolute paths, some of them escaped for XML or for a message."""
    spellings: dict[str, str] = {}
    for folder, name in names.items():
        if os.path.dirname(folder) != folder:
            for plain in (folder, folder.replace(os.sep, "/")):
                xml = html.escape(plain)
                escaped = (xml, xml.replace("&#x27;", "&apos;"), html.escape(plain, quote=False))
                spellings |= dict.fromkeys((plain, printable(plain), *escaped), name)
    if not spellings:
        return str
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])(?:{choices})(?![\w-])")
    return lambda text: pattern.sub(lambda match: spellings[match[0]], text)


def fitting(lines: list[str], room: int) -> tuple[list[str], int]:
    """The first lines that fit, and the number of the rest."""
    for count, line in enumerate(lines):
        room -= size(line) + 1
        if room < 0:
            return lines[:count], len(lines) - count
    return lines, 0


def size(text: str) -> int:
    return len(text.encode())


def clip(line: str, longest: int = _LONGEST_LINE) -> str:
    return line if len(line) <= longest else line[: longest - 1] + "…"


def cell(text: str) -> str:
    # Renderers disagree on whether a backslash before an escaped bar undoes the escape.
    return as_code(text).replace("\\|", "\\\\x7c").replace("|", "\\|")


def as_code(text: str) -> str:
    text = clip(short_runs(printable(text)), _LONGEST_NAME)
    run, padding = backticks_around(text, 1), " " if "`" in text else ""
    return f"{run}{padding}{text}{padding}{run}"


def short_runs(line: str) -> str:
    """Renderers cap the length of a fence, so a very long run of backticks is broken by escapes."""
    return line.replace("`" * _BACKTICK_RUN, "\\x60" + "`" * (_BACKTICK_RUN - 1))


def block(lines: Iterable[str], language: str) -> str:
    text = "\n".join(lines)
    fence = backticks_around(text, 3)
    return f"{fence}{language}\n{text}\n{fence}\n"
