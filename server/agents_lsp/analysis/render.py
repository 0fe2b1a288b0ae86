"""The prompt of a start, with all that its author expected and did not get."""

from agents_lsp.analysis.cost import budget_for
from agents_lsp.analysis.verdicts import Outcome, readings_of, verdict
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.model.prompt import Prompt, RenderOptions, inexact_reasons_of, refuse_if_too_large
from agents_lsp.model.sources import Load, Skip, Why
from agents_lsp.syntax.display import code, listed
from agents_lsp.syntax.tokens import estimate_tokens
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.refs import refs_of
from agents_lsp.workspace.snapshot import Reach, Snapshot
from agents_lsp.workspace.storage import ABSENT, Kind

_REPOSITORY_ONLY = "Only the repository was read; files in home and parent folders may add to this."


def render_prompt(snap: Snapshot, start: str, host_id: str | None, options: RenderOptions) -> Prompt:
    """Raises `RefusalError` for an unknown host, a bad config or a prompt past the limit."""
    if host_id is not None and host_id not in HOSTS:
        raise RefusalError(f"{code(host_id)} is not a host; use {listed([*map(code, HOSTS)], 'or')}.")
    refuse_bad_config(snap, start)
    host = HOSTS[host_id] if host_id else enabled_hosts(snap, start).default
    load = host.load(snap, start)
    refuse_if_too_large(source.content.size for source in load.sources if source.content.was_read)
    prompt = host.render(snap, start, options)
    # Tags, and the three bytes that stand for each bad one, can tip it.
    refuse_if_too_large(len(part.text.encode(errors="replace")) for part in prompt.parts)
    if not any(source.via for source in load.sources):
        # With no file to expand, the assumption changes nothing.
        load = load._replace(assumption=None)
    unseen = () if snap.reach is Reach.MACHINE else (_REPOSITORY_ONLY,)
    budget = budget_for(snap, start, asked=options.context_window, of_model=prompt.context_window)
    messages, left_out = host.messages(snap, start, budget.context_window)
    tokens = estimate_tokens(prompt.text)
    too_large = () if budget.fits(tokens) else (f"The prompt is {budget.excess(tokens)}.",)
    # An extension may load what we took to be skipped.
    sent = {part.path for part in prompt.parts} if snap.inputs.live else set()
    skipped = [skip for skip in _skipped(snap, load) if skip.path not in sent]
    return prompt._replace(
        skipped=tuple(dict.fromkeys([*skipped, *prompt.skipped, *left_out])),
        notes=(*prompt.notes, *too_large),
        messages=(*prompt.messages, *messages),
        budget=budget,
        # A live run assumes nothing about the files.
        inexact_reasons=(
            *(() if snap.inputs.live else inexact_reasons_of(snap, load)),
            *prompt.inexact_reasons,
            *unseen,
        ),
    )


def refuse_bad_config(snap: Snapshot, start: str) -> None:
    for path, span, message in config_for(snap, start).problems:
        raise RefusalError(f"{path}:{snap.lines(path).line_of(span.start) + 1}: {message}")


def _skipped(snap: Snapshot, load: Load) -> list[Skip]:
    """Words like `@types/node`, which name nothing and were never meant to, are not worth a line."""
    skipped = list(load.skipped)
    for reading in readings_of(snap, load):
        source = reading.source
        refs = refs_of(snap, source.real, (source.base,)) if paths.is_markdown(source.path) else ()
        for ref in refs:
            judged = verdict(snap, reading, ref)
            if judged.skip or judged.outcome is Outcome.LOADS:
                skipped += [judged.skip] if judged.skip else []
            elif ref.entry.kind in ABSENT:
                is_missing = ref.entry.kind is Kind.MISSING
                reason = "it does not exist" if is_missing else f"it is {ref.entry.kind.value}"
                skipped.append(Skip(ref.target, Why.MISSING if is_missing else Why.UNSEEN, reason))
            else:
                skipped.append(Skip(ref.target, Why.REFUSED, judged.reason))
        for found in source.imports.values():
            if found.skip and snap.entry(found.target).kind not in ABSENT:
                skipped.append(found.skip)
            skipped += found.left_out
    return skipped
