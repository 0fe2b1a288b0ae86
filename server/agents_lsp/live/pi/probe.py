"""Running Pi once with probe.js: offline, away from the project and the user's own set-up."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents_lsp.live.process import confined_to, reasons_in, run, scratch_folder
from agents_lsp.syntax.display import code
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.paths import is_within

TIMEOUT_SECONDS = 45
# The empty folders hold no mcp.json, so no MCP server starts, even in a Pi that lacks `--no-mcp`.
_ARGUMENTS = (
    *("--no-session", "--no-extensions", "--no-skills", "--no-context-files"),
    *("--no-prompt-templates", "--no-themes", "--model", "probe/probe"),
)
# What the system and the shims of version managers need to start Pi. No key is among them.
_KEPT_NAMES = (
    *("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT", "COMSPEC", "PATHEXT"),
    *("VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "NODENV_ROOT"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "PI_PACKAGE_DIR"),
)


def run_probe(program: str, files: Mapping[str, str], environ: Mapping[str, str], workspace: str) -> Any:
    """What probe.js, one of `files`, wrote. Raises `RefusalError` with a clause that says why it did not."""
    with scratch_folder(program, files) as scratch:
        command = [program, *_ARGUMENTS, "--extension", str(scratch / "probe.js"), "--print", "hi"]
        status, output = run(command, scratch, _environment(environ, workspace, scratch), TIMEOUT_SECONDS)
        if status is None:
            raise RefusalError(f"{program} did not answer within {TIMEOUT_SECONDS} seconds")
        if status or not (scratch / "answer.json").exists():
            reason = f": {code(reasons[0])}" if (reasons := reasons_in(output)) else ""
            raise RefusalError(f"{program} gave no answer (exit {status}){reason}")
        try:
            return json.loads((scratch / "answer.json").read_bytes())
        except ValueError as error:
            raise RefusalError(f"{program} gave an answer that is not JSON") from error


def _environment(environ: Mapping[str, str], workspace: str, scratch: Path) -> dict[str, str]:
    # Pi's launcher looks `node` up on the PATH, and the workspace must not supply that either.
    folders = [
        folder
        for folder in environ.get("PATH", "").split(os.pathsep)
        if os.path.isabs(folder) and not is_within(os.path.realpath(folder), workspace)
    ]
    return {
        **{name: environ[name] for name in _KEPT_NAMES if name in environ},
        **confined_to(scratch),
        "PATH": os.pathsep.join(folders),
    }
