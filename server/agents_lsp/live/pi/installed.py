"""Asking the `pi` on the PATH for its wording, which is cached until one of its files changes."""

import hashlib
import json
import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents_lsp.hosts.pi.wording import Wording, placeholders
from agents_lsp.live.pi.samples import read_wording, samples
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.programs import find_program
from agents_lsp.workspace.snapshot import Inputs, Snapshot

_RETRY_SECONDS = 300
_asking = threading.Lock()
_failures: dict[str, tuple[float, str]] = {}


def ask_installed(snap: Snapshot, host_id: str) -> None:
    """Put the host's own wording on the snapshot, or placeholders and the reason. Only Pi's is shown.

    One answer covers every mix of tools, so it serves any start. With a cold cache this waits for Pi.
    """
    if host_id != "pi":
        return
    try:
        wording = _ask(snap.inputs, snap.root)
    except RefusalError as refusal:
        wording = placeholders(str(refusal))
    snap.inputs = snap.inputs._replace(installed=wording)


def _ask(inputs: Inputs, workspace: str) -> Wording:
    program = _find_pi(inputs.environ.get("PATH", ""), workspace)
    question = {
        "probe.js": Path(__file__).with_name("probe.js").read_text(encoding="utf-8"),
        "samples.json": json.dumps(samples()),
    }
    installation = (os.path.realpath(program), inputs.environ.get("PI_PACKAGE_DIR"))
    entry = _cache_entry(inputs, [installation, question])
    with _asking:
        answer = _recall(entry)
        if answer is None:
            answer = _probe(program, question, inputs, workspace)
            # A launcher may outlive the release behind it, so the files that really ran count too.
            ran = answer.get("files", ()) if isinstance(answer, dict) else ()
            _remember(entry, answer, [program, *(path for path in ran if isinstance(path, str))])
    return read_wording(answer)


def _probe(program: str, question: dict[str, str], inputs: Inputs, workspace: str) -> Any:
    """The server renders after each edit, and must not start a broken Pi each time."""
    # With a warm cache, `render` is spared psutil.
    from agents_lsp.live.pi.probe import run_probe

    failed_at, reason = _failures.get(program, (0.0, ""))
    if reason and time.monotonic() - failed_at < _RETRY_SECONDS:
        raise RefusalError(reason)
    try:
        return run_probe(program, question, inputs.environ, workspace)
    except RefusalError as refusal:
        _failures[program] = time.monotonic(), str(refusal)
        raise


def _find_pi(search_path: str, workspace: str) -> str:
    if program := find_program("pi", search_path, outside=workspace):
        return program
    if find_program("pi", search_path, outside=None):
        raise RefusalError("the only `pi` on the PATH lies inside the workspace, and so is not run")
    raise RefusalError("there is no `pi` on the PATH")


def _cache_entry(inputs: Inputs, question: object) -> Path:
    return Path(_cache_folder(inputs), "agents-lsp", f"pi-{_digest(json.dumps(question).encode())[:32]}")


def _recall(entry: Path) -> Any:
    """None if the entry is missing, damaged or out of date."""
    try:
        digest, _, body = entry.read_bytes().partition(b"\n") if entry.is_file() else (b"", b"", b"")
    except OSError:
        return None
    if digest != _digest(body).encode():
        return None
    stamps, answer = json.loads(body)
    return answer if stamps == _stamps(stamps) else None


def _remember(entry: Path, answer: object, files: Iterable[str]) -> None:
    """Parallel runs each put a whole file in place. A cache that cannot be written only costs time."""
    body = json.dumps([_stamps(files), answer]).encode()
    draft = entry.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(_digest(body).encode() + b"\n" + body)
            draft.replace(entry)
        finally:
            draft.unlink(missing_ok=True)


def _cache_folder(inputs: Inputs) -> str:
    for name in ("XDG_CACHE_HOME", "LOCALAPPDATA") if os.name == "nt" else ("XDG_CACHE_HOME",):
        if os.path.isabs(folder := inputs.environ.get(name, "")):
            return folder
    return os.path.join(inputs.home, "Library/Caches" if sys.platform == "darwin" else ".cache")


def _stamps(files: Iterable[str]) -> dict[str, list[int] | None]:
    stamps: dict[str, list[int] | None] = dict.fromkeys(files)
    for path in stamps:
        with suppress(OSError):
            status = os.stat(path)
            # Package managers may give every release's files the same time of modification.
            stamps[path] = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
