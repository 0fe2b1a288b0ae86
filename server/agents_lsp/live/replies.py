"""The shortest answer of a model, in each API: one tool call, or the end of its turn."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

_Events = list[dict[str, Any]]


class Call(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]


def replier(url_path: str) -> Callable[[Call | None], str] | None:
    """What makes the event stream for this endpoint. None if no model answers there."""
    for ending, reply in _BY_ENDPOINT.items():
        if url_path.partition("?")[0].endswith(ending):
            return lambda call: event_stream(*reply(call))
    return None


def event_stream(*events: dict[str, Any]) -> str:
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))


def _new_id() -> str:
    """Agents merge answers, and calls, that share one."""
    return os.urandom(8).hex()


def _anthropic(call: Call | None) -> _Events:
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "ok"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{_new_id()}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _new_id(), "type": "message", "role": "assistant", "model": "stand-in", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _gemini(call: Call | None) -> _Events:
    part = {"functionCall": {"name": call.tool, "args": call.arguments}} if call else {"text": "ok"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def _responses(call: Call | None) -> _Events:
    completed = {"type": "response.completed", "response": {"id": _new_id()}}
    if not call:
        return [completed]
    namespace, _, name = call.tool.rpartition(".")
    item = {
        "type": "function_call",
        "call_id": _new_id(),
        "namespace": namespace or None,
        "name": name,
        "arguments": json.dumps(call.arguments),
    }
    return [{"type": "response.output_item.done", "item": item}, completed]


def _chat_completions(call: Call | None) -> _Events:
    if not call:
        return [{"choices": [{"index": 0, "delta": {"content": "ok"}, "finish_reason": "stop"}]}]
    function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
    delta = {"tool_calls": [{"index": 0, "id": _new_id(), "type": "function", "function": function}]}
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}]


_BY_ENDPOINT = {
    "/messages": _anthropic,
    ":streamGenerateContent": _gemini,
    "/responses": _responses,
    "/chat/completions": _chat_completions,
}
