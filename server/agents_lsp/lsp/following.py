"""Which prompt belongs to a file that the user is looking at."""

import os
from typing import NamedTuple

from agents_lsp.analysis.discovery import project_folder, read_path
from agents_lsp.analysis.sending import sendings
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import HOSTS, leading_host
from agents_lsp.lsp.positions import uri_of
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.lsp.view import FileView, view_of
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Source
from agents_lsp.rules.model import Scope
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.tree import git_root


class Followed(NamedTuple):
    place: str
    """A file or a folder, as the client spells it, that stands for the start in a request."""
    start: str
    host: str | None
    """None for the one that leads."""
    options: RenderOptions = RenderOptions()

    def host_in(self, snap: Snapshot) -> Host:
        return HOSTS[self.host] if self.host else leading_host(snap, self.start)


def follow(session: Session, path: str, folder: str | None, host: str | None) -> Followed:
    """`folder` is the workspace folder that holds the file, if the client knows one."""
    if os.path.isdir(path):
        return Followed(path, os.path.realpath(path), host)
    repository = session.repository_of(path)
    view = view_of(session, uri_of(path)) if _may_be_for_agents(repository, path) else None
    if view and _is_for_agents(view):
        return _as_sent(view, path, host)
    start = _start_for(session, repository.snap, path, folder)
    if start is None:
        # A request that named the folder would have all below it searched.
        place, start = path, project_folder(os.path.dirname(in_real_folder(path)))
    else:
        spelled = (each for each in paths.ancestors(path) if os.path.realpath(each) == start)
        place = next(spelled, start)
    return Followed(place, start, host, RenderOptions(read_files=(read_path(start, path),)))


def _may_be_for_agents(repository: Repository, path: str) -> bool:
    """A test that reads nothing, as most files are source code."""
    is_hidden = os.sep + "." in in_real_folder(path).removeprefix(repository.snap.root)
    is_named = repository.folders_reading(os.path.realpath(path), Scope.START)
    return bool(paths.is_markdown(path) or is_hidden or is_named)


def _is_for_agents(view: FileView) -> bool:
    """Source code stays source code when an instruction file imports it."""
    sources = [each.source for each in view.file.readings]
    return not sources or any(not each.via or paths.is_markdown(each.path) for each in sources)


def _as_sent(view: FileView, path: str, host: str | None) -> Followed:
    found = [each for each in sendings(view.snap, view.start, view.file) if not each.is_from_root]
    sent = {each.load.host.id: each for each in found if isinstance(each.source, Source)}
    # If none sends it, one that leaves it out can tell why.
    if host is None and (concerned := [*sent] or [each.load.host.id for each in found]):
        leading = leading_host(view.snap, view.start.folder).id
        host = leading if leading in concerned else concerned[0]
    return Followed(path, view.start.folder, host, sent[host].options if host in sent else RenderOptions())


def _start_for(session: Session, snap: Snapshot, path: str, folder: str | None) -> str | None:
    """None for a file that belongs to no project."""
    real = in_real_folder(path)
    root = git_root(os.path.dirname(real))
    if folder and os.path.isdir(folder):
        start = os.path.realpath(folder)
        holds_it = paths.is_within(path, folder) or paths.is_within(real, start)
        is_project = session.spelling_of(start) or not snap.inputs.only
        if holds_it and is_project and (root is None or paths.is_within(start, root)):
            return start
    return None if snap.inputs.only else snap.root
