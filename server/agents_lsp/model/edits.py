"""Changes to the user's files."""

from typing import NamedTuple

from agents_lsp.syntax.lines import Span


class Edit(NamedTuple):
    path: str
    span: Span
    text: str


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...] = ()
    safe: bool = False
    """Keeps the meaning, touches only the faulty text and clears the finding. A guess never does."""
    creates: str | None = None
    """An empty file to create."""
