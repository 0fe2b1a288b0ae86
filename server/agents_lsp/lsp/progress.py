"""Shows that a request is being worked on, once it has taken long enough to be noticed."""

import asyncio
import itertools
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

_QUIET_SECONDS = 0.4
_numbers = itertools.count(1)
offered_token: ContextVar[types.ProgressToken | None] = ContextVar("offered_token", default=None)
"""The `workDoneToken` of the request in hand. pygls does not pass on that of a command."""


class Progress:
    def __init__(self, server: LanguageServer, title: str, on_cancel: Callable[[], object]) -> None:
        self._server, self._title, self._on_cancel = server, title, on_cancel
        offered = offered_token.get()
        self._token = f"{server.name}/request-{next(_numbers)}" if offered is None else offered
        self._is_shown = self._is_over = False
        start = self._ask_to_show if offered is None else self._show
        self._timer = asyncio.get_running_loop().call_later(_QUIET_SECONDS, start)

    def end(self) -> None:
        self._timer.cancel()
        self._is_over = True
        if self._is_shown:
            self._is_shown = False
            del self._server.work_done_progress.tokens[self._token]
            self._send(types.WorkDoneProgressEnd())

    def _ask_to_show(self) -> None:
        if (window := self._server.client_capabilities.window) and window.work_done_progress:
            params = types.WorkDoneProgressCreateParams(self._token)
            self._server.window_work_done_progress_create(params, lambda _: self._show())

    def _show(self) -> None:
        # pygls cancels this when the user presses the button.
        button = self._server.work_done_progress.tokens[self._token] = Future[None]()
        button.add_done_callback(lambda _: self._on_cancel())
        self._is_shown = True
        self._send(types.WorkDoneProgressBegin(self._title, cancellable=True))
        if self._is_over:
            # The client has agreed too late, and holds the token until it is told of an end.
            self.end()

    def _send(self, value: Any) -> None:
        self._server.progress(types.ProgressParams(self._token, value))
