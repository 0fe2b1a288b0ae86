"""All hosts, and which of them are enabled."""

import os
from typing import NamedTuple

from agents_lsp.hosts.base import Host
from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.hosts.codex.host import CODEX
from agents_lsp.hosts.copilot.host import COPILOT
from agents_lsp.hosts.cursor import CURSOR
from agents_lsp.hosts.gemini.host import GEMINI
from agents_lsp.hosts.opencode.host import OPENCODE
from agents_lsp.hosts.pi.host import PI
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.memo import compared_query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import folders_holding

HOSTS: dict[str, Host] = {host.id: host for host in (PI, CLAUDE, CODEX, GEMINI, OPENCODE, COPILOT, CURSOR)}
MARKER_NAMES = frozenset(name for host in HOSTS.values() for name in host.marker_names)
_REVIEW_BOT_FILES = frozenset(("config.yaml", "config.yml", "styleguide.md"))
"""Gemini Code Assist, which reviews pull requests, keeps these in `.gemini/`."""


class Enabled(NamedTuple):
    hosts: tuple[Host, ...]
    assumed: Host | None = None
    """The host that nothing names and that left no trace."""
    is_named: bool = False
    """The user has listed the hosts, so no other is of concern."""

    @property
    def untraced(self) -> tuple[Host, ...]:
        """Those that may well be in use all the same: Codex needs nothing but an `AGENTS.md`."""
        return () if self.is_named or CODEX in self.hosts else (CODEX,)

    @property
    def default(self) -> Host:
        """A primary host before another, a named or traced one before an assumed one, and Pi first."""
        return min(self.hosts, key=lambda host: (not host.is_primary, host is self.assumed), default=PI)

    @property
    def likely(self) -> tuple[Host, ...]:
        """Where Pi is only assumed, the `AGENTS.md` behind that may as well be for Codex."""
        return (*self.by_use, *(self.untraced if self.assumed else ()))

    @property
    def by_use(self) -> tuple[Host, ...]:
        """For people to read: any host that is named or left a trace comes before an assumed one."""
        return tuple(sorted(self.hosts, key=lambda host: host is self.assumed))


def enabled_hosts(snap: Snapshot, folder: str) -> Enabled:
    named = snap.inputs.hosts or config_for(snap, folder).hosts
    if named is not None:
        return Enabled(tuple(host for host in HOSTS.values() if host.id in named), is_named=True)
    if snap.inputs.only and (owner := home_file_owner(snap, snap.inputs.only)):
        return Enabled((owner,))
    return _traced(snap.shared)


def default_host(snap: Snapshot, start: str) -> Host:
    """The host to render. One that is not primary takes over where no primary one gets anything."""
    enabled = enabled_hosts(snap, start)
    others = [host for host in enabled.hosts if not host.is_primary]
    if not others or enabled.is_named:
        return enabled.default
    primary = enabled.default if enabled.default.is_primary else PI
    if any(_gets_text(snap, host, start) for host in (primary, *enabled.hosts) if host.is_primary):
        return primary
    return next((host for host in others if _gets_text(snap, host, start)), enabled.default)


def leading_host(snap: Snapshot, start: str) -> Host:
    """The host that an editor follows. Unlike the default, no script relies on it, so one in use may lead."""
    default, enabled = default_host(snap, start), enabled_hosts(snap, start)
    candidates = enabled.by_use if default is enabled.assumed else ()
    return next((host for host in candidates if host is default or _gets_text(snap, host, start)), default)


def _gets_text(snap: Snapshot, host: Host, start: str) -> bool:
    load = host.load(snap.shared, start)
    return bool(
        load.sources
        or (host.has_trace(snap.shared, start) and load.definitions().sources)
        or any(load.in_subfolder(folder).sources for folder in load.subfolders())
    )


def is_set_up(snap: Snapshot, host: Host, folder: str) -> bool:
    """Whether this very folder shows that people start the host in it."""
    inside = snap.names(paths.child(folder, host.folder_name))
    if host is GEMINI and inside and inside.keys() <= _REVIEW_BOT_FILES:
        return False
    return host.has_trace(snap, folder)


def home_file_owner(snap: Snapshot, path: str) -> Host | None:
    """The host whose home folder holds this Markdown file, directly or among its rules."""
    folder = os.path.realpath(os.path.dirname(path))
    for host in HOSTS.values():
        home = os.path.realpath(host.home_folder(snap, snap.inputs.home))
        if paths.is_markdown(path) and (
            folder == home or paths.is_within(folder, paths.child(home, "rules"))
        ):
            return host
    return None


@compared_query
def _traced(snap: Snapshot) -> Enabled:
    found = {trace for folder in folders_holding(snap, MARKER_NAMES) for trace in _traces_in(snap, folder)}
    assumed = PI if PI.id not in found and ("AGENTS.md" in found or not found) else None
    return Enabled(tuple(host for host in HOSTS.values() if host.id in found or host is assumed), assumed)


@compared_query
def _traces_in(snap: Snapshot, folder: str) -> tuple[str, ...]:
    """Host ids, and the one file name that makes Pi assumed."""
    names = snap.names(folder).keys()
    likely = (host for host in HOSTS.values() if not names.isdisjoint(host.trace_names))
    traces = tuple(host.id for host in likely if host.has_trace(snap, folder))
    return (*traces, "AGENTS.md") if snap.is_file(paths.child(folder, "AGENTS.md")) else traces
