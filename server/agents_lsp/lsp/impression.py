"""What can be said of one file of a large repository before the tree has been searched."""

from collections.abc import Sequence

from agents_lsp.analysis.definitions import definitions_in
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.rules.engine import Subject
from agents_lsp.rules.model import Finding, Scope
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

# No further host, package or importer takes these back. Any other rule waits for the first scan.
_LOCAL_RULES = frozenset(
    (
        "broken-frontmatter",
        "broken-link",
        "damaged-file",
        "invalid-config",
        "invalid-settings",
        "missing-ref",
        "unclosed-fence",
        "unreadable-file",
    )
)
# Past this many definitions in a project, reading them all for each request would take too long.
MAX_DEFINITIONS_READ_AFRESH = 250


def without_tree(snap: Snapshot, folder: str) -> Snapshot:
    """It misses the hosts and packages that only a folder off the way to `folder` shows."""
    return Snapshot(snap.root, snap.inputs._replace(near=folder), buffers=snap.buffers)


def is_quick(snap: Snapshot, subject: Subject) -> bool:
    """To judge one definition, all of its project's are read."""
    way = paths.ancestors(paths.parent(subject.file), subject.folder) if subject.file else ()
    return all(len(snap.names(each)) <= MAX_DEFINITIONS_READ_AFRESH for each in way if each != subject.folder)


def certain(snap: Snapshot, subjects: Sequence[Subject], findings: list[Finding]) -> list[Finding]:
    """Those findings of a snapshot `without_tree` that the first scan cannot overturn."""
    if any(each.scope is Scope.DEFINITION and _rests_on_assumption(snap, each) for each in subjects):
        return []
    return [each for each in findings if each.rule in _LOCAL_RULES]


def _rests_on_assumption(snap: Snapshot, subject: Subject) -> bool:
    """A host that is assumed for want of any trace drops out once one is found, and so does what it reads."""
    assumed = enabled_hosts(snap, subject.folder).assumed
    file = definitions_in(snap, subject.folder).files.get(subject.file or "")
    if file is None or any(
        "AGENTS.md" in snap.names(each) for each in paths.ancestors(subject.folder, snap.root)
    ):
        return False
    return assumed in (*(each.host for each in file.readings), *(load.host for load, _ in file.skips))
