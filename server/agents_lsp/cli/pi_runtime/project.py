"""The project that a request of the Pi package is about."""

import os
from typing import Any

from agents_lsp.analysis.discovery import is_project, open_snapshot
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot


def open_project(params: dict[str, Any]) -> tuple[Snapshot, str]:
    """A fresh snapshot and the start folder, as `render` has them when it is run in Pi's working folder."""
    start = os.path.realpath(params["cwd"])
    inputs = Inputs.of_process()._replace(trusted=params.get("trusted"))
    is_workspace = is_project(start) and start != os.path.realpath(inputs.home)
    return open_snapshot(start, inputs, workspace=start if is_workspace else None, reach=Reach.MACHINE), start
