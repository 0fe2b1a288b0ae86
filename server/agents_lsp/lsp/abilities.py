"""What the client says it can do."""

from typing import Any

from agents_lsp.lsp.server import Server


def ability(server: Server, path: str) -> Any:
    """A dotted path into the client's capabilities; None if it is not declared."""
    found: Any = server.client_capabilities
    for name in path.split("."):
        found = found and getattr(found, name)
    return found


def can_do_files(server: Server, operation: str) -> bool:
    """Whether a workspace edit may "create" or "rename" a file."""
    return operation in (ability(server, "workspace.workspace_edit.resource_operations") or ())
