"""Answers of installed programs, kept in the user's cache folder until one of their files changes."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from agents_lsp.workspace.snapshot import Inputs


def entry_for(inputs: Inputs, question: object) -> Path:
    return Path(_cache_folder(inputs), "agents-lsp", f"pi-{_digest(json.dumps(question).encode())[:32]}")


def recall(entry: Path) -> Any:
    """None if the entry is missing, damaged or out of date."""
    try:
        digest, _, body = entry.read_bytes().partition(b"\n") if entry.is_file() else (b"", b"", b"")
    except OSError:
        return None
    if digest != _digest(body).encode():
        return None
    stamps, answer = json.loads(body)
    return answer if stamps == _stamps(stamps) else None


def remember(entry: Path, answer: object, files: Iterable[str]) -> None:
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
