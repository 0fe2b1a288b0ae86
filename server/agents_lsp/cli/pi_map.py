"""The project map's methods of `agents-lsp pi-runtime`."""

import os
from typing import Any

from agents_lsp.hosts.discovery import open_snapshot
from agents_lsp.hosts.pi import map_runtime
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot


def scan(params: dict[str, Any]) -> dict[str, Any]:
    return map_runtime.scan(
        *_project(params),
        params.get("window"),
        params["copies"],
        unchanged=params.get("unchanged"),
        request=params.get("request", ""),
        is_editing=params.get("is_editing", False),
        reminded=params.get("reminded"),
    )._asdict()


def edit(params: dict[str, Any]) -> dict[str, Any]:
    return map_runtime.rule_on_edit(*_project(params), params["copies"], params["replies"])._asdict()


def answer(params: dict[str, Any]) -> dict[str, Any]:
    return map_runtime.rule_on_answer(*_project(params), params["copies"], params["replies"])._asdict()


def init(params: dict[str, Any]) -> dict[str, Any]:
    from agents_lsp.hosts.pi.map_init import write_map

    try:
        return {"report": write_map(*_project(params)), "failed": False}
    except RefusalError as error:
        return {"report": str(error), "failed": True}


def _project(params: dict[str, Any]) -> tuple[Snapshot, str]:
    """The links of an untrusted project lead nowhere outside it."""
    start = os.path.realpath(params["cwd"])
    reach = Reach.MACHINE if params.get("trusted") else Reach.REPOSITORY
    return open_snapshot(start, Inputs.of_process(), reach=reach), start
