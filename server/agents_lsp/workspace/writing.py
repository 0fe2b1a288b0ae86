"""Writing a user's file so that no reader sees half of it, and nothing but its text changes."""

import codecs
import os
import stat
import sys
from contextlib import suppress

from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.storage import Disk

_LINE_END = regex(r"\r\n?|\n")


def write_atomically(
    path: str,
    text: str,
    *,
    match_line_ends: bool = False,
    keep_bom: bool = True,
    unless_changed_from: str | None = None,
) -> bool:
    """Keeps the BOM and the mode, and writes through a symlink. False if the file already held this.

    Edited text has its own line ends. Generated text takes the file's with `match_line_ends`.
    """
    real = os.path.realpath(path)
    try:
        before = Disk().read(real) if os.path.lexists(real) else None
        if unless_changed_from is not None and before != unless_changed_from.encode():
            raise RefusalError(f"{path} has changed since it was read, so it is left as it is.")
        if match_line_ends and (first := _LINE_END.search((before or b"").decode(errors="replace"))):
            text = _LINE_END.sub(first[0], text)
        data = (
            codecs.BOM_UTF8 if keep_bom and before and before.startswith(codecs.BOM_UTF8) else b""
        ) + text.encode()
        if data != before:
            if reason := why_read_only(real):
                raise RefusalError(f"{path} could not be written: it {reason}.")
            _replace(real, data, None if before is None else os.stat(real))
    except OSError as error:
        raise RefusalError(f"{path} could not be written: {error.strerror}.") from error
    except UnicodeEncodeError as error:
        raise RefusalError(f"{path} could not be written: the text is not valid Unicode.") from error
    return data != before


def why_read_only(path: str) -> str | None:
    """Worded to follow the file's name. The file need not exist."""
    if is_read_only(path):
        return "is read-only"
    return "is in a read-only folder" if is_read_only(os.path.dirname(path)) else None


def is_read_only(path: str) -> bool:
    """The mode counts even for root, who could write all the same."""
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    # On a folder, Windows gives the flag another meaning.
    if sys.platform == "win32" and stat.S_ISDIR(mode):
        return False
    return not (mode & 0o222 and os.access(path, os.W_OK))


def _replace(path: str, data: bytes, old: os.stat_result | None) -> None:
    if old is not None and old.st_nlink > 1:
        # A new file would leave the other names with the old text.
        with open(path, "r+b") as linked:
            linked.write(data)
            linked.truncate()
        return
    draft = os.path.join(os.path.dirname(path), f".agents-lsp-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if old is not None:
                if sys.platform != "win32":
                    # Root in a container must not take the file from its owner.
                    with suppress(OSError):
                        os.chown(draft, old.st_uid, old.st_gid)
                os.chmod(draft, stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(OSError):
            os.unlink(draft)
