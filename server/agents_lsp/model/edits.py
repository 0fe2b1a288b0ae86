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
    """A file to create. It is empty, unless an edit gives it text."""
    moves: tuple[str, str] | None = None
    """A file's path and its new one. Only an editor makes such a fix, so it is never safe."""
    drops_bom: bool = False
    """The edited file also loses its BOM. Only `--fix` can do that, as an editor's text has none."""
