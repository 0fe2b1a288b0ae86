"""The `context` settings of Gemini CLI, from the user's `settings.json` and the start folder's."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from agents_lsp.hosts.ancestry import GIT_MARKERS
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Reach, Snapshot

if TYPE_CHECKING:
    from agents_lsp.syntax.jsonc import Document

FOLDER = ".gemini"
FILE_NAME = "GEMINI.md"
_KEYS = {
    "fileName": ((str, list), "a string or a list of strings"),
    "memoryBoundaryMarkers": ((list,), "a list of strings"),
    "importFormat": ((str,), "a string"),
}


class Settings(NamedTuple):
    file_names: tuple[str, ...]
    markers: tuple[str, ...]
    is_flat: bool
    inexact_reasons: tuple[str, ...]


class _File(NamedTuple):
    values: Mapping[str, tuple[str, ...]] = {}
    problem: str | None = None


def home_folder(snap: Snapshot) -> str:
    home = paths.resolve(snap.inputs.home, snap.inputs.environ.get("GEMINI_CLI_HOME") or ".")
    return paths.child(home, FOLDER)


@compared_query
def settings_for(snap: Snapshot, start: str) -> Settings:
    """No folder above the start is asked, not even the repository's root."""
    folders = [home_folder(snap)] if snap.reach is Reach.MACHINE else []
    folders += [paths.child(start, FOLDER)] if FOLDER in snap.names(start) else []
    files = [_read(snap, paths.child(folder, "settings.json")) for folder in dict.fromkeys(folders)]
    values = {key: value for file in files for key, value in file.values.items()}
    names = (
        os.path.normpath(name.strip()).replace(os.sep, "/").lstrip("/") for name in values.get("fileName", ())
    )
    return Settings(
        tuple(dict.fromkeys([*(name for name in names if name not in ("", ".")), FILE_NAME])),
        tuple(filter(_stays_inside, values.get("memoryBoundaryMarkers", GIT_MARKERS))),
        values.get("importFormat") == ("flat",),
        tuple(file.problem for file in files if file.problem),
    )


def _stays_inside(marker: str) -> bool:
    return not os.path.isabs(marker) and ".." not in marker


@query
def _read(snap: Snapshot, path: str) -> _File:
    """A BOM or a trailing comma stops Gemini CLI, but leaves no doubt about what the file means."""
    if not snap.is_file(path):
        return _File()
    from agents_lsp.syntax import jsonc

    document = jsonc.parse(snap.read(path).text)
    context = document.root.get("context") if document.root and not document.error else None
    cause = _why_refused(snap, path, document)
    values, problem = {}, cause and f"Gemini CLI does not start until {snap.label(path)} is mended: {cause}."
    for key, (types, wanted) in _KEYS.items():
        if not (node := context and context.get(key)):
            continue
        is_list = node.kind == "list"
        items = node.items if is_list else (node,)
        texts = tuple(item.value for item in items if isinstance(item.value, str))
        if len(texts) == len(items) and (list if is_list else str) in types:
            values[key] = texts
        else:
            problem = (
                problem
                or f"Gemini CLI cannot use `context.{key}` in {snap.label(path)}: it must be {wanted}."
            )
    return _File(values, problem)


def _why_refused(snap: Snapshot, path: str, document: "Document") -> str | None:
    import json

    content = snap.read(path)
    if content.fault and not content.is_legible:
        return f"it is {content.fault.cause}"
    if content.bom:
        return "it starts with a byte order mark"
    if document.error:
        return f"on line {snap.lines(path).line_of(document.error.span.start) + 1}, {document.error.cause}"
    edges = [0, *(edge for comment in document.comments for edge in comment), len(content.text)]
    bare = " ".join(content.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    try:
        return None if isinstance(json.loads(bare), dict) else "it must hold an object"
    except ValueError:
        return "it must hold an object in JSON, with no trailing commas"
