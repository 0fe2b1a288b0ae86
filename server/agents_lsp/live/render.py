"""`render --live`: what an installed agent really sends, and how that differs from our render."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from agents_lsp.analysis.render import host_for
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.registry import enabled_hosts, leading_host
from agents_lsp.live.programs import program_of, required_program
from agents_lsp.model.prompt import LiveRun, Prompt, RenderOptions
from agents_lsp.syntax.display import listed, plural
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach, Snapshot

if TYPE_CHECKING:
    from agents_lsp.live.agents.base import Agent


def live_host(snap: Snapshot, start: str, host_id: str | None) -> Host:
    """With no host named, scripts expect Pi wherever it is installed."""
    if host_id is not None:
        return host_for(snap, start, host_id)
    leading = leading_host(snap, start)
    candidates = (PI, leading, *enabled_hosts(snap, start).likely)
    return next((host for host in candidates if program_of(snap, host)), leading)


def render_live(snap: Snapshot, start: str, host: Host, options: RenderOptions) -> Prompt:
    """For Pi this runs the workspace's code. Only the user's own command may lead here."""
    if snap.reach is not Reach.MACHINE:
        raise RefusalError(
            f"`--live` cannot go with `--repo-only`, as {host.title} reads your home and parent folders."
        )
    if host is PI:
        from agents_lsp.live.pi.render import render_pi

        prompt = render_pi(snap, start, options)
    else:
        from agents_lsp.live.in_copy import render_agent

        program = required_program(snap, host)
        prompt = render_agent(snap, start, agent_of(host.id), program, options)
    assert prompt.live
    return prompt._replace(notes=(*prompt.notes, *_summary(snap, host, prompt, prompt.live)))


def agent_of(host_id: str) -> "Agent":
    agent: Agent = import_module(f"agents_lsp.live.agents.{host_id}").AGENT
    return agent


def _summary(snap: Snapshot, host: Host, prompt: Prompt, live: LiveRun) -> Iterator[str]:
    shares, agent = prompt.shares(live.root), live.named(host.title)
    amounts = [f"{shares.agent:,} of its own text", f"{shares.tools:,} of tool descriptions"]
    amounts += [f"{shares.repository:,} from this repository"]
    amounts += [f"{shares.outside:,} from files outside it"] * bool(shares.outside)
    yield f"{agent} sent about {plural(sum(shares), 'token')}: {listed(amounts)}."
    for each in live.drift:
        yield f"Drift: {agent} {each.describe(snap.label(each.path))}."
    if not live.drift:
        yield "No drift: it sent the files that were expected."
