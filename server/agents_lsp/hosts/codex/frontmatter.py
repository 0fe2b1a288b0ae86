"""The frontmatter of a skill as Codex reads it: as YAML, and if that fails, with prose put in quotes."""

import re
from typing import NamedTuple

from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml, parse_fields
from agents_lsp.syntax.lax_yaml import parse_yaml
from agents_lsp.syntax.patterns import regex

FRONTMATTER = Dialect(regex(r"[^\S\n]*+---[^\S\n]*+\n"), regex(r"^[^\S\n]*+---[^\S\n]*+$", re.M))
_READ_KEYS = ("name", "description", "metadata")
_ENTRY = regex(r"( *+)([^:]++:\s++)(?!#)(.+?)(\s#.*)?")


class Header(NamedTuple):
    name: str
    description: str
    """Both are on one line, and empty if the key is absent."""


def read_header(yaml: str) -> Header | InvalidYaml:
    first = _header(yaml)
    if isinstance(first, Header) or first.is_too_deep:
        return first
    quoted = _with_prose_quoted(yaml)
    second = first if quoted == yaml else _header(quoted)
    return second if isinstance(second, Header) else first


def _header(yaml: str) -> Header | InvalidYaml:
    fields = parse_yaml(yaml, allow_repeats=True)
    if isinstance(fields, InvalidYaml):
        return fields
    spelled = {key: re.findall(rf"^{key}:[ \t]*+(\S*)", yaml, re.M) for key in _READ_KEYS}
    if repeated := next((key for key, values in spelled.items() if len(values) > 1), None):
        return InvalidYaml(f"not valid YAML (`{repeated}` comes twice)")
    metadata = fields.get("metadata")
    is_left_blank = metadata is None and not {"null", "~"}.intersection(spelled["metadata"])
    if not (is_left_blank or isinstance(metadata, dict)):
        return InvalidYaml("of the wrong shape (`metadata` must be a map)")
    texts = {key: fields.get(key) for key in ("name", "description")}
    for key, value in (*texts.items(), ("short-description", (metadata or {}).get("short-description"))):
        if isinstance(value, list | dict):
            shape = "list" if isinstance(value, list) else "map"
            return InvalidYaml(f"of the wrong shape (`{key}` is a {shape}, and must be text)")
    return Header(*(_one_line(value, spelled[key]) for key, value in texts.items()))


def _one_line(value: object, spelled: list[str]) -> str:
    """A number or a boolean counts as it is written."""
    if value is None or isinstance(value, str):
        return " ".join((value or "").split())
    return next(iter(spelled), "") or str(value)


def _with_prose_quoted(yaml: str) -> str:
    lines, block_indent = [], None
    for line in yaml.split("\n"):
        indent = len(line) - len(line.lstrip(" "))
        if block_indent is None or (line.strip() and indent <= block_indent):
            entry = _ENTRY.fullmatch(line)
            value = entry[3].rstrip() if entry else ""
            block_indent = indent if value.startswith(("|", ">")) else None
            if entry and _is_prose(value):
                line = "{}{}'{}'".format(entry[1], entry[2], value.replace("'", "''"))
        lines.append(line)
    return "\n".join(lines)


def _is_prose(value: str) -> bool:
    if value.startswith(("|", ">", '"', "'")):
        return False
    if re.search(r":\s", value):
        return True
    return value.startswith(("[", "{", "@", "`")) and isinstance(parse_fields(value), InvalidYaml)
