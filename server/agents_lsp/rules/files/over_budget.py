from collections.abc import Iterator
from itertools import accumulate, takewhile

from agents_lsp.analysis.cost import Share, Weight, budget_for, weigh
from agents_lsp.analysis.discovery import own_files
from agents_lsp.analysis.verdicts import Start
from agents_lsp.hosts.base import Load
from agents_lsp.model.prompt import Budget
from agents_lsp.rules import hosts
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, plural
from agents_lsp.syntax.tokens import UNITS_PER_TOKEN
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


@rule("over-budget", Severity.ERROR, Scope.BUDGET)
def over_budget(snap: Snapshot, start: Start) -> Iterator[Finding]:
    """The prompt does not fit the context window, or passes `budget.max_tokens`.

    ## Why it matters
    The prompt is sent with every request, so it leaves that much less room for the work. The finding
    stands on the ref or the line that tips it. A folder whose parent is over the budget already gets none,
    and without a `budget` in the config everything fits.

    The listings of skills, commands and subagents count too. A prompt that is over only because of them is
    a warning, on the file with the longest listing.

    ## Example
    ```toml
    budget = { max_tokens = 20000 }  # and AGENTS.md has a ref to a schema of 200 kB
    ```

    ## How to mend it
    `agents-lsp render --format outline` shows what takes the room. Name a large file without an `@`, so
    that the model reads it when needed, or raise the budget.
    """
    budget = budget_for(snap, start.folder)
    if budget.limit is None:
        return
    if any(file.definition for file in start.files.values()) and own_files(snap, start.folder):
        return  # The same start is examined for its instruction files.
    above = (each for each in paths.ancestors(start.folder, snap.root) if each != start.folder)
    parent = next((each for each in above if own_files(snap, each)), None)
    for load in start.loads:
        weight = weigh(snap, load.host, start.folder)
        if budget.fits(weight.tokens):
            continue
        inherited = weigh(snap, load.host, parent) if parent else None
        is_parent_over = parent and inherited and not budget_for(snap, parent).fits(inherited.tokens)
        if budget.fits(weight.text_tokens):
            if not is_parent_over:
                yield _by_listings(snap, load, budget, weight)
        elif weight.shares and (
            not (parent and inherited and inherited.shares)
            or budget_for(snap, parent).fits(inherited.text_tokens)
        ):
            yield _finding(snap, load, budget, weight, *_tipping(budget, weight, inherited))


def _by_listings(snap: Snapshot, load: Load, budget: Budget, weight: Weight) -> Finding:
    path, tokens = max(weight.listings, key=lambda each: each[1])
    real, count = snap.entry(path).real, plural(len(weight.listings), "listing")
    return Finding(
        real,
        snap.lines(real).span(0),
        f"{_excess(snap, load, budget, weight)}; its {count} of skills, commands and subagents take about "
        f"{plural(weight.listed_tokens, 'token')}, and this is the longest with {tokens:,}.",
        "Shorten the descriptions, remove what is not used, or raise the budget.",
        (load.host.id,),
        severity=Severity.WARNING,
    )


def _excess(snap: Snapshot, load: Load, budget: Budget, weight: Weight) -> str:
    where = "" if load.start == snap.root else f" in {code(snap.label(load.start))}"
    return f"The prompt that {hosts.subject([load], 'send')}{where} is {budget.excess(weight.tokens)}"


def _tipping(budget: Budget, weight: Weight, inherited: Weight | None) -> tuple[Share, int]:
    """The share that passes the limit, and the room that was left for it. A parent's files count first."""
    known = {share.source.path for share in inherited.shares} if inherited else set()
    shares = sorted(weight.shares, key=lambda share: share.source.path not in known)
    # A limit that the host's own text passes alone says nothing of which file is to blame.
    used = weight.overhead if budget.fits(weight.overhead) else 0
    for share, before in zip(
        shares, accumulate((each.tokens for each in shares), initial=used), strict=False
    ):
        if not budget.fits(share.tokens, before):
            return share, (budget.limit or 0) - before
    return max(shares, key=lambda share: share.tokens), 0


def _finding(snap: Snapshot, load: Load, budget: Budget, weight: Weight, share: Share, room: int) -> Finding:
    source, problem = share.source, _excess(snap, load, budget, weight)
    if source.via:
        return Finding(
            snap.entry(source.via.holder).real,
            source.via.span,
            f"{problem}; {code(snap.label(source.path))} tips it with about {plural(share.tokens, 'token')}.",
            "Drop the `@` so that the model reads the file when needed, shorten it, or raise the budget.",
            (load.host.id,),
        )
    lines = snap.lines(source.real)
    # A file with imports inlined in it is sent in several pieces.
    earlier = takewhile(lambda each: each is not share, weight.shares)
    sent = room + sum(each.tokens for each in earlier if each.source is source)
    line = lines.line_of(sent * UNITS_PER_TOKEN)
    remedy = "Shorten the instructions, or raise the budget."
    return Finding(source.real, lines.span(line), f"{problem}; this line tips it.", remedy, (load.host.id,))
