"""What a ref, a prompt and each part of it cost, added up from the text as sent, and whether they fit."""

from collections.abc import Sequence
from typing import NamedTuple

from agents_lsp.analysis.verdicts import InstructionFile, Outcome, Start, readings_by_use, verdict
from agents_lsp.hosts.base import Host, Load
from agents_lsp.hosts.search import entry_source
from agents_lsp.model.prompt import TOOL_DESCRIPTION, USUAL_RESERVE, Budget, Part, RenderOptions
from agents_lsp.model.sources import Import, OnRead, Source, SourceKind
from agents_lsp.syntax.lines import Span, utf16_length
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.tokens import cjk_tokens, estimate_tokens, tokens_in_units
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import Snapshot

_OPENING_TAG = regex(r"\s*<([a-z][a-z0-9_-]*)>\s*")


def budget_for(
    snap: Snapshot, start: str, *, asked: int | None = None, of_model: int | None = None
) -> Budget:
    """A window that the user asks for wins over the config's, and that over the model's own."""
    config = config_for(snap, start).budget
    reserve = USUAL_RESERVE if config.reserve is None else config.reserve
    return Budget(asked or config.context_window or of_model, reserve, config.max_tokens)


class Share(NamedTuple):
    source: Source
    tokens: int


class Weight(NamedTuple):
    overhead: int
    """All but the instruction files and their imports: the host's wording, tags, tools and skills."""
    shares: tuple[Share, ...]
    """In the order of the prompt."""
    listings: tuple[tuple[str, int], ...] = ()
    """The path and the tokens of each listing that comes on top of the prompt's text."""

    @property
    def text_tokens(self) -> int:
        return self.overhead + sum(share.tokens for share in self.shares)

    @property
    def listed_tokens(self) -> int:
        return sum(tokens for _, tokens in self.listings)

    @property
    def tokens(self) -> int:
        return self.text_tokens + self.listed_tokens


@query
def weigh(snap: Snapshot, host: Host, start: str) -> Weight:
    """The size of the prompt at the start, the same on every machine."""
    load = host.load(snap, start)
    sent = [source for source in load.sources if source.is_at_start]
    try:
        prompt = host.render(load, RenderOptions())
    except RefusalError:
        return Weight(0, tuple(Share(source, source.tokens) for source in sent))
    sources = {(each.path, each.via and each.via.holder): each for each in reversed(sent)}
    shares, rest = [], []
    for part in prompt.parts:
        if source := sources.get((part.path or "", part.parent)):
            shares.append(Share(source, part.tokens if source.content.was_read else source.tokens))
        elif part.kind != "placeholder":
            rest.append(_without_root(snap, part.text))
    listed = (each for each in prompt.listed if not each.is_in_text)
    listings = tuple((each.path, estimate_tokens(_without_root(snap, each.text))) for each in listed)
    return Weight(host.builtin_prompt_tokens(load) + estimate_tokens("".join(rest)), tuple(shares), listings)


def _without_root(snap: Snapshot, text: str) -> str:
    """Where the checkout lies must not count. On Windows, hosts write it with either slash."""
    return text.replace(snap.root, "").replace(snap.root.replace("\\", "/"), "")


class RefCost(NamedTuple):
    """What one host sends for one ref."""

    host: Host | None
    """None if no host loads the target, and the cost is what loading it would take."""
    sources: list[Source]
    """The target, or the files of a folder."""
    imported: list[Source]
    """What their own refs bring in."""

    @property
    def tokens(self) -> int:
        return sum(source.tokens for source in self.sources if source.content.was_read)

    @property
    def cjk_tokens(self) -> int | None:
        return cjk_tokens("".join(source.text for source in self.sources))

    @property
    def with_imports(self) -> int:
        return self.tokens + sum(source.tokens for source in self.imported)


def ref_costs(snap: Snapshot, start: Start, file: InstructionFile, ref: Ref) -> list[RefCost]:
    """One for each host that loads the target, by `hosts_by_use`. There is always at least one."""
    costs = []
    for reading in readings_by_use(start, file):
        load, holder, judged = reading.load, reading.source, verdict(snap, reading, ref)
        if file.definition and judged.found and judged.found.files:
            pulled = _pulled_in(snap, load.host, load.start, holder.path)
            sent = {each.path: each for each in pulled if each.via and each.via.target == judged.found.target}
            costs += [RefCost(load.host, [*sent.values()], [])] if sent else []
        elif judged.outcome is Outcome.LOADS:
            index = _import_index(snap, load.host, load.start)
            # Where the ref itself loads nothing, the target is in the prompt for another reason.
            own = index.by_ref.get((holder.path, ref.span.start)) or index.by_real.get(ref.entry.real, [])
            below = [*own]
            for at in below:
                below += index.children.get(at, ())
            sources = [load.sources[at] for at in below]
            costs += [RefCost(load.host, sources[: len(own)], sources[len(own) :])] if own else []
    return costs or [new_ref_cost(snap, start, file, ref.target)._replace(host=None)]


def file_cost(load: Load, source: Source) -> RefCost:
    """What a file that comes later adds to the conversation."""
    if source.name:
        pulled = _pulled_in(load.snap, load.host, load.start, source.path) if source.imports else []
        return RefCost(load.host, [source], pulled)
    nested = load.in_subfolder(source.trigger.folder).sources if isinstance(source.trigger, OnRead) else ()
    holders, imported = {source.path}, []
    for each in load.sources if source in load.sources else nested:
        if each.via and each.via.holder in holders:
            holders.add(each.path)
            imported.append(each)
    return RefCost(load.host, [source], imported)


@query
def _pulled_in(snap: Snapshot, host: Host, start: str, path: str) -> list[Source]:
    """The other files that invoking a skill or command sends. They are no part of the `Load`."""
    load = host.load(snap, start)
    own = next(
        (each._replace(listed_on=None) for each in load.definitions().sources if each.path == path), None
    )
    added = own and host.invoke(load, [own], own.name, "")
    return [each for each in added.sources if each.path != path] if added else []


def new_ref_cost(snap: Snapshot, start: Start, file: InstructionFile, path: str) -> RefCost:
    """`path` as it would be sent for a new ref in `file`, by the first host that follows its refs."""
    source = entry_source(snap, SourceKind.REFERENCE, path)
    reading = next((each for each in readings_by_use(start, file) if each.follows_refs), None)
    if reading and not file.definition:
        via = Import(file.path, Span(0, 0), path, path, (path,))
        source = source._replace(via=via, prepare=reading.source.prepare)
    return RefCost(reading.host if reading else None, [source], [])


class Fit(NamedTuple):
    fits: bool | None
    """None if it depends on text that we do not read."""
    room: int
    """The tokens that the rest of the prompt leaves."""
    budget: Budget


def fit_of(snap: Snapshot, start: Start, file: InstructionFile, cost: RefCost) -> Fit | None:
    """Whether a ref's files fit beside the rest of the prompt. None where no limit or size is known."""
    host = cost.host or next((each.host for each in readings_by_use(start, file)), None)
    if host is None or not any(each.content.was_read or each.content.size for each in cost.sources):
        return None
    budget = budget_for(snap, start.folder, of_model=host.context_window(snap, start.folder))
    if budget.limit is None:
        return None
    reals, sent = {source.real for source in cost.sources}, host.load(snap, start.folder).sources
    # The server remembers the repository's own answer, so a hover costs no render.
    weight = weigh(snap.shared, host, start.folder)
    used = weight.overhead + weight.listed_tokens
    used += sum(source.tokens for source in sent if source.is_at_start and source.real not in reals)
    fits = budget.fits(sum(source.tokens for source in cost.sources), used)
    is_known = not fits or all(source.content.was_read for source in cost.sources)
    return Fit(fits if is_known else None, max(0, budget.limit - used), budget)


class _ImportIndex(NamedTuple):
    """Positions in `Load.sources`. Of a file that is sent several times, the first copy stands for all."""

    by_ref: dict[tuple[str, int], list[int]]
    by_real: dict[str, list[int]]
    children: dict[int, list[int]]


@query
def _import_index(snap: Snapshot, host: Host, start: str) -> _ImportIndex:
    index, first, latest = _ImportIndex({}, {}, {}), dict[str, int](), dict[str, int]()
    for at, source in enumerate(host.load(snap, start).sources):
        index.by_real.setdefault(source.real, [at])
        if (via := source.via) and via.holder in latest:
            index.children.setdefault(latest[via.holder], []).append(at)
            if latest[via.holder] == first[via.holder]:
                index.by_ref.setdefault((via.holder, via.span.start), []).append(at)
        first.setdefault(source.path, at)
        if source.imports:
            latest[source.path] = at
    return index


class OutlineNode:
    """A section or a file. Sizes are added in UTF-16 units, so that rounding does not add up."""

    def __init__(self, label: str) -> None:
        self.label, self.own_units = label, 0
        self.own_texts: list[str] = []
        self.children: list[OutlineNode] = []

    @property
    def units(self) -> int:
        return self.own_units + sum(child.units for child in self.children)

    @property
    def tokens(self) -> int:
        return tokens_in_units(self.units)

    @property
    def text(self) -> str:
        return "".join([*self.own_texts, *(child.text for child in self.children)])

    @property
    def cjk_tokens(self) -> int | None:
        return cjk_tokens(self.text)


def outline(snap: Snapshot, parts: Sequence[Part]) -> OutlineNode:
    """Sections, in them files, and below each file those that its refs bring in."""
    root, closing_tag = OutlineNode(""), None
    section, files = root, dict[tuple[str | None, str | None], OutlineNode]()
    latest: dict[str | None, OutlineNode] = {}
    for part in parts:
        if part.kind is None and section is root and (tag := _OPENING_TAG.fullmatch(part.text)):
            section, closing_tag, files, latest = OutlineNode(f"<{tag[1]}>"), f"</{tag[1]}>", {}, {}
            root.children.append(section)
        node = section
        if part.path or (part.kind and section is root):
            own = "tool descriptions" if part.kind == TOOL_DESCRIPTION else "the agent's own text"
            if (key := (part.path or own, part.parent)) not in files:
                files[key] = OutlineNode(snap.label(part.path) if part.path else own)
                (latest.get(part.parent, section) if part.parent else section).children.append(files[key])
            node = latest[part.path] = files[key]
        node.own_units += utf16_length(part.text)
        node.own_texts.append(part.text)
        if part.kind is None and part.text.strip() == closing_tag:
            section, closing_tag, files, latest = root, None, {}, {}
    if root.own_units > sum(child.units for child in root.children) // 50:
        other = OutlineNode("other text")
        other.own_units, other.own_texts, root.own_units, root.own_texts = (
            root.own_units,
            root.own_texts,
            0,
            [],
        )
        root.children.append(other)
    return root
