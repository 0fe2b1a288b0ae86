import asyncio
import gc
import json
import os

from agents_lsp.lsp import sync
from agents_lsp.lsp.connection import Connection
from agents_lsp.lsp.features import hover
from agents_lsp.lsp.server import Server


async def test_edits_and_hovers_leave_no_objects_behind(repo, monkeypatch):
    # The background check would start at a moment that depends on the clock.
    monkeypatch.setattr(sync.Checker, "restart", lambda *_: None)
    uri = repo.write("AGENTS.md", "").as_uri()
    server = Server(repo.snapshot().inputs)
    sync.register(server)
    hover.register(server)

    async def send(method, params, **more):
        connection._receive(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        )
        await asyncio.sleep(0)

    async def objects_after(versions):
        for version in versions:
            document, change = {"uri": uri, "version": version}, {"text": f"@./draft{version}.md"}
            await send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
            position = {"line": 0, "character": 3}
            await send("textDocument/hover", {"textDocument": {"uri": uri}, "position": position}, id=version)
        gc.collect()
        return len(gc.get_objects())

    with open(os.devnull, "wb") as sink:
        connection = Connection(server, None, sink)
        server.protocol.set_writer(connection)
        await send("initialize", {"rootUri": repo.path(".").as_uri(), "capabilities": {}}, id=0)
        item = {"uri": uri, "languageId": "markdown", "version": 0, "text": ""}
        await send("textDocument/didOpen", {"textDocument": item})
        early, late = await objects_after(range(1, 50)), await objects_after(range(50, 350))
        await asyncio.sleep(0)
    [path] = server.session.buffers
    assert "draft349" in server.session.repositories[0].first_findings(path, path)[0].message
    assert late - early < 100
