import re
from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.model import Bundle, owner_of
from agents_lsp.pi_tools.bundle.reader import jsonc_of
from agents_lsp.pi_tools.source.effects import Kind
from agents_lsp.rules.bundles.helpers import own_effects
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import closest, code
from agents_lsp.workspace.snapshot import Snapshot


@rule("unlisted-section", Severity.WARNING, Scope.BUNDLE)
def unlisted_section(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """An extension writes a section that `order` in `sections.jsonc` lacks.

    ## Why it matters
    The section comes after all the listed ones, in a place that nobody chose. Only a bundle with an
    owner and an `order` is checked.

    ## Example
    ```ts
    event.systemPromptOptions.sections.memory_policy = POLICY;  // "order": ["tools", "rules"]
    ```

    ## How to mend it
    Add the name to `order`, at the place where the model should read the section.
    """
    path = bundle.sections.file.path
    document = jsonc_of(snap, path)
    order = document.root.get("order") if document.root else None
    if order is None or order.kind != "list" or owner_of(snap, bundle) is None:
        return
    names = {each.value for each in bundle.sections.order}
    if document.error:
        # Any word in the file may be in the list once the syntax error is fixed.
        names.update(re.findall(r"[\w-]+", snap.read(path).text))
    # Pi ignores an empty section.
    written = [each for _, each in own_effects(snap, bundle, Kind.WRITES_SECTION) if each.text != ""]
    spare = sorted(names - {each.name for each in written})
    for effect in written:
        if effect.name not in names:
            near = closest(effect.name, spare)
            yield Finding(
                *effect.place,
                f"The section {code(effect.name)} is not in `order` in {code(snap.label(path))}, "
                "so it comes after all the listed ones.",
                "Add it where the model should read it" + (f", or spell it {code(near)}." if near else "."),
                hosts=("pi",),
                related=(Related(path, order.span, "It belongs in this list."),),
            )
