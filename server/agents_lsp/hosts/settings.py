"""Reading a host's settings file, in the syntax that the host demands."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from agents_lsp.workspace.content import Content
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import json_object


class Syntax(Enum):
    JSON = "strict JSON"
    COMMENTED_JSON = "JSON with comments, but with no trailing comma or byte order mark"
    TOML = "TOML"


class SettingsFile(NamedTuple):
    path: str
    values: Mapping[str, Any] = {}
    """What the file means, where that is plain, even if the host refuses it."""
    error: str | None = None
    """Why the host refuses the file, worded like `Skip.reason`."""

    def get(self, *keys: str) -> Any:
        """The value below these keys, or None."""
        value: Any = self.values
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


@query
def read_settings(snap: Snapshot, path: str, syntax: Syntax) -> SettingsFile:
    """A file that is absent or out of reach is empty."""
    if not snap.is_file(path):
        return SettingsFile(path)
    if syntax is Syntax.TOML:
        return _read_toml(path, snap.read(path))
    if syntax is Syntax.COMMENTED_JSON:
        return _read_commented_json(snap, path)
    values, text = json_object(snap, path), snap.read(path).text
    is_broken = text and not values and "".join(text.split()) != "{}"
    return SettingsFile(path, values, "it is not an object in strict JSON" if is_broken else None)


def is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _read_toml(path: str, content: Content) -> SettingsFile:
    import tomllib

    error = f"it is {content.fault.cause}" if content.fault else None
    try:
        return SettingsFile(path, tomllib.loads(content.text), error)
    except (ValueError, RecursionError) as cause:
        return SettingsFile(path, {}, error or f"it is not valid TOML: {cause}")


def _read_commented_json(snap: Snapshot, path: str) -> SettingsFile:
    from agents_lsp.syntax import jsonc

    content = snap.read(path)
    document = jsonc.parse(content.text)
    values = jsonc.plain(document.root) if document.root and not document.error else None
    error: str | None
    if content.fault and not content.is_legible:
        error = f"it is {content.fault.cause}"
    elif content.bom:
        error = "it starts with a byte order mark"
    elif document.error:
        error = f"on line {snap.lines(path).line_of(document.error.span.start) + 1}, {document.error.cause}"
    elif document.root is None or jsonc.trailing_comma(content.text):
        error = "it must hold an object in JSON, with no trailing commas"
    else:
        error = None if isinstance(values, dict) else "it must hold an object"
    return SettingsFile(path, values if isinstance(values, dict) else {}, error)
