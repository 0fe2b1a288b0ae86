"""The command that gives a client the tree for the file that the user is in."""

from functools import partial
from typing import TYPE_CHECKING, Any

from pygls.exceptions import JsonRpcInvalidParams

from agents_lsp.hosts.base import Host
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.lsp.features.render_prompt import file_path, parse_request, request_json
from agents_lsp.lsp.following import Followed, follow
from agents_lsp.lsp.positions import uri_of
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.session import Session
from agents_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from agents_lsp.analysis.outline import Outline, Row


def register(server: Server) -> None:
    session = server.session

    @server.command("agentsLsp.promptOutline", "Outlining the prompt")
    async def prompt_outline(*arguments: Any) -> dict[str, Any]:
        request = parse_request(session, arguments, must_exist=False)
        folder = arguments[0].get("folder")
        if not isinstance(folder, str | None):
            raise JsonRpcInvalidParams('"folder" must be the URI of a workspace folder.')
        followed = follow(session, request.path, file_path(folder) if folder else None, request.host)
        if request.agent:
            followed = followed._replace(options=followed.options._replace(agent=request.agent))
        tracked, work = session.repository_of(followed.place).snap, partial(_outline, followed)
        return _to_json(session, followed, *await session.renderer.run(tracked, followed.host_in, work))


def _outline(followed: Followed, snap: Snapshot, host: Host) -> tuple[Host, tuple[Host, ...], "Outline"]:
    from agents_lsp.analysis.outline import outline

    enabled = enabled_hosts(snap, followed.start)
    return host, enabled.by_use or (enabled.default,), outline(snap, followed.start, host, followed.options)


def _to_json(
    session: Session, followed: Followed, host: Host, enabled: tuple[Host, ...], outline: "Outline"
) -> dict[str, Any]:
    uri = uri_of(followed.place)

    def row_json(row: "Row") -> dict[str, Any]:
        event = row.event._replace(agent=row.event.agent or followed.options.agent)
        return {
            "label": row.label,
            "path": row.path,
            "kind": row.kind,
            "name": row.name,
            "tokens": row.tokens,
            "detail": row.detail,
            "request": request_json(session, uri, host, event) if any(row.event) else None,
            "children": [*map(row_json, row.children)],
        }

    return {
        "request": request_json(session, uri, host, followed.options),
        "start": followed.start,
        "title": host.title,
        "event": outline.event,
        "tokens": outline.tokens,
        "exact": outline.exact,
        "hosts": [{"id": each.id, "title": each.title} for each in enabled],
        "groups": [
            {"id": each.id, "title": each.title, "tokens": each.tokens, "rows": [*map(row_json, each.rows)]}
            for each in outline.groups
        ],
        "notes": outline.notes,
    }
