"""`agents-lsp pi-runtime`: answers the Pi package, one JSON line for each, until its input closes."""

import json
import sys
from argparse import Namespace
from importlib import import_module
from typing import Any

from agents_lsp import __version__
from agents_lsp.cli.terminal import ExitCode
from agents_lsp.workspace.limits import RefusalError

PROTOCOL = 1
"""The same number stands in editors/pi/src/client.ts."""

_METHODS = {
    "map_scan": "agents_lsp.cli.pi_runtime.map:scan",
    "map_edit": "agents_lsp.cli.pi_runtime.map:edit",
    "map_answer": "agents_lsp.cli.pi_runtime.map:answer",
    "map_init": "agents_lsp.cli.pi_runtime.map:init",
    "budget": "agents_lsp.cli.pi_runtime.budget:budget",
    "overrides": "agents_lsp.cli.pi_runtime.prompt:overrides",
    "prompt": "agents_lsp.cli.pi_runtime.prompt:prompt",
    "outline": "agents_lsp.cli.pi_runtime.prompt:outline",
}
"""Each function takes the request's `params`, and returns what JSON can hold."""


def run(arguments: Namespace) -> int:
    if arguments.protocol != PROTOCOL:
        raise RefusalError(
            f"The Pi package speaks protocol {arguments.protocol} and agents-lsp {__version__} speaks "
            f"{PROTOCOL}; install both from one release."
        )
    # Every session asks about the prompt, and Pi is still starting.
    import_module("agents_lsp.cli.pi_runtime.prompt")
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
    if method not in _METHODS:
        raise RefusalError(f"agents-lsp {__version__} has no method {method!r}.")
    module, _, function = _METHODS[method].partition(":")
    return getattr(import_module(module), function)(params)
