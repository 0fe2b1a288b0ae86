"""Paths are absolute, normalised strings in the platform's spelling. Nothing here touches the disk."""

import os
import re
from collections.abc import Iterator

MARKDOWN_SUFFIXES = (".md", ".mdx", ".mdc", ".markdown")
SCRIPT_SUFFIXES = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx")
# A device's name stays one whatever extension follows.
_FORBIDDEN = r'(?i)[<>:"|?*]|[. ]$|^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\.|$)'


def child(folder: str, name: str) -> str:
    return folder + name if folder.endswith(os.sep) else folder + os.sep + name


def parent(path: str) -> str:
    """`os.path.dirname`, at a third of its cost."""
    folder = path.rpartition(os.sep)[0]
    return folder if os.sep in folder[2:] else os.path.dirname(path)


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def resolve(folder: str, name: str) -> str:
    """`name` from `folder`, with `..` taken by spelling alone, as the hosts take it."""
    is_plain = name[:1].isalnum() and ":" not in name
    path = child(folder, name) if is_plain else os.path.join(folder, name)
    # Most paths are normal as they stand.
    if os.sep == "/" and "/." not in path and "//" not in path and path[:1] == "/" != path[-1]:
        return path
    path = os.path.normpath(path)
    return path[1:] if path.startswith("//") else path


def is_within(path: str, folder: str) -> bool:
    return path.startswith(folder) and (
        len(path) == len(folder) or path[len(folder)] == os.sep or folder.endswith(os.sep)
    )


def ancestors(folder: str, top: str | None = None) -> Iterator[str]:
    """`folder`, then each folder above it, up to `top` or the root of the disk."""
    while True:
        yield folder
        above = parent(folder)
        if folder in (top, above):
            return
        folder = above


def segments(path: str, folder: str) -> list[str]:
    """The names that lead from `folder` down to `path`."""
    return path[len(folder) :].lstrip(os.sep).split(os.sep)


def relative(path: str, folder: str) -> str:
    """With `/` on every platform. A path on another drive stays absolute."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:
        return path.replace(os.sep, "/")


def is_absolute(name: str) -> bool:
    """As Node takes it. From Python 3.13 on, `os.path.isabs` asks for a drive on Windows."""
    return name.startswith(("/", os.sep)) or os.path.isabs(name)


def is_network(path: str) -> bool:
    """Whether it is a UNC or device path on Windows, where merely looking at it is a request to its host."""
    return os.name == "nt" and path.replace("/", "\\").startswith(("\\\\", "\\??\\"))


def is_other_share(path: str, *own: str) -> bool:
    """Whether it is a network path, but not on the share of one of the `own` folders."""
    if not is_network(path):
        return False
    drive = os.path.normcase(os.path.splitdrive(path)[0])
    return all(not is_network(each) or os.path.normcase(os.path.splitdrive(each)[0]) != drive for each in own)


def forbidden_on_windows(spelled: str) -> str | None:
    """The first name in a `/`-separated path that no file can have there."""
    names = re.sub(r"^[A-Za-z]:/", "", spelled).split("/")
    return next((name for name in names if name not in (".", "..") and re.search(_FORBIDDEN, name)), None)


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_SUFFIXES)


def named_git_folder(checkout: str, pointer: str) -> str | None:
    """In a worktree or a submodule `.git` is a file, and its text, `pointer`, names the git folder."""
    before, label, name = pointer.strip().partition("gitdir:")
    folder = resolve(checkout, name.strip())
    return folder if label and not before and not is_other_share(folder, checkout) else None
