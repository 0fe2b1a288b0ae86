"""The files that an extension might expand."""

from agents_lsp.hosts.pi.host import PI
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import FOLDER_REF_FILES
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import refs_of
from agents_lsp.workspace.snapshot import Snapshot


@query
def reached_by_refs(snap: Snapshot, start: str) -> list[str]:
    """However deep, as we cannot know how far an extension follows them."""
    reached = list(dict.fromkeys(source.path for source in PI.load(snap, start).sources))
    seen = set(reached)
    for path in reached:
        if len(reached) > 10 * FOLDER_REF_FILES or not (paths.is_markdown(path) and snap.is_file(path)):
            continue
        for ref in refs_of(snap, snap.entry(path).real, (paths.parent(path),)):
            members = (paths.child(ref.target, name) for name in snap.names(ref.target))
            reached += (fresh := [each for each in (ref.target, *members) if each not in seen])
            seen.update(fresh)
    return reached
