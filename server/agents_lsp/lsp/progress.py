"""The progress of the first scan, for clients that show it."""

from typing import Any

from lsprotocol import types

from agents_lsp.lsp.abilities import ability
from agents_lsp.lsp.server import NAME, Server

_TOKEN = f"{NAME}/first-scan"
_STEP_PERCENT = 10


class FirstScan:
    """The scan does not wait for the client's consent, so it may be over before it is shown."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._is_asked = self._is_shown = self._is_over = False
        self._percent = 0

    def begin(self) -> None:
        if not self._is_asked and ability(self._server, "window.work_done_progress"):
            self._is_asked = True
            self._server.window_work_done_progress_create(
                types.WorkDoneProgressCreateParams(_TOKEN), self._show
            )

    def advance(self, share: float) -> None:
        if self._is_shown and share * 100 >= self._percent + _STEP_PERCENT:
            self._percent = int(share * 100)
            self._send(types.WorkDoneProgressReport(percentage=self._percent))

    def end(self) -> None:
        if self._is_shown:
            self._send(types.WorkDoneProgressEnd())
        self._is_shown, self._is_over = False, True

    def _show(self, _: None) -> None:
        self._send(types.WorkDoneProgressBegin("Checking instruction files", percentage=0))
        self._is_shown = True
        if self._is_over:
            self.end()

    def _send(self, value: Any) -> None:
        self._server.progress(types.ProgressParams(_TOKEN, value))
