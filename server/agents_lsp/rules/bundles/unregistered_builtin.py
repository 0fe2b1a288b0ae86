from collections.abc import Iterator

from agents_lsp.hosts.pi.builtins import active_builtins
from agents_lsp.hosts.pi.settings import project_settings
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.rules.bundles.helpers import registration_fixes
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code, listed
from agents_lsp.workspace.snapshot import Snapshot


@rule("unregistered-builtin", Severity.WARNING, Scope.BUNDLE)
def unregistered_builtin(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """`tools.jsonc` lacks some of Pi's active built-in tools.

    ## Why it matters
    Pi's own tools put wording into the prompt too. `read`, `bash`, `edit` and `write` are active
    unless `defaultTools` in `.pi/settings.json` says otherwise.

    ## Example
    ```jsonc
    { "read": { "inherit": true } }  // bash, edit and write are missing
    ```

    ## How to mend it
    Give each an entry: `{ "inherit": true }` keeps Pi's wording, and an override replaces it.
    """
    catalog = bundle.catalog
    if not catalog.file.exists:
        return
    # `unregistered-tool` reports a built-in tool that an extension replaces.
    replaced = {tool.name for extension in extensions_of(snap, bundle) for tool in extension.tools}
    active = active_builtins(project_settings(snap, bundle.root))
    if names := [name for name in active if name not in replaced and catalog.lacks(name)]:
        noun, each = ("tool", "it") if len(names) == 1 else ("tools", "each")
        yield Finding(
            catalog.file.path,
            catalog.anchor,
            f"This file does not register the built-in {noun} {listed([*map(code, names)])}, "
            "so Pi's own wording reaches the model unreviewed.",
            f'Give {each} an entry with `"inherit": true` or an override.',
            hosts=("pi",),
            fixes=registration_fixes(snap, catalog, names),
        )
