"""Whether the files of a ref fit in what remains of the context window."""

from collections.abc import Sequence

from agents_lsp.analysis.cost import budget_for, least_tokens, weigh
from agents_lsp.lsp.view import FileView
from agents_lsp.syntax.display import plural


def describe_fit(view: FileView, files: Sequence[str]) -> str | None:
    """None where no limit is known. It is judged for the host that the prompt view opens with."""
    snap, folder, default = view.snap, view.start.folder, view.start.enabled.default
    loads = [reading.load for reading in view.file.readings]
    load = min(loads, key=lambda each: each.host is not default, default=None)
    if load is None:
        return None
    budget = budget_for(snap, folder, of_model=load.host.context_window(snap, folder))
    if budget.limit is None:
        return None
    contents, reals = [*map(snap.read, files)], {snap.entry(path).real for path in files}
    if not any(content.was_read or content.size for content in contents):
        return None
    # The server remembers the repository's own answer, so a hover costs no render.
    used = weigh(snap.shared, load.host, folder).overhead
    others = (source for source in load.sources if source.real not in reals and not source.deferred)
    used += sum(least_tokens(source.content) for source in others)
    if not budget.fits(sum(map(least_tokens, contents)), used):
        verdict = "does not fit whole"
    else:
        verdict = "fits whole" if all(content.was_read for content in contents) else "may or may not fit"
    remaining = plural(max(0, budget.limit - used), "token")
    limit = f"{budget.limit:,} ({budget.origin})"
    return f"It {verdict}: the rest of the prompt leaves about {remaining} of {limit}."
