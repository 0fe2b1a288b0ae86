"""The frontmatter of a skill as Codex reads it: as YAML, and if that fails, with prose put in quotes."""

import re
from typing import Any, NamedTuple

from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml, parse_fields

FRONTMATTER = Dialect(re.compile(r"[^\S\n]*+---[^\S\n]*+\n"), re.compile(r"^[^\S\n]*+---[^\S\n]*+$", re.M))
_READ_KEYS = ("name", "description", "metadata")
_ENTRY = re.compile(r"( *+)([^:]++:\s++)(?!#)(.+?)(\s#.*)?")
_TAB_AFTER_KEY = re.compile(r"^( *+[\w-]++:)\t", re.M)
_ENCLOSED = re.compile(
    r"""^( *+)[\w-]++: ++(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|\[[^][]*+\]|\{[^{}]*+\})""", re.M | re.S
)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]")
_SECOND_DOCUMENT = re.compile(r"^\.\.\.[ \t]*+\n\s*+[^\s#]", re.M)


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


def parse_yaml(yaml: str) -> dict[Any, Any] | InvalidYaml:
    """Codex's parser is laxer than ours about indents, tabs and repeated keys, and stricter elsewhere."""
    if control := _CONTROL.search(yaml):
        return InvalidYaml(f"not valid YAML (it holds the control character U+{ord(control[0]):04X})")
    if _SECOND_DOCUMENT.search(yaml):
        return InvalidYaml("not valid YAML (it goes on after a `...` line)")
    fields = parse_fields(yaml, allow_repeats=True)
    if isinstance(fields, dict):
        return fields
    if "limit exceeded" in fields.cause:
        return InvalidYaml("past our limit on aliases and brackets", is_too_deep=True)
    eased = _ENCLOSED.sub(_indented, _TAB_AFTER_KEY.sub(r"\1 ", yaml))
    return fields if eased == yaml else parse_fields(eased, allow_repeats=True)


def _indented(entry: re.Match[str]) -> str:
    touches_comment = entry.string.startswith("#", entry.end())
    # One space is enough at the top level, and a longer indent on each of many lines would not be linear.
    return entry[0].replace("\n", f"\n{entry[1][:16]} ") + " " * touches_comment


def _header(yaml: str) -> Header | InvalidYaml:
    fields = parse_yaml(yaml)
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
