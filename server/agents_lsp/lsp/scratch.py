"""Files that the server writes for an editor to open."""

import os
from tempfile import TemporaryDirectory


class ScratchFolder:
    """Private to the user, and made on first use."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None

    def write(self, name: str, text: str) -> str:
        if self._folder is None:
            self._folder = TemporaryDirectory(prefix="agents-lsp-", ignore_cleanup_errors=True)
        path = os.path.join(self._folder.name, name)
        with open(path, "w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
        return path

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()
