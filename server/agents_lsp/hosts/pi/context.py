"""The files that plain Pi puts into its prompt."""

import os

from agents_lsp.hosts.pi.settings import PROJECT_FOLDER, agent_folder, is_trusted
from agents_lsp.model.sources import Skip, Source, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, Kind

CONTEXT_NAMES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")
PROMPT_FILES = {"system": "SYSTEM.md", "append": "APPEND_SYSTEM.md"}


def context_files(snap: Snapshot, start: str) -> tuple[list[Source], list[Skip]]:
    """The agent folder's file, then one per folder from the root of the disk down to `start`."""
    sees_all = snap.reach is Reach.MACHINE
    home = [agent_folder(snap)] if sees_all else []
    hidden_by_worktree = _main_checkout_file(snap, start) if sees_all else None
    chosen: dict[str, Source] = {}
    skipped: list[Skip] = []
    # Of two paths to one real file, the agent folder's wins, then the nearest to the start.
    for folder in dict.fromkeys([*home, *paths.ancestors(start, None if sees_all else snap.root)]):
        path, passed_over = _choose(snap, folder)
        skipped += passed_over
        if path is None:
            continue
        real = snap.entry(path).real
        if path == hidden_by_worktree:
            skipped.append(Skip(path, Why.REFUSED, "the worktree's own file of that name stands in for it"))
        elif real in chosen:
            reason = f"it is the same file as {code(snap.label(chosen[real].path))}"
            skipped.append(Skip(path, Why.ALREADY_SENT, reason))
        else:
            chosen[real] = Source("instructions", path, real, snap.read(path), folder)
    return sorted(chosen.values(), key=lambda source: (source.base not in home, len(source.base))), skipped


def prompt_files(snap: Snapshot, start: str) -> tuple[list[Source], list[Skip]]:
    """`SYSTEM.md` and `APPEND_SYSTEM.md`: a trusted project's, else the agent folder's, never both."""
    project = paths.child(start, PROJECT_FOLDER)
    folders = [project] if snap.is_folder(project) else []
    folders += [agent_folder(snap)] if snap.reach is Reach.MACHINE else []
    sources, skipped = [], []
    for kind, name in PROMPT_FILES.items():
        found = [path for folder in folders if snap.is_file(path := paths.child(folder, name))]
        if found and os.path.dirname(found[0]) == project and not is_trusted(snap, start):
            skipped.append(Skip(found.pop(0), Why.REFUSED, "the project is not trusted"))
        if found:
            path, *hidden = found
            unfollowed = "refs are expanded in context files only"
            sources.append(
                Source(kind, path, snap.entry(path).real, snap.read(path), start, unfollowed=unfollowed)
            )
            skipped += [Skip(each, Why.REFUSED, f"the project's {code(name)} replaces it") for each in hidden]
    return sources, skipped


@compared_query
def _choose(snap: Snapshot, folder: str) -> tuple[str | None, tuple[Skip, ...]]:
    """The first regular file among the names, even an empty one, and the others that are there."""
    chosen, skipped = None, []
    for name in CONTEXT_NAMES:
        if snap.reach is not Reach.MACHINE and name not in snap.names(folder):
            continue
        path = paths.child(folder, name)
        kind, real = snap.entry(path)
        if kind in ABSENT and (kind is Kind.MISSING or real == path):
            continue
        if chosen:
            if not _same_name_on_this_disk(snap, chosen, path):
                reason = f"{code(os.path.basename(chosen))} beside it comes first"
                skipped.append(Skip(path, Why.SHADOWED, reason, cause=chosen))
        elif kind is Kind.FILE or kind in ABSENT:
            chosen = path
        else:
            skipped.append(Skip(path, Why.UNREADABLE, f"it is {kind.value}"))
    return chosen, tuple(skipped)


def _same_name_on_this_disk(snap: Snapshot, first: str, second: str) -> bool:
    """Where letter case does not count, `AGENTS.MD` finds `AGENTS.md` again."""
    return second.endswith(".MD") and os.path.basename(second) not in snap.names(os.path.dirname(first))


def _main_checkout_file(snap: Snapshot, start: str) -> str | None:
    """A worktree inside its main checkout hides the main root's file of the same name."""
    for worktree in paths.ancestors(start):
        pointer = paths.child(worktree, ".git")
        if snap.entry(pointer).kind is not Kind.MISSING:
            break
    text = snap.read(pointer).text.strip()
    if not text.startswith("gitdir: "):
        return None
    git_folder = paths.resolve(worktree, text.removeprefix("gitdir: ").strip())
    if not snap.is_file(paths.child(git_folder, "HEAD")):
        return None
    common = snap.entry(
        paths.resolve(git_folder, snap.read(paths.child(git_folder, "commondir")).text.strip())
    ).real
    main, own = os.path.dirname(common), _choose(snap, worktree)[0]
    is_checkout = snap.entry(paths.child(main, ".git")).real == common
    if own and is_checkout and main != worktree and paths.is_within(worktree, main):
        return paths.child(main, os.path.basename(own))
    return None
