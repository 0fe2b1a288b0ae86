"""For one host and start, the state of each file and all the text that the host would ever send of it.

The texts hold their credentials, so that a change to one shows. Hide them on the way out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto
from itertools import groupby
from typing import NamedTuple

from agents_lsp.analysis.render import prompt_as_sent, when_sent
from agents_lsp.hosts.base import Added, Host, Load
from agents_lsp.model.prompt import Part, Prompt, RenderOptions
from agents_lsp.model.sources import InOtherStart, OnInvoke, OnRead, Skip, Source, SourceKind, Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.revision import MissingObjectError
from agents_lsp.workspace.secrets import shown_text
from agents_lsp.workspace.snapshot import Snapshot

START = "the start"
_SAMPLE_ARGUMENTS = " ".join(f"ARG{number}" for number in range(1, 13))
_KINDS = {kind.value: kind for kind in SourceKind}


class State(StrEnum):
    """From the most that a host does with a file to the least."""

    START = auto()
    LISTED = auto()
    LATER = auto()
    NEVER = auto()


class FileState(NamedTuple):
    path: str
    """As the host names it."""
    real: str
    kind: SourceKind
    state: State
    tokens: int = 0
    """Of the text at the start, of the listing, or of the later text, as the state says."""
    reason: str = ""
    """Worded like `Skip.reason`. A file that is sent whole at the start needs none."""
    start_text: str = ""
    listing: str = ""
    later_text: str = ""
    source: Source | None = None
    why: Why | None = None
    """`DEFERRED` for a file that counts as sent only because of `RenderOptions.read_files`."""

    @property
    def text(self) -> str:
        return self.start_text or self.later_text

    @property
    def name(self) -> str:
        return self.source.name if self.source else ""


class Event(NamedTuple):
    """All that is sent on one occasion, with imports and whatever else it pulls in."""

    parts: tuple[Part, ...]
    is_prompt: bool = False
    """It opens a conversation, so it holds text that many occasions share."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


class HostState(NamedTuple):
    load: Load
    prompt: Prompt
    files: dict[str, FileState]
    """By the path under which the host finds each."""
    events: dict[str, Event]
    """By words for the user, such as `START` or "invoking `ship`"."""

    @property
    def start_tokens(self) -> int:
        """The repository's share, with listings. Unlike a whole prompt, it compares between hosts."""
        own = [each for each in self.files.values() if paths.is_within(each.real, self.load.snap.root)]
        sent = [each for each in own if each.state is State.START and each.listing]
        listings = sum(_shown_tokens(each.path, each.listing) for each in sent)
        return listings + sum(each.tokens for each in own if each.state in (State.START, State.LISTED))


def host_state(snap: Snapshot, start: str, host: Host, options: RenderOptions) -> HostState:
    """Raises `RefusalError` where `render` does. What `options.read_files` add counts as the start."""
    load, prompt = host.load(snap, start), prompt_as_sent(snap, start, host.id, options)
    below = {folder: load.in_subfolder(folder) for folder in load.subfolders()}
    sources = [*load.sources, *load.definitions().sources]
    sources += [source for found in below.values() for source in found.sources]
    later = _Later(load)
    later.add_reads(sources, below)
    later.add_invocations(sources)
    later.add_subagents(options)
    # A file that is both found and imported is known as what it was found for.
    ranked = sorted(sources, key=lambda each: each.via is not None)
    known = {each.path: each for each in reversed(ranked) if not isinstance(each.trigger, InOtherStart)}

    files = {each.path: each for each in _in_prompt(load, prompt, options, known)}
    for path, texts in later.texts.items():
        source = known.get(path) or later.pulled_in.get(path)
        file = files.get(path) or _later_file(load, path, source, later)
        files[path] = file._replace(later_text="\n".join(texts))
    skips = [*prompt.skipped, *later.skipped, *(skip for found in below.values() for skip in found.skipped)]
    for file in _never_sent(snap, sources, skips):
        files.setdefault(file.path, file)
    return HostState(load, prompt, files, {START: Event(_all_parts(prompt), is_prompt=True), **later.events})


def _all_parts(prompt: Prompt) -> tuple[Part, ...]:
    others = [part for message in prompt.messages for part in (Part("\n"), *message.parts)]
    others += [Part(f"\n{tool.name}: {tool.description}", "tool") for tool in prompt.tools]
    others += [Part(f"\n{each.text}", each.kind, each.path) for each in prompt.listed if not each.is_in_text]
    return (*prompt.parts, *others)


def _by_file(parts: Iterable[Part]) -> dict[str, list[Part]]:
    found = defaultdict(list)
    for part in parts:
        if part.path:
            found[part.path].append(part)
    return found


def _shown_tokens(path: str, text: str) -> int:
    """As `render` counts them."""
    return estimate_tokens(shown_text(path, text))


def _in_prompt(
    load: Load, prompt: Prompt, options: RenderOptions, known: dict[str, Source]
) -> Iterator[FileState]:
    """The files with the states `START` and `LISTED`."""
    snap, listings = load.snap, defaultdict[str, list[str]](list)
    for entry in prompt.listed:
        listings[entry.path].append(entry.text)
    in_text = {(each.path, each.kind) for each in prompt.listed if each.is_in_text}
    parts = [part for part in prompt.parts if (part.path, part.kind) not in in_text]
    sent = _by_file([*parts, *(part for message in prompt.messages for part in message.parts)])
    # A file that holds nothing but imports may have no text of its own.
    sent |= {part.parent: [] for part in parts if part.parent and part.parent not in sent}
    read = listed([code(snap.label(path)) for path in options.read_files], "or")
    copies = Counter(each.path for each in load.sources if each.is_at_start)
    for path, own in sent.items():
        source = known.get(path)
        kind = source.kind if source else _KINDS.get(own[0].kind or "" if own else "", SourceKind.REFERENCE)
        tokens = sum(_shown_tokens(path, part.text) for part in own)
        file = FileState(path, snap.entry(path).real, kind, State.START, tokens, source=source)
        if source and read and not copies[path]:
            file = file._replace(reason=f"it is sent once {read} is read", why=Why.DEFERRED)
        elif source and source.cut:
            file = file._replace(reason=f"its end is cut off: {source.cut.reason}", why=Why.CUT)
        elif source and copies[path] > 1 and tokens > source.tokens:
            file = file._replace(reason=f"it is sent {copies[path]} times", why=Why.ALREADY_SENT)
        text = "".join(part.text for part in own)
        yield file._replace(start_text=text, listing="\n".join(listings.pop(path, ())))
    for path, texts in listings.items():
        source, tokens = known.get(path), sum(_shown_tokens(path, text) for text in texts)
        kind = source.kind if source else SourceKind.REFERENCE
        reason = f"its text is sent {when_sent(load, source)}" if source else ""
        real = snap.entry(path).real
        yield FileState(path, real, kind, State.LISTED, tokens, reason, "", "\n".join(texts), source=source)


def _later_file(load: Load, path: str, source: Source | None, later: "_Later") -> FileState:
    kind, real = source.kind if source else SourceKind.SUBAGENT, load.snap.entry(path).real
    tokens = source.tokens if source else _shown_tokens(path, next(iter(later.texts[path])))
    listing = (source.listing or "") if source and source.listed_on else ""
    return FileState(
        path, real, kind, State.LATER, tokens, f"it is sent {later.when[path]}", "", listing, source=source
    )


def _never_sent(snap: Snapshot, sources: list[Source], skips: list[Skip]) -> Iterator[FileState]:
    kinds = {source.path: source.kind for source in sources}
    silent = (Skip(each.path, Why.EMPTY, "it adds no text") for each in sources if each.is_at_start)
    for skip in (*skips, *silent):
        if skip.why is not Why.DEFERRED and snap.is_file(skip.path):
            kind = skip.kind or kinds.get(skip.path, SourceKind.REFERENCE)
            real = snap.entry(skip.path).real
            yield FileState(skip.path, real, kind, State.NEVER, reason=skip.reason, why=skip.why)


class _Later:
    """Plays through each occasion after the start, with the code that `render` uses for it."""

    def __init__(self, load: Load) -> None:
        self._load, self._host = load, load.host
        self.events: dict[str, Event] = {}
        self.texts: dict[str, dict[str, None]] = {}
        """For each file, the forms in which it is sent."""
        self.when: dict[str, str] = {}
        """For each file, the first occasion."""
        self.pulled_in: dict[str, Source] = {}
        self.skipped: list[Skip] = []

    def add_reads(self, sources: list[Source], folders: Iterable[str]) -> None:
        load, waiting = self._load, (each for each in sources if isinstance(each.trigger, OnRead))
        for _, group in groupby(waiting, key=lambda each: each.trigger):
            members = list(group)
            when = when_sent(load, members[0])
            self._add(f"reading, with {code(load.snap.label(members[0].path))}", when, members)
        # What one read sends can depend on what came before it.
        sent = [each for each in load.sources if each.is_at_start]
        for folder in folders:
            added = self._host.after_read(load, paths.child(folder, "file"), sent)
            self._event(f"reading a file in {code(load.snap.label(folder))}", self._parts(added.sources))

    def add_invocations(self, sources: list[Source]) -> None:
        named = [each for each in sources if each.name]
        for source in named:
            when = when_sent(self._load, source)
            if not isinstance(source.trigger, OnInvoke):
                self._keep(when, [source], self._parts([source]))
                continue
            # It is asked for by name, so nothing else may answer to that.
            others = (each for each in named if each.name != source.name and not each.listed_on)
            available = [source._replace(listed_on=None), *others]
            plain, filled = (self._invoke(available, each) for each in ("", _SAMPLE_ARGUMENTS))
            title = f"invoking the {source.kind} {code(source.name)}"
            self._add(title, when, plain.sources if plain else [source])
            self.texts.setdefault(source.path, {"": None})
            self.when[source.path] = when
            self._event(f"{title} with arguments", self._parts(filled.sources if filled else []))

    def add_subagents(self, options: RenderOptions) -> None:
        load = self._load
        own = self._host.render(load, options._replace(agent=None))
        shared = {part.path for part in _all_parts(own)}
        for name in self._host.subagents(load.snap, load.start):
            try:
                parts = _all_parts(self._host.render(load, options._replace(agent=name)))
            except MissingObjectError:
                raise
            except RefusalError as refusal:
                parts = (Part(str(refusal), "refusal"),)
            self._event(f"the subagent {code(name)}", parts, is_prompt=True)
            new = [part for part in parts if part.path not in shared and part.path not in self.texts]
            self._keep(f"once {code(name)} is started", [], new)

    def _invoke(self, available: list[Source], arguments: str) -> Added | None:
        try:
            return self._host.invoke(self._load, available, available[0].name, arguments)
        except MissingObjectError:
            raise
        except RefusalError:
            return None

    def _parts(self, sources: Sequence[Source]) -> tuple[Part, ...]:
        try:
            return self._host.append(self._load, (), list(sources))
        except MissingObjectError:
            raise
        except RefusalError:
            # Too large to put together. That must not hide the rest, nor a change to these files.
            return tuple(Part(each.text, each.kind, each.path) for each in sources)

    def _add(self, title: str, when: str, sources: Sequence[Source]) -> None:
        parts = self._parts(sources)
        self._event(title, parts)
        self._keep(when, sources, parts)

    def _event(self, title: str, parts: tuple[Part, ...], *, is_prompt: bool = False) -> None:
        earlier = self.events.get(title, Event(()))
        if parts:
            self.events[title] = Event((*earlier.parts, *parts), is_prompt)

    def _keep(self, when: str, sources: Sequence[Source], parts: Iterable[Part]) -> None:
        by_file = {each.path: list[Part]() for each in sources} | _by_file(parts)
        for path, own in by_file.items():
            self.texts.setdefault(path, {})["".join(part.text for part in own)] = None
            self.when.setdefault(path, when)
        for source in sources:
            self.pulled_in.setdefault(source.path, source)
            for found in source.imports.values():
                self.skipped += [found.skip, *found.left_out] if found.skip else found.left_out
