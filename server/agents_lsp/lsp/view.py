"""What lies at a URI and a position: where each feature starts."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from agents_lsp.analysis.definitions import definitions_in, likely_folders
from agents_lsp.analysis.discovery import own_files, project_folder
from agents_lsp.analysis.named_paths import NamedPath, named_paths
from agents_lsp.analysis.verdicts import InstructionFile, Start, hosts_by_use, start_in
from agents_lsp.hosts.base import Host
from agents_lsp.hosts.pi.bundles import CONFIG_FILES, bundle_root, prompt_folder_for, prompt_folders
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.lsp.impression import MAX_DEFINITIONS_READ_AFRESH
from agents_lsp.lsp.positions import Positions, path_of
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.session import Session, in_real_folder
from agents_lsp.model.sources import Import
from agents_lsp.rules.model import Scope
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.refs import Ref
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot


class FileView(NamedTuple):
    """An instruction file or a definition as the hosts on this machine find it, good for one request."""

    repository: Repository
    snap: Snapshot
    """With unsaved buffers on top. It reaches the whole machine, except among very many definitions."""
    start: Start
    file: InstructionFile
    positions: Positions

    @property
    def hosts(self) -> list[Host]:
        """The first is the one that a figure without a name is about."""
        return hosts_by_use(self.start, self.file)

    def ref_at(self, position: types.Position) -> Ref | None:
        offset = self.positions.offset(position)
        return next((ref for ref in self.file.refs if ref.span.holds(offset)), None)

    def path_at(self, position: types.Position) -> NamedPath | None:
        return next(named_paths(self.snap, self.file, self.positions.offset(position)), None)

    def import_at(self, position: types.Position) -> Import | None:
        """An `@` for which a host loads or rewrites something, whatever the author meant."""
        offset = self.positions.offset(position)
        found = (each for reading in self.file.readings for each in reading.source.imports.values())
        return next(
            (each for each in found if (each.files or each.is_replaced) and each.span.holds(offset)), None
        )


def view_of(session: Session, uri: str) -> FileView | None:
    """None unless the URI names an instruction file or a definition, be it git-ignored or only imported."""
    spelled = path_of(uri)
    if spelled is None:
        return None
    repository = session.repository_of(spelled)
    snap = repository.machine.current()
    named = in_real_folder(spelled)
    real = snap.entry(named).real
    for folder in _likely_projects(repository, snap, spelled, named, real):
        for each in _snapshots_for_definition(repository.snap, snap, folder, real):
            if file := (start := definitions_in(each, folder)).files.get(real):
                return FileView(repository, each, start, file, session.positions(each, real))
    # Settings can name a file of any type as instructions.
    may_be_read = paths.is_markdown(real) or repository.folders_reading(real, Scope.START)
    if not may_be_read and named not in own_files(snap, project_folder(os.path.dirname(named))):
        return None
    for folder in _likely_starts(repository, named, real):
        if own_files(snap, folder) and (file := (start := start_in(snap, folder)).files.get(real)):
            return FileView(repository, snap, start, file, session.positions(snap, real))
    return None


def _likely_projects(
    repository: Repository, snap: Snapshot, spelled: str, named: str, real: str
) -> list[str]:
    guessed = (folder for path in dict.fromkeys([spelled, named]) for folder in likely_folders(snap, path))
    known = repository.folders_reading(real, Scope.DEFINITION)
    return list(dict.fromkeys([*known, *(snap.entry(folder).real for folder in guessed)]))


def _snapshots_for_definition(shared: Snapshot, wide: Snapshot, folder: str, real: str) -> list[Snapshot]:
    """Those to try in turn. The one behind the diagnostics knows most definitions, and is kept up to date."""
    if not shared.is_file(real):
        return [wide]
    known = definitions_in(shared, folder).files
    if real not in known:
        return []
    return [shared] if len(known) > MAX_DEFINITIONS_READ_AFRESH else [wide, shared]


def _likely_starts(repository: Repository, named: str, real: str) -> Iterator[str]:
    folder = project_folder(os.path.dirname(named))
    yield folder
    yield from repository.folders_reading(real, Scope.START)
    # The repository knows nothing of git-ignored importers, nor of any before its first sweep.
    yield from paths.ancestors(folder, repository.snap.root)


class BundlePlace(NamedTuple):
    """A document, and one prompt folder that it may belong to."""

    snap: Snapshot
    """The one behind the diagnostics, which has read the extensions already."""
    folder: str
    start: str | None
    path: str
    positions: Positions


def bundle_places(session: Session, uri: str) -> list[BundlePlace]:
    """Empty in a repository without a Pi bundle, which is then spared the Pi tooling."""
    spelled = path_of(uri)
    if spelled is None:
        return []
    snap, path, start = session.repository_of(spelled).snap.shared, in_real_folder(spelled), None
    if os.path.basename(path) in CONFIG_FILES:
        folders = [os.path.dirname(path)]
    elif os.path.basename(path) == CONFIG_NAME:
        here = os.path.dirname(path)
        folders = [each for each in prompt_folders(snap) if config_for(snap, each).folder == here]
        folders = folders or [*filter(None, [prompt_folder_for(snap, here)])]
    else:
        path, folders = snap.entry(path).real, list(prompt_folders(snap))
        if folders and not path.endswith(paths.SCRIPT_SUFFIXES):
            if (view := view_of(session, uri)) and not view.file.definition:
                start = view.start.folder
                folders = [*filter(None, [prompt_folder_for(snap, start)])]
            else:
                folders = [
                    each for each in folders if paths.is_markdown(path) and paths.is_within(path, each)
                ]
    return [
        BundlePlace(snap, folder, start, path, session.positions(snap, path))
        for folder in folders
        if bundle_root(snap, folder) and PI in enabled_hosts(snap, folder).hosts
    ]
