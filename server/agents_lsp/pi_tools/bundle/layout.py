"""Parse `routing.jsonc` (the lines of `<tool_routing>`) and `sections.jsonc` (the order of sections)."""

import re
from typing import NamedTuple

from agents_lsp.pi_tools.bundle.reader import ConfigFile, Reader, Text, choices
from agents_lsp.syntax.display import code
from agents_lsp.syntax.jsonc import Node
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

AUDIENCES = ("main", "subagent")
_SECTION_NAME = re.compile(r"[a-z][a-z0-9_-]*")


class RoutingRule(NamedTuple):
    text: Text
    scope: Text | None = None
    """`main` or `subagent`. None if the rule is for both."""
    tools: tuple[Text, ...] = ()
    """The rule applies only if all of these are active."""


class Routing(NamedTuple):
    file: ConfigFile
    rules: tuple[RoutingRule, ...]


@query
def read_routing(snap: Snapshot, path: str) -> Routing:
    reader = Reader(snap, path)
    node = reader.document.root
    if node and node.kind == "object":
        reader.allow_only(node, "rules")
        node = node.get("rules")
    is_list = node and reader.expect(node, "list", "The set of rules", '["Search before reading."]')
    rules = tuple(rule for item in node.items if (rule := _rule(reader, item))) if node and is_list else ()
    return Routing(reader.finish(), rules)


def _rule(reader: Reader, node: Node) -> RoutingRule | None:
    if node.kind != "object":
        text = reader.text(node, "This rule")
        return RoutingRule(text) if text else None
    reader.allow_only(node, "text", "scope", "tools")
    if node.get("text") is None:
        reader.reject(node, "This rule has no `text`", "Add the line that the model should get")
    text = reader.text(node.get("text"), "`text`")
    scope = reader.text(scope_node := node.get("scope"), "`scope`")
    if scope_node and scope and scope.value not in AUDIENCES:
        remedy = f"Use {choices(AUDIENCES)}, or leave `scope` out for both"
        reader.reject(scope_node, f"{code(scope.value)} is no scope", remedy)
    tools = reader.texts(node.get("tools"), "`tools`")
    return RoutingRule(text, scope, tools or ()) if text else None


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
