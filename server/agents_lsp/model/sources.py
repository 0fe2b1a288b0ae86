"""The files that a host sends: what each is, when it is sent, and why others are left out."""

from collections.abc import Callable, Mapping
from enum import StrEnum, auto
from typing import NamedTuple

from agents_lsp.syntax.lines import JS_SPACE, Span
from agents_lsp.syntax.tokens import estimate_tokens, fewest_tokens
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.storage import UNSEEN, Kind


class SourceKind(StrEnum):
    INSTRUCTIONS = auto()
    REFERENCE = auto()
    SYSTEM = auto()
    APPEND = auto()
    STYLE = auto()
    RULE = auto()
    SKILL = auto()
    COMMAND = auto()
    SUBAGENT = auto()


class AtStart:
    """Sent with the first request."""


class OnRead(NamedTuple):
    """Sent once the model reads a file below `folder`. With `globs`, the file must also match them."""

    folder: str
    globs: tuple[str, ...] = ()


class OnInvoke(NamedTuple):
    """Sent once the user or the model calls it by name."""

    name: str
    alias: str | None = None


class InSubagent(NamedTuple):
    """Sent to the subagent of this name, once that is started."""

    name: str


class InOtherStart(NamedTuple):
    """Sent only when the host is started in another folder. Its refs are checked here all the same."""

    reason: str


Trigger = AtStart | OnRead | OnInvoke | InSubagent | InOtherStart
AT_START = AtStart()


class Why(StrEnum):
    """Why a file is not sent. Code goes by these values, and `render` prints them as `why`."""

    # The file itself.
    MISSING = auto()
    UNREADABLE = auto()
    EMPTY = auto()
    INVALID = auto()
    # What we cannot tell: the file is out of the snapshot's reach, or past one of our own limits.
    UNSEEN = auto()
    LIMIT = auto()
    # Another file comes first.
    SHADOWED = auto()
    OVERRIDDEN = auto()
    ALREADY_SENT = auto()
    NAME_TAKEN = auto()
    CYCLE = auto()
    # The host does not take the ref, or not such a target.
    NOT_EXPANDED = auto()
    NOT_RECOGNIZED = auto()
    TOO_DEEP = auto()
    FILE_TYPE = auto()
    FOLDER = auto()
    OUTSIDE = auto()
    # The host's limits: on one file, and on all of them together.
    TOO_LARGE = auto()
    CUT = auto()
    # The user's choices.
    DISABLED = auto()
    UNTRUSTED = auto()
    APPROVAL = auto()
    # Not from this start, or not yet.
    OTHER_START = auto()
    DEFERRED = auto()
    # A live run did not show what we expected.
    NOT_SENT = auto()


class Reason(NamedTuple):
    why: Why
    text: str
    """The same for the user, worded like `Skip.reason`."""


class Skip(NamedTuple):
    """A file that is not in the prompt."""

    path: str
    why: Why
    reason: str
    """The explanation for the user, in lower case and with no full stop: "the folder is empty"."""
    remedy: str = ""
    """How to make it load, as a sentence with no full stop."""
    cause: str | None = None
    """The path of another file that keeps this one out."""
    when: str = ""
    """For a deferred file, what makes the host send it."""
    tokens: int = 0
    """For a deferred file, what it will cost."""
    kind: SourceKind | None = None
    """What a skill, a command or a subagent that is left out was taken for."""


def not_a_file(path: str, kind: Kind) -> Skip:
    if kind is Kind.MISSING:
        return Skip(path, Why.MISSING, "it does not exist")
    return Skip(path, Why.UNSEEN if kind in UNSEEN else Why.UNREADABLE, f"it is {kind.value}")


class Import(NamedTuple):
    """An `@` that a host's own parser took, whether or not the author meant it."""

    holder: str
    """The path of the file in which it stands."""
    span: Span
    spelling: str
    target: str
    files: tuple[str, ...] = ()
    """The paths that are sent for it, in order."""
    skip: Skip | None = None
    """Why nothing is sent for it."""
    left_out: tuple[Skip, ...] = ()
    """The members of a folder that are not sent."""
    is_replaced: bool = False
    """The host loads nothing for it, and sends an error comment in place of the author's words."""
    is_explicit: bool = False
    """It is written in a form of the host's own that can be nothing but a ref, such as `@{path}`."""


class Cut(NamedTuple):
    """Where a host stops sending a file."""

    offset: int
    """Of the first code point in `Content.text` that is not sent whole."""
    lost_bytes: int
    reason: str
    """The host's limit, worded like `Skip.reason`."""
    remedy: str


class Loss(StrEnum):
    """What a host loses of a file that it loads all the same."""

    DESCRIPTION = auto()
    """All or part of it, over the frontmatter."""
    KEYS = auto()
    """Other keys of the frontmatter that change what the model gets."""
    TOOL = auto()
    """A name that is none of the host's tools."""
    SKILL = auto()
    """A name that is none of the skills."""
    BODY = auto()
    """All of it: the file is listed, but what its body holds or lacks makes it fail when it is used."""


class Flaw(NamedTuple):
    loss: Loss
    reason: str
    """What the host does, worded like `Skip.reason`."""
    subject: str = ""
    """The key or the name that is to blame, as the file spells it."""
    meant: str = ""
    """For a name, the one that was probably meant."""


def verbatim(source: "Source") -> str:
    return source.content.verbatim


def stripped(source: "Source") -> str:
    return source.content.verbatim.strip()


def js_trimmed(source: "Source") -> str:
    """As JavaScript's `trim`, which takes a BOM off too."""
    return source.content.text.strip(JS_SPACE)


class Source(NamedTuple):
    """A file that a host sends."""

    kind: SourceKind
    path: str
    """As the host names it, with symbolic links not followed."""
    real: str
    content: Content
    base: str
    """The folder from which its refs are resolved."""
    via: Import | None = None
    """The ref that brought it in. None for an entry file."""
    imports: Mapping[int, Import] = {}
    """Its own refs, by the offset of the `@`."""
    unfollowed: Reason | None = None
    """Why the host follows no ref in this file."""
    cut: Cut | None = None
    trigger: Trigger = AT_START
    listing: str | None = None
    """What the model is told about it at the start, if the file itself comes later."""
    listed_on: OnRead | None = None
    """The read that the listing waits for, if it does not come at the start."""
    flaws: tuple[Flaw, ...] = ()
    prepare: Callable[["Source"], str] = verbatim
    """Makes `text`. It runs on demand, as `check` seldom needs the result."""

    @property
    def is_at_start(self) -> bool:
        return self.trigger is AT_START

    @property
    def name(self) -> str:
        """What a skill, a command or a subagent is called. Other sources have no name."""
        return self.trigger.name if isinstance(self.trigger, OnInvoke | InSubagent) else ""

    @property
    def is_listed_at_start(self) -> bool:
        return self.listing is not None and self.listed_on is None

    @property
    def text(self) -> str:
        """The file's own text as the host sends it: stripped or cut, and without what it imports."""
        return self.prepare(self)

    @property
    def tokens(self) -> int:
        """For a file too large to read, the fewest that its size allows."""
        return estimate_tokens(self.text) if self.content.was_read else fewest_tokens(self.content.size)


class Found(NamedTuple):
    """The result of a search for sources."""

    sources: tuple[Source, ...] = ()
    skipped: tuple[Skip, ...] = ()

    def then(self, other: "Found") -> "Found":
        return Found(self.sources + other.sources, self.skipped + other.skipped)
