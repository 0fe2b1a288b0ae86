"""Running Pi once with probe.js: offline, away from the project and the user's own set-up."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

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
    try:
        with tempfile.TemporaryDirectory(prefix="agents-lsp-", ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            for file, text in files.items():
                (scratch / file).write_text(text, encoding="utf-8")
            command = [program, *_ARGUMENTS, "--extension", str(scratch / "probe.js"), "--print", "hi"]
            status, output = _run(command, scratch, _environment(environ, workspace, scratch))
            if status or not (scratch / "answer.json").exists():
                raise RefusalError(f"{program} gave no answer (exit {status}){_reason_in(output)}")
            return json.loads((scratch / "answer.json").read_bytes())
    except subprocess.TimeoutExpired:
        raise RefusalError(f"{program} did not answer within {TIMEOUT_SECONDS} seconds") from None
    except OSError as error:
        raise RefusalError(f"{program} could not be run: {error.strerror}") from error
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
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
        "PATH": os.pathsep.join(folders),
        "PI_CODING_AGENT_DIR": str(scratch / "agent"),
        "PI_OFFLINE": "1",
        "PI_TELEMETRY": "0",
        "NO_COLOR": "1",
    }


def _run(command: list[str], folder: Path, environment: dict[str, str]) -> tuple[int, str]:
    # A pipe would keep us waiting for any child of Pi that holds it open.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = process.wait(TIMEOUT_SECONDS)
        finally:
            _end_with_children(process)
        output.seek(0)
        return status, output.read(65_536).decode(errors="replace")


def _end_with_children(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            taskkill = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()


def _reason_in(output: str) -> str:
    """Node prints a source line before its error and a stack after it."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if "Error" in line.partition(":")[0] and ":" in line]
    return f": {code((errors or lines)[0])}" if lines else ""
