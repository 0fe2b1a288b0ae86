"""The command that tells a client which agent gets which file. It is worked out off the event loop."""

from typing import Any

from agents_lsp.analysis.discovery import read_path
from agents_lsp.lsp.features.render_prompt import detached_snapshot, parse_request, start_folder
from agents_lsp.lsp.server import Server
from agents_lsp.lsp.work import in_thread
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.snapshot import Snapshot


def register(server: Server) -> None:
    session = server.session

    @server.command("agentsLsp.compare", "Comparing the agents")
    async def compare(*arguments: Any) -> dict[str, Any]:
        request = parse_request(session, arguments)
        start = start_folder(session, request.path)
        snap = detached_snapshot(session, session.repository_of(request.path).snap)
        options = RenderOptions(read_files=tuple(read_path(start, each) for each in request.read_files))
        return await in_thread(lambda: _compare(snap, start, options))


def _compare(snap: Snapshot, start: str, options: RenderOptions) -> dict[str, Any]:
    from agents_lsp.analysis.compare import compare_hosts, is_telling, totals_of, word_for

    comparison = compare_hosts(snap, start, options)
    result = comparison.to_json(str)
    # What the command's table shows besides its JSON, for a client that draws one.
    for file, row in zip(result["files"], comparison.rows, strict=True):
        for shown, cell in zip(file["hosts"].values(), row.cells, strict=True):
            shown |= {"word": word_for(cell), "showReason": is_telling(cell, is_grouped=False)}
    totals = [
        {"title": title, "tokens": dict(zip(result["hosts"], counts, strict=True))}
        for title, counts in totals_of(comparison, has_read=bool(options.read_files))
    ]
    return result | {"totals": totals, "notes": [*map(redact, comparison.notes)]}
