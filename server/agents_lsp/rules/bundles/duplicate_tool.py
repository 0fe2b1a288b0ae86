from collections.abc import Iterator

from agents_lsp.hosts.pi.resources.model import ResourceType
from agents_lsp.hosts.pi.resources.resolve import project_resources
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.pi_tools.source.model import Tool
from agents_lsp.rules.model import Finding, Related, Scope, Severity, rule
from agents_lsp.syntax.display import code
from agents_lsp.workspace.snapshot import Snapshot


@rule("duplicate-tool", Severity.ERROR, Scope.BUNDLE)
def duplicate_tool(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """Two extensions of a Pi bundle register one tool name.

    ## Why it matters
    Pi refuses to start. One extension may replace a built-in tool or register its own name again, and a
    registration that depends on a condition is not counted.

    ## Example
    ```ts
    pi.registerTool({ name: "deploy" });  // in extensions/ship.ts, and again in extensions/release.ts
    ```

    ## How to mend it
    Rename one of the tools, or register it in one extension only.
    """
    if len(bundle.entries) < 2:
        return
    in_project = {each.path for each in project_resources(snap, bundle.root, ResourceType.EXTENSIONS)}
    earlier: dict[str, list[tuple[str, Tool]]] = {}
    for extension in extensions_of(snap, bundle):
        for tool in {tool.name: tool for tool in extension.tools if tool.is_certain}.values():
            for path, first in earlier.setdefault(tool.name, []):
                # A project may load its own package through a small extension, in place of installing it.
                if first.place != tool.place or (path in in_project) == (extension.path in in_project):
                    yield _finding(snap, path, first, extension.path, tool)
                    break
            earlier[tool.name].append((extension.path, tool))


def _finding(snap: Snapshot, first_path: str, first: Tool, path: str, tool: Tool) -> Finding:
    return Finding(
        *tool.place,
        f"Both {code(snap.label(first_path))} and {code(snap.label(path))} register the tool "
        f"{code(tool.name)}, so Pi refuses to start.",
        "Rename one, or register it in one extension only.",
        hosts=("pi",),
        related=(Related(*first.place, "It is first registered here."),) if first.place != tool.place else (),
        merge_key=(tool.place, tool.name),
    )
