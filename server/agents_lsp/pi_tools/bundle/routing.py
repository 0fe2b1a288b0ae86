"""`routing.jsonc`: the lines of `<tool_routing>`, and who gets each."""

from typing import NamedTuple

from agents_lsp.pi_tools.bundle.reader import ConfigFile, Reader, Text, choices
from agents_lsp.syntax.display import code
from agents_lsp.syntax.jsonc import Node
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

AUDIENCES = ("main", "subagent")


class RoutingRule(NamedTuple):
    text: Text
    scope: Text | None = None
    """None for both audiences."""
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
