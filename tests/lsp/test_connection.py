"""What no well-behaved client library would send, so these tests write the bytes themselves."""

import asyncio
import json
import subprocess
import sys

import pytest

from lsp.harness import SERVE, TIMEOUT


class Wire:
    def __init__(self, process):
        self.process = process

    def send(self, body=None, **fields):
        body = body or json.dumps({"jsonrpc": "2.0", **fields}).encode()
        self.process.stdin.write(b"content-length: %d\r\n\r\n%s" % (len(body), body))

    async def ask(self, method, params=None):
        self.send(id=1, method=method, params=params)
        return await self.reply()

    async def reply(self):
        async with asyncio.timeout(TIMEOUT):
            while True:
                header = await self.process.stdout.readuntil(b"\r\n\r\n")
                message = json.loads(await self.process.stdout.readexactly(int(header.split()[1])))
                if "id" in message:
                    return message

    async def initialize(self, **params):
        assert "result" in await self.ask("initialize", {"capabilities": {}, **params})
        self.send(method="initialized", params={})

    async def exit_code(self):
        code = await asyncio.wait_for(self.process.wait(), TIMEOUT)
        assert await self.process.stderr.read() == b""
        return code


@pytest.fixture
async def wire(repo):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(*SERVE, env=repo.environ(), **pipes)
    yield Wire(process)
    if process.returncode is None:
        process.kill()
    await process.communicate()


async def test_every_bad_request_gets_an_error(wire):
    assert (await wire.ask("textDocument/hover"))["error"]["code"] == -32002
    await wire.initialize(initializationOptions={"jsonrpc": "nested"})
    assert (await wire.ask("textDocument/hover", {"position": 1}))["error"]["code"] == -32602
    assert (await wire.ask("no/such"))["error"]["code"] == -32601
    wire.send(b"{")
    assert (await wire.reply())["error"]["code"] == -32700
    assert (await wire.ask("shutdown"))["result"] is None
    assert (await wire.ask("shutdown"))["error"]["code"] == -32600
    wire.send(method="exit")
    assert await wire.exit_code() == 0


async def test_a_document_that_is_no_file_is_ignored(wire):
    await wire.initialize()
    document = {"uri": "untitled:AGENTS.md", "languageId": "markdown", "version": 1, "text": "@a.md"}
    wire.send(method="textDocument/didOpen", params={"textDocument": document})
    params = {"textDocument": document, "position": {"line": 0, "character": 1}}
    assert (await wire.ask("textDocument/hover", params))["result"] is None


@pytest.mark.parametrize(("formats", "kind"), [(["asciidoc", "markdown"], "markdown"), (["x"], "plaintext")])
async def test_values_of_a_later_protocol_are_ignored(repo, wire, formats, kind):
    document = {"uri": repo.write("AGENTS.md", "@a.md").as_uri()}
    symbols = {"symbolKind": {"valueSet": [1, 99]}}
    capabilities = {
        "textDocument": {"hover": {"contentFormat": formats}, "documentSymbol": symbols},
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "x"}},
        "general": {"positionEncodings": ["utf-7", "utf-16"]},
    }
    await wire.initialize(capabilities=capabilities, rootUri=repo.root.as_uri(), trace="compact")
    at = {"textDocument": document, "position": {"line": 0, "character": 1}}
    assert (await wire.ask("textDocument/hover", at))["result"]["contents"]["kind"] == kind
    assert "result" in await wire.ask("textDocument/completion", {**at, "context": {"triggerKind": 99}})


async def test_exit_without_shutdown_is_a_failure(wire):
    await wire.initialize()
    wire.send(method="exit")
    assert await wire.exit_code() == 1


async def test_the_server_ends_with_its_input(repo, wire):
    await wire.initialize(rootUri=repo.root.as_uri())
    wire.process.stdin.close()
    assert await wire.exit_code() == 1


async def test_the_server_ends_with_the_clients_process(repo, wire):
    with subprocess.Popen(
        [sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE
    ) as client:
        await wire.initialize(processId=client.pid, rootUri=repo.root.as_uri())
        await wire.ask("no/such")
    assert await wire.exit_code() == 1


MALFORMED = {
    b"[]": -32600,
    b"7": -32600,
    b'{"id": 1, "method": "shutdown"}': -32600,
    b'{"jsonrpc": "2.0", "id": 1, "method": 7}': -32600,
    b'{"jsonrpc": "2.0", "id": 1, "method": ["a"]}': -32600,
    b'{"jsonrpc": "2.0", "id": [1], "method": "no/such"}': -32600,
    b'{"jsonrpc": "2.0", "id": 1, "method": "textDocument/hover", "params": []}': -32602,
    b'{"jsonrpc": "2.0", "id": 1, "method": "textDocument/hover"}': -32602,
    b"\xff\xfe": -32700,
    b"[" * 100_000: -32700,
}


async def test_each_malformed_request_is_refused(wire):
    await wire.initialize()
    for body, code in MALFORMED.items():
        wire.send(body)
        assert (await wire.reply())["error"]["code"] == code, body[:80]
    assert (await wire.ask("shutdown"))["result"] is None


async def test_malformed_notifications_and_stray_replies_change_nothing(repo, wire):
    await wire.initialize(rootUri=repo.root.as_uri())
    uri = repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\nAlpha\n").path("AGENTS.md").as_uri()
    wire.process.stdin.write(b"noise\r\nContent-Length: many\r\n\r\n")
    for method in ("didOpen", "didChange", "didSave", "didClose"):
        for params in (None, [], {"textDocument": {"uri": 7}}, {"textDocument": {"uri": "file:///%00"}}):
            wire.send(method=f"textDocument/{method}", params=params)
    for params in (None, {"id": 99}, {"id": [1]}):
        wire.send(method="$/cancelRequest", params=params)
    wire.send(id=99, result=None)
    wire.send(id=99, error={"code": 1, "message": "No."})
    params = {"textDocument": {"uri": uri}, "position": {"line": 0, "character": 1}}
    assert "Alpha" in str((await wire.ask("textDocument/hover", params))["result"])
    await wire.ask("shutdown")
    wire.send(method="exit")
    assert await wire.exit_code() == 0


async def test_a_cancelled_request_gets_just_one_reply(repo, wire):
    await wire.initialize(rootUri=repo.root.as_uri())
    uri = repo.write("AGENTS.md", "@a.md\n").as_uri()
    hover = {"textDocument": {"uri": uri}, "position": {"line": 0, "character": 1}}
    render = {"command": "agentsLsp.renderPrompt", "arguments": [{"uri": uri}]}
    requests = [("textDocument/hover", hover), ("workspace/executeCommand", render)] * 20
    for number, (method, params) in enumerate(requests, 100):
        wire.send(id=number, method=method, params=params)
        wire.send(method="$/cancelRequest", params={"id": number})
    replies = [await wire.reply() for _ in requests]
    assert sorted(reply["id"] for reply in replies) == list(range(100, 100 + len(requests)))
    assert all("result" in reply or reply["error"]["code"] == -32800 for reply in replies)
    reply = await wire.ask("workspace/executeCommand", render)
    assert reply["id"] == 1 and "@a.md" in reply["result"]["text"]
