"""How Pi splits a skill or a prompt template. It forgives no fault in the YAML."""

import re
from typing import Any, NamedTuple

from agents_lsp.model.sources import Skip, Source, Why
from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml, parse_fields
from agents_lsp.syntax.patterns import regex

# Any line that starts with three dashes closes it.
_FRONTMATTER = Dialect(regex("---"), regex("\n---"))
_TAB_AFTER_KEY = regex(r"^( *+[\w-]++:)\t", re.M)


class Header(NamedTuple):
    yaml: str
    fields: dict[Any, Any]


def read_header(file: Source) -> Header | Skip | None:
    """None if the file has no frontmatter."""
    yaml, body_start = _FRONTMATTER.split(_with_line_feeds(file))
    if not body_start:
        return None
    fields = parse_fields(yaml[1:])
    if isinstance(fields, InvalidYaml) and ":\t" in yaml:
        # Our parser refuses a tab that YAML allows.
        fields = parse_fields(_TAB_AFTER_KEY.sub(r"\1 ", yaml[1:]))
    if not isinstance(fields, InvalidYaml):
        return Header(yaml[1:], fields)
    reason = f"its frontmatter is {fields.cause}"
    if fields.is_too_deep:
        return Skip(file.path, Why.LIMIT, reason)
    return Skip(file.path, Why.INVALID, reason, "Correct the YAML, and quote any value that is prose")


def body(file: Source) -> str:
    text = _with_line_feeds(file)
    start = _FRONTMATTER.body_start(text)
    return text[start:].strip() if start else text


def _with_line_feeds(file: Source) -> str:
    return file.content.text.replace("\r\n", "\n").replace("\r", "\n")
