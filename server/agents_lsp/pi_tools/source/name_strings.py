"""The strings in an extension that spell a tool's name."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from agents_lsp.pi_tools.source.modules import module_at
from agents_lsp.syntax import typescript as ts
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot

_TAKE_TOOL_NAMES = ("setActiveTools", "isToolCallEventType")


class NameString(NamedTuple):
    span: Span
    """With its quotes."""
    is_use: bool
    """Whether it is compared with a `toolName`, or handed to a function of Pi that takes tools' names."""


def name_strings(snap: Snapshot, path: str, name: str) -> Iterator[NameString]:
    """Not the keys of objects, which other code may spell without quotes."""
    if name not in snap.read(path).text:
        return
    script = module_at(snap, path).script
    for token in script.mentions(name):
        string = token.parent
        if string and ts.literal_text(string) == name and ts.field(string.parent, "key") != string:
            yield NameString(script.span(string), _is_use(ts.wrapped(string)))


def _is_use(string: Node) -> bool:
    holder = string.parent
    if holder and holder.type == "array":
        holder = ts.wrapped(holder).parent
    if holder is None or holder.parent is None:
        return False
    if holder.type == "arguments":
        return _last_word(ts.field(holder.parent, "function")) in _TAKE_TOOL_NAMES
    if holder.type == "switch_case":
        return _last_word(ts.field(holder.parent.parent, "value")) == "toolName"
    is_comparison = ts.text_of(ts.field(holder, "operator")) in ("===", "!==", "==", "!=")
    return is_comparison and "toolName" in map(_last_word, ts.parts(holder))


def _last_word(node: Node | None) -> str:
    node = node and ts.unwrapped(node)
    return ts.text_of(ts.field(node, "property") or node)
