"""The YAML between two `---` at the top of a file. Each reader has its own idea of where that ends."""

import re
from typing import Any, NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.syntax.patterns import regex

# The YAML parser bounds brackets and aliases, but would overflow its stack on blocks nested without end.
_DEEPLY_NESTED = regex(r"^(?:[ \t]|[-?:][ \t]){256}[ \t]*\S", re.M)

# It also wants two more spaces before each further line of a quoted value, where YAML asks for one.
_QUOTED_VALUE = regex(r"""^( *+)[\w-]++: ++(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')""", re.M | re.S)
_TAB_AFTER_KEY = regex(r"^([ ]*[\w-]+:)\t", re.M)
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_DELIMITED_VALUE = regex(rf"""^([\w-]+:[ ]+)({_QUOTED}|\[(?:{_QUOTED}|[^\[\]"'])*+\])""", re.M | re.S)
_UNKNOWN_TAG = regex(r"^[\w-]+:[ ]+(![^!\s]\S*)", re.M)
_CONTROL = regex("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_FIRST_LINE_WITH_CR = regex(r"[^\r\n]*+\r(?![\r\n]*\n)")
CR_LINE_ENDS = "its lines end in a carriage return alone"
USE_LF = "Save the file with LF line ends"


class Dialect(NamedTuple):
    """What opens and what closes the frontmatter."""

    opening: re.Pattern[str]
    closing: re.Pattern[str]

    def split(self, text: str) -> tuple[str, int]:
        """The YAML, and the offset of the body. That is 0 if there is no frontmatter."""
        opening = self.opening.match(text)
        closing = opening and self.closing.search(text, opening.end())
        return (text[opening.end() : closing.start()], closing.end()) if opening and closing else ("", 0)

    def body_start(self, text: str) -> int:
        return self.split(text)[1]


class InvalidYaml(NamedTuple):
    cause: str
    is_too_deep: bool = False
    """It is past our own limit, and a host may read it."""


COMMON = Dialect(regex(r"---[ \t]*\r?\n(?!\s*\n)"), regex(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.M))
"""What an author takes for frontmatter."""


def has_cr_line_ends(text: str) -> bool:
    """Most hosts take such a file for a single line."""
    return _FIRST_LINE_WITH_CR.match(text) is not None


def parse_fields(source: str, *, allow_repeats: bool = False) -> dict[Any, Any] | InvalidYaml:
    """The keys of the YAML, which has none unless it is a map. Of a repeated key the last one counts."""
    if _DEEPLY_NESTED.search(source):
        return InvalidYaml("nested too deeply", is_too_deep=True)
    fields = _load(source, allow_repeats)
    if isinstance(fields, InvalidYaml) and "indentation in multiline quoted" in fields.cause:
        indented = _QUOTED_VALUE.sub(
            lambda value: value[0].replace(f"\n{value[1]} ", f"\n{value[1]}  "), source
        )
        return _load(indented, allow_repeats)
    return fields


def parse_js_yaml(yaml: str) -> dict[Any, Any] | InvalidYaml:
    """As the library js-yaml reads it: it takes a tab after a key, and no indent in quotes or brackets."""
    if _CONTROL.search(yaml):
        return InvalidYaml("not valid YAML (it holds a control character)")
    yaml = _TAB_AFTER_KEY.sub(r"\1 ", yaml)
    yaml = _DELIMITED_VALUE.sub(lambda match: match[0].replace("\n", "\n  ") + " ", yaml)
    if tag := _UNKNOWN_TAG.search(yaml):
        return InvalidYaml(f"not valid YAML ({code(tag[1])} is taken for a tag)")
    return parse_fields(yaml)


def _load(source: str, allow_repeats: bool) -> dict[Any, Any] | InvalidYaml:
    import yaml_rs

    policy = yaml_rs.DuplicateKeyPolicy.LastWins if allow_repeats else yaml_rs.DuplicateKeyPolicy.Error
    try:
        # The parser miscounts a last line that has no end.
        fields = yaml_rs.loads(
            source.removesuffix("\n") + "\n", parse_datetime=False, duplicate_key_policy=policy
        )
    except (ValueError, TypeError, RecursionError) as error:
        cause = str(error).strip().rpartition("\n")[2]
        if "limit exceeded" in cause:
            return InvalidYaml("past our limit on aliases and brackets", is_too_deep=True)
        return InvalidYaml(f"not valid YAML ({cause})")
    return fields if isinstance(fields, dict) else {}
