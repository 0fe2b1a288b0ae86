"""The client's open folders and documents, and the repositories that they belong to. No LSP types here."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from agents_lsp.analysis.discovery import inner_repositories, lone_snapshot, open_snapshot
from agents_lsp.lsp.impression import MAX_DEFINITIONS_READ_AFRESH
from agents_lsp.lsp.positions import BOM, Positions, path_of, uri_of
from agents_lsp.lsp.renderer import Renderer
from agents_lsp.lsp.repository import Repository
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Inputs, Snapshot
from agents_lsp.workspace.tree import git_root


@dataclass
class Document:
    uri: str
    spelled: str
    """The path as the client has it."""
    text: str
    version: int
    named: str = ""
    """The path with its folder's symlinks resolved. The file itself may still be a symlink."""
    real: str = ""
    is_on_disk: bool = False
    was_on_disk: bool = False
    """Since its last edit. If such a file is gone, it was deleted, and its buffer no longer stands for it."""

    def locate(self) -> None:
        self.named, self.real = in_real_folder(self.spelled), os.path.realpath(self.spelled)
        self.is_on_disk = os.path.exists(self.real)
        self.was_on_disk |= self.is_on_disk

    def may_have_moved(self, changed: set[str]) -> bool:
        """Or come, gone, or passed to another repository. Of a link, any step on the way may have changed."""
        folder = paths.parent(self.real)
        return (
            self.spelled != self.real
            or paths.child(folder, "") in changed
            or not changed.isdisjoint(paths.ancestors(self.real))
        )


class Session:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.encoding = "utf-16"
        self.is_agent = False
        """An agent saves each edit, and tells of none that it makes in a shell. So only the disk counts."""
        self.folders: dict[str, str] = {}
        """The real path of each workspace folder, by the client's spelling."""
        self.documents: dict[str, Document] = {}
        """The open documents, by their path as the client spells it."""
        self.buffers: dict[str, str] = {}
        """The text of each open document, by its real path."""
        self.renderer = Renderer(self._is_crowded)
        self._repositories: dict[tuple[str, str | None], Repository] = {}
        self._by_document: dict[str, Repository] = {}
        self._arranged_folders: dict[str, str] = {}

    @property
    def repositories(self) -> list[Repository]:
        """All repositories, innermost first. A file that several contain belongs to the first."""
        return list(self._repositories.values())

    def document(self, uri: str) -> Document | None:
        return self.documents.get(path_of(uri) or "")

    def documents_of(self, path: str) -> list[Document]:
        return [each for each in self.documents.values() if path in (each.real, each.named)]

    def repository_of(self, spelled: str) -> Repository:
        """A file's repository. If the session has none for it, a temporary one for a single request."""
        if known := self._by_document.get(spelled):
            return known
        snap = self._snapshot_for(spelled)
        is_home = paths.is_within(os.path.realpath(self.inputs.home), snap.root)
        if is_home and (snap.root, None) not in self._repositories and not os.path.isdir(spelled):
            # Some keep their home folder in git. A stray file must not have all of that searched.
            snap = snap if snap.inputs.only else lone_snapshot(spelled, self.inputs, tracked=True)
        return self._repositories.get((snap.root, snap.inputs.only)) or self._with_buffers(snap)

    def spelling_of(self, path: str) -> str | None:
        """How the client names a real path, if that lies in a workspace folder."""
        spelled = self._folder_holding(path)
        if spelled is None:
            return None
        return paths.resolve(spelled, path[len(self.folders[spelled]) :].lstrip(os.sep))

    def uri_for(self, path: str) -> str:
        opened = (each.uri for each in self.documents.values() if each.named == path)
        return next(opened, None) or uri_of(self.spelling_of(path) or path)

    def positions(self, snap: Snapshot, path: str) -> Positions:
        shows_bom = self.buffers.get(snap.entry(path).real, "").startswith(BOM)
        return Positions(snap.lines(path), self.encoding, shows_bom)

    def edit(self, document: Document, text: str, version: int) -> None:
        document.text, document.version = text, version
        document.is_on_disk = document.was_on_disk = os.path.exists(document.real)
        if not self.is_agent:
            self._set_buffer(document.real, text)

    def refresh(self, changed: Collection[str]) -> None:
        for repository in self.repositories:
            repository.snap.refresh(changed)

    def arrange(self, changed: Collection[str] = ()) -> set[str]:
        """Update the repositories from `folders`, `documents` and the disk. Returns dropped ones' files.

        A document that has its repository keeps it, unless the folders or the paths `changed` bear on that.
        """
        self.folders = {spelled: os.path.realpath(spelled) for spelled in self.folders}
        if self.folders != self._arranged_folders:
            self._arranged_folders, self._by_document = dict(self.folders), {}
        tops = {paths.parent(path) if os.path.basename(path) == ".git" else path for path in changed}
        settled = {
            spelled: self._by_document[spelled].snap
            for spelled, each in self.documents.items()
            if each.real and spelled in self._by_document and not (tops and each.may_have_moved(tops))
        }
        for spelled in self.documents.keys() - settled.keys():
            self.documents[spelled].locate()
        self._sync_buffers()
        kept: dict[tuple[str, str | None], Repository] = {}

        def keep(snap: Snapshot) -> Repository:
            key = (snap.root, snap.inputs.only)
            if key not in kept:
                kept[key] = self._repositories.get(key) or self._with_buffers(snap)
            return kept[key]

        for folder in self.folders.values():
            outer = keep(Snapshot(git_root(folder) or folder, self.inputs, tracked=True))
            for root in inner_repositories(outer.snap):
                keep(Snapshot(root, self.inputs, tracked=True))
        self._by_document = {
            spelled: keep(settled.get(spelled) or self._snapshot_for(spelled)) for spelled in self.documents
        }
        gone = {path for key, each in self._repositories.items() if key not in kept for path in each.paths}
        innermost_first = sorted(kept, key=lambda key: (key[1] is None, -len(key[0])))
        self._repositories = {key: kept[key] for key in innermost_first}
        return gone

    def _is_crowded(self, snap: Snapshot) -> bool:
        return any(
            each.snap is snap and each.most_definitions > MAX_DEFINITIONS_READ_AFRESH
            for each in self.repositories
        )

    def _sync_buffers(self) -> None:
        texts: dict[str, list[str]] = {}
        for document in self.documents.values():
            if not self.is_agent and (document.is_on_disk or not document.was_on_disk):
                texts.setdefault(document.real, []).append(document.text)
        for real in self.buffers.keys() - texts.keys():
            self._set_buffer(real, None)
        for real, choices in texts.items():
            # Of one file that is open under two names, the text that was edited last stays.
            if self.buffers.get(real) not in choices:
                self._set_buffer(real, choices[-1])

    def _set_buffer(self, real: str, text: str | None) -> None:
        if text is None:
            del self.buffers[real]
        else:
            self.buffers[real] = text
        for repository in self.repositories:
            repository.snap.set_buffer(real, text)

    def _with_buffers(self, snap: Snapshot) -> Repository:
        for real, text in self.buffers.items():
            snap.set_buffer(real, text)
        return Repository(snap)

    def _snapshot_for(self, spelled: str) -> Snapshot:
        holder = self._folder_holding(
            os.path.realpath(spelled) if os.path.isdir(spelled) else in_real_folder(spelled)
        )
        return open_snapshot(spelled, self.inputs, workspace=holder, tracked=True)

    def _folder_holding(self, path: str) -> str | None:
        holders = (spelled for spelled, real in self.folders.items() if paths.is_within(path, real))
        return max(holders, key=lambda spelled: len(self.folders[spelled]), default=None)


def in_real_folder(path: str) -> str:
    return paths.child(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
