"""The search for files by a glob, as OpenCode's library does it."""

from collections import deque
from collections.abc import Iterator

from agents_lsp.syntax.globs import expand_braces, matches_name
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import Kind

WILDCARD = regex(r"[*?\[\\]")
NOT_MODELLED = regex(r"[!?*+@]\(|\{\w+\.\.\w+\}|\[\[:")
"""Extended globs, ranges in braces and POSIX classes."""


def glob(
    snap: Snapshot, folder: str, pattern: str, *, hidden: bool = True, follow_links: bool = False
) -> tuple[str, ...]:
    """Git-ignored files count, where the snapshot can see them."""
    return _glob(snap, folder, pattern, hidden, follow_links)


@compared_query
def _glob(snap: Snapshot, folder: str, pattern: str, hidden: bool, follow_links: bool) -> tuple[str, ...]:
    patterns = (each.split("/") for each in expand_braces(pattern) if not each.endswith("/"))
    found = (path for parts in patterns for path in _search(snap, folder, parts, hidden, follow_links))
    return tuple(dict.fromkeys(found))


def _search(snap: Snapshot, top: str, parts: list[str], hidden: bool, follow_links: bool) -> Iterator[str]:
    pending, seen = deque([(top, 0)]), set()
    while pending:
        path, at = pending.popleft()
        kind, real = snap.entry(path)
        if at == len(parts):
            yield from [path] if kind is Kind.FILE else []
        elif not WILDCARD.search(parts[at]):
            pending.appendleft((paths.resolve(path, parts[at]), at + 1))
        elif kind is Kind.FOLDER and (place := (real if follow_links else path, at)) not in seen:
            seen.add(place)
            names = _names(snap, path, hidden or parts[at].startswith("."))
            if parts[at] != "**":
                pending += [
                    (paths.child(path, each), at + 1) for each in names if matches_name(parts[at], each)
                ]
                continue
            is_last = at == len(parts) - 1
            pending.appendleft((path, at + 1))
            for name, listed_as in names.items():
                is_link = listed_as is Kind.LINK
                if listed_as is Kind.FOLDER or (is_link and follow_links):
                    pending.append((paths.child(path, name), at))
                # Unless it starts the pattern, `**` looks into a linked folder, but goes no deeper.
                elif is_last or (is_link and at):
                    pending.append((paths.child(path, name), at + 1))


def _names(snap: Snapshot, folder: str, hidden: bool) -> dict[str, Kind]:
    """It takes the disk's order backwards. `check` sorts, so that all machines agree."""
    names = snap.names(folder)
    ordered = [*names][::-1] if snap.reach is Reach.MACHINE else sorted(names.keys() - {".git"})
    return {name: names[name] for name in ordered if hidden or not name.startswith(".")}
