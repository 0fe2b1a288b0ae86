"""What the rules on the ownership of the prompt share."""

from collections.abc import Iterator

from agents_lsp.hosts.pi.resources.model import Presence, Resource
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.source.effects import Effect, Kind, effects_of
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


def own_effects(snap: Snapshot, bundle: Bundle, *kinds: Kind) -> Iterator[tuple[Resource, Effect]]:
    """What each of the bundle's own extensions does. Third-party code is not read."""
    for entry in bundle.entries:
        if entry.presence is Presence.FOUND and not entry.is_third_party:
            yield from ((entry, each) for each in effects_of(snap, entry.path) if each.kind in kinds)


def name_of(bundle: Bundle, entry: Resource) -> str:
    return code(paths.relative(entry.path, bundle.root))
