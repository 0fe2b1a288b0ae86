"""The project map's methods of `agents-lsp pi-runtime`."""

from typing import Any

from agents_lsp.analysis.render import refuse_bad_config
from agents_lsp.cli.pi_runtime.project import open_project
from agents_lsp.pi_tools.maps import runtime
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot


def scan(params: dict[str, Any]) -> dict[str, Any]:
    return runtime.scan(
        *_project(params),
        params.get("window"),
        params["copies"],
        unchanged=params.get("unchanged"),
        request=params.get("request", ""),
        is_editing=params.get("is_editing", False),
        reminded=params.get("reminded"),
    )._asdict()


def edit(params: dict[str, Any]) -> dict[str, Any]:
    return runtime.rule_on_edit(*_project(params), params["copies"], params["replies"])._asdict()


def answer(params: dict[str, Any]) -> dict[str, Any]:
    return runtime.rule_on_answer(*_project(params), params["copies"], params["replies"])._asdict()


def init(params: dict[str, Any]) -> dict[str, Any]:
    from agents_lsp.pi_tools.maps.init import write_map

    try:
        return {"report": write_map(*_project(params)), "failed": False}
    except RefusalError as error:
        return {"report": str(error), "failed": True}


def _project(params: dict[str, Any]) -> tuple[Snapshot, str]:
    snap, start = open_project(params)
    refuse_bad_config(snap, start)
    return snap, start
