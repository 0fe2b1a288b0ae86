from collections.abc import Collection, Iterator

from agents_lsp.hosts.pi import package
from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS
from agents_lsp.hosts.pi.resources.model import Presence
from agents_lsp.model.edits import Edit, Fix
from agents_lsp.pi_tools.bundle.manifests import listing_faults
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.pi_tools.bundle.reader import Text, jsonc_of
from agents_lsp.rules.model import Finding, Scope, Severity, rule
from agents_lsp.syntax.display import closest, code
from agents_lsp.syntax.globs import matches_name
from agents_lsp.syntax.jsonc_edits import string_literal
from agents_lsp.workspace.snapshot import Snapshot

_MCP_PREFIX = "mcp__"


@rule("unknown-tool", Severity.WARNING, Scope.BUNDLE)
def unknown_tool(snap: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """A subagent's `tools`, an entry in `tools.jsonc` or a routing rule names no tool.

    ## Why it matters
    Claude Code skips such a name without a word, and never starts a subagent that is left with no tool.
    Where an agent drops the whole subagent for it, `broken-frontmatter` is reported instead.

    An override for a tool that was renamed applies to nothing, and a routing rule that waits for it is
    never sent. The rule is silent while any tool name is unresolved or an extension is missing, and for
    `mcp__` names, which only a running server can tell.

    ## Example
    ```jsonc
    { "depoly": { "snippet": "Ship the current branch" } }
    ```

    ## How to mend it
    Correct the name, or remove the entry. For a tool that users install by themselves, put
    `// agents-lsp: ignore unknown-tool` on the line above.
    """
    catalog, routing = bundle.catalog, bundle.routing
    keys = [Text(entry.key, entry.span) for entry in catalog.entries.values()]
    conditions = [tool for each in routing.rules for tool in each.tools]
    if not (keys or conditions) or any(entry.presence is Presence.MISSING for entry in bundle.entries):
        return
    extensions = extensions_of(snap, bundle)
    if listing_faults(snap, bundle.root) or not all(extension.is_resolved for extension in extensions):
        return
    # Our package may be installed for the user alone, which a check cannot see.
    known = {
        *BUILTIN_TOOLS,
        *package.TOOLS,
        *(tool.name for extension in extensions for tool in extension.tools),
    }
    for key in _checkable(snap, catalog.file.path, keys):
        if not any(matches_name(key.value, name) for name in known):
            effect = "this entry applies to nothing"
            yield _finding(catalog.file.path, key, effect, "entry", known - catalog.entries.keys())
    for name in _checkable(snap, routing.file.path, conditions):
        if name.value not in known:
            yield _finding(routing.file.path, name, "this rule is never sent", "rule", known)


def _checkable(snap: Snapshot, path: str, names: list[Text]) -> list[Text]:
    """The names to check: not MCP tools, nor text after a syntax error, which may not be a tool's name."""
    error = jsonc_of(snap, path).error
    return [
        name
        for name in names
        if not name.value.startswith(_MCP_PREFIX) and (error is None or name.span.end <= error.span.start)
    ]


def _finding(path: str, name: Text, effect: str, noun: str, candidates: Collection[str]) -> Finding:
    problem = f"Neither Pi nor an extension of this bundle has a tool {code(name.value)}, so {effect}."
    if meant := closest(name.value, candidates):
        fix = Fix(f"Change to {meant}", (Edit(path, name.span, string_literal(meant)),))
        return Finding(path, name.span, problem, f"Change it to {code(meant)}.", ("pi",), (fix,))
    return Finding(path, name.span, problem, f"Correct the name, or remove the {noun}.", ("pi",))
