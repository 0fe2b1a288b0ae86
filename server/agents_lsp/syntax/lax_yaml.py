"""YAML as Codex and Copilot CLI read it: laxer than our parser about indents and tabs, stricter elsewhere."""

import re
from typing import Any

from agents_lsp.syntax.frontmatter import InvalidYaml, parse_fields
from agents_lsp.syntax.patterns import regex

_TAB_AFTER_KEY = regex(r"^( *+[\w-]++:)\t", re.M)
_ENCLOSED = regex(
    r"""^( *+)[\w-]++: ++(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|\[[^][]*+\]|\{[^{}]*+\})""", re.M | re.S
)
_CONTROL = regex("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]")
_SECOND_DOCUMENT = regex(r"^\.\.\.[ \t]*+\n\s*+[^\s#]", re.M)


def parse_yaml(yaml: str, *, allow_repeats: bool = False) -> dict[Any, Any] | InvalidYaml:
    if control := _CONTROL.search(yaml):
        return InvalidYaml(f"not valid YAML (it holds the control character U+{ord(control[0]):04X})")
    if _SECOND_DOCUMENT.search(yaml):
        return InvalidYaml("not valid YAML (it goes on after a `...` line)")
    fields = parse_fields(yaml, allow_repeats=allow_repeats)
    if isinstance(fields, dict):
        return fields
    if "limit exceeded" in fields.cause:
        return InvalidYaml("past our limit on aliases and brackets", is_too_deep=True)
    eased = _ENCLOSED.sub(_indented, _TAB_AFTER_KEY.sub(r"\1 ", yaml))
    return fields if eased == yaml else parse_fields(eased, allow_repeats=allow_repeats)


def _indented(entry: re.Match[str]) -> str:
    touches_comment = entry.string.startswith("#", entry.end())
    # One space is enough at the top level, and a longer indent on each of many lines would not be linear.
    return entry[0].replace("\n", f"\n{entry[1][:16]} ") + " " * touches_comment
