"""The prompt of a start, what reading files adds to it, and all that is left out."""

from collections.abc import Collection, Iterable, Iterator

from agents_lsp.analysis.cost import budget_for
from agents_lsp.analysis.verdicts import Outcome, readings_of, verdict
from agents_lsp.analysis.withholding import without_credentials
from agents_lsp.hosts.base import Added, Host, Load, deferral, describe_read, unknown_name
from agents_lsp.hosts.definitions import named
from agents_lsp.hosts.registry import HOSTS, default_host, enabled_hosts
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, listed_of, refuse_if_too_large
from agents_lsp.model.sources import InOtherStart, OnInvoke, OnRead, Skip, Source, SourceKind, Why, not_a_file
from agents_lsp.syntax.display import code, listed, plural
from agents_lsp.syntax.tokens import cjk_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.refs import refs_of
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT

_REPOSITORY_ONLY = "Only the repository was read; files in home and parent folders may add to this."


def host_for(snap: Snapshot, start: str, host_id: str | None) -> Host:
    """The named host, else the repository's default."""
    if host_id is not None and host_id not in HOSTS:
        raise RefusalError(f"{code(host_id)} is not a host; use {listed([*map(code, HOSTS)], 'or')}.")
    return HOSTS[host_id] if host_id else default_host(snap, start)


def render_prompt(snap: Snapshot, start: str, host_id: str | None, options: RenderOptions) -> Prompt:
    """Raises `RefusalError` for an unknown host, a bad config or a prompt past the limit."""
    return without_credentials(snap, prompt_as_sent(snap, start, host_id, options))


def host_with_name(snap: Snapshot, start: str, asked: Host, options: RenderOptions) -> Host | None:
    """Another host in use that has the subagent, skill or command which `asked` lacks."""
    if options.agent is None and options.invoke is None:
        return None

    def has_it(host: Host) -> bool:
        if options.agent is not None:
            return options.agent in host.subagents(snap, start)
        return definition_named(host.load(snap, start), options.invoke or "") is not None

    others = () if has_it(asked) else enabled_hosts(snap, start).hosts
    return next(filter(has_it, others), None)


def prompt_as_sent(snap: Snapshot, start: str, host_id: str | None, options: RenderOptions) -> Prompt:
    """With its credentials, so not for showing."""
    host = host_for(snap, start, host_id)
    refuse_bad_config(snap, start)
    load = host.load(snap, start)
    refuse_if_too_large(
        each.content.size for each in load.sources if each.is_at_start and each.content.was_read
    )
    prompt = host.render(load, options)
    sent, available = list(host.first_request(load, options.agent).sources), list(load.definitions().sources)
    for path in dict.fromkeys(options.read_files):
        added = host.after_read(load, path, sent)
        sent += added.sources
        available += added.listed
        prompt = _with_read(load, prompt, path, added)
    if options.invoke is not None:
        added = _invoked(load, available, options.invoke, options.arguments)
        sent += added.sources
        prompt = _with_added(load, prompt, added, f"once {code(options.invoke)} is invoked")
    told = {source.real for source in sent} | {snap.entry(each.path).real for each in prompt.listed}
    told.update(snap.entry(skip.path).real for skip in prompt.skipped if skip.why is Why.INVALID)
    prompt = prompt._replace(skipped=(*prompt.skipped, *load.definitions().skipped, *_later(load, told)))
    prompt = complete(load, prompt, options, sent_paths={each.path for each in sent if not each.is_at_start})
    unseen = () if snap.reach is Reach.MACHINE else (_REPOSITORY_ONLY,)
    reasons = (*_inexact_reasons(load, sent), *prompt.inexact_reasons, *unseen)
    return prompt._replace(inexact_reasons=reasons)


def complete(
    load: Load, prompt: Prompt, options: RenderOptions, sent_paths: Collection[str | None]
) -> Prompt:
    """Adds the budget, the messages, and the refs that load nothing, unless they are in `sent_paths`."""
    # Tags, and the three bytes that stand for each bad one, can tip it.
    refuse_if_too_large(len(part.text.encode(errors="replace")) for part in prompt.parts)
    budget = budget_for(load.snap, load.start, asked=options.context_window, of_model=prompt.context_window)
    messages, left_out = load.host.messages(load, budget.context_window)
    tokens = prompt.tokens + prompt.listed_tokens
    too_large = () if budget.fits(tokens) else (f"The prompt is {budget.excess(tokens)}.",)
    skipped = [
        skip for skip in (*load.skipped, *_lost_refs(load, load.sources)) if skip.path not in sent_paths
    ]
    return prompt._replace(
        skipped=tuple(dict.fromkeys([*skipped, *prompt.skipped, *left_out])),
        notes=(*prompt.notes, *too_large, *_cjk_notes(prompt)),
        messages=(*prompt.messages, *messages),
        budget=budget,
    )


def when_sent(load: Load, source: Source) -> str:
    """The moment at which the source's own text goes out, for the user."""
    if isinstance(source.trigger, OnRead):
        return load.host.describe(load.snap, source.trigger)
    if isinstance(source.trigger, InOtherStart):
        return "only from another start folder"
    if source.is_at_start:
        return "at the start"
    when = f"once {code(source.name)} is {'invoked' if isinstance(source.trigger, OnInvoke) else 'started'}"
    return f"{when}; it is listed {describe_read(load.snap, source.listed_on)}" if source.listed_on else when


def _cjk_notes(prompt: Prompt) -> Iterator[str]:
    if closer := cjk_tokens(prompt.text):
        yield (
            "Chinese, Japanese and Korean text takes more tokens than the usual estimate allows: "
            f"the prompt is closer to {closer:,} than to {prompt.tokens:,}."
        )


def refuse_bad_config(snap: Snapshot, start: str) -> None:
    for path, span, message in config_for(snap, start).problems:
        raise RefusalError(f"{path}:{snap.lines(path).line_of(span.start) + 1}: {message}")


def definition_named(load: Load, name: str) -> Source | None:
    """The skill or command that can be invoked at the start."""
    known = load.definitions().sources
    return next(filter(None, (named(known, each, OnInvoke) for each in _spellings(name))), None)


def _spellings(name: str) -> tuple[str, str]:
    """People type the name as they would in the agent."""
    return name, name.lstrip("/$").removeprefix("skill:")


def _invoked(load: Load, available: list[Source], name: str, arguments: str) -> Added:
    for spelling in _spellings(name):
        if added := load.host.invoke(load, available, spelling, arguments):
            return added
    known = (source.name for source in available if isinstance(source.trigger, OnInvoke))
    raise unknown_name(load, "skill or command", name, known)


def _with_read(load: Load, prompt: Prompt, path: str, added: Added) -> Prompt:
    where = "" if paths.is_within(path, load.start) else ", which lies outside the start folder"
    passed_over = [skip for folder in load.folders_to(path) for skip in load.in_subfolder(folder).skipped]
    prompt = prompt._replace(skipped=(*prompt.skipped, *passed_over))
    return _with_added(load, prompt, added, f"once it reads {load.snap.label(path)}{where}")


def _with_added(load: Load, prompt: Prompt, added: Added, when: str) -> Prompt:
    title = load.host.title
    refuse_if_too_large(source.content.size for source in added.sources if source.content.was_read)
    whole = load.host.append(load, prompt.parts, added.sources)[len(prompt.parts) :]
    parts = whole if added.room is None else tuple(_first_bytes(whole, added.room))
    cut = f"{title} cuts off what it adds {when}, at about the place shown."
    listings = [each for each in map(listed_of, added.listed) if each not in prompt.listed]
    files = {part.path for part in parts if part.path}
    tokens = plural(sum(part.tokens for part in parts if part.path), "token")
    amounts = [f"{plural(len(files), 'file')} of about {tokens}"] if files else []
    amounts += [plural(len(listings), "listing")] if listings else []
    # What the start has sent can be an import's target, so these are judged along with it.
    lost = _lost_refs(load._replace(sources=(*load.sources, *added.sources)), added.sources)
    return prompt._replace(
        parts=(*prompt.parts, *parts),
        listed=(*prompt.listed, *listings),
        skipped=(*prompt.skipped, *lost),
        inexact_reasons=(*prompt.inexact_reasons, *added.inexact_reasons, *[cut] * (parts != whole)),
        notes=(*prompt.notes, *added.notes, f"{title} adds {listed(amounts) or 'nothing'} {when}."),
    )


def _first_bytes(parts: Iterable[Part], room: int) -> Iterator[Part]:
    for part in parts:
        if room <= 0:
            return
        data = part.text.encode(errors="replace")
        yield part if len(data) <= room else part._replace(text=data[:room].decode(errors="ignore"))
        room -= len(data)


def _later(load: Load, sent: set[str]) -> list[Skip]:
    return [skip for real, skip in _waiting(load.snap, load.host, load.start) if real not in sent]


@query
def _waiting(snap: Snapshot, host: Host, start: str) -> list[tuple[str | None, Skip]]:
    """The files that wait for an event or for another start, each with its real path if it can be sent.

    Of those below the start, only entry files.
    """
    load = host.load(snap, start)
    below = {folder: load.in_subfolder(folder) for folder in load.subfolders()}
    entries = (
        source
        for folder, found in below.items()
        for source in found.sources
        if not source.via or source.path in load.host.entry_files(load.snap, folder)
    )
    told = {snap.entry(skip.path).real for skip in load.definitions().skipped if skip.why is Why.DEFERRED}
    waiting: list[tuple[str | None, Skip]] = []
    for source in (*load.sources, *load.definitions().sources, *entries):
        if source.real not in told and not source.is_at_start:
            told.add(source.real)
            if isinstance(source.trigger, InOtherStart):
                waiting.append((source.real, Skip(source.path, Why.OTHER_START, source.trigger.reason)))
            elif not source.is_listed_at_start:
                waiting.append((source.real, deferral(source, when_sent(load, source))))
    skips = (skip for found in below.values() for skip in found.skipped)
    return [*waiting, *((None, skip) for skip in skips if skip.why is Why.OTHER_START)]


def _inexact_reasons(load: Load, sent: list[Source]) -> list[str]:
    # With no file to expand, an assumption about refs changes nothing.
    reasons = [load.assumption] if load.assumption and any(source.via for source in sent) else []
    reasons += [
        f"{load.snap.label(source.path)} is withheld here, as it is {source.content.fault.cause}."
        for source in sent
        if source.content.fault and not source.content.was_read
    ]
    reasons += [
        f"{load.snap.label(skip.path)} is left out here: {skip.reason}."
        for skip in (*load.all_skipped(), *load.definitions().skipped)
        if skip.why is Why.LIMIT
    ]
    reasons += [
        f"{skip.path} is on another machine, so it is left out here."
        for skip in load.all_skipped()
        if load.snap.is_remote(skip.path)
    ]
    return list(dict.fromkeys(reasons))


def _lost_refs(load: Load, holders: Iterable[Source]) -> Iterator[Skip]:
    """Words like `@types/node`, which name nothing and were never meant to, are not worth a line."""
    snap, wanted = load.snap, {source.real for source in holders}
    for reading in readings_of(load):
        source = reading.source
        if source.real not in wanted:
            continue
        # Where the host follows no ref, it has no base either, and the author may mean the project's folder.
        is_loose = source.unfollowed and source.kind not in (SourceKind.INSTRUCTIONS, SourceKind.REFERENCE)
        bases = (load.start, source.base) if is_loose else (source.base,)
        for ref in refs_of(snap, source.real, bases) if paths.is_markdown(source.path) else ():
            judged = verdict(snap, reading, ref)
            if judged.skip or judged.outcome is Outcome.LOADS:
                yield from [judged.skip] if judged.skip else []
            elif ref.entry.kind in ABSENT:
                yield not_a_file(ref.target, ref.entry.kind)
            else:
                why = source.unfollowed.why if source.unfollowed else Why.NOT_RECOGNIZED
                yield Skip(ref.target, why, judged.reason)
        for found in source.imports.values():
            if found.skip and (found.is_explicit or snap.entry(found.target).kind not in ABSENT):
                yield found.skip
            yield from found.left_out
