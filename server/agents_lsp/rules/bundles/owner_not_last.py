import os
from collections.abc import Iterator

from agents_lsp.hosts.pi.resources.model import Listing, Presence, Resource
from agents_lsp.hosts.pi.resources.scan import manifest_entries
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.model import Bundle, owner_of
from agents_lsp.rules.bundles.helpers import name_of
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot


@rule("owner-not-last", Severity.ERROR, Scope.BUNDLE)
def owner_not_last(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """The extension that owns a bundle's prompt is not the last in `pi.extensions`.

    ## Why it matters
    Pi runs handlers in load order. A section that is written after the owner has rewritten the prompt
    never reaches the model. A glob or a folder loads in the order of its names, and a file loads at
    its first mention, so to list the owner once more at the end changes nothing.

    ## Example
    ```json
    { "pi": { "extensions": ["./system-prompt.ts", "./memory.ts"] } }
    ```

    ## How to mend it
    Move the owner to the end of the list, and keep it out of any glob or folder before that.
    """
    owner = owner_of(snap, bundle)
    if owner is None or owner.listing is None or not _is_in_manifest(owner):
        return
    following = bundle.entries[bundle.entries.index(owner) + 1 :]
    later = [each for each in following if _is_in_manifest(each) and each.presence is not Presence.MISSING]
    if not later:
        return
    listing = owner.listing
    if sum(entry.listing == listing for entry in bundle.entries) > 1:
        fixes: tuple[Fix, ...] = ()
        remedy = (
            f"It loads as part of {code(listing.text)}: move the file out of that, or name the others "
            "one by one, and list the owner last."
        )
    else:
        fixes, remedy = _move_to_end(snap, listing, later), "Move it to the end of `pi.extensions`."
    yield Finding(
        listing.file,
        listing.span(snap),
        f"The prompt's owner, {name_of(bundle, owner)}, loads before "
        f"{listed([name_of(bundle, each) for each in later])}, whose changes to the prompt would be "
        "lost or undo the owner's.",
        remedy,
        hosts=("pi",),
        fixes=fixes,
    )


def _is_in_manifest(entry: Resource) -> bool:
    return entry.listing is not None and entry.listing.keys[0] == "pi"


def _move_to_end(snap: Snapshot, owner: Listing, later: list[Resource]) -> tuple[Fix, ...]:
    """The fix that lists the owner last, keeping the layout. Unsafe, as it reorders the owner's handlers."""
    if any(each.listing and each.listing.file != owner.file for each in later):
        return ()
    listings = manifest_entries(snap, os.path.dirname(owner.file), "extensions") or []
    spans = [each.span(snap) for each in listings[listings.index(owner) :]]
    texts = [snap.read(owner.file).text[span.start : span.end] for span in spans]
    path = snap.entry(owner.file).real
    edits = (Edit(path, span, text) for span, text in zip(spans, [*texts[1:], texts[0]], strict=True))
    return (Fix("Move the owner to the end", tuple(edits)),)
