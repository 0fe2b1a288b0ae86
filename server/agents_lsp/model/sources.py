"""The one answer that each host gives, and that diagnostics, hover and render all read."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.model.prompt import Message, Prompt, RenderOptions


class Why(Enum):
    """The kinds of reason for leaving a file out. Rules go by these, never by a host's name."""

    MISSING = "missing"
    UNSEEN = "out of the snapshot's reach"
    UNREADABLE = "not a file that can be read"
    LIMIT = "past one of our limits"
    SHADOWED = "hidden by a sibling"
    ALREADY_SENT = "sent once already"
    NAME_TAKEN = "spelled like an earlier ref to another file"
    CYCLE = "on the way to the file that names it"
    APPROVAL = "held back until the user approves it"
    CUT = "past the host's own limit on size"
    DEFERRED = "loaded later, on demand"
    REFUSED = "against one of the host's own rules"


class Skip(NamedTuple):
    path: str
    why: Why
    reason: str
    """A clause in lower case with no full stop: "the folder is empty"."""
    remedy: str = ""
    """A sentence with no full stop."""
    cause: str | None = None
    """The other file that is to blame."""


class Import(NamedTuple):
    """An `@` that a host's own parser took, whether or not the author meant it."""

    holder: str
    span: Span
    spelling: str
    target: str
    files: tuple[str, ...] = ()
    """What is sent for it, in order."""
    skip: Skip | None = None
    """Why nothing is."""
    left_out: tuple[Skip, ...] = ()
    """The members of a folder that are not sent."""
    is_replaced: bool = False
    """The host loads nothing for it, and sends an error comment in place of the author's words."""


class Cut(NamedTuple):
    """Where a host stops sending a file."""

    offset: int
    """Of the first code point in `Content.text` that is not sent whole."""
    lost_bytes: int
    reason: str
    """A clause: "it sends at most 32,768 bytes of a start's files"."""
    remedy: str


class Source(NamedTuple):
    """A file that a host sends."""

    kind: str
    """The segment kind in a rendered prompt: "instructions", "reference", "system" or "append"."""
    path: str
    """As the host names it."""
    real: str
    content: Content
    base: str
    """The folder from which names in it start."""
    via: Import | None = None
    imports: Mapping[int, Import] = {}
    """By the offset of the `@`."""
    unfollowed: str | None = None
    """Why the host follows no ref in this file, as a clause."""
    cut: Cut | None = None
    deferred: str | None = None
    """When the host sends the file, as a clause, if not at launch. Rules still judge it."""


class Load(NamedTuple):
    """What a host started in one folder sends, in order, and what it leaves out."""

    host: "Host"
    start: str
    sources: tuple[Source, ...]
    skipped: tuple[Skip, ...] = ()
    """Entry files only; each import holds its own."""
    assumption: str | None = None
    """A sentence, if it is only assumed that refs are expanded."""

    def all_skipped(self) -> Iterator[Skip]:
        yield from self.skipped
        for source in self.sources:
            for found in source.imports.values():
                if found.skip:
                    yield found.skip
                yield from found.left_out


class SectionTag(NamedTuple):
    """Text that a host's prompt takes for one of its own boundaries."""

    span: Span
    effect: str
    """Completes "This tag ..."."""


class Host(ABC):
    id: str
    title: str
    marker_names: frozenset[str]
    """A folder that holds none of these names has neither a trace nor an entry file."""

    @abstractmethod
    def has_trace(self, snap: Snapshot, folder: str) -> bool: ...

    @abstractmethod
    def entry_files(self, snap: Snapshot, folder: str) -> list[str]:
        """The paths in this project folder that the host could start from, hidden ones included."""

    def configured_names(self, snap: Snapshot) -> Collection[str]:
        """Further names of entry files, from the settings at the repository's root."""
        return ()

    @abstractmethod
    def home_folder(self, snap: Snapshot) -> str:
        """Where the user's own instruction files lie."""

    @abstractmethod
    def load(self, snap: Snapshot, start: str) -> Load: ...

    @abstractmethod
    def render(self, snap: Snapshot, start: str, options: "RenderOptions") -> "Prompt":
        """Raises `RefusalError` if it cannot."""

    def messages(self, snap: Snapshot, start: str, window: int | None) -> tuple[list["Message"], list[Skip]]:
        """What travels beside the prompt, and the files that it leaves out."""
        return [], []

    def builtin_prompt_tokens(self, load: Load) -> int:
        """The tokens that stand for the host's own wording where no agent is asked."""
        return 0

    def context_window(self, snap: Snapshot, start: str) -> int | None:
        """That of the model which the host starts with."""
        return None

    def subagents(self, snap: Snapshot, start: str) -> list[str]:
        """The names that `RenderOptions.agent` may take."""
        return []

    def try_line(self, snap: Snapshot, load: Load, source: Source, line: str) -> list[Import]:
        """What the host would make of `line` in `source`. A fix is tried this way before it is offered."""
        return []

    def why_not_taken(self, text: str, ref: Span) -> str:
        """Why the host's parser passed over a ref, as a clause."""
        return "it does not take this for a ref"

    def section_tags(self, snap: Snapshot, source: Source) -> list[SectionTag]:
        return []
