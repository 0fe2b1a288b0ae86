"""The size of a start's prompt, the same on every machine."""

from typing import NamedTuple

from agents_lsp.hosts.budget import least_tokens
from agents_lsp.hosts.model import Host, Source
from agents_lsp.hosts.prompt import RenderOptions
from agents_lsp.workspace.limits import RefusalError, estimate_tokens
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot


class Share(NamedTuple):
    source: Source
    tokens: int


class Weight(NamedTuple):
    overhead: int
    """All but the instruction files and their imports: the host's wording, tags, tools and skills."""
    shares: tuple[Share, ...]
    """In the order of the prompt."""

    @property
    def tokens(self) -> int:
        return self.overhead + sum(share.tokens for share in self.shares)


@query
def weigh(snap: Snapshot, host: Host, start: str) -> Weight:
    load = host.load(snap, start)
    try:
        parts = host.render(snap, start, RenderOptions()).parts
    except RefusalError:
        return Weight(0, tuple(Share(source, least_tokens(source.content)) for source in load.sources))
    sources = {(each.kind, each.path, each.via and each.via.holder): each for each in reversed(load.sources)}
    shares, rest = [], []
    for part in parts:
        if source := sources.get((part.kind or "", part.path or "", part.parent)):
            was_read = source.content.was_read
            shares.append(
                Share(source, estimate_tokens(part.text) if was_read else least_tokens(source.content))
            )
        elif part.kind != "placeholder":
            # Where the checkout lies must not count.
            rest.append(part.text.replace(snap.root, ""))
    return Weight(host.allowance(load) + estimate_tokens("".join(rest)), tuple(shares))
