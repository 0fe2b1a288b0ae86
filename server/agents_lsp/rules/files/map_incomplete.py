import os
from collections.abc import Iterator

from agents_lsp.hosts.pi.bundles import pair_in
from agents_lsp.model.edits import Fix
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Snapshot
from agents_lsp.workspace.storage import UNSEEN


@rule("map-incomplete", Severity.WARNING, Scope.MAP)
def map_incomplete(snap: Snapshot, folder: str) -> Iterator[Finding]:
    """A folder has `.pi-map.index.md` or `.pi-map.md`, but not both.

    ## Why it matters
    The two files of a [project map](maps.md) work as a pair. Half a pair in the start folder means that no
    map is sent at all. The rule is silent with `map.mode = "off"`, and where the other half is git-ignored.

    ## Example
    ```sh
    git rm src/.pi-map.index.md  # src/.pi-map.md stays
    ```

    ## How to mend it
    Write the other file, or delete this one.
    """
    pair = pair_in(folder)
    for present, other in (pair, reversed(pair)):
        if snap.is_file(present) and not snap.is_file(other) and snap.entry(other).kind not in UNSEEN:
            name = os.path.basename(other)
            yield Finding(
                present,
                Span(0, 0),
                f"This is half a project map: without {code(name)}, a start in this folder gets no map.",
                "Write that file, or delete this one.",
                hosts=("pi",),
                fixes=() if name in snap.names(folder) else (Fix(f"Create {name}", creates=other),),
            )
