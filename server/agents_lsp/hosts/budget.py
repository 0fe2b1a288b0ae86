"""How many tokens a prompt may have."""

from typing import NamedTuple

from agents_lsp.syntax.display import plural
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.limits import estimate_tokens
from agents_lsp.workspace.snapshot import Snapshot

_USUAL_RESERVE = 16_384
# Four UTF-16 units make a token, and none of them takes more than three bytes.
_MOST_BYTES_A_TOKEN = 12


class Budget(NamedTuple):
    context_window: int | None = None
    reserve: int = _USUAL_RESERVE
    max_tokens: int | None = None

    @property
    def limit(self) -> int | None:
        """None if everything fits."""
        room = None if self.context_window is None else max(0, self.context_window - self.reserve)
        return min((each for each in (room, self.max_tokens) if each is not None), default=None)

    @property
    def origin(self) -> str:
        """Where the limit comes from."""
        if self.limit == self.max_tokens:
            return "`budget.max_tokens`"
        return f"a window of {self.context_window:,} less a reserve of {self.reserve:,}"

    def fits(self, tokens: int, used: int = 0) -> bool:
        return self.limit is None or tokens <= self.limit - used

    def excess(self, tokens: int) -> str:
        """Completes "The prompt is ..."."""
        return f"about {plural(tokens, 'token')}, past the limit of {self.limit:,} ({self.origin})"


def budget_for(
    snap: Snapshot, start: str, *, asked: int | None = None, of_model: int | None = None
) -> Budget:
    """A window that the user asks for wins over the config's, and that over the model's own."""
    config = config_for(snap, start).budget
    reserve = _USUAL_RESERVE if config.reserve is None else config.reserve
    return Budget(asked or config.context_window or of_model, reserve, config.max_tokens)


def least_tokens(content: Content) -> int:
    """The estimate for a text; for a file too large to read, the fewest that its size allows."""
    return estimate_tokens(content.verbatim) if content.was_read else -(-content.size // _MOST_BYTES_A_TOKEN)
