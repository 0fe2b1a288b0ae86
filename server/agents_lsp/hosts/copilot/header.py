"""The frontmatter of a skill, a command or a subagent, in which one value of a wrong type is fatal."""

import re
from collections.abc import Mapping
from typing import Any

from agents_lsp.hosts.definitions import no_frontmatter
from agents_lsp.hosts.settings import Type, is_string_list
from agents_lsp.model.sources import Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml
from agents_lsp.syntax.lax_yaml import parse_yaml
from agents_lsp.syntax.patterns import regex

FRONTMATTER = Dialect(regex(r"---[ \t]*+\r?\n"), regex(r"^---[ \t]*+\r?$", re.M))
TEXT = Type("text", lambda value: isinstance(value, str))
TEXT_OR_LIST = Type("text or a list of texts", lambda value: isinstance(value, str) or is_string_list(value))


def read_fields(file: Source, types: Mapping[str, Type]) -> dict[Any, Any] | Skip:
    """Only a command may do without frontmatter."""
    text = file.content.text
    if not file.content.is_legible or not FRONTMATTER.body_start(text):
        is_plain = file.kind is SourceKind.COMMAND and not text.lstrip().startswith("---")
        return {} if is_plain else no_frontmatter(file)
    fields = parse_yaml(yaml_of(file))
    if isinstance(fields, InvalidYaml):
        if fields.is_too_deep:
            return Skip(file.path, Why.LIMIT, f"its frontmatter is {fields.cause}")
        remedy = "Correct the YAML, and quote any value that is prose"
        return Skip(file.path, Why.INVALID, f"its frontmatter is {fields.cause}", remedy)
    for key, wanted in types.items():
        if key in fields and not wanted.accepts(fields[key]):
            remedy = (
                "Put the value in quotes" if fields[key] and wanted.accepts("") else "Correct or remove it"
            )
            return Skip(file.path, Why.INVALID, f"its {code(key)} must be {wanted.name}", remedy)
    return fields


def yaml_of(file: Source) -> str:
    return FRONTMATTER.split(file.content.text)[0].replace("\r\n", "\n")


def body_of(file: Source) -> str:
    text = file.content.text
    return text[FRONTMATTER.body_start(text) :].strip()
