"""The Pi package's questions about the prompt. editors/pi/src/prompt.ts has the other side."""

import io
from functools import cache
from typing import Any

from agents_lsp.analysis.render import refuse_bad_config
from agents_lsp.cli.pi_runtime.project import open_project
from agents_lsp.hosts.pi.wording import ToolWording
from agents_lsp.model.prompt import Part, Prompt
from agents_lsp.pi_tools import runtime as rewrite
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.runtime import Built, with_spliced_overrides
from agents_lsp.pi_tools.tools import PiTool, snippet_part, with_overrides, withheld_tools
from agents_lsp.workspace.snapshot import Snapshot

_NOT_OVERRIDDEN = Part("")


def overrides(params: dict[str, Any]) -> dict[str, Any]:
    """What replaces the wording of the named tools, and the tools that this audience does not get."""
    snap, start = _project(params["cwd"], params.get("trusted"))
    bundle = rewrite.bundle_to_apply(snap, start)
    answer: dict[str, Any] = {"snippets": {}, "guidelines": {}, "descriptions": {}}
    for name in params["tools"]:
        own = ToolWording(name, "", _NOT_OVERRIDDEN, (_NOT_OVERRIDDEN,))
        effective = with_overrides(own, True, None, bundle).effective
        if effective.snippet != own.snippet:
            answer["snippets"][name] = effective.snippet.text if effective.snippet else ""
        if effective.guidelines != own.guidelines:
            answer["guidelines"][name] = [each.text for each in effective.guidelines]
        if effective.description:
            answer["descriptions"][name] = effective.description
    return answer | {"withheld": list(withheld_tools(snap, start, params.get("customPrompt") or ""))}


def prompt(params: dict[str, Any]) -> dict[str, Any]:
    """No text if Pi's own stands."""
    snap, start = _project(params["cwd"], params.get("trusted"))
    text = "".join(part.text for part in _rewritten(snap, start, params))
    warnings = rewrite.warnings(snap, start, params["active"], is_forced=params["isForced"])
    return {"warnings": list(warnings)} | ({} if text == params["text"] else {"text": text})


def outline(params: dict[str, Any]) -> str:
    from agents_lsp.analysis.cost import budget_for
    from agents_lsp.cli.outline import write_outline
    from agents_lsp.live.tracing import trace

    snap, start = _project(params["cwd"], params.get("trusted"))
    parts = _rewritten(snap, start, params)
    files = [Part(each["content"], "instructions", each["path"]) for each in params["contextFiles"]]
    traced = trace("".join(part.text for part in parts), [*parts, *files])
    budget = budget_for(snap, start, asked=None, of_model=params.get("contextWindow"))
    stream = io.StringIO()
    write_outline(snap, Prompt("pi", tuple(traced), budget=budget), stream)
    return stream.getvalue().rstrip()


@cache
def _project(cwd: str, trusted: bool | None) -> tuple[Snapshot, str]:
    """The process lasts one session, and a snapshot reads each file once: so the bytes stay the same."""
    snap, start = open_project({"cwd": cwd, "trusted": trusted})
    refuse_bad_config(snap, start)
    return snap, start


def _rewritten(snap: Snapshot, start: str, params: dict[str, Any]) -> list[Part]:
    built = Built(
        params["text"],
        params.get("customPrompt") or "",
        params.get("appendSystemPrompt") or "",
        [(each["path"], each["content"]) for each in params["contextFiles"]],
        {name: text for name, text in params.get("sections", {}).items() if isinstance(text, str)},
    )
    if (own := params.get("ownWording")) and (bundle := rewrite.bundle_to_apply(snap, start)):
        tools = [_tool(name, own, bundle) for name in params["active"]]
        built = with_spliced_overrides(built, tools, own["promptGuidelines"])
    return rewrite.rewrite(snap, start, built, params["active"])


def _tool(name: str, own: dict[str, Any], bundle: Bundle) -> PiTool:
    snippet = snippet_part(own["snippets"].get(name, ""), "tool", None)
    guidelines = tuple(map(Part, own["guidelines"].get(name, ())))
    return with_overrides(ToolWording(name, "", snippet, guidelines), True, None, bundle)
