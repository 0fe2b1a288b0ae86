"""A request to a model as plain text, in any of the four APIs that the agents speak."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from agents_lsp.model.prompt import Tool

SYSTEM, TOOL_RESULT = "system", "tool result"
_SYSTEM_KEYS = ("system", "systemInstruction", "instructions")
_MESSAGE_KEYS = ("messages", "contents", "input")
_TEXT_KEYS = ("content", "parts", "text", "functionResponse", "response", "output", "error")
_TOOL_GROUPS = ("tools", "functionDeclarations", "function", "custom")
_SCHEMA_KEYS = ("input_schema", "parameters", "parametersJsonSchema", "format")


class Block(NamedTuple):
    role: str
    text: str


class Request(NamedTuple):
    body: dict[str, Any]
    client: str = ""
    """The `User-Agent`, which has the agent's version."""
    url_path: str = ""

    @property
    def model(self) -> str:
        return str(self.body.get("model") or self.url_path.partition("/models/")[2].partition(":")[0])

    @property
    def blocks(self) -> list[Block]:
        """In the order in which a model reads them. The model's own tool calls are not among them."""
        found = [Block(SYSTEM, text) for key in _SYSTEM_KEYS for text in _texts(self.body.get(key))]
        for message in self._messages:
            content = (message.get("content") or message.get("parts")) if isinstance(message, dict) else None
            for item in content if isinstance(content, list) else [message]:
                found += (Block(_role(message, item), text) for text in _texts(item))
        return [block for block in found if block.text]

    @property
    def tools(self) -> list[tuple[Tool, str]]:
        """Each with its parameters. Codex sends some in a message."""
        groups = [self.body, *(each for each in self._messages if isinstance(each, dict))]
        return [tool for group in groups for tool in _tools(group.get("tools"))]

    def has_typed(self, prompt: str) -> bool:
        return any(is_typed(block, prompt) for block in self.blocks)

    @property
    def _messages(self) -> list[Any]:
        values = (self.body.get(key) for key in _MESSAGE_KEYS)
        return [each for value in values for each in (value if isinstance(value, list) else [value]) if each]


def is_typed(block: Block, prompt: str) -> bool:
    """Copilot CLI puts the time before what the user typed."""
    return block.role == "user" and block.text.rstrip().rpartition("\n\n")[2] == prompt


def _role(message: Any, item: Any) -> str:
    if not isinstance(message, dict):
        return "user"
    is_result = isinstance(item, dict) and (item.get("type") == "tool_result" or "functionResponse" in item)
    role = str(message.get("role") or ("tool" if "output" in message else "user"))
    return TOOL_RESULT if is_result or role == "tool" else role


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, dict):
        for key in _TEXT_KEYS:
            yield from _texts(node.get(key))


def _tools(node: Any, prefix: str = "") -> Iterator[tuple[Tool, str]]:
    if isinstance(node, list):
        for item in node:
            yield from _tools(item, prefix)
    elif isinstance(node, dict):
        groups, name = [node[key] for key in _TOOL_GROUPS if key in node], node.get("name")
        if node.get("description") or not groups:
            schema: Any = next((node[key] for key in _SCHEMA_KEYS if key in node), {})
            title = f"{prefix}{name or node.get('type') or next(iter(node), '')}"
            yield Tool(title, str(node.get("description") or "")), "".join(_spelled_out(schema))
        yield from _tools(groups, f"{prefix}{name}." if name else prefix)


def _spelled_out(schema: Any, indent: str = "") -> Iterator[str]:
    """Unlike JSON this escapes nothing, so that a subagent listed in a parameter can be traced."""
    for key, value in schema.items() if isinstance(schema, dict) else enumerate(schema or ()):
        members = value if isinstance(value, list) else [value]
        if any(isinstance(each, dict | list) for each in members):
            yield f"{indent}{key}:\n"
            yield from _spelled_out(value, indent + "  ")
        else:
            words = (str(each).lower() if isinstance(each, bool) else str(each) for each in members)
            yield f"{indent}{key}: {', '.join(words)}\n"
