"""A rendered prompt: its text, and where each piece came from."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from agents_lsp.model.sources import Skip, Source, SourceKind
from agents_lsp.syntax.display import plural, printable
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace.limits import MIB, PROMPT_BYTES, RefusalError
from agents_lsp.workspace.paths import is_within

USUAL_RESERVE = 16_384
UNTRACED = "live"
"""The kind of a part that only running the agent showed."""
TOOL_DESCRIPTION = "tool-description"
_LISTED_KEYS = ("kind", "name", "path", "text", "tokens")
_SKIP_KEYS = ("path", "reason", "why", "when", "tokens")


class Budget(NamedTuple):
    """How many tokens a prompt may have."""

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
        """How far a prompt is over, worded to follow "The prompt is"."""
        return f"about {plural(tokens, 'token')}, past the limit of {self.limit:,} ({self.origin})"


class RenderOptions(NamedTuple):
    agent: str | None = None
    model: str | None = None
    context_window: int | None = None
    read_files: tuple[str, ...] = ()
    """Add what the host sends once the model has read these paths, in this order."""
    invoke: str | None = None
    """Add what the skill or command of this name sends."""
    arguments: str = ""


class Part(NamedTuple):
    """A run of prompt text. One with no `kind` is a separator or a tag, and becomes no segment."""

    text: str
    kind: str | None = None
    path: str | None = None
    parent: str | None = None
    """The file whose ref brought this one in."""
    exact: bool = True

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)


class Message(NamedTuple):
    """Text that travels beside the system prompt."""

    kind: str
    parts: tuple[Part, ...]
    budget: int | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    def to_json(self) -> dict[str, Any]:
        files = [{"path": part.path, "tokens": part.tokens} for part in self.parts if part.path]
        size = {"tokens": self.tokens, "budget": self.budget}
        return {"kind": self.kind, "text": self.text, **size, "files": files}


class Listed(NamedTuple):
    """What the model is told about a skill, a command or a subagent before it is used."""

    kind: str
    name: str
    path: str
    text: str
    is_in_text: bool = False
    """Pi's listings are part of its system prompt, and must not count twice."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)


class Tool(NamedTuple):
    name: str
    description: str


class Drift(NamedTuple):
    """A file on which a running agent and our model of it disagree."""

    path: str
    expected: bool
    sent: bool

    def describe(self, label: str) -> str:
        """Worded to follow the agent's name."""
        return f"sent {label}, which was not expected" if self.sent else f"did not send {label} as expected"


class LiveRun(NamedTuple):
    host: str
    version: str | None
    """The agent's."""
    drift: tuple[Drift, ...]
    root: str
    """Of the repository."""

    def named(self, title: str) -> str:
        return f"{title} {self.version or '(version unknown)'}"


class Shares(NamedTuple):
    """The tokens of a whole request, by who wrote them."""

    agent: int
    tools: int
    repository: int
    outside: int
    """The files outside the repository, such as the user's own."""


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
    listed: tuple[Listed, ...] = ()
    live: LiveRun | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text)

    @property
    def whole_text(self) -> str:
        """With the listings and the messages, under dividers of ours."""
        listings = [each.text for each in self.listed if not each.is_in_text]
        beside = [("listed", "\n".join(listings))] * bool(listings)
        beside += [(f"message {each.kind}", each.text) for each in self.messages]
        return "".join([self.text, "\n", *(divided(*each) for each in beside)])

    @property
    def listed_tokens(self) -> int:
        """What the listings add to `tokens`."""
        return sum(each.tokens for each in self.listed if not each.is_in_text)

    @property
    def exact(self) -> bool:
        return not self.inexact_reasons and all(part.exact for part in self.parts)

    def shares(self, root: str) -> Shares:
        texts: dict[str, list[str]] = {name: [] for name in Shares._fields}
        for part in (*self.parts, *(part for each in self.messages for part in each.parts)):
            if part.path:
                texts["repository" if is_within(part.path, root) else "outside"].append(part.text)
            elif part.kind:
                texts["tools" if part.kind == TOOL_DESCRIPTION else "agent"].append(part.text)
        # Pi's are not part of its text.
        texts["tools"] = texts["tools"] or [tool.description for tool in self.tools]
        return Shares(*(estimate_tokens("".join(each)) for each in texts.values()))

    def to_json(self) -> dict[str, Any]:
        tokens, segments, start = self.tokens, [], 0
        for part in self.parts:
            end = start + len(part.text)
            if part.kind:
                place = {"start": start, "end": end, "tokens": part.tokens}
                segments.append({"kind": part.kind, "path": part.path, **place, "parent": part.parent})
            start = end
        return {
            "version": 1,
            "host": self.host,
            "text": self.text,
            "tokens": tokens,
            "exact": self.exact,
            "segments": segments,
            "listed": [{key: getattr(each, key) for key in _LISTED_KEYS} for each in self.listed],
            "listed_tokens": self.listed_tokens,
            "messages": [message.to_json() for message in self.messages],
            "budget": {**self.budget._asdict(), "fits": self.budget.fits(tokens + self.listed_tokens)},
            "tools": [tool._asdict() for tool in self.tools],
            "skipped": [{key: getattr(skip, key) for key in _SKIP_KEYS} for skip in self.skipped],
            "notes": [*self.inexact_reasons, *self.notes],
            **(self._live_json(self.live) if self.live else {}),
        }

    def _live_json(self, live: LiveRun) -> dict[str, Any]:
        drift = [each._asdict() for each in live.drift]
        return {"agent_version": live.version, "drift": drift, "shares": self.shares(live.root)._asdict()}


def divided(title: str, text: str) -> str:
    return f"\n==== {printable(title)} ====\n{text}\n"


def refuse_if_too_large(sizes: Iterable[int]) -> None:
    if sum(sizes) > PROMPT_BYTES:
        raise RefusalError(
            f"The prompt is past the limit of {PROMPT_BYTES // MIB} MiB; refer to fewer or smaller files."
        )


def source_part(source: Source, piece: str | None = None) -> Part:
    """The source's text, or one `piece` of it. A file that we do not read keeps its place."""
    parent = source.via.holder if source.via else None
    # Scripts know a rule that is always sent as instructions.
    kind = SourceKind.INSTRUCTIONS if source.kind is SourceKind.RULE and source.is_at_start else source.kind
    if source.content.was_read or not source.content.fault:
        return Part(source.text if piece is None else piece, kind, source.path, parent)
    return Part(withheld(source.content.fault.cause), kind, source.path, parent, exact=False)


def withheld(cause: str) -> str:
    return f"[agents-lsp: withheld, as the file is {cause}]"


def listed_of(source: Source, *, is_in_text: bool = False) -> Listed:
    return Listed(source.kind, source.name, source.path, source.listing or "", is_in_text)
