"""What the client says it can do."""

from typing import Any

from pygls.capabilities import get_capability

from agents_lsp.lsp.server import Server


def ability(server: Server, path: str) -> Any:
    """A dotted path into the client's capabilities; None if it is not declared."""
    return get_capability(server.client_capabilities, path)  # type: ignore[call-overload]


def can_do_files(server: Server, operation: str) -> bool:
    """Whether a workspace edit may "create" or "rename" a file."""
    return operation in (ability(server, "workspace.workspace_edit.resource_operations") or ())
