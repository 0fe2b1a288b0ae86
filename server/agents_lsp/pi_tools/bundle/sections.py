"""`sections.jsonc`: the order of the prompt's sections, and those that a subagent does not get."""

import re
from typing import NamedTuple

from agents_lsp.pi_tools.bundle.reader import ConfigFile, Reader, Text
from agents_lsp.syntax.display import code
from agents_lsp.syntax.jsonc import Node
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_SECTION_NAME = re.compile(r"[a-z][a-z0-9_-]*")


class Sections(NamedTuple):
    file: ConfigFile
    order: tuple[Text, ...] = ()
    subagent_exclude: tuple[Text, ...] = ()


@query
def read_sections(snap: Snapshot, path: str) -> Sections:
    reader = Reader(snap, path)
    root = reader.document.root
    if root is None or not reader.expect(root, "object", "The file", '{ "order": ["tools", "rules"] }'):
        return Sections(reader.finish())
    reader.allow_only(root, "order", "subagentExclude")
    order, excluded = _names(reader, root, "order"), _names(reader, root, "subagentExclude")
    return Sections(reader.finish(), order, excluded)


def _names(reader: Reader, root: Node, key: str) -> tuple[Text, ...]:
    node = root.get(key)
    for item in node.items if node else ():
        if item.value == "preamble":
            reader.reject(item, "`preamble` is no section, as it always comes first", "Remove it")
        elif isinstance(item.value, str) and not _SECTION_NAME.fullmatch(item.value):
            remedy = "Start with a lower-case letter, and go on with those, digits, `_` or `-`"
            reader.reject(item, f"Pi allows no section named {code(item.value)}", remedy)
    return reader.texts(node, code(key)) or ()
