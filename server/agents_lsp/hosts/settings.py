"""Reading a host's settings files, in the syntax that the host demands.

A settings file may hold credentials, so no message here quotes a value.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Reach, Snapshot


class Syntax(Enum):
    JSON = "strict JSON"
    COMMENTED_JSON = "JSON with comments, but with no trailing comma or byte order mark"
    JSONC = "JSON with comments, trailing commas, and `{env:NAME}` or `{file:path}` in place of a value"
    TOML = "TOML 1.1"


class SettingsFile(NamedTuple):
    path: str
    values: Mapping[str, Any] = {}
    """Empty if the host disregards the file. If it refuses to start, what the file plainly means."""
    error: str | None = None
    """Why the host refuses the file, worded like `Skip.reason`."""

    def get(self, *keys: str) -> Any:
        """The value below these keys, or None."""
        value: Any = self.values
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


class Setting(NamedTuple):
    value: Any = None
    """None if nothing sets it."""
    path: str | None = None
    """The file that sets it. None for a variable of the process."""


class Type(NamedTuple):
    name: str
    accepts: Callable[[Any], bool]


def is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


STRING = Type("a string", lambda value: isinstance(value, str))
STRINGS = Type("a list of strings", is_string_list)
BOOLEAN = Type("true or false", lambda value: isinstance(value, bool))
OBJECT = Type("an object", lambda value: isinstance(value, dict))


class Renamed(NamedTuple):
    old: tuple[str, ...]
    new: tuple[str, ...]
    default: object = None
    """With this value, nothing is lost by the old key."""


class Format(NamedTuple):
    """What a host demands of the settings files in its folder."""

    names: tuple[str, ...] = ()
    syntax: Syntax = Syntax.JSON
    on_error: str = "disregards the whole file"
    """What the host does about a syntax error."""
    on_wrong_type: str = "disregards the whole file"
    types: Mapping[str, Type] = {}
    """By key, with dots between its levels. A host checks many more keys than these."""
    renamed: tuple[Renamed, ...] = ()
    project_names: tuple[str, ...] = ()
    """Of those that lie in the project's folder itself."""

    def wrong_types(self, file: SettingsFile) -> Iterator[tuple[str, Type]]:
        for key, wanted in self.types.items():
            *above, last = key.split(".")
            table = file.get(*above)
            if isinstance(table, dict) and last in table and not wanted.accepts(table[last]):
                yield key, wanted

    def type_error(self, file: SettingsFile) -> str | None:
        return next((f"{code(key)} must be {wanted.name}" for key, wanted in self.wrong_types(file)), None)


class Problem(NamedTuple):
    """A fault in a settings file that parses, beyond what `Format` can describe."""

    span: Span
    cause: str
    """A sentence with no full stop, like `remedy`."""
    remedy: str
    is_absence: bool = False
    """A file that it names is not there."""


class SyntaxFault(NamedTuple):
    span: Span
    cause: str
    remedy: str
    surplus: tuple[Span, ...] = ()
    """The commas and comments without which the file would parse."""


def read_settings(snap: Snapshot, path: str, syntax: Syntax) -> SettingsFile:
    """A file that is absent or out of reach is empty."""
    values, fault = _parsed(snap, path, syntax)
    if fault is None:
        return SettingsFile(path, values)
    place = f"on line {snap.lines(path).line_of(fault.span.start) + 1}, " if fault.span.end else ""
    return SettingsFile(path, values, place + fault.cause)


def syntax_fault(snap: Snapshot, path: str, syntax: Syntax) -> SyntaxFault | None:
    return _parsed(snap, path, syntax)[1]


def effective(layers: Sequence[SettingsFile], key: str, wanted: Type | None = None) -> Setting:
    """From the last layer that sets `key`, which has dots between its levels."""
    for file in reversed(layers):
        if (value := file.get(*key.split("."))) is not None and (wanted is None or wanted.accepts(value)):
            return Setting(value, file.path)
    return Setting()


def environment(snap: Snapshot) -> Mapping[str, str]:
    """Empty for `check`, which gives the same answer on every machine."""
    return snap.inputs.environ if snap.reach is Reach.MACHINE else {}


def origin(snap: Snapshot, name: str, setting: Setting) -> str:
    return f"{code(name)} in {snap.label(setting.path) if setting.path else 'the environment'}"


def not_shown(snap: Snapshot, layers: Iterable[SettingsFile], effects: Mapping[str, str]) -> Iterator[str]:
    """A note for each key of `effects` that a layer sets."""
    for file in layers:
        for key, effect in effects.items():
            if file.get(*key.split(".")):
                yield f"{code(key)} in {snap.label(file.path)} {effect}, which is not shown here."


_Parsed = tuple[dict[str, Any], SyntaxFault | None]
_WHOLE_FILE = Span(0, 0)
_QUOTED = regex(r"""\(.*\)|['"].*['"]""")


@query
def _parsed(snap: Snapshot, path: str, syntax: Syntax) -> _Parsed:
    if not snap.is_file(path):
        return {}, None
    content = snap.read_settings(path)
    if content.fault and (syntax is Syntax.TOML or not content.is_legible):
        return {}, SyntaxFault(_WHOLE_FILE, f"it is {content.fault.cause}", content.fault.remedy)
    if syntax is Syntax.TOML:
        return parse_toml(content.text)
    if syntax is Syntax.JSONC:
        return _parse_json(_with_quoted_placeholders(content.text), syntax) if content.text else ({}, None)
    values, fault = _parse_json(content.text, syntax)
    if syntax is Syntax.JSON:
        return {} if fault else values, fault
    bom = SyntaxFault(_WHOLE_FILE, "it starts with a byte order mark", "Save it as UTF-8 without one")
    return values, bom if content.bom else fault


def parse_toml(text: str) -> _Parsed:
    import tomli

    try:
        return tomli.loads(text), None
    except tomli.TOMLDecodeError as error:
        at = sum(len(line) + 1 for line in text.split("\n")[: error.lineno - 1]) + error.colno - 1
        at = min(at, len(text.rstrip()) - 1)
        words = error.msg if error.msg.startswith("Expected") else _QUOTED.sub("…", error.msg)
        cause = f"it is not valid TOML ({words[0].lower()}{words[1:]})"
        return {}, SyntaxFault(Span(max(at, 0), at + 1), cause, "Correct the syntax")
    except (ValueError, RecursionError):
        return {}, SyntaxFault(
            _WHOLE_FILE, "its TOML is nested too deeply, or has too long a number", "Simplify it"
        )


def _with_quoted_placeholders(text: str) -> str:
    """One that stands for a whole value becomes a string of the same length."""
    pattern = r""""(?:[^"\\\n]|\\.)*+"?|(\{(?:env|file):[^}"\\\n]{1,1000}\})"""
    return re.sub(pattern, lambda match: f'"{match[1][:-3]}}}"' if match[1] else match[0], text)


def _parse_json(text: str, syntax: Syntax) -> _Parsed:
    import json

    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        if isinstance(values := json.loads(text, parse_constant=int), dict):
            return values, None
    except (ValueError, RecursionError):
        pass
    return _diagnose_json(text, syntax)


def _diagnose_json(text: str, syntax: Syntax) -> _Parsed:
    from agents_lsp.syntax import jsonc

    document = jsonc.parse(text)
    if document.error:
        (start, _), cause, remedy = document.error
        return {}, SyntaxFault(Span(start, start + 1), cause, remedy)
    if syntax is Syntax.JSON and document.root is None and not document.comments:
        return {}, None
    values = jsonc.plain(document.root) if document.root else None
    if not isinstance(values, dict):
        return {}, SyntaxFault(_WHOLE_FILE, "it must hold an object", "Put the settings between `{` and `}`")
    commas = jsonc.trailing_commas(text)
    if syntax is Syntax.JSON and document.comments:
        first, surplus = document.comments[0].start, tuple(sorted((*document.comments, *commas)))
        return values, SyntaxFault(
            Span(first, first + 2), "strict JSON allows no comments", "Remove them", surplus
        )
    if commas and syntax is not Syntax.JSONC:
        return values, SyntaxFault(commas[0], "JSON allows no trailing commas", "Remove them", commas)
    return values, None
