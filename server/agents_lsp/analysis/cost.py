"""What a source and a prompt cost in tokens, and whether they fit. No other module counts a file's tokens."""

from typing import NamedTuple

from agents_lsp.model.prompt import USUAL_RESERVE, Budget, RenderOptions
from agents_lsp.model.sources import Host, Source
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

# Four UTF-16 units make a token, and none of them takes more than three bytes.
_MOST_BYTES_A_TOKEN = 12


def budget_for(
    snap: Snapshot, start: str, *, asked: int | None = None, of_model: int | None = None
) -> Budget:
    """A window that the user asks for wins over the config's, and that over the model's own."""
    config = config_for(snap, start).budget
    reserve = USUAL_RESERVE if config.reserve is None else config.reserve
    return Budget(asked or config.context_window or of_model, reserve, config.max_tokens)


def least_tokens(content: Content) -> int:
    """The estimate for a text; for a file too large to read, the fewest that its size allows."""
    return estimate_tokens(content.verbatim) if content.was_read else -(-content.size // _MOST_BYTES_A_TOKEN)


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
    return Weight(host.builtin_prompt_tokens(load) + estimate_tokens("".join(rest)), tuple(shares))
