"""The frontmatter of a definition: what Claude Code reads in it, and what it misses."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agents_lsp.hosts.claude.frontmatter import read_fields, split
from agents_lsp.model.sources import Flaw, Loss, Skip, Source, Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.frontmatter import CR_LINE_ENDS, USE_LF, InvalidYaml, has_cr_line_ends
from agents_lsp.syntax.patterns import regex

MOST_BYTES = 1_000_000
# What an author takes for frontmatter, even below a title or a comment.
_MEANT = regex(r"(?P<above>(?:\s++|#[^\n]*+|<!--(?s:.*?)-->)*+)-{3,}+[^\S\n]*+\n")
_CLOSING = regex(r"^---[^\S\n]*+$", re.M)
_KEY = regex(r"^[ \t]*+([\w-]++):", re.M)
_HASH_IN_DESCRIPTION = regex(r"^description:[ \t]++(?![\"'|>#])([^\n]*?\S)[ \t]++(#[^\s#]\S*+)", re.M)


class Problem(NamedTuple):
    reason: str
    """Worded like `Skip.reason`."""
    remedy: str


class Header(NamedTuple):
    fields: dict[Any, Any]
    body_start: int = 0
    problem: Problem | None = None
    """Why some keys are not read as they were written."""
    lost: tuple[str, ...] = ()
    """Those keys."""
    is_past_limit: bool = False
    """The problem is ours, and Claude Code may read it."""

    def text(self, key: str) -> str:
        """A value that is no list or map, as JavaScript spells it."""
        return _scalar(self.fields.get(key))

    def joined(self, key: str) -> str:
        value = self.fields.get(key)
        return ",".join(map(_scalar, value)) if isinstance(value, list) else _scalar(value)

    def is_on(self, key: str) -> bool:
        return self.text(key).strip().lower() in ("true", "yes", "on", "1")

    def names(self, key: str) -> list[str]:
        """Commas and spaces separate them, but not in brackets."""
        value = self.fields.get(key)
        items = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
        return [name for item in items for name in re.findall(r"(?:[^\s,(]++|\([^)]*+\)?)++", item)]


def read_header(file: Source) -> Header | Skip:
    if file.content.size > MOST_BYTES:
        return Skip(file.path, Why.TOO_LARGE, f"it skips files over {MOST_BYTES:,} bytes", "Split the file")
    header = parse_header(file.content.text)
    if header.problem and header.is_past_limit:
        return Skip(file.path, Why.LIMIT, header.problem.reason)
    return header


def parse_header(text: str) -> Header:
    source, body_start = split(text)
    fields = read_fields(source) if source else {}
    if isinstance(fields, InvalidYaml) and fields.is_too_deep:
        return Header({}, body_start, Problem(f"its frontmatter is {fields.cause}", ""), is_past_limit=True)
    return Header(fields if isinstance(fields, dict) else {}, body_start, *_misread(text, source, fields))


def lost_keys(header: Header, that_matter: tuple[str, ...]) -> Iterator[Flaw]:
    """One flaw for one cause, however many keys it takes with it."""
    lost = [key for key in that_matter if key in header.lost]
    if header.problem and lost:
        loss = Loss.DESCRIPTION if lost[0] == "description" else Loss.KEYS
        yield Flaw(loss, f"it loses {listed([*map(code, lost)])}, as {header.problem.reason}", lost[0])


def cut_at_hash(text: str, header: Header) -> Iterator[Flaw]:
    """A `#` with a space after it may well be meant as a comment."""
    cut = _HASH_IN_DESCRIPTION.search(text, 0, header.body_start)
    if cut and header.text("description") == cut[1]:
        reason = f"it takes {code(cut[2])} for the start of a comment, and cuts the description there"
        yield Flaw(Loss.DESCRIPTION, reason, "description")


def _misread(
    text: str, source: str, fields: dict[Any, Any] | InvalidYaml
) -> tuple[Problem | None, tuple[str, ...]]:
    if text.startswith("---") and has_cr_line_ends(text) and not fields:
        meant = text.replace("\r", "\n")
        return Problem(CR_LINE_ENDS, USE_LF), tuple(_KEY.findall(split(meant)[0]))
    opening = _MEANT.match(text)
    if not opening:
        return None, ()
    closing = _CLOSING.search(text, opening.end())
    meant = text[opening.end() : closing.start()] if closing else text[opening.end() :].partition("\n\n")[0]
    keys = tuple(_KEY.findall(meant))
    if opening["above"]:
        problem = Problem(
            "the frontmatter does not start on the first line", "Move it to the top of the file"
        )
        return (problem, keys) if closing and _KEY.match(meant.lstrip()) else (None, ())
    if not split(text)[1]:
        if closing:
            return Problem("the frontmatter opens with more than three dashes", "Open it with `---`"), keys
        return Problem("the frontmatter is never closed", "Close it with a line of `---`"), keys
    if closing and "---" in meant and isinstance(whole := read_fields(meant), dict):
        read = fields if isinstance(fields, dict) else {}
        problem = Problem("a `---` inside the frontmatter ends it", "Remove those dashes")
        return problem, tuple(key for key in whole if whole[key] != read.get(key))
    if isinstance(fields, InvalidYaml):
        remedy = "Put each value in quotes, or in an indented block after `|`"
        is_crlf_to_blame = "\r" in source and isinstance(read_fields(source.replace("\r\n", "\n")), dict)
        line_ends = ", which it forgives only with LF line ends" if is_crlf_to_blame else ""
        return Problem(f"the frontmatter is {fields.cause}{line_ends}", remedy), keys
    if not fields and _KEY.search(source):
        return Problem("the frontmatter is no map of keys", "Write each line as `key: value`"), keys
    return None, ()


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value).removesuffix(".0")
    return value if isinstance(value, str) else ""
