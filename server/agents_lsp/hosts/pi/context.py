"""The files that plain Pi puts into its prompt."""

import os

from agents_lsp.hosts import search
from agents_lsp.hosts.pi.settings import agent_folder, is_trusted
from agents_lsp.model.locations import GIT_MARKERS, Location, Search
from agents_lsp.model.sources import Found, Reason, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Reach, Snapshot

_NAMES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")
CONTEXT = Location(SourceKind.INSTRUCTIONS, _NAMES, Search.ANCESTORS, _NAMES, first_only=True)
PROMPT_FILES = (
    Location(SourceKind.SYSTEM, (".pi/SYSTEM.md",), Search.START, ("SYSTEM.md",)),
    Location(SourceKind.APPEND, (".pi/APPEND_SYSTEM.md",), Search.START, ("APPEND_SYSTEM.md",)),
)
_NO_CONTEXT_FILE = Reason(Why.NOT_EXPANDED, "refs are expanded in context files only")


def context_files(snap: Snapshot, start: str) -> Found:
    """The agent folder's file, then one per folder from the root of the disk down to `start`."""
    sees_all = snap.reach is Reach.MACHINE
    home = [agent_folder(snap)] if sees_all else []
    hidden_by_worktree = _main_checkout_file(snap, start) if sees_all else None
    chosen: dict[str, Source] = {}
    skipped: list[Skip] = []
    # Of two paths to one real file, the agent folder's wins, then the nearest to the start.
    for folder in dict.fromkeys([*home, *reversed(search.searched_folders(snap, start, CONTEXT))]):
        files, passed_over = search.choose(snap, CONTEXT, folder)
        skipped += passed_over
        for path in files:
            real = snap.entry(path).real
            if path == hidden_by_worktree:
                reason = "the worktree's own file of that name stands in for it"
                skipped.append(Skip(path, Why.OVERRIDDEN, reason))
            elif real in chosen:
                reason = f"it is the same file as {code(snap.label(chosen[real].path))}"
                skipped.append(Skip(path, Why.ALREADY_SENT, reason))
            else:
                chosen[real] = Source(CONTEXT.kind, path, real, snap.read(path), folder, prepare=_as_sent)
    in_order = sorted(chosen.values(), key=lambda source: (source.base not in home, len(source.base)))
    return Found(tuple(in_order), tuple(skipped))


def prompt_files(snap: Snapshot, start: str) -> Found:
    """`SYSTEM.md` and `APPEND_SYSTEM.md`: a trusted project's, else the agent folder's, never both."""
    sources, skipped = [], []
    for location in PROMPT_FILES:
        (name,) = location.home_names
        found = [*filter(snap.is_file, search.existing(snap, start, location.names))]
        if found and not is_trusted(snap, start):
            skipped.append(Skip(found.pop(), Why.UNTRUSTED, "the project is not trusted"))
        if snap.reach is Reach.MACHINE:
            found += filter(snap.is_file, search.existing(snap, agent_folder(snap), [name]))
        if found:
            source = search.entry_source(snap, location.kind, found[0])
            sources.append(source._replace(base=start, unfollowed=_NO_CONTEXT_FILE, prepare=_as_sent))
            skipped += [
                Skip(each, Why.OVERRIDDEN, f"the project's {code(name)} replaces it") for each in found[1:]
            ]
    return Found(tuple(sources), tuple(skipped))


def _as_sent(source: Source) -> str:
    """Pi drops a byte order mark. The extension that expands refs keeps it."""
    return source.content.verbatim if source.via else source.content.text


def _main_checkout_file(snap: Snapshot, start: str) -> str | None:
    """A worktree inside its main checkout hides the main root's file of the same name."""
    worktree = search.project_top(snap, start, GIT_MARKERS)
    main, own = search.main_checkout(snap, worktree), search.choose(snap, CONTEXT, worktree)[0]
    if main and own and paths.is_within(worktree, main) and snap.is_folder(paths.child(main, ".git")):
        return paths.child(main, os.path.basename(own[0]))
    return None
