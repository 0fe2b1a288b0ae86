"""How Copilot CLI finds its instruction files and rules. It disregards the letter case of their names."""

import os
from collections.abc import Iterable

from agents_lsp.hosts.search import existing
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import Kind

OWN_NAME = ".github/copilot-instructions.md"
IN_CLAUDE_FOLDER = ".claude/CLAUDE.md"
NAMES = (OWN_NAME, "AGENTS.md", "CLAUDE.md", IN_CLAUDE_FOLDER, "GEMINI.md")
RULE_SUFFIX = ".instructions.md"
RULE_FOLDERS = {".github/instructions": RULE_SUFFIX, ".claude/rules": ".md"}


def named_files(snap: Snapshot, folder: str, names: Iterable[str]) -> list[str]:
    found = []
    for name in names:
        above, own = os.path.split(paths.resolve(folder, name))
        if own not in snap.names(above):
            own = _by_lower_case(snap, above).get(own.lower(), "")
        found += existing(snap, above, [own]) if own else []
    return found


def rule_files(snap: Snapshot, folder: str) -> list[str]:
    return [
        path
        for name, suffix in RULE_FOLDERS.items()
        for path in files_below(snap, paths.resolve(folder, name), suffix)
    ]


def files_below(snap: Snapshot, top: str, suffix: str, *, hidden: bool = False) -> list[str]:
    """Sorted. Below `top`, a link to a folder is not followed."""
    found, pending = [], [top]
    while pending:
        folder = pending.pop()
        for name, kind in snap.names(folder).items():
            if name.startswith(".") and not hidden:
                continue
            if kind is Kind.FOLDER:
                pending.append(paths.child(folder, name))
            elif name.lower().endswith(suffix):
                found += existing(snap, folder, [name])
    return sorted(found, key=lambda path: path.split(os.sep))


@compared_query
def _by_lower_case(snap: Snapshot, folder: str) -> dict[str, str]:
    return {name.lower(): name for name in sorted(snap.names(folder)) if name[-3:].lower() == ".md"}
