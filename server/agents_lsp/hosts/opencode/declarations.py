"""Agents and commands, which settings and Markdown files declare key by key, each over the one before."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agents_lsp.hosts.base import NO_EXPANSION_HERE
from agents_lsp.hosts.opencode import settings
from agents_lsp.hosts.opencode.frontmatter import Header, invalid, read_header
from agents_lsp.hosts.opencode.globs import glob
from agents_lsp.hosts.opencode.settings import DOES_NOT_START, PERMISSION, PLACEHOLDER, TOOLS
from agents_lsp.hosts.search import entry_source, value_source
from agents_lsp.hosts.settings import BOOLEAN, OBJECT, STRING, SettingsFile, Type
from agents_lsp.model.sources import Skip, Source, SourceKind, Why, js_trimmed
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.lines import JS_SPACE
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

AGENT, COMMAND = SourceKind.SUBAGENT, SourceKind.COMMAND
TEXT_KEYS = {AGENT: "prompt", COMMAND: "template"}
STOPS_START = f", or OpenCode {DOES_NOT_START}"
_FOLDERS = {AGENT: "agent", COMMAND: "command"}
_NEWER_KEYS = {"system": "prompt", "disabled": "disable"}
_MODES = ("subagent", "primary", "all")
_COLORS = ("primary", "secondary", "accent", "success", "warning", "error", "info")
_NUMBER = Type("a number", lambda value: type(value) in (int, float))
_COUNT = Type("a whole number above 0", lambda value: _NUMBER.accepts(value) and value > 0 and value % 1 == 0)
_TYPES = {
    AGENT: {
        **dict.fromkeys(("description", "model", "variant", "prompt"), STRING),
        **dict.fromkeys(("disable", "hidden"), BOOLEAN),
        **dict.fromkeys(("temperature", "top_p"), _NUMBER),
        **dict.fromkeys(("steps", "maxSteps"), _COUNT),
        "mode": Type(listed([*map(code, _MODES)], "or"), lambda value: value in _MODES),
        "color": Type(
            f"a quoted `#rrggbb`, {listed([*map(code, _COLORS)], 'or')}",
            lambda value: (
                value in _COLORS or bool(isinstance(value, str) and re.fullmatch("#[0-9A-Fa-f]{6}", value))
            ),
        ),
        "tools": TOOLS,
        "permission": PERMISSION,
        "options": OBJECT,
    },
    COMMAND: {
        **dict.fromkeys(("template", "description", "agent", "model", "variant"), STRING),
        "subtask": BOOLEAN,
    },
}


class Declaration(NamedTuple):
    name: str
    fields: Mapping[str, Any]
    file: Source
    """A Markdown file, or one text of a settings file."""
    header: Header | None = None
    """Only a Markdown file has one."""


class Declared(NamedTuple):
    by_name: Mapping[str, list[Declaration]]
    """Later ones win."""
    skipped: tuple[Skip, ...]

    def fields(self, name: str) -> dict[str, Any]:
        return settings.merged(each.fields for each in self.by_name.get(name, ()))


@query
def declared(snap: Snapshot, start: str, kind: SourceKind) -> Declared:
    found: list[Declaration | Skip] = []
    for file in settings.first_layers(snap, start):
        found += _in_settings(snap, kind, file)
    for folder in settings.config_folders(snap, start):
        for file in settings.layers_in(snap, folder):
            found += _in_settings(snap, kind, file)
        name = _FOLDERS[kind]
        files = sorted(glob(snap, folder, f"{{{name},{name}s}}/**/*.md", follow_links=True))
        files += sorted(glob(snap, folder, "{mode,modes}/*.md")) if kind is AGENT else []
        found += [_in_file(snap, kind, folder, path) for path in files]
    for file in settings.layers(snap, start) if kind is AGENT else ():
        modes = _in_table(snap, kind, file, tables_of(file, "mode"))
        found += [each._replace(fields={**each.fields, "mode": "primary"}) for each in modes]
    by_name: dict[str, list[Declaration]] = {}
    for each in found:
        if isinstance(each, Declaration):
            by_name.setdefault(each.name, []).append(each)
    return Declared(by_name, tuple(each for each in found if isinstance(each, Skip)))


def parse_declaration(file: Source, folder: str) -> Declaration | Skip:
    """A Markdown file below a config folder."""
    if isinstance(header := read_header(file), Skip):
        return header
    place, *way = paths.segments(file.path, folder)
    is_mode, text_key = place.startswith("mode"), TEXT_KEYS[file.kind]
    fields = {key: value for key, value in header.fields.items() if key != text_key}
    for key, wanted in wrong_types(file.kind, fields):
        reason = f"{code(key)} must be {wanted.name}{'' if is_mode else STOPS_START}"
        return invalid(file, reason, f"Correct or remove {code(key)}")
    name = fields.get("name")
    name = str(name) if isinstance(name, str | int) else os.path.splitext("/".join(way))[0]
    return Declaration(name, (fields | {"mode": "primary"}) if is_mode else fields, file, header)


def wrong_types(kind: SourceKind, fields: Mapping[str, Any]) -> Iterator[tuple[str, Type]]:
    for key, wanted in _TYPES[kind].items():
        is_unknown = isinstance(value := fields.get(key), str) and PLACEHOLDER.search(value)
        if key in fields and not is_unknown and not wanted.accepts(value):
            yield key, wanted


def tables_of(file: SettingsFile, key: str) -> dict[str, dict[str, Any]]:
    tables = file.get(key)
    return (
        {name: each for name, each in tables.items() if isinstance(each, dict)}
        if OBJECT.accepts(tables)
        else {}
    )


def winner(
    snap: Snapshot, kind: SourceKind, declarations: list[Declaration]
) -> tuple[Declaration, list[Skip]]:
    """The one that gives the text, and the Markdown files whose text it replaces."""
    with_text = [each for each in declarations if each.header or TEXT_KEYS[kind] in each.fields]
    *earlier, last = with_text or declarations[-1:]
    reason = f"{code(snap.label(last.file.path))} takes the name {code(last.name)}"
    return last, [
        Skip(each.file.path, Why.NAME_TAKEN, reason, "Rename one of the two", last.file.path, kind=kind)
        for each in earlier
        if each.header and each.file.real != last.file.real
    ]


@query
def _in_file(snap: Snapshot, kind: SourceKind, folder: str, path: str) -> Declaration | Skip:
    file = entry_source(snap, kind, path)
    if file.content.fault and not file.content.was_read:
        return Skip(path, Why.LIMIT, f"it is {file.content.fault.cause}", kind=kind)
    return parse_declaration(file, folder)


def _in_settings(snap: Snapshot, kind: SourceKind, file: SettingsFile) -> list[Declaration]:
    """The plural key is that of the next major version, which this one translates."""
    newer = {
        name: {
            _NEWER_KEYS.get(key, key): value
            for key, value in table.items()
            if key not in _NEWER_KEYS.values()
        }
        for name, table in tables_of(file, f"{_FOLDERS[kind]}s").items()
    }
    return _in_table(snap, kind, file, newer | tables_of(file, _FOLDERS[kind]))


def _in_table(
    snap: Snapshot, kind: SourceKind, file: SettingsFile, tables: Mapping[str, Mapping[str, Any]]
) -> list[Declaration]:
    return [
        Declaration(name, table, _text_source(snap, kind, file.path, table.get(TEXT_KEYS[kind])))
        for name, table in tables.items()
    ]


def _text_source(snap: Snapshot, kind: SourceKind, holder: str, value: object) -> Source:
    """A text that is one `{file:}` and no more is that file's own."""

    def filled(match: re.Match[str]) -> str:
        path = shown_file(snap, holder, match)
        return snap.read(path).text.strip(JS_SPACE) if path else match[0]

    text = value if isinstance(value, str) else ""
    if (whole := PLACEHOLDER.fullmatch(text)) and (path := shown_file(snap, holder, whole)):
        return entry_source(snap, kind, path)._replace(unfollowed=NO_EXPANSION_HERE, prepare=js_trimmed)
    return value_source(snap, kind, holder, PLACEHOLDER.sub(filled, text))._replace(
        unfollowed=NO_EXPANSION_HERE
    )


def shown_file(snap: Snapshot, holder: str, placeholder: re.Match[str]) -> str | None:
    """`{file:}` is the usual way to keep a key out of the settings, so only prose is opened.

    That is a text file that the repository shares, or a Markdown file beside the user's own settings.
    """
    if placeholder[1] != "file":
        return None
    path = settings.named_path(snap, paths.parent(holder), placeholder[2])
    real = snap.entry(path).real
    if paths.is_within(holder, snap.root):
        is_prose = snap.shared.is_file(path) and (paths.is_markdown(real) or real.endswith(".txt"))
    else:
        is_prose = paths.is_within(path, paths.parent(holder)) and paths.is_markdown(real)
    return path if is_prose and snap.read(path).was_read else None
