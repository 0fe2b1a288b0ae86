"""What `check --live` does for the agents in use: run each once, and hand its drift to the rules."""

import os
from collections.abc import Iterator

from agents_lsp.cli.targets import Target, start_named
from agents_lsp.cli.terminal import note, noted_if_slow
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.pi.bundles import prompt_folder_for
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.pi.render import has_extensions
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.live.programs import program_of, required_program
from agents_lsp.live.render import render_live
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.rules.engine import Failure
from agents_lsp.syntax.display import plural
from agents_lsp.workspace import paths
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Snapshot


def refuse_missing_agents(targets: list[Target]) -> None:
    """A run that could check nothing, or not the agents that `--host` names, must not pass."""
    snap = targets[0].snap
    for host_id in snap.inputs.hosts:
        required_program(snap, HOSTS[host_id])
    used = [
        host for each in targets for start in _starts(each) for host in enabled_hosts(each.snap, start).likely
    ]
    if not any(program_of(snap, host) for host in (*used, PI)):
        required_program(snap, next((host for host in used if host.was_run), PI))


def find_drift(targets: list[Target]) -> Iterator[Failure]:
    """One agent that fails does not keep the others from being checked."""
    for target in targets:
        snap = target.snap
        for start in _starts(target):
            wide = snap.widened()
            for host in _hosts_to_run(wide, start):
                try:
                    with noted_if_slow(f"Waiting for {host.title} to build its request."):
                        run = render_live(wide, start, host, RenderOptions()).live
                except RefusalError as refusal:
                    yield Failure(start, str(refusal))
                    continue
                assert run
                snap.inputs = snap.inputs._replace(runs=(*snap.inputs.runs, run))
                count = f"drift in {plural(len(run.drift), 'file')}" if run.drift else "no drift"
                where = "" if start == snap.root else f" in {snap.label(start)}"
                note(f"{run.named(host.title)} was run{where}: {count}.")
                for each in run.drift:
                    if not (paths.is_within(each.path, snap.root) and target.covers(each.path)):
                        note(f"{run.named(host.title)} {each.describe(snap.label(each.path))}.")
        snap.forget_all()


def _starts(target: Target) -> list[str]:
    return sorted({start_named(path) for path in target.named if os.path.exists(path)})


def _hosts_to_run(snap: Snapshot, start: str) -> Iterator[Host]:
    enabled = enabled_hosts(snap, start)
    for host in enabled.likely:
        if host is enabled.assumed or not (host in enabled.hosts or program_of(snap, host)):
            continue
        if not program_of(snap, host):
            why = (
                f"there is no `{host.id}` on the PATH"
                if host.was_run
                else "it cannot be run against a stand-in"
            )
            note(f"{host.title} was not checked for drift, as {why}.")
        elif host is PI and (
            prompt_folder_for(snap, start) or has_extensions(snap, start) or PI.load(snap, start).assumption
        ):
            note("Pi was not checked for drift, as its extensions may change any part of its prompt.")
        else:
            yield host
