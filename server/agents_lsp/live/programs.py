"""Finding the program of an agent that the user has asked to run."""

from agents_lsp.hosts.base import Host
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.programs import find_program
from agents_lsp.workspace.snapshot import Snapshot


def program_of(snap: Snapshot, host: Host) -> str | None:
    """One inside the workspace will do: the user has put it on the PATH, and asked for the run."""
    return find_program(host.id, snap.inputs.environ.get("PATH", ""), outside=None) if host.was_run else None


def required_program(snap: Snapshot, host: Host) -> str:
    if not host.was_run:
        raise RefusalError(f"{host.title} cannot be run against a stand-in, so `--live` does not cover it.")
    if program := program_of(snap, host):
        return program
    raise RefusalError(f"`--live` runs {host.title}, and there is no `{host.id}` on the PATH.")
