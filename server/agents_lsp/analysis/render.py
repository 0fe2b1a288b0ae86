"""The prompt of a start, what reading files adds to it, and all that is left out."""

from collections.abc import Collection, Iterable, Iterator

from agents_lsp.analysis.cost import budget_for
from agents_lsp.analysis.verdicts import Outcome, readings_of, verdict
from agents_lsp.hosts.base import Added, Host, Load, deferral
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.model.prompt import Part, Prompt, RenderOptions, refuse_if_too_large
from agents_lsp.model.sources import InOtherStart, OnRead, Skip, Source, Why, not_a_file
from agents_lsp.syntax.display import code, listed, plural
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.refs import refs_of
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT

_REPOSITORY_ONLY = "Only the repository was read; files in home and parent folders may add to this."


def host_for(snap: Snapshot, start: str, host_id: str | None) -> Host:
    """The named host, else the repository's default."""
    if host_id is not None and host_id not in HOSTS:
        raise RefusalError(f"{code(host_id)} is not a host; use {listed([*map(code, HOSTS)], 'or')}.")
    return HOSTS[host_id] if host_id else enabled_hosts(snap, start).default


def render_prompt(snap: Snapshot, start: str, host_id: str | None, options: RenderOptions) -> Prompt:
    """Raises `RefusalError` for an unknown host, a bad config or a prompt past the limit."""
    host = host_for(snap, start, host_id)
    refuse_bad_config(snap, start)
    load = host.load(snap, start)
    sent = [source for source in load.sources if source.is_at_start]
    refuse_if_too_large(source.content.size for source in sent if source.content.was_read)
    prompt = host.render(load, options)
    for path in dict.fromkeys(options.read_files):
        added = host.after_read(load, path, sent)
        sent += added.sources
        prompt = _with_read(load, prompt, path, added)
    later = _later(load, {source.real for source in sent})
    prompt = prompt._replace(skipped=(*prompt.skipped, *later))
    prompt = complete(load, prompt, options, sent_paths={each.path for each in sent if not each.is_at_start})
    unseen = () if snap.reach is Reach.MACHINE else (_REPOSITORY_ONLY,)
    return prompt._replace(inexact_reasons=(*_inexact_reasons(load, sent), *prompt.inexact_reasons, *unseen))


def complete(
    load: Load, prompt: Prompt, options: RenderOptions, sent_paths: Collection[str | None]
) -> Prompt:
    """Adds the budget, the messages, and the refs that load nothing, unless they are in `sent_paths`."""
    # Tags, and the three bytes that stand for each bad one, can tip it.
    refuse_if_too_large(len(part.text.encode(errors="replace")) for part in prompt.parts)
    budget = budget_for(load.snap, load.start, asked=options.context_window, of_model=prompt.context_window)
    messages, left_out = load.host.messages(load, budget.context_window)
    too_large = () if budget.fits(prompt.tokens) else (f"The prompt is {budget.excess(prompt.tokens)}.",)
    skipped = [
        skip for skip in (*load.skipped, *_lost_refs(load, load.sources)) if skip.path not in sent_paths
    ]
    return prompt._replace(
        skipped=tuple(dict.fromkeys([*skipped, *prompt.skipped, *left_out])),
        notes=(*prompt.notes, *too_large),
        messages=(*prompt.messages, *messages),
        budget=budget,
    )


def refuse_bad_config(snap: Snapshot, start: str) -> None:
    for path, span, message in config_for(snap, start).problems:
        raise RefusalError(f"{path}:{snap.lines(path).line_of(span.start) + 1}: {message}")


def _with_read(load: Load, prompt: Prompt, path: str, added: Added) -> Prompt:
    snap, host = load.snap, load.host
    refuse_if_too_large(source.content.size for source in added.sources if source.content.was_read)
    whole = host.append(load, prompt.parts, added.sources)[len(prompt.parts) :]
    parts = whole if added.room is None else tuple(_first_bytes(whole, added.room))
    cut = f"{host.title} cuts off what it adds for {snap.label(path)}, at about the place shown."
    files = {part.path for part in parts if part.path}
    tokens = plural(sum(part.tokens for part in parts if part.path), "token")
    amount = f"{plural(len(files), 'file')} of about {tokens}" if files else "nothing"
    where = "" if paths.is_within(path, load.start) else ", which lies outside the start folder"
    # What the start has sent can be an import's target, so these are judged along with it.
    passed_over = [skip for folder in load.folders_to(path) for skip in load.in_subfolder(folder).skipped]
    lost = _lost_refs(load._replace(sources=(*load.sources, *added.sources)), added.sources)
    return prompt._replace(
        parts=(*prompt.parts, *parts),
        skipped=(*prompt.skipped, *passed_over, *lost),
        inexact_reasons=(*prompt.inexact_reasons, *added.inexact_reasons, *[cut] * (parts != whole)),
        notes=(
            *prompt.notes,
            *added.notes,
            f"{host.title} adds {amount} once it reads {snap.label(path)}{where}.",
        ),
    )


def _first_bytes(parts: Iterable[Part], room: int) -> Iterator[Part]:
    for part in parts:
        if room <= 0:
            return
        data = part.text.encode(errors="replace")
        yield part if len(data) <= room else part._replace(text=data[:room].decode(errors="ignore"))
        room -= len(data)


def _later(load: Load, sent: set[str]) -> Iterator[Skip]:
    """The files that wait for a read or for another start. Of those below it, only entry files."""
    below = {folder: load.in_subfolder(folder) for folder in load.subfolders()}
    entries = (
        source
        for folder, found in below.items()
        for source in found.sources
        if not source.via or source.path in load.host.entry_files(load.snap, folder)
    )
    told = set(sent)
    for source in (*load.sources, *entries):
        if source.real not in told:
            told.add(source.real)
            if isinstance(source.trigger, OnRead):
                yield deferral(source, load.host.describe(load.snap, source.trigger))
            elif isinstance(source.trigger, InOtherStart):
                yield Skip(source.path, Why.OTHER_START, source.trigger.reason)
    yield from (skip for found in below.values() for skip in found.skipped if skip.why is Why.OTHER_START)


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
        for skip in load.all_skipped()
        if skip.why is Why.LIMIT
    ]
    return list(dict.fromkeys(reasons))


def _lost_refs(load: Load, holders: Iterable[Source]) -> Iterator[Skip]:
    """Words like `@types/node`, which name nothing and were never meant to, are not worth a line."""
    snap, wanted = load.snap, {source.real for source in holders}
    for reading in readings_of(load):
        source = reading.source
        if source.real not in wanted:
            continue
        for ref in refs_of(snap, source.real, (source.base,)) if paths.is_markdown(source.path) else ():
            judged = verdict(snap, reading, ref)
            if judged.skip or judged.outcome is Outcome.LOADS:
                yield from [judged.skip] if judged.skip else []
            elif ref.entry.kind in ABSENT:
                yield not_a_file(ref.target, ref.entry.kind)
            else:
                why = source.unfollowed.why if source.unfollowed else Why.NOT_RECOGNIZED
                yield Skip(ref.target, why, judged.reason)
        for found in source.imports.values():
            if found.skip and snap.entry(found.target).kind not in ABSENT:
                yield found.skip
            yield from found.left_out
