from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.manifests import listing_faults
from agents_lsp.pi_tools.bundle.model import Bundle
from agents_lsp.pi_tools.bundle.record import read_record
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.workspace.snapshot import Snapshot


@rule("invalid-config", Severity.ERROR, Scope.BUNDLE)
def invalid_config(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A Pi bundle's prompt folder, manifest, settings or record of tools has a file that cannot be used.

    ## Why it matters
    One mistake in `tools.jsonc`, `routing.jsonc` or `sections.jsonc` keeps the whole folder from
    applying, so the model gets none of your wording. It may be a syntax error, a value of the wrong
    type, a repeated key, a glob with no literal prefix, a wrong scope or a wrong section name.
    The rule also reports a `.agents-lsp.tools.json` that is corrupt or from a newer agents-lsp.

    Pi takes `package.json` and `settings.json` only as strict JSON, and their `extensions` only as a list.
    It passes over anything else, and loads none of the extensions that are listed there.

    ## Example
    ```jsonc
    { "rules": [{ "text": "Ask first.", "scope": "everyone" }] }
    ```

    ## How to mend it
    Correct what the message names. Comments and trailing commas are fine in the prompt folder. Only a
    file's first syntax error is reported, so check again once it is mended.
    """
    if fault := read_record(snap, bundle.root).fault:
        problem = f"{fault.cause}, so the tools that it records are not checked."
        yield Finding(fault.path, fault.span, problem, f"{fault.remedy}.", hosts=("pi",))
    for each in listing_faults(snap, bundle.root):
        problem = f"{each.cause}, so Pi disregards it, and the tools that it leads to are not checked."
        yield Finding(each.path, each.span, problem, f"{each.remedy}.", hosts=("pi",))
    for file in bundle.config_files:
        for each in file.invalid:
            yield Finding(
                each.path,
                each.span,
                f"{each.cause}, so nothing in the prompt folder reaches the model.",
                f"{each.remedy}.",
                hosts=("pi",),
                related=(Related(each.path, each.earlier, "It is first set here."),) if each.earlier else (),
            )
