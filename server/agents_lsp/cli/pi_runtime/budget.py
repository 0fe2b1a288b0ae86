"""The budget against which the Pi package's `read_full` measures a file."""

from typing import Any

from agents_lsp.analysis.cost import budget_for
from agents_lsp.cli.pi_runtime.project import open_project


def budget(params: dict[str, Any]) -> dict[str, int | None]:
    found = budget_for(*open_project(params), of_model=params.get("window"))
    return {"window": found.context_window, "reserve": found.reserve}
