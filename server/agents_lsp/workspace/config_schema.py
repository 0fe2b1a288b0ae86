"""The shape of `.agents-lsp.toml`, as a JSON Schema, and the check of a parsed file against it.

The check covers only the keywords used here. A general validator would cost more start-up time
than the rest of `check`, and its messages would not suggest a fix for a typo.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from agents_lsp.syntax.display import closest, code, listed
from agents_lsp.syntax.lines import LineIndex, Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.names import HOST_IDS, RULE_IDS

Schema = dict[str, Any]
_TOKEN = regex(r"""#.*|"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*)'|([\w-]+)""")
_ERROR_POSITION = regex(r" \(at (?:line (\d+), column (\d+)|end of document)\)")


def _table(description: str, **properties: Schema) -> Schema:
    return {
        "description": description,
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
    }


def _list(description: str, items: Schema | None = None) -> Schema:
    return {"description": description, "type": "array", "items": items or {"type": "string", "minLength": 1}}


def _count(description: str, minimum: int = 1) -> Schema:
    return {"description": description, "type": "integer", "minimum": minimum}


_LEVEL = {"enum": ["off", "info", "warning", "error"]}

SCHEMA = _table(
    "Settings of agents-lsp for the files in and below this folder.",
    hosts=_list("The agents to check for. Default: those that left a trace.", {"enum": list(HOST_IDS)}),
    include=_list("Globs of further files to check as instruction files."),
    exclude=_list("Globs of files and folders to leave out."),
    rules=_table("The level of each rule.", **dict.fromkeys(RULE_IDS, _LEVEL)),
    ignore={
        "description": "For each glob, the rules that are off in the files it matches.",
        "type": "object",
        "additionalProperties": _list("Rule ids.", {"enum": list(RULE_IDS)}),
    },
    baseline={
        "description": "The file of accepted findings, which `check` and the editor leave out.",
        "type": "string",
        "minLength": 1,
    },
    pi=_table(
        "How Pi is set up.",
        refs={"description": "Which refs an extension expands.", "enum": ["all", "markdown", "off"]},
        owner={"description": "The extension that owns the prompt.", "type": "string", "minLength": 1},
        forbid=_list("Phrases that the prompt folder must not use."),
        subagent_exclude_tools=_list("Tools that subagents do not get."),
    ),
    budget=_table(
        "How large the prompt may be.",
        context_window=_count("The model's window, in tokens."),
        reserve=_count("Tokens kept free for the reply.", 0),
        max_tokens=_count("The most tokens that the prompt may have."),
    ),
    map=_table(
        "Project maps.",
        mode={
            "description": "How firmly the map is offered.",
            "enum": ["off", "advisory", "strong", "strict"],
        },
        percent={
            "description": "The map's share of the window.",
            "type": "number",
            "minimum": 0,
            "maximum": 100,
        },
        max_tokens=_count("The most tokens that the map may have.", 0),
        preload={"description": "Send the root pair in advisory mode too.", "type": "boolean"},
    ),
)

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "object": ((dict,), "a table"),
    "array": ((list,), "a list"),
    "string": ((str,), "a string"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
}


def schema_at(keys: Sequence[str]) -> Schema:
    """Empty if the keys lead nowhere."""
    schema = SCHEMA
    for key in keys:
        schema = schema.get("properties", {}).get(key) or schema.get("additionalProperties") or {}
    return schema


def expected_by(schema: Schema) -> str:
    if "enum" in schema:
        return listed([code(choice) for choice in schema["enum"]], "or")
    return _TYPES[schema["type"]][1]


def violations(
    value: Any, schema: Schema = SCHEMA, keys: tuple[str, ...] = ()
) -> Iterator[tuple[list[str], str]]:
    """Each wrong key or value: the keys that lead to it in the file, and an error message."""
    name = code(".".join(keys))
    if "enum" in schema:
        if value not in schema["enum"]:
            yield (
                [*keys, str(value)],
                f"{name} cannot be {code(str(value))}; {_suggestion(str(value), schema['enum'])}",
            )
        return
    types, expected = _TYPES[schema["type"]]
    if type(value) not in types:
        yield [*keys], f"{name} must be {expected}."
    elif isinstance(value, dict):
        known = schema.get("properties", {})
        for key, member in value.items():
            if member_schema := known.get(key, schema["additionalProperties"]):
                yield from violations(member, member_schema, (*keys, key))
            else:
                yield (
                    [*keys, key],
                    f"{code('.'.join((*keys, key)))} is not a known key; {_suggestion(key, list(known))}",
                )
    elif isinstance(value, list):
        for item in value:
            yield from violations(item, schema["items"], keys)
    elif value == "":
        yield [*keys], f"{name} must not hold an empty string."
    elif isinstance(value, str) and any(control in value for control in "\b\t\n\f\r"):
        yield [*keys], f"In {name}, TOML reads a backslash as an escape. Write paths with `/`."
    elif "minimum" in schema and not schema["minimum"] <= value <= schema.get("maximum", value):
        upper = f" and at most {schema['maximum']}" if "maximum" in schema else ""
        yield [*keys], f"{name} must be at least {schema['minimum']}{upper}, not {value}."


def _suggestion(word: str, choices: list[str]) -> str:
    if near := closest(word, choices):
        return f"did you mean {code(near)}?"
    if choices == list(RULE_IDS):
        return "`agents-lsp rules` lists the rules."
    return f"use {listed([code(choice) for choice in choices], 'or')}."


def locate(text: str, words: Sequence[str]) -> Span:
    """The last of `words` (keys from the top down, then perhaps a value) that can be found in turn."""
    span = Span(0, 0)
    remaining = list(words)
    for token in _TOKEN.finditer(text):
        if remaining and remaining[0] in token.groups():
            span = Span(*token.span())
            del remaining[0]
    return span


def locate_error(text: str, message: str) -> tuple[Span, str]:
    """Split one of tomllib's messages into its place and its cause."""
    match = _ERROR_POSITION.search(message)
    if not match:
        return Span(0, 0), message
    lines = LineIndex(text)
    line = int(match[1]) - 1 if match[1] else lines.line_of(len(text.rstrip()))
    cause = message[: match.start()]
    found = lines.line(line)[int(match[2]) - 1 :][:1] if match[2] else ""
    if found and found in "“”‘’„":
        cause = "it takes only straight quotes"
    elif not found.isascii() and not found.isprintable():
        cause = f"the invisible character U+{ord(found):04X} is not allowed"
    return lines.span(line), cause
