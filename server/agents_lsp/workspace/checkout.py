"""What sets one checkout apart from another: where git keeps its files, and what it has left out."""

import os
import re
from bisect import bisect_left
from typing import NamedTuple

from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths

_SECTION = regex(r"^\s*\[([^\]\n]*)\]", re.MULTILINE)
_IGNORE_CASE = regex(r'^[ \t]*ignorecase\b[ \t]*(?:=[ \t]*"?(\w*))?', re.MULTILINE)


class LeftOut(NamedTuple):
    """Tracked paths that need not be on disk, `/`-separated."""

    sparse: tuple[str, ...] = ()
    """Sorted. Those that git marks skip-worktree, as a sparse checkout does."""
    submodules: frozenset[str] = frozenset()

    def is_in_submodule(self, name: str) -> bool:
        return any(name.startswith(each + "/") for each in self.submodules)


def is_listed(names: list[str] | tuple[str, ...], name: str) -> bool:
    """Whether the sorted `names` hold this file, or one in this folder."""
    at, below = bisect_left(names, name), bisect_left(names, name + "/")
    return name in names[at : at + 1] or (below < len(names) and names[below].startswith(name + "/"))


def may_list(index: bytes, name: str) -> bool:
    """False if an index of version 2 has neither this file nor one in this folder."""
    data = name.encode(errors="replace")
    return not name.isascii() or data + b"\0" in index or data + b"/" in index


def common_folder(git_folder: str) -> str:
    """Worktrees share the config and `info/exclude` of the repository that they were made from."""
    above = paths.parent(git_folder)
    is_worktree = os.path.basename(above) == "worktrees" and os.path.basename(git_folder) != ".git"
    return paths.parent(above) if is_worktree else git_folder


def ignores_case(config: str) -> bool:
    """`core.ignorecase` in a repository's config. Asking git would cost every run a process."""
    _, *parts = _SECTION.split(config.lower())
    core = "\n".join(body for name, body in zip(parts[::2], parts[1::2], strict=True) if name == "core")
    values = [match[1] for match in _IGNORE_CASE.finditer(core)]
    return bool(values) and values[-1] in (None, "true", "yes", "on", "1")
