"""A rendered prompt: its text, and where each piece came from."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from agents_lsp.model.sources import Load, Skip, Source, Why
from agents_lsp.syntax.display import plural
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace.limits import MIB, PROMPT_BYTES, RefusalError
from agents_lsp.workspace.snapshot import Snapshot

USUAL_RESERVE = 16_384


class Budget(NamedTuple):
    context_window: int | None = None
    reserve: int = USUAL_RESERVE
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


class RenderOptions(NamedTuple):
    agent: str | None = None
    model: str | None = None
    context_window: int | None = None


class Part(NamedTuple):
    """A run of prompt text. One with no `kind` is a separator or a tag, and becomes no segment."""

    text: str
    kind: str | None = None
    path: str | None = None
    parent: str | None = None
    """The file whose ref brought this one in."""
    exact: bool = True


class Message(NamedTuple):
    """Text that travels beside the system prompt."""

    kind: str
    parts: tuple[Part, ...]
    budget: int | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    def to_json(self) -> dict[str, Any]:
        files = [
            {"path": part.path, "tokens": estimate_tokens(part.text)} for part in self.parts if part.path
        ]
        size = {"tokens": estimate_tokens(self.text), "budget": self.budget}
        return {"kind": self.kind, "text": self.text, **size, "files": files}


class Tool(NamedTuple):
    name: str
    description: str


class Prompt(NamedTuple):
    host: str
    parts: tuple[Part, ...]
    skipped: tuple[Skip, ...] = ()
    inexact_reasons: tuple[str, ...] = ()
    """Notes on what is assumed or withheld. Any of them makes the prompt inexact."""
    notes: tuple[str, ...] = ()
    messages: tuple[Message, ...] = ()
    tools: tuple[Tool, ...] = ()
    context_window: int | None = None
    """Of the model, in tokens, if that is known."""
    budget: Budget = Budget()

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def exact(self) -> bool:
        return not self.inexact_reasons and all(part.exact for part in self.parts)

    def to_json(self) -> dict[str, Any]:
        text, segments, start = self.text, [], 0
        for part in self.parts:
            end = start + len(part.text)
            if part.kind:
                place = {"start": start, "end": end, "tokens": estimate_tokens(part.text)}
                segments.append({"kind": part.kind, "path": part.path, **place, "parent": part.parent})
            start = end
        return {
            "version": 1,
            "host": self.host,
            "text": text,
            "tokens": estimate_tokens(text),
            "exact": self.exact,
            "segments": segments,
            "messages": [message.to_json() for message in self.messages],
            "budget": {**self.budget._asdict(), "fits": self.budget.fits(estimate_tokens(text))},
            "tools": [tool._asdict() for tool in self.tools],
            "skipped": [{"path": skip.path, "reason": skip.reason} for skip in self.skipped],
            "notes": [*self.inexact_reasons, *self.notes],
        }


def source_part(source: Source, text: str) -> Part:
    """`text` is the file as its host sends it. A file that we do not read keeps its place."""
    parent = source.via.holder if source.via else None
    if source.content.was_read or not source.content.fault:
        return Part(text, source.kind, source.path, parent)
    stand_in = f"[agents-lsp: withheld, as the file is {source.content.fault.cause}]"
    return Part(stand_in, source.kind, source.path, parent, exact=False)


def inexact_reasons_of(snap: Snapshot, load: Load) -> list[str]:
    inexact_reasons = [load.assumption] if load.assumption else []
    inexact_reasons += [
        f"{snap.label(source.path)} is withheld here, as it is {source.content.fault.cause}."
        for source in load.sources
        if source.content.fault and not source.content.was_read
    ]
    inexact_reasons += [
        f"{snap.label(skip.path)} is left out here: {skip.reason}."
        for skip in load.all_skipped()
        if skip.why is Why.LIMIT
    ]
    return list(dict.fromkeys(inexact_reasons))


def refuse_if_too_large(sizes: Iterable[int]) -> None:
    if sum(sizes) > PROMPT_BYTES:
        raise RefusalError(
            f"The prompt is past the limit of {PROMPT_BYTES // MIB} MiB; refer to fewer or smaller files."
        )
