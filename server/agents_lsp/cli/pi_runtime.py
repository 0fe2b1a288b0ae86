"""`agents-lsp pi-runtime`: answers the Pi package, one JSON line for each, until its input closes."""

import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import cache
from typing import Any

from agents_lsp import __version__
from agents_lsp.analysis.cost import budget_for
from agents_lsp.analysis.discovery import is_project, open_snapshot
from agents_lsp.analysis.render import refuse_bad_config
from agents_lsp.cli.terminal import ExitCode
from agents_lsp.hosts.pi.builtins import withheld_tools
from agents_lsp.hosts.pi.wording import ToolWording
from agents_lsp.model.prompt import Part, Prompt
from agents_lsp.pi_tools import runtime as rewrite
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.maps import runtime
from agents_lsp.pi_tools.runtime import BuiltPrompt, with_spliced_overrides
from agents_lsp.pi_tools.tools import PiTool, snippet_part, with_overrides
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot

PROTOCOL = 1
"""The same number stands in editors/pi/src/client.ts."""
_NOT_OVERRIDDEN = Part("")


def run(arguments: Namespace) -> int:
    if arguments.protocol != PROTOCOL:
        raise RefusalError(
            f"The Pi package speaks protocol {arguments.protocol} and agents-lsp {__version__} speaks "
            f"{PROTOCOL}; install both from one release."
        )
    for line in sys.stdin.buffer:
        if line.strip():
            print(_answer(line), flush=True)
    return ExitCode.CLEAN


def _answer(line: bytes) -> str:
    request_id = None
    try:
        request = json.loads(line)
        request_id = request["id"]
        return json.dumps({"id": request_id, "result": _call(request["method"], request.get("params", {}))})
    except Exception as error:
        is_plain = isinstance(error, RefusalError | OSError)
        cause = str(error) if is_plain else f"{type(error).__name__}: {error}"
        return json.dumps({"id": request_id, "error": cause})


def _call(method: str, params: dict[str, Any]) -> Any:
    if method not in METHODS:
        raise RefusalError(f"agents-lsp {__version__} has no method {method!r}.")
    return METHODS[method](params)


def _overrides(params: dict[str, Any]) -> dict[str, Any]:
    """What replaces the wording of the named tools, and the tools that this audience does not get."""
    snap, start = _session_project(params["cwd"], params.get("trusted"))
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


def _prompt(params: dict[str, Any]) -> dict[str, Any]:
    """No text if Pi's own stands."""
    snap, start = _session_project(params["cwd"], params.get("trusted"))
    text = "".join(part.text for part in _rewritten(snap, start, params))
    warnings = rewrite.warnings(snap, start, params["active"], is_forced=params["isForced"])
    return {"warnings": list(warnings)} | ({} if text == params["text"] else {"text": text})


def _outline(params: dict[str, Any]) -> str:
    from agents_lsp.cli.render import write_outline
    from agents_lsp.live.pi.render import trace

    snap, start = _session_project(params["cwd"], params.get("trusted"))
    parts = _rewritten(snap, start, params)
    files = [Part(each["content"], "instructions", each["path"]) for each in params["contextFiles"]]
    traced = trace("".join(part.text for part in parts), [*parts, *files])
    budget = budget_for(snap, start, asked=None, of_model=params.get("contextWindow"))
    stream = io.StringIO()
    write_outline(snap, Prompt("pi", tuple(traced), budget=budget), stream)
    return stream.getvalue().rstrip()


@cache
def _session_project(cwd: str, trusted: bool | None) -> tuple[Snapshot, str]:
    """The process lasts one session, and a snapshot reads each file once: so the bytes stay the same."""
    return _valid_project({"cwd": cwd, "trusted": trusted})


def _rewritten(snap: Snapshot, start: str, params: dict[str, Any]) -> list[Part]:
    built = BuiltPrompt(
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


def _map_scan(params: dict[str, Any]) -> dict[str, Any]:
    return runtime.scan(
        *_valid_project(params),
        params.get("window"),
        params["copies"],
        unchanged=params.get("unchanged"),
        request=params.get("request", ""),
        is_editing=params.get("is_editing", False),
        reminded=params.get("reminded"),
    )._asdict()


def _map_edit(params: dict[str, Any]) -> dict[str, Any]:
    return runtime.check_edit(*_valid_project(params), params["copies"], params["replies"])._asdict()


def _map_answer(params: dict[str, Any]) -> dict[str, Any]:
    return runtime.check_answer(*_valid_project(params), params["copies"], params["replies"])._asdict()


def _map_init(params: dict[str, Any]) -> dict[str, Any]:
    from agents_lsp.pi_tools.maps.init import write_map

    try:
        return {"report": write_map(*_valid_project(params)), "failed": False}
    except RefusalError as error:
        return {"report": str(error), "failed": True}


def _valid_project(params: dict[str, Any]) -> tuple[Snapshot, str]:
    snap, start = _open_project(params)
    refuse_bad_config(snap, start)
    return snap, start


def _budget(params: dict[str, Any]) -> dict[str, int | None]:
    """What the package's `read_full` measures a file against."""
    found = budget_for(*_open_project(params), of_model=params.get("window"))
    return {"window": found.context_window, "reserve": found.reserve}


def _open_project(params: dict[str, Any]) -> tuple[Snapshot, str]:
    """A fresh snapshot and the start folder, as `render` has them when it is run in Pi's working folder."""
    start = os.path.realpath(params["cwd"])
    inputs = Inputs.of_process()._replace(trusted=params.get("trusted"))
    is_workspace = is_project(start) and start != os.path.realpath(inputs.home)
    return open_snapshot(start, inputs, workspace=start if is_workspace else None, reach=Reach.MACHINE), start


METHODS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "map_scan": _map_scan,
    "map_edit": _map_edit,
    "map_answer": _map_answer,
    "map_init": _map_init,
    "budget": _budget,
    "overrides": _overrides,
    "prompt": _prompt,
    "outline": _outline,
}
"""Each takes the request's `params`, and returns what JSON can hold. editors/pi/src has the other side."""
