"""Prompt templates, which Pi sends in place of `/name` with the arguments filled in."""

import os
import re

from agents_lsp.hosts.base import NO_EXPANSION_HERE, Added
from agents_lsp.hosts.definitions import with_text
from agents_lsp.hosts.pi.frontmatter import body, read_header
from agents_lsp.model.sources import OnInvoke, Skip, Source
from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex

# A quote opens only at the start of an argument, and only if it is closed.
_ARGUMENT = regex(r"""(?:(["'])((?:\\\1|(?!\1).)*+)\1|(?=\S))(\S*)""", re.S)
_WHICH = r"[0-9]+|ARGUMENTS|@"
_PLACEHOLDER = regex(
    rf"\$(?:(?P<plain>{_WHICH})"
    rf"|\{{(?P<optional>{_WHICH}):-(?P<default>[^}}]{{0,2000}}+)\}}"
    r"|\{@:(?P<first>[0-9]+)(?::(?P<count>[0-9]+))?\})"
)


def parse_template(file: Source) -> Source | Skip:
    """The model is not told of a template, so its frontmatter matters only if it is not YAML."""
    if isinstance(header := read_header(file), Skip):
        return header
    name = os.path.basename(file.path).removesuffix(".md")
    return file._replace(trigger=OnInvoke(name), unfollowed=NO_EXPANSION_HERE, prepare=_without_arguments)


def invoke_template(template: Source, arguments: str) -> Added:
    text = body(template)
    is_lost = bool(arguments.strip()) and not _PLACEHOLDER.search(text)
    note = f"Pi drops the arguments, as {code(template.name)} has no placeholder such as `$ARGUMENTS`."
    return Added([with_text(template, filled(text, arguments))], notes=[note] * is_lost)


def filled(text: str, arguments: str) -> str:
    words = [
        quoted.replace(f"\\{quote}", quote) + rest for quote, quoted, rest in _ARGUMENT.findall(arguments)
    ]

    def value(match: re.Match[str]) -> str:
        if match["first"]:
            rest = words[max(_number(match["first"]) - 1, 0) :]
            return " ".join(rest[: _number(match["count"])] if match["count"] else rest)
        which = match["plain"] or match["optional"]
        chosen = words[: _number(which)][_number(which) - 1 :] if which.isdigit() else words
        return " ".join(chosen) or match["default"] or ""

    return _PLACEHOLDER.sub(value, text)


def _number(digits: str) -> int:
    """Nobody types a billion arguments, and `int` refuses thousands of digits."""
    return int(digits.lstrip("0")[:10] or 0)


def _without_arguments(template: Source) -> str:
    return filled(body(template), "")
