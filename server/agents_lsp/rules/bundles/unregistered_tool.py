from collections.abc import Iterator

from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.pi_tools.source.model import Place
from agents_lsp.rules.bundles.helpers import new_entry, registration_fixes
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.rules.suppression import suppressors
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot


@rule("unregistered-tool", Severity.ERROR, Scope.BUNDLE)
def unregistered_tool(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """An extension of a Pi bundle registers a tool that `tools.jsonc` lacks.

    ## Why it matters
    A tool brings its own description, snippet and guidelines into the prompt. `tools.jsonc` is the
    record that someone has read them. The finding stands on the name in the source and on
    `tools.jsonc`; a bundle without that file gets none. For a third-party package's tool, which
    `check --live` or its record shows, it stands where the package is wrapped or listed.

    ## Example
    ```ts
    pi.registerTool({ name: "deploy", description: "Ship the current branch" });
    ```

    ## How to mend it
    Read the tool's wording. To keep it, add `"deploy": { "inherit": true }` to `tools.jsonc`. To
    replace it, give the entry a `snippet`, `guidelines` or a `description`. An empty entry is not enough.
    """
    if not bundle.catalog.file.exists:
        return
    places: dict[str, dict[Place, None]] = {}
    packages: dict[str, str | None] = {}
    for extension in extensions_of(snap, bundle):
        for tool in extension.tools:
            if bundle.catalog.lacks(tool.name):
                places.setdefault(tool.name, {})[tool.place] = None
                packages.setdefault(tool.name, tool.package)
    for name, written in places.items():
        yield from _findings(snap, bundle, name, packages[name], list(written))


def _findings(
    snap: Snapshot, bundle: Bundle, name: str, package: str | None, places: list[Place]
) -> Iterator[Finding]:
    path, entry = bundle.catalog.file.path, bundle.catalog.entry_for(name)
    catalog, effect = code(snap.label(path)), "so its wording reaches the model unreviewed"
    tool = f"{code(name)} of the package {code(package)}" if package else code(name)
    if entry:
        problem = f"The entry for the tool {tool} in {catalog} neither inherits nor overrides, {effect}."
        remedy = 'Review the wording, then set `"inherit": true` or an override there.'
    else:
        problem = f"The tool {tool} has no entry in {catalog}, {effect}."
        remedy = f"Review the wording, then add {code(new_entry(name))} or an override there."
    span = entry.span if entry else bundle.catalog.anchor
    sources = tuple(Related(*place, f"{code(name)} is registered here.") for place in places)
    fixes = registration_fixes(snap, bundle.catalog, [name])
    related = (Related(path, span, "Its entry belongs here."),)
    in_source = [
        Finding(
            *place, problem, remedy, ("pi",), fixes, related, (place, name, path), rule="unregistered-tool"
        )._replace(fault=(path, name))
        for place in places
    ]
    yield from in_source
    in_catalog = in_source[0]._replace(path=path, span=span, related=sources, merge_key=name)
    # The two are one fault, so a comment in the source covers both. One in the catalog still counts as used.
    if not all(suppressors(snap, finding) for finding in in_source) or suppressors(snap, in_catalog):
        yield in_catalog
