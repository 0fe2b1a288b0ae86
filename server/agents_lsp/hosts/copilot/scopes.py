"""The frontmatter of a rule as Copilot CLI reads it, and how it matches the globs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agents_lsp.syntax.frontmatter import Dialect, InvalidYaml
from agents_lsp.syntax.globs import PatternList, expand_braces, matches_path, split_globs
from agents_lsp.syntax.lax_yaml import parse_yaml
from agents_lsp.syntax.patterns import regex

_FRONTMATTER = Dialect(regex(r"---[ \t]*+\r?\n"), regex("^---", re.M))
_KEYS = ("applyTo", "paths")
_EVERYTHING = frozenset(("**", "**/*", "*"))
_OWN_AGENTS = ("coding-agent", "cloud-agent")
_ONE_CHOICE = regex(r"\{([^{},]*+)\}")
_COMMENT = regex(r"\s#.*")


class Header(NamedTuple):
    globs: tuple[str, ...] = ()
    """Empty for a rule that is always sent."""
    description: str = ""
    is_excluded: bool = False


def read_header(text: str) -> Header:
    yaml = _FRONTMATTER.split(text)[0].replace("\r\n", "\n")
    fields = parse_yaml(yaml) if yaml else {}
    if isinstance(fields, InvalidYaml):
        fields = {key: value for key in _KEYS if (value := _on_its_line(yaml, key))}
    globs = _globs(next((fields[key] for key in _KEYS if key in fields), None))
    description, excluded = fields.get("description"), fields.get("excludeAgent")
    return Header(
        () if _EVERYTHING.issuperset(globs) else globs,
        " ".join(description.split()) if isinstance(description, str) else "",
        any(each in _OWN_AGENTS for each in (excluded if isinstance(excluded, list) else [excluded])),
    )


def _on_its_line(yaml: str, key: str) -> str:
    """Where the YAML is not valid, as with an unquoted `**/*.ts`, only the scope is saved."""
    line = re.search(rf"^{key}:(.*)", yaml, re.M)
    value = line[1].strip() if line else ""
    is_quoted = value[:1] in ("'", '"') and value[-1] == value[0]
    return value[1:-1] if is_quoted else _COMMENT.sub("", value)


def _globs(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(filter(None, map(str.strip, split_globs(value))))
    return tuple(each for each in value if isinstance(each, str) and each) if isinstance(value, list) else ()


class Scope(PatternList):
    """Each glob is tried alone, on a file's path and on its name. `!x` is all that `x` does not match."""

    def __init__(self, globs: Sequence[str]) -> None:
        self._globs = [(glob.startswith("!"), _choices(glob.removeprefix("!"))) for glob in globs]
        self._has_negation = any(is_negated for is_negated, _ in self._globs)
        super().__init__("/".join(each) for _, choices in self._globs for each in choices)

    def may_match(self, name: str) -> bool:
        return self._has_negation or super().may_match(name)

    def decide(self, path: Sequence[str], *, is_folder: bool) -> bool | None:
        return not is_folder and any(
            is_negated != any(matches_path(each, tried) for each in choices)
            for is_negated, choices in self._globs
            for tried in (path, path[-1:])
        )

    def may_cover_below(self, folder: Sequence[str]) -> bool:
        return self._has_negation or super().may_cover_below(folder)


def _choices(glob: str) -> list[list[str]]:
    """The segments of each choice among the braces."""
    return [each.split("/") for each in expand_braces(_ONE_CHOICE.sub(r"\1", glob.removeprefix("./")))]
