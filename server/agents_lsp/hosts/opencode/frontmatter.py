"""Frontmatter as OpenCode reads it, in skills, commands and agents alike."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from agents_lsp.model.sources import Skip, Source, Why
from agents_lsp.syntax.frontmatter import InvalidYaml, parse_js_yaml
from agents_lsp.syntax.lines import JS_SPACE
from agents_lsp.syntax.patterns import regex

# Any line that starts with three dashes closes it, and so does the end of the file.
_FRONTMATTER = regex(r"---(?!-)[^\S\n]*(?:ya?ml)?(?=\s*\n)(.*?)(?:\n---\r?\n?|\Z)", re.S)
_CLOSED = regex(r"---\r?\n(.*?)\r?\n---", re.S)
_VALUE_WITH_COLON = regex(r"""^([A-Za-z_]\w*)[ \t]*:[ \t]*+((?!["'])[^\r\n:]*:[^\r\n]*)""", re.M | re.A)
_MEND = "Correct the YAML, and quote any value that is prose"


class Header(NamedTuple):
    fields: Mapping[Any, Any] = {}
    body_start: int = 0
    yaml: str = ""
    """As it was parsed."""
    fault: str | None = None
    """Why all of the file is taken for the body, worded like `Skip.reason`."""

    def body(self, source: Source) -> str:
        return source.content.text[self.body_start :].strip(JS_SPACE)


def read_header(file: Source) -> Header | Skip:
    """After an error it tries once more, with each unquoted value that holds a colon taken as text."""
    found = _FRONTMATTER.match(file.content.text)
    if not found:
        return Header()
    yaml = found[1].replace("\r\n", "\n").removesuffix("\r")
    if not isinstance(fields := parse_js_yaml(yaml), InvalidYaml):
        return Header(fields, found.end(), yaml)
    if fields.is_too_deep:
        return Skip(file.path, Why.LIMIT, f"its frontmatter is {fields.cause}", kind=file.kind)
    closed = None if file.content.bom else _CLOSED.match(file.content.text)
    mended = _VALUE_WITH_COLON.sub(lambda match: f"{match[1]}: |-\n  {match[2].strip()}", yaml)
    # A text that it has tried already comes back from a cache, unparsed.
    if not closed or (mended == yaml and "\r\n" not in closed[1]):
        return Header(fault=f"its frontmatter is {fields.cause}")
    if isinstance(fields := parse_js_yaml(mended), InvalidYaml):
        return invalid(file, f"its frontmatter is {fields.cause}")
    return Header(fields, found.end(), mended)


def invalid(file: Source, reason: str, remedy: str = _MEND) -> Skip:
    return Skip(file.path, Why.INVALID, reason, remedy, kind=file.kind)
