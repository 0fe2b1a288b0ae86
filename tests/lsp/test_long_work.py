"""Each request is held at a file that it reads, so that what happens meanwhile does not depend on time."""

import asyncio
import json
import subprocess
from contextlib import nullcontext

import pytest
from pygls.exceptions import JsonRpcException

from agents_lsp.lsp.work import MOST_TRIES, on_current_text
from lsp.gated import COMMAND, Gate
from lsp.harness import TIMEOUT
from lsp.test_connection import Wire
from repository import PI_EXPANDS

LAYOUT = """
--- .agents-lsp.toml
hosts = ["pi", "claude"]
--- package.json
{"pi": {"extensions": ["./a.ts"]}}
--- a.ts
export default (pi) => pi.registerTool({ name: "ship" });
--- config/prompt/tools.jsonc
{"ship": {"inherit": true}}
--- CLAUDE.md
@a.md
--- a.md
A.
--- web/CLAUDE.md
@../a.md @b.md `ship`
--- web/b.md
B.
"""
CAPABILITIES = {
    "window": {"workDoneProgress": True},
    "workspace": {"workspaceEdit": {"documentChanges": True, "resourceOperations": ["rename"]}},
}
CANCELLED, CONTENT_MODIFIED = -32800, -32801


def at(repo, name, character):
    return {
        "textDocument": {"uri": repo.path(name).as_uri()},
        "position": {"line": 0, "character": character},
    }


def move(repo, old, new):
    files = [{"oldUri": repo.path(old).as_uri(), "newUri": repo.path(new).as_uri()}]
    return "workspace/willRenameFiles", {"files": files}


def references(name, character):
    context = {"context": {"includeDeclaration": True}}
    return lambda repo: ("textDocument/references", at(repo, name, character) | context)


def rename(name, character, new):
    return lambda repo: ("textDocument/rename", at(repo, name, character) | {"newName": new})


def command(name):
    def request(repo):
        arguments = [{"uri": repo.path("web").as_uri(), "host": "claude"}]
        return "workspace/executeCommand", {"command": f"agentsLsp.{name}", "arguments": arguments}

    return request


EDITING = {
    "rename": rename("CLAUDE.md", 1, "c.md"),
    "move": lambda repo: move(repo, "a.md", "c.md"),
    "a tool's rename": rename("config/prompt/tools.jsonc", 3, "sail"),
}
REQUESTS = {
    **EDITING,
    "references": references("CLAUDE.md", 1),
    "a tool's references": references("config/prompt/tools.jsonc", 3),
    **{name: command(name) for name in ("compare", "renderPrompt", "promptOutline", "promptChanges")},
}


class Client(Wire):
    def __init__(self, process, repo, gate):
        super().__init__(process)
        self.repo, self.gate, self.received, self._version = repo, gate, [], 0

    async def receive(self, is_wanted):
        """The first such message, be it an earlier one."""
        async with asyncio.timeout(TIMEOUT):
            while not any(map(is_wanted, self.received)):
                header = await self.process.stdout.readuntil(b"\r\n\r\n")
                message = json.loads(await self.process.stdout.readexactly(int(header.split()[1])))
                if "id" in message and "method" in message:
                    self.send(id=message["id"], result=None)
                self.received.append(message)
        return next(filter(is_wanted, self.received))

    async def answer(self, name):
        return await self.receive(lambda message: message.get("id") == name)

    async def progress(self, kind):
        def is_wanted(message):
            params = message.get("params") or {}
            return params.get("value", {}).get("kind") == kind and "first-scan" not in str(params["token"])

        return (await self.receive(is_wanted))["params"]["token"]

    async def until(self, is_true):
        async with asyncio.timeout(TIMEOUT):
            while not is_true():
                await asyncio.sleep(0.005)

    async def hold(self, request, **more):
        method, params = request(self.repo)
        self.gate.shut(self.repo.path("web/CLAUDE.md"))
        self.send(id="long", method=method, params=params | more)
        await self.until(lambda: "held" in self.gate.events())

    async def hover(self):
        """Once it is answered, all that was sent before has been taken in."""
        self._version += 1
        self.send(id=self._version, method="textDocument/hover", params=at(self.repo, "CLAUDE.md", 1))
        return (await self.answer(self._version))["result"]

    def open(self, name):
        item = {"uri": self.repo.path(name).as_uri(), "languageId": "markdown", "version": 0}
        text = self.repo.path(name).read_text()
        self.send(method="textDocument/didOpen", params={"textDocument": item | {"text": text}})

    def type(self, name, text):
        self._version += 1
        document = {"uri": self.repo.path(name).as_uri(), "version": self._version}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.send(method="textDocument/didChange", params=params)


@pytest.fixture
async def connect(repo, tmp_path_factory):
    gate, clients = Gate(tmp_path_factory.mktemp("gate")), []

    async def start(*layouts):
        repo.lay_out(*layouts)
        repo.git("init")
        repo.git("add", ".")
        repo.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "A")
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            *COMMAND, gate.folder, "serve", env=repo.environ(), **pipes
        )
        clients.append(client := Client(process, repo, gate))
        options = {"initializationOptions": {"promptView": True}}
        await client.initialize(rootUri=repo.root.as_uri(), capabilities=CAPABILITIES, **options)
        await client.receive(lambda message: message.get("method") == "agentsLsp/didChange")
        return client

    yield start
    gate.open()
    for client in clients:
        client.process.stdin.close()
        assert (await asyncio.wait_for(client.process.communicate(), TIMEOUT))[1] == b""


@pytest.mark.parametrize("name", REQUESTS)
async def test_long_work_lets_hover_through_shows_progress_and_stops_when_cancelled(connect, name):
    client = await connect(LAYOUT)
    await client.hold(REQUESTS[name])
    assert await client.hover()
    token = await client.progress("begin")
    client.send(method="$/cancelRequest", params={"id": "long"})
    assert (await client.answer("long"))["error"]["code"] == CANCELLED
    assert await client.progress("end") == token
    client.gate.note("cancelled")
    client.gate.open()
    await client.until(lambda: "thread ends" in client.gate.since("cancelled"))
    assert "read b.md" not in client.gate.since("cancelled")
    method, params = REQUESTS[name](client.repo)
    client.send(id="again", method=method, params=params)
    assert (await client.answer("again"))["result"]
    assert "read b.md" in client.gate.since("cancelled")


@pytest.mark.parametrize("name", ["rename", "compare"])
async def test_progress_takes_the_clients_token_and_its_button_cancels(connect, name):
    client = await connect(LAYOUT)
    await client.hold(REQUESTS[name], workDoneToken=0)
    assert await client.progress("begin") == 0
    client.send(method="window/workDoneProgress/cancel", params={"token": 0})
    assert (await client.answer("long"))["error"]["code"] == CANCELLED
    assert await client.progress("end") == 0


def edits_in(answer, repo, name):
    changes = answer["result"]["documentChanges"]
    [change] = [x for x in changes if x.get("textDocument", {}).get("uri") == repo.path(name).as_uri()]
    return [edit["range"]["start"]["line"] for edit in change["edits"]]


@pytest.mark.parametrize("name", EDITING)
async def test_what_is_typed_meanwhile_is_in_the_edit(repo, connect, name):
    client = await connect(LAYOUT)
    client.open("CLAUDE.md")
    await client.hold(EDITING[name])
    client.type("CLAUDE.md", "Top\n\n@a.md `ship`\n")
    await client.hover()
    client.gate.open()
    assert edits_in(await client.answer("long"), repo, "CLAUDE.md") == [2]


async def test_what_is_saved_meanwhile_is_in_the_edit(repo, connect):
    client = await connect(LAYOUT)
    await client.hold(EDITING["rename"])
    repo.write("CLAUDE.md", "Top\n\n@a.md\n")
    client.gate.open()
    assert edits_in(await client.answer("long"), repo, "CLAUDE.md") == [2]


async def test_a_position_is_read_in_the_text_that_it_was_sent_for(repo, connect):
    client = await connect(LAYOUT)
    client.open("CLAUDE.md")
    method, params = EDITING["rename"](repo)
    client.send(id="long", method=method, params=params)
    client.type("CLAUDE.md", "@web/b.md\n@a.md\n")
    moved = (await client.answer("long"))["result"]["documentChanges"][-1]
    assert moved["oldUri"] == repo.path("a.md").as_uri()


@pytest.mark.parametrize(("typed_in", "is_answered"), [("a.md", False), ("web/b.md", True)])
async def test_work_that_typing_always_overtakes_gives_no_edit(repo, typed_in, is_answered):
    snap, buffers, tries = repo.lay_out(LAYOUT).snapshot(), {}, []

    def work(views):
        tries.append(views[0].read(str(repo.path("a.md"))))
        buffers[str(repo.path(typed_in))] = str(len(tries))

    refusal = pytest.raises(JsonRpcException, check=lambda error: error.code == CONTENT_MODIFIED)
    with nullcontext() if is_answered else refusal:
        await on_current_text([snap], buffers, work)
    assert len(tries) == (1 if is_answered else MOST_TRIES)


async def test_an_agent_that_keeps_writing_its_state_delays_nothing(repo):
    snap, state, tries = repo.lay_out(LAYOUT).snapshot(), repo.write("~/.claude.json", "{}"), []

    def work(views):
        tries.append(views[0].is_switched_on(str(state), ("a",)))
        state.write_text(state.read_text() + " ")

    await on_current_text([snap], {}, work)
    assert len(tries) == 1


async def test_an_unrelated_move_starts_no_work(repo, connect):
    packages = [
        f"--- p{n}/CLAUDE.md\n@../a.md, `src/x.ts`\n--- p{n}/src/x.ts\n--- p{n}/lib/x.ts\n" for n in range(20)
    ]
    client = await connect("--- CLAUDE.md\n@a.md\n--- a.md\n", *packages)
    client.open("CLAUDE.md")
    await client.hover()
    client.gate.note("scanned")
    for old in ("p3/lib/x.ts", "p3/lib"):
        client.type("CLAUDE.md", f"@a.md\nNot {len(old)}.\n")
        client.send(id=old, method=(request := move(repo, old, "new"))[0], params=request[1])
        assert (await client.answer(old))["result"] is None
    assert "thread begins" not in client.gate.since("scanned")
    client.type("CLAUDE.md", "@a.md\n@p3/lib/x.ts\n")
    client.send(id="named", method=request[0], params=request[1])
    assert edits_in(await client.answer("named"), repo, "CLAUDE.md") == [1]


async def test_fix_all_in_a_file_that_many_import_lets_hover_through(repo, connect):
    packages = [f"--- p{n}/AGENTS.md\n@../shared.md\n" for n in range(150)]
    client = await connect(PI_EXPANDS, "--- CLAUDE.md\n--- a.md\n--- shared.md\nText.\n", *packages)
    client.open("shared.md")
    client.type("shared.md", "[a](A.md)\n")
    place = at(repo, "shared.md", 0)
    where = {"range": {"start": place["position"], "end": place.pop("position")}}
    params = place | where | {"context": {"diagnostics": [], "only": ["source.fixAll"]}}
    client.send(id="long", method="textDocument/codeAction", params=params)
    await client.hover()
    assert not any(each.get("id") == "long" for each in client.received)
    [action] = (await client.answer("long"))["result"]
    assert action["edit"]["documentChanges"][0]["edits"][0]["newText"].endswith("a.md")
