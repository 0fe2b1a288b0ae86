"""What a shell calls for a live render."""

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.pi.bundles import bundle_for
from agents_lsp.hosts.pi.models import model_for
from agents_lsp.live.installed import ask_installed_pi
from agents_lsp.live.run import capture
from agents_lsp.model.prompt import Prompt, RenderOptions
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach, Snapshot


def render_live(snap: Snapshot, start: str, host: str | None, options: RenderOptions) -> Prompt:
    """Runs the workspace's code. Only the user's own command may lead here."""
    if host not in (None, "pi"):
        raise RefusalError(f"A live render runs Pi, so it cannot show the prompt of `{host}`.")
    if options.agent is not None:
        raise RefusalError("A live render cannot show a subagent (`--agent`), as Pi itself starts none.")
    if snap.reach is not Reach.MACHINE:
        raise RefusalError("`--live` cannot go with `--repo-only`, as Pi reads your home and parent folders.")
    ask_installed_pi(snap, start)
    # Whatever the static render refuses is refused before any code runs.
    render_prompt(snap, start, "pi", options)
    model = model_for(snap, start, options.model)
    name = f"{model.provider}/{model.id}" if model else None
    answer = capture(snap, start, bundle_for(snap, start), name, as_user=True)
    snap.inputs = snap.inputs._replace(live=answer)
    return render_prompt(snap, start, "pi", options._replace(model=answer.model))
