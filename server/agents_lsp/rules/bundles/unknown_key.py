from collections.abc import Iterator

from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.reader import choices
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot


@rule("unknown-key", Severity.WARNING, Scope.BUNDLE)
def unknown_key(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A JSONC file in a Pi prompt folder has a key that means nothing there.

    ## Why it matters
    What you wrote under the key never reaches the model. In `tools.jsonc`, a slip for a known key
    does not register the tool either. Any other key does, as bundles name their overrides in many ways.

    ## Example
    ```jsonc
    { "deploy": { "inhert": true } }
    ```

    ## How to mend it
    Correct the key or remove it. If your own extension reads it, put
    `// agents-lsp: ignore unknown-key` on the line above.
    """
    for file in bundle.config_files:
        for each in file.unknown_keys:
            problem = f"The key {code(each.key)} is unknown, so {each.effect}."
            remedy, fixes = f"Use {choices(each.known)}, or remove it.", list[Fix]()
            if each.meant:
                remedy = f"Change it to {code(each.meant)}."
                fixes = [Fix(f"Change to {each.meant}", (Edit(each.path, each.span, f'"{each.meant}"'),))]
            yield Finding(each.path, each.span, problem, remedy, hosts=("pi",), fixes=tuple(fixes))
