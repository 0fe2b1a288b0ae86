"""Frontmatter as Gemini CLI reads it, in skills and subagents alike."""

import re

from agents_lsp.hosts.gemini.system_prompt import single_spaced
from agents_lsp.model.sources import Skip, Source, Why
from agents_lsp.syntax.frontmatter import Dialect
from agents_lsp.syntax.lines import JS_SPACE
from agents_lsp.syntax.patterns import regex

DIALECT = Dialect(regex(r"---[ \t]*\r?\n"), regex(r"\r?\n---[ \t]*(?:\r?\n|\Z)"))


def invalid(file: Source, reason: str, remedy: str) -> Skip:
    return Skip(file.path, Why.INVALID, reason, remedy, kind=file.kind)


def frontmatter_of(file: Source) -> str | Skip:
    text, fault = file.content.text, file.content.fault
    yaml, body_start = DIALECT.split(text)
    if body_start:
        return yaml.replace("\r\n", "\n")
    if fault and not file.content.is_legible:
        return invalid(file, f"it is {fault.cause}", fault.remedy)
    if DIALECT.opening.match(text):
        reason = "its frontmatter is empty, or no `---` line closes it"
        return invalid(file, reason, "Put `name` and `description` between two lines of just `---`")
    if re.search(r"^[ \t]*---[ \t]*\r?\n(?:name|description):", text, re.M):
        reason = "its frontmatter does not start at the very top of the file"
        return invalid(file, reason, "Remove all that stands before the first `---`")
    return invalid(
        file,
        "it has no frontmatter" if text.strip() else "it is empty",
        "Start it with `name` and `description` between `---` lines",
    )


def body_start(text: str) -> int:
    """Past the frontmatter and the white space after it."""
    return len(text) - len(text[DIALECT.body_start(text) :].lstrip(JS_SPACE))


def body(source: Source) -> str:
    text = source.content.text
    return text[body_start(text) : source.cut.offset if source.cut else None].rstrip(JS_SPACE)


def listing(element: str, **fields: str) -> str:
    """Nothing is escaped."""
    lines = (f"    <{tag}>{text}</{tag}>\n" for tag, text in fields.items())
    return single_spaced(f"  <{element}>\n{''.join(lines)}  </{element}>")
