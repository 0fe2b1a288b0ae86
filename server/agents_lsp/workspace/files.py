"""The lowest layer of a snapshot: each read of storage, and the buffers on top of it."""

import os
from collections.abc import Mapping

from agents_lsp.workspace import content, paths
from agents_lsp.workspace.content import Content
from agents_lsp.workspace.inputs import Inputs
from agents_lsp.workspace.limits import TooLargeError
from agents_lsp.workspace.memo import Memo, compared_query, query
from agents_lsp.workspace.storage import Kind, Storage


class Files(Memo):
    """Its paths are real ones. It knows nothing of links, reach or secrets."""

    def __init__(
        self, inputs: Inputs, storage: Storage, buffers: Mapping[str, str], *, tracked: bool
    ) -> None:
        super().__init__(tracked=tracked)
        self.inputs = inputs
        self._storage = storage
        self._buffers = dict(buffers)
        self._folders_read: set[str] = set()
        self._read_at_or_below: set[str] = set()

    @property
    def buffers(self) -> Mapping[str, str]:
        return self._buffers

    @compared_query
    def listing(self, real_folder: str) -> dict[str, Kind] | None:
        """The names in a folder, with those of unsaved buffers. None if the folder cannot be read."""
        if self.inputs.checkpoint:
            self.inputs.checkpoint()
        self._record_read(real_folder)
        try:
            names = self._storage.names(real_folder)
        except PermissionError:
            return None
        except (OSError, ValueError):
            names = {}
        for path in self._buffers:
            is_here = path.startswith(real_folder) and os.path.dirname(path) == real_folder
            if is_here and os.path.basename(path) not in names:
                names = names | {os.path.basename(path): Kind.FILE}
        return names

    @compared_query
    def link_text(self, link: str) -> str:
        try:
            return self._storage.link_text(link)
        except OSError:
            return ""

    def folders_read(self) -> set[str]:
        """The folders in which a change could alter an answer that a tracked snapshot has given."""
        return set(self._folders_read)

    def forget_all(self) -> None:
        super().forget_all()
        self._folders_read.clear()
        self._read_at_or_below.clear()

    def _record_read(self, folder: str) -> None:
        if self.tracked and folder not in self._folders_read:
            self._folders_read.add(folder)
            self._read_at_or_below.update(paths.ancestors(folder))

    @compared_query
    def _has_file(self, folder: str, name: str) -> bool:
        return (self.listing(folder) or {}).get(name) is Kind.FILE

    @query
    def _buffer(self, real_path: str) -> str | None:
        return self._buffers.get(real_path)

    @query
    def _saved(self, real_path: str) -> Content:
        if self.inputs.checkpoint:
            self.inputs.checkpoint()
        if self.tracked:
            self._record_read(paths.parent(real_path))
        try:
            return content.decode(self._storage.read(real_path))
        except TooLargeError as error:
            return content.too_large(error.size)
        except FileNotFoundError:
            return content.unread("gone since its folder was listed", "Try again")
        except OSError as error:
            return content.unread(f"unreadable ({error.strerror})", "Check its permissions")
