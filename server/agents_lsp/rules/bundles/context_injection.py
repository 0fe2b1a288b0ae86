from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.model import Bundle, owner_of
from agents_lsp.pi_tools.source.effects import Kind
from agents_lsp.rules.bundles.helpers import name_of, own_effects
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.workspace.snapshot import Snapshot


@rule("context-injection", Severity.WARNING, Scope.BUNDLE)
def context_injection(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """An extension other than the bundle's owner adds messages in the `context` hook.

    ## Why it matters
    Such a message goes out with each request, yet shows neither in the prompt nor in the session,
    and the owner has no say in it. A handler that only drops, reorders or edits messages is fine.

    ## Example
    ```ts
    pi.on("context", (event) => ({ messages: [...event.messages, { role: "user", content: POLICY }] }));
    ```

    ## How to mend it
    Write the text as a section in `before_agent_start`, or move the handler into the owner. If it has to
    be a message, put `// agents-lsp: ignore context-injection` on the line above.
    """
    if owner := owner_of(snap, bundle):
        for entry, effect in own_effects(snap, bundle, Kind.ADDS_MESSAGES):
            if entry != owner:
                yield Finding(
                    *effect.place,
                    f"{name_of(bundle, entry)} {effect.kind.value}, so the model gets text that "
                    f"the prompt's owner, {name_of(bundle, owner)}, has no say in.",
                    "Write it as a section in `before_agent_start`, or move the handler into the owner.",
                    hosts=("pi",),
                )
