"""Where one file names another in any way: in a ref, a link, backticks or plain words."""

import os
import re

from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot


def mentions_of(snap: Snapshot, holder: str, target: str) -> list[Span]:
    """The paths in `holder` that lead to `target`, from its own folder or from one above."""
    text, name = snap.read(holder).text, os.path.basename(target)
    if name not in text:
        return []
    folders = [*paths.ancestors(paths.parent(holder), snap.root)]
    spellings = {prefix + paths.relative(target, folder) for folder in folders for prefix in ("", "./", "/")}
    found = []
    for spelling in spellings:
        whole = re.compile(rf"(?<![A-Za-z0-9./-]){re.escape(spelling)}(?![A-Za-z0-9/-]|\.[A-Za-z0-9])")
        found += [Span(*match.span()) for match in whole.finditer(text)]
    return sorted(found)
