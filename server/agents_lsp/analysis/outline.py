"""A prompt as a short tree: which files the model has by now, which may come later, and which never do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agents_lsp.analysis.render import prompt_as_sent
from agents_lsp.analysis.sending import event_for
from agents_lsp.analysis.states import FileState, State, host_state
from agents_lsp.analysis.withholding import without_credentials
from agents_lsp.hosts.base import Host, Load
from agents_lsp.model.prompt import Part, Prompt, RenderOptions
from agents_lsp.model.sources import OnRead, Skip, SourceKind, Why
from agents_lsp.syntax.display import code, listed, plural, printable
from agents_lsp.syntax.redaction import redact
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_NO_EVENT = RenderOptions()
_MAX_DEPTH = 32
# Nobody reads more in one group, and sending thousands would hold up the server.
_MAX_ROWS = 500


class Row(NamedTuple):
    label: str
    path: str | None
    """None for text from no file."""
    kind: str
    tokens: int = 0
    """With those of its children."""
    detail: str = ""
    name: str = ""
    """Of a skill, a command or a subagent."""
    event: RenderOptions = _NO_EVENT
    """What makes a render show it, if it has not been sent yet."""
    children: tuple["Row", ...] = ()
    """The files that its refs bring in."""


class Group(NamedTuple):
    id: str
    title: str
    rows: Sequence[Row]

    @property
    def tokens(self) -> int:
        return sum(row.tokens for row in self.rows)


class Outline(NamedTuple):
    event: str
    tokens: int
    """Of the prompt, its listings and its messages. The first three groups add up to this."""
    exact: bool
    groups: list[Group]
    notes: list[str]


class _File(NamedTuple):
    row: Row
    real: str
    state: State
    parent: str | None


class _Start(NamedTuple):
    """What holds for every event after one start."""

    parts: int
    files: dict[str, _File]


def outline(snap: Snapshot, start: str, host: Host, options: RenderOptions) -> Outline:
    """Raises `RefusalError` where `render` does."""
    as_sent = prompt_as_sent(snap, start, host.id, options)
    load, known = host.load(snap, start), _start(snap, start, host, options.agent)
    passed = (skip for path in options.read_files for skip in _left_for_other_starts(load, path))
    skips = [each for each in (*as_sent.skipped, *passed) if each.path not in known.files]
    # Thousands of files may be skipped, and their rows hide credentials themselves.
    prompt = without_credentials(snap, as_sent._replace(skipped=()))
    rows = _Rows(load, known.files)
    total = prompt.tokens + prompt.listed_tokens + sum(each.tokens for each in prompt.messages)

    first, added = prompt.parts[: known.parts], prompt.parts[known.parts :]
    added_tokens = prompt.tokens - estimate_tokens("".join(part.text for part in first))
    in_text = {(each.path, each.kind) for each in prompt.listed if each.is_in_text}
    at_start = [part for part in first if (part.path, part.kind) not in in_text]
    at_start += [part for message in prompt.messages for part in message.parts]
    listings = rows.listings(prompt)
    # A file has one row, so that of a skill which has been invoked takes over its listing.
    moved = {part.path: listings.pop(part.path).tokens for part in added if part.path in listings}
    for_file = rows.sent(added, added_tokens + sum(moved.values()), moved)
    moved = {part.path: listings.pop(part.path).tokens for part in at_start if part.path in listings}
    start_tokens = total - sum(row.tokens for row in (*for_file, *listings.values()))

    sent = {part.path for part in (*at_start, *added)} | {part.parent for part in prompt.parts}
    told = {path for path in (*sent, *listings) if path}
    groups = [
        Group("start", "At the start", rows.sent(at_start, start_tokens, moved)),
        Group("file", "For this file", for_file),
        Group("listed", "Listed", _heaviest_first(listings.values())),
        Group("later", "Later", rows.later(told)),
        Group("never", "Not loaded", rows.never(told, skips)),
    ]
    notes = [*prompt.inexact_reasons, *prompt.notes]
    return Outline(rows.describe(options), total, prompt.exact, [each for each in groups if each.rows], notes)


@query
def _start(snap: Snapshot, start: str, host: Host, agent: str | None) -> _Start:
    state = host_state(snap, start, host, RenderOptions(agent))
    files = list(state.files.values())
    if agent:
        files = [each for each in files if _concerns_a_subagent(each)]
    return _Start(len(state.prompt.parts), {each.path: _file(state.load, each) for each in files})


def _concerns_a_subagent(file: FileState) -> bool:
    """What only the main agent gets, or can call on, does not."""
    if file.state is State.LATER:
        return file.source is not None and isinstance(file.source.trigger, OnRead)
    return file.why is not Why.EMPTY


def _left_for_other_starts(load: Load, path: str) -> Iterator[Skip]:
    """A host that never looks below its start does not name these, but the user will ask after them."""
    snap, host = load.snap, load.host
    for folder in load.folders_to(path):
        found = load.in_subfolder(folder)
        if not (found.sources or found.skipped) and (own := host.entry_files(snap, folder)):
            reason = f"it is sent only if {host.title} is started in {code(snap.label(folder))}"
            sent = (each for each in host.load(snap, folder).sources if each.is_at_start and each.path in own)
            yield from (Skip(each.path, Why.OTHER_START, reason, kind=each.kind) for each in sent)


def _file(load: Load, file: FileState) -> _File:
    source = file.source
    detail = file.reason.removeprefix("it is sent ") if file.state is State.LATER else file.reason
    event = event_for(load, source) if source and file.state in (State.LISTED, State.LATER) else _NO_EVENT
    row = _row(load, file.path, file.kind, file.tokens, detail)._replace(name=redact(file.name), event=event)
    return _File(row, file.real, file.state, source.via.holder if source and source.via else None)


def _row(load: Load, path: str, kind: str, tokens: int = 0, detail: str = "") -> Row:
    return Row(_label(load, path), redact(path), str(kind), tokens, _for_the_user(load, detail))


def _label(load: Load, path: str) -> str:
    snap = load.snap
    is_near = paths.is_within(path, snap.root) or paths.is_within(snap.root, paths.parent(path))
    is_home = not paths.is_within(path, snap.root) and paths.is_within(path, snap.inputs.home)
    return printable(
        redact(paths.relative(path, load.start) if is_near and not is_home else snap.label(path))
    )


def _for_the_user(load: Load, text: str) -> str:
    return printable(redact(text.replace(paths.child(load.snap.root, ""), "")))


class _Rows:
    def __init__(self, load: Load, files: dict[str, _File]) -> None:
        self._load, self._files = load, files

    def describe(self, options: RenderOptions) -> str:
        read = listed([_label(self._load, path) for path in options.read_files])
        steps = [f"reading {read}"] * bool(read) + [f"invoking {options.invoke}"] * bool(options.invoke)
        who = [f"as the subagent {options.agent}"] * bool(options.agent)
        return printable(redact(", ".join(who + [f"after {listed(steps)}"] * bool(steps))))

    def sent(self, parts: Sequence[Part], total: int, listings: dict[str, int]) -> list[Row]:
        """In the prompt's order. What no file accounts for comes last, so that they add up to `total`."""
        tokens, kinds, parents = Counter(listings), dict[str, str](), dict[str, str | None]()
        for part in parts:
            if part.path:
                if part.parent and part.parent not in parents and self._is_only_imports(part.parent):
                    parents[part.parent] = self._files[part.parent].parent
                tokens[part.path] += part.tokens
                kinds.setdefault(part.path, part.kind or SourceKind.REFERENCE)
                parents.setdefault(part.path, part.parent)
        found = {}
        for path, parent in parents.items():
            file = self._files.get(path)
            row = file.row if file else _row(self._load, path, kinds[path])
            detail = row.detail if file and file.state is State.START else ""
            if path in listings:
                detail = f"with its listing of {plural(listings[path], 'token')}"
            found[path] = row._replace(tokens=tokens[path], detail=detail, event=_NO_EVENT), parent
        has_wording = any(part.kind and not part.path for part in parts)
        label = f"{self._load.host.title}'s own text" if has_wording else "Labels around the files"
        rest = Row(label, None, "wording", total - tokens.total())
        return [*_nested(found), *[rest] * bool(rest.tokens)]

    def _is_only_imports(self, path: str) -> bool:
        file = self._files.get(path)
        return file is not None and file.state is State.START and not file.row.tokens

    def listings(self, prompt: Prompt) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for each in prompt.listed:
            file = self._files.get(each.path)
            row = (
                file.row if file else _row(self._load, each.path, each.kind)._replace(name=redact(each.name))
            )
            earlier = rows[each.path].tokens if each.path in rows else 0
            detail = row.detail.partition("; it is listed ")[0]
            if file and file.state is State.LATER:
                detail = f"its text is sent {detail}"
            rows[each.path] = row._replace(tokens=earlier + each.tokens, detail=detail)
        return rows

    def later(self, told: set[str]) -> list[Row]:
        real = {self._load.snap.entry(path).real for path in told}
        waiting = {
            path: (file.row, file.parent)
            for path, file in self._files.items()
            if file.state is State.LATER and file.real not in real
        }
        return _heaviest_first(_nested(waiting))

    def never(self, told: set[str], skips: Iterable[Skip]) -> list[Row]:
        """`skips` adds what is no file, such as the target of a broken ref."""
        rows = {path: file.row for path, file in self._files.items() if file.state is State.NEVER}
        for skip in skips:
            if skip.why is not Why.DEFERRED and skip.path not in rows:
                rows[skip.path] = _row(
                    self._load, skip.path, skip.kind or SourceKind.REFERENCE, 0, skip.reason
                )
        return _heaviest_first(row for path, row in rows.items() if path not in told)


def _nested(rows: dict[str, tuple[Row, str | None]]) -> list[Row]:
    """Each row below that of the file whose ref brings it in."""
    below = defaultdict(list)
    for path, (_, parent) in rows.items():
        below[parent].append(path)
    left = set(rows)

    def take(wanted: Iterable[str], depth: int) -> Iterator[Row]:
        for path in wanted:
            if path in left:
                left.remove(path)
                row = rows[path][0]
                if path in below and depth < _MAX_DEPTH:
                    children = tuple(take(below[path], depth + 1))
                    tokens = row.tokens + sum(each.tokens for each in children)
                    row = row._replace(tokens=tokens, children=children)
                yield row

    # The second pass finds files that import each other.
    return [*take((path for path, (_, parent) in rows.items() if parent not in rows), 0), *take(rows, 0)]


def _heaviest_first(rows: Iterable[Row]) -> list[Row]:
    ranked = sorted(rows, key=lambda row: (-row.tokens, row.label))
    if rest := ranked[_MAX_ROWS:]:
        more = Row(f"and {plural(len(rest), 'more file')}", None, "more", sum(row.tokens for row in rest))
        return [*ranked[:_MAX_ROWS], more]
    return ranked
