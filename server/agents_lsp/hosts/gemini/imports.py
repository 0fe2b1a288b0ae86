"""What Gemini CLI makes of each import, taken by itself."""

import os
from collections.abc import Iterator

from agents_lsp.hosts.gemini.scanner import scan
from agents_lsp.model.sources import Import, Skip, Why
from agents_lsp.syntax.display import code
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN, Kind

_URL_SCHEMES = ("http://", "https://", "file://")


@query
def imports_of(snap: Snapshot, path: str, boundary: str, is_flat: bool) -> tuple[Import, ...]:
    content = snap.read(path)
    found = imports_in(snap, path, content.text, boundary, is_flat)
    return tuple(each for each in found if each.span.start or not content.bom)


def imports_in(snap: Snapshot, holder: str, text: str, boundary: str, is_flat: bool) -> Iterator[Import]:
    """Imports must lie in `boundary`. The flat format leaves every ref as text, even one that fails."""
    base = os.path.dirname(holder)
    for span in scan(text):
        spelling = text[span.start + 1 : span.end]
        target = paths.resolve(base, spelling)
        if spelling.startswith(_URL_SCHEMES):
            skip: Skip | None = Skip(target, Why.REFUSED, "it imports no URLs", "Remove the `@`")
        else:
            skip = _refusal(snap, target, boundary)
        if skip is None:
            yield Import(holder, span, spelling, target, (target,))
        else:
            is_replaced = not is_flat and skip.why is not Why.UNSEEN
            yield Import(holder, span, spelling, target, skip=skip, is_replaced=is_replaced)


def _refusal(snap: Snapshot, target: str, boundary: str) -> Skip | None:
    kind, real = snap.entry(target)
    if not paths.is_within(real, snap.entry(boundary).real):
        place = "the repository" if boundary == snap.root else code(snap.label(boundary))
        how = "is a link that leads" if paths.is_within(target, boundary) else "lies"
        reason = f"it imports only from inside {place}, and this {how} outside"
        return Skip(target, Why.REFUSED, reason, f"Copy or move the file into {place}")
    if kind is Kind.FILE:
        return None
    if kind is Kind.MISSING:
        return Skip(target, Why.MISSING, "it does not exist")
    if kind is Kind.FOLDER:
        return Skip(target, Why.REFUSED, "it imports no folders", "Refer to the files themselves")
    return Skip(target, Why.UNSEEN if kind in UNSEEN else Why.UNREADABLE, f"it is {kind.value}")
