from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.model import Bundle, owner_of
from agents_lsp.rules.bundles.helpers import name_of
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot


@rule("unguarded-extension", Severity.WARNING, Scope.BUNDLE)
def unguarded_extension(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A bundle with an owner lists a third-party extension directly, not through a wrapper.

    ## Why it matters
    Its code is not checked and may change with any release, and nothing stands between it and the
    prompt. A wrapper is an extension of yours that imports the package and decides what it may do.

    ## Example
    ```json
    { "pi": { "extensions": ["./node_modules/pi-search/index.ts", "./system-prompt.ts"] } }
    ```

    ## How to mend it
    List a file of your own in its place, which imports the package's factory and calls it. For a
    package in `.pi/settings.json`, `{ "source": "npm:pi-search", "extensions": [] }` turns its
    extensions off and keeps the rest.
    """
    owner = owner_of(snap, bundle)
    if owner is None:
        return
    for listing in dict.fromkeys(each.listing for each in bundle.entries if each.is_third_party):
        if listing is None:
            continue
        remedy = "List a wrapper of your own in its place, which imports it and guards the prompt."
        if listing.keys[0] == "packages":
            remedy = 'Give this entry `"extensions": []`, and load those you need through a wrapper.'
        yield Finding(
            listing.file,
            listing.span(snap),
            f"The third-party code in {code(listing.text)} is listed directly, so it can change the prompt "
            f"past its owner, {name_of(bundle, owner)}.",
            remedy,
            hosts=("pi",),
        )
