"""`.agents-lsp.tools.json`: the tools of a bundle's third-party packages, as a live run saw them.

Users commit this file, so every release must go on reading format 1. docs/live-pi.md describes it.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agents_lsp.pi_tools.bundle.reader import Invalid, Reader
from agents_lsp.syntax.display import code
from agents_lsp.syntax.jsonc import Node
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

RECORD_NAME = ".agents-lsp.tools.json"
RECORD_COMMAND = "`agents-lsp check --live --record`"
_FORMAT = 1


class RecordedPackage(NamedTuple):
    name: str
    version: str
    tools: tuple[str, ...]
    source: str | None = None
    """What the project asked for, where that is no version range: a tag, a path or a git source."""


class Record(NamedTuple):
    path: str
    packages: Mapping[str, RecordedPackage]
    """Empty if there is a fault."""
    fault: Invalid | None = None
    is_newer: bool = False


@query
def read_record(snap: Snapshot, root: str) -> Record:
    path = paths.child(root, RECORD_NAME)
    reader = Reader(snap, path)
    top, file = reader.document.root, reader.finish()
    if not file.exists:
        return Record(path, {})
    if file.invalid:
        return _corrupt(path, file.invalid[0].span, file.invalid[0].cause)
    version = top.get("version") if top else None
    number = version.value if version and version.kind == "number" else None
    if version and isinstance(number, int | float) and number > _FORMAT:
        cause = f"{code(RECORD_NAME)} has format {number:g}, and this agents-lsp reads only format {_FORMAT}"
        return Record(path, {}, Invalid(path, version.span, cause, "Upgrade agents-lsp"), is_newer=True)
    items = top.get("packages") if top else None
    if number != _FORMAT or items is None or items.kind != "list":
        cause = f'{code(RECORD_NAME)} lacks `"version": {_FORMAT}` or the list `packages`'
        return _corrupt(path, Span(0, 0), cause)
    packages = {}
    for item in items.items:
        if (package := _package(item)) is None or package.name in packages:
            cause = (
                f"This package in {code(RECORD_NAME)} is repeated, or lacks a name, a version or its tools"
            )
            return _corrupt(path, item.span, cause)
        packages[package.name] = package
    return Record(path, packages)


def record_text(packages: Iterable[RecordedPackage]) -> str:
    items = [
        {
            "name": name,
            "version": version,
            **({"source": redact(source)} if source else {}),
            "tools": sorted(tools),
        }
        for name, version, tools, source in sorted(packages, key=lambda each: each.name)
    ]
    return json.dumps({"version": _FORMAT, "packages": items}, indent=2) + "\n"


def _corrupt(path: str, span: Span, cause: str) -> Record:
    return Record(path, {}, Invalid(path, span, cause, f"Write it anew with {RECORD_COMMAND}"))


def _package(item: Node) -> RecordedPackage | None:
    name, version, source = (_text(item.get(key)) for key in ("name", "version", "source"))
    tools = item.get("tools")
    if name is None or version is None or tools is None or tools.kind != "list":
        return None
    names = [text for each in tools.items if (text := _text(each))]
    return RecordedPackage(name, version, tuple(names), source) if len(names) == len(tools.items) else None


def _text(node: Node | None) -> str | None:
    return str(node.value) if node and node.kind == "string" else None
