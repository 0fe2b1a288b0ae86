"""Asking the client to fetch again what a change in another file has outdated."""

from collections.abc import Callable
from typing import Any

from agents_lsp.lsp.abilities import ability
from agents_lsp.lsp.server import Server


class Refresher:
    """Clients ask again by themselves after an edit to the same document."""

    def __init__(self, server: Server, capability: str, refresh: Callable[[None], Any]) -> None:
        self._server, self._capability, self._refresh = server, capability, refresh
        self._answered: dict[str, tuple[int, int] | None] = {}
        server.on_checked.append(self._refresh_if_stale)

    def note_answer(self, uri: str) -> None:
        self._answered[uri] = self._state(uri)

    def _state(self, uri: str) -> tuple[int, int] | None:
        session = self._server.session
        document = session.document(uri)
        return (document.version, session.repository_of(document.spelled).snap.revision) if document else None

    def _refresh_if_stale(self) -> None:
        states = ((before, self._state(uri)) for uri, before in self._answered.items())
        if any(before and now and before[0] == now[0] and before[1] != now[1] for before, now in states):
            self._answered.clear()
            if ability(self._server, self._capability):
                self._refresh(None)
