import os
from collections.abc import Iterator

from agents_lsp.analysis.guesses import guesses
from agents_lsp.hosts.pi.resources.model import Listing, Presence
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.syntax.jsonc_edits import string_literal
from agents_lsp.workspace import paths
from agents_lsp.workspace.paths import SCRIPT_SUFFIXES
from agents_lsp.workspace.snapshot import Snapshot


@rule("missing-extension", Severity.ERROR, Scope.BUNDLE)
def missing_extension(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A Pi bundle lists an extension that does not exist.

    ## Why it matters
    Pi skips it, and the model lacks its tools. A third-party package or a git-ignored build output is
    `unresolved-tool` instead, as it may be there once installed or built.

    ## Example
    ```json
    { "pi": { "extensions": ["./extensions/depoly.ts"] } }
    ```

    ## How to mend it
    Correct the path, which starts at the folder of the file that lists it, or remove it.
    """
    for entry in bundle.entries:
        if entry.presence is Presence.MISSING and entry.listing and not entry.is_third_party:
            listing, span = entry.listing, entry.listing.span(snap)
            remedy, fixes = "Correct the path, or remove it.", list[Fix]()
            if meant := _suggested_path(snap, listing):
                remedy = f"Change it to {code(meant)}."
                fixes = [Fix(f"Change to {meant}", (Edit(listing.file, span, string_literal(meant)),))]
            problem = f"{code(listing.text)} does not exist, so Pi loads nothing for it."
            yield Finding(listing.file, span, problem, remedy, ("pi",), tuple(fixes))


def _suggested_path(snap: Snapshot, listing: Listing) -> str | None:
    base, stem = os.path.dirname(listing.file), os.path.splitext(listing.text)[0]
    for name in (stem + suffix for suffix in SCRIPT_SUFFIXES):
        if snap.is_file(paths.resolve(base, name)):
            return name
    for guess in guesses(snap, base, listing.text):
        name = paths.relative(guess.target, base)
        return "./" + name if listing.text.startswith("./") and not name.startswith("../") else name
    return None
