"""The work for a keystroke, an opened file or a change on disk does not grow with what else there is."""

import asyncio
import io
import json
import re
import subprocess
from itertools import pairwise

import pytest

from agents_lsp.analysis.stale import questions
from agents_lsp.lsp import checker, session, sync
from agents_lsp.lsp.connection import Connection
from agents_lsp.lsp.features import hover
from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.server import Server
from agents_lsp.rules.report import check
from agents_lsp.workspace.history import read_evidence
from agents_lsp.workspace.memo import Memo

HEAD = "---\nname: {}\ndescription: Use it\n---\n"


@pytest.fixture
def work(monkeypatch):
    """Counts the questions that a call puts to any snapshot, be their answers cached or not."""
    asked, ask = [], Memo._ask
    monkeypatch.setattr(Memo, "_ask", lambda memo, key: asked.append(key) or ask(memo, key))

    def count(call):
        asked.clear()
        call()
        return len(asked)

    return count


def swept(repo):
    repository = Repository(repo.snapshot(tracked=True))
    list(repository.sweep())
    return repository


def typed(repository, path, text):
    repository.snap.set_buffer(path, text)
    return repository.first_findings(path, path)


def write_skills(repo, numbers):
    return [str(repo.write(f".claude/skills/s{n}/SKILL.md", HEAD.format(f"s{n}"))) for n in numbers]


def test_a_keystroke_does_not_go_through_the_siblings_of_broken_refs(repo, work):
    text = "".join(f"@docs/gone-{n}.md [a](docs/lost-{n}.md)\n" for n in range(5))
    path = str(repo.write("AGENTS.md", text))

    def cost(siblings):
        for number in range(siblings):
            repo.write(f"docs/topic-{number}.md", "")
        repository = swept(repo)
        assert len(typed(repository, path, text)) == 10
        return work(lambda: typed(repository, path, text + "@docs/new.md\n"))

    assert cost(3) == cost(200)


def test_a_keystroke_in_a_skill_looks_at_no_other(repo, work):
    def cost(skills):
        path = write_skills(repo, range(skills))[0]
        repository, text = swept(repo), HEAD.format("s0").replace("it", "that") + "@gone.md\n"
        typed(repository, path, HEAD.format("s0") + "@go.md\n")
        count = work(lambda: typed(repository, path, text))
        assert [each.rule for each in typed(repository, path, text)] == ["missing-ref"]
        return count

    assert cost(30) == cost(90)


def test_a_keystroke_in_the_instructions_looks_at_no_skill(repo, work):
    path = str(repo.write("CLAUDE.md", "@gone.md\n"))

    def cost(skills):
        write_skills(repo, range(skills))
        repository = swept(repo)
        typed(repository, path, "@go.md\n")
        return work(lambda: typed(repository, path, "@going.md\n"))

    assert cost(30) == cost(90)


def test_among_many_definitions_a_keystroke_still_tells_what_check_would(repo):
    paths = [str(repo.write(f".claude/agents/a{n}.md", HEAD.format(f"a{n}"))) for n in range(30)]
    repository, path, rules = swept(repo), paths[0], set()
    mine, taken, broken = HEAD.format("a0"), HEAD.format("a9"), "---\nname: a0\n---\n"
    for text in (
        mine + "See [the style](docs/style.md).\n",
        taken,
        taken + "x",
        mine,
        broken,
        broken + "x",
        mine + "x",
    ):
        found = typed(repository, path, text)
        repo.write(".claude/agents/a0.md", text)
        assert found == [each for each in check(repo.snapshot()).findings if each.path == path]
        rules.update(each.rule for each in found)
    assert rules == {"broken-link", "shadowed-file", "broken-frontmatter"}


def test_the_first_scan_reads_definitions_one_at_a_time(repo):
    write_skills(repo, range(100))
    repository = Repository(repo.snapshot(tracked=True))

    def parsed():
        return sum(
            len(nodes) for query, nodes in repository.snap._nodes.items() if query.__name__ == "_definition"
        )

    counts = [0, *(parsed() for _ in repository.sweep())]
    assert counts[-1] == 100
    assert max(after - before for before, after in pairwise(counts)) == 1


def test_a_new_file_has_only_a_part_of_the_tree_looked_at_again(repo, work):
    repo.write("AGENTS.md", "@gone.md and @src/kit.js\n")
    repo.write(".claude/rules/r.md", '---\npaths: ["lib/**"]\n---\nBe brief.\n')
    for number in range(1000):
        repo.path(f"src/{number}").mkdir(parents=True)
    snap = swept(repo).snap
    # One question about each folder would pass this, and there are a dozen.
    assert work(lambda: snap.refresh([str(repo.write("src/7/built.js", ""))])) < 1000


def test_evidence_from_history_starts_no_git_on_its_way_in(repo, monkeypatch):
    repo.git("init")
    path = str(repo.write("AGENTS.md", "The router is in `src/routes.ts`.\n"))
    repo.write("src/routes.ts", "")
    repo.git("add", "-A")
    repo.git("commit", "-m", "Add")
    repo.git("rm", "src/routes.ts")
    repository = swept(repo)
    evidence = read_evidence(repository.snap.root, None, questions(repository.snap))
    monkeypatch.setattr(subprocess, "Popen", None)
    repository.snap.set_evidence(evidence)
    assert [each.rule for each in repository.first_findings(path, path)] == ["stale-path"]


class Wire:
    """A server in this process. Messages are queued as its reader queues them, and no watcher runs."""

    def __init__(self, repo):
        self.repo, self.server, self._sink = repo, Server(repo.snapshot().inputs), io.BytesIO()
        sync.register(self.server)
        hover.register(self.server)
        self._connection = Connection(self.server, None, self._sink)
        self.server.protocol.set_writer(self._connection)
        self.send("initialize", {"rootUri": repo.path(".").as_uri(), "capabilities": {}}, id=0)

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        asyncio.get_running_loop().call_soon(self._connection._receive, body)

    def open(self, name):
        path = self.repo.path(name)
        item = {"uri": path.as_uri(), "languageId": "markdown", "version": 0, "text": path.read_text()}
        self.send("textDocument/didOpen", {"textDocument": item})

    def tell_of(self, path):
        self.send("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 2}]})

    async def received(self, turns=5):
        for _ in range(turns):
            await asyncio.sleep(0)
        bodies = re.split(rb"Content-Length:.*?\r\n\r\n", self._sink.getvalue(), flags=re.S)[1:]
        self._sink.seek(0)
        self._sink.truncate()
        return [json.loads(body) for body in bodies]


@pytest.fixture
async def wire(repo, monkeypatch):
    monkeypatch.setattr(checker.Checker, "_watch", lambda _: None)
    return Wire(repo)


async def test_of_queued_keystrokes_the_last_is_checked_and_a_request_sees_the_newest(
    repo, wire, monkeypatch
):
    monkeypatch.setattr(checker.Checker, "restart", lambda *_: None)
    uri = repo.write("AGENTS.md", "").as_uri()
    repo.write("a20.md", "The twentieth")
    wire.open("AGENTS.md")
    await wire.received()
    for version in range(1, 21):
        changes = [{"text": f"@a{version}.md @gone{version}.md"}]
        document = {"uri": uri, "version": version}
        wire.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
    position = {"line": 0, "character": 2}
    wire.send("textDocument/hover", {"textDocument": {"uri": uri}, "position": position}, id=1)
    messages = await wire.received()
    [published] = [each["params"] for each in messages if "params" in each]
    assert published["version"] == 20 and "gone20.md" in str(published["diagnostics"])
    assert "The twentieth" in str([each for each in messages if each.get("id") == 1])


async def test_opening_a_file_or_a_change_elsewhere_does_not_place_the_open_ones_again(
    repo, wire, monkeypatch
):
    for number in range(10):
        repo.write(f"p{number}/AGENTS.md", "Be brief.\n")
    placed, place = [], session.open_snapshot
    monkeypatch.setattr(
        session, "open_snapshot", lambda path, *a, **k: placed.append(path) or place(path, *a, **k)
    )
    for number in range(10):
        wire.open(f"p{number}/AGENTS.md")
    wire.tell_of(repo.write("p0/built.js", ""))
    await wire.received()
    assert len(placed) == 10
    repo.path("p3/.git").mkdir()
    wire.tell_of(repo.path("p3/.git"))
    await wire.received()
    assert placed[10:] == [str(repo.path("p3/AGENTS.md"))]
    assert wire.server.session.repository_of(placed[10]).snap.root == str(repo.path("p3"))


async def test_a_change_on_disk_between_any_two_steps_does_not_starve_the_diagnostics(
    repo, wire, monkeypatch
):
    # Each turn of the loop is then one step.
    monkeypatch.setattr(checker, "_SLICE_SECONDS", -1)
    for number in range(5):
        repo.write(f"p{number}/AGENTS.md", "@a.md\n")
        repo.write(f"p{number}/a.md", "A\n")
    has_checked = asyncio.Event()
    wire.server.on_checked.append(has_checked.set)
    wire.send("initialized", {})
    await asyncio.wait_for(has_checked.wait(), 20)
    repo.path("p4/a.md").unlink()
    wire.tell_of(repo.path("p4/a.md"))
    for number in range(1000):
        wire.tell_of(repo.write(f"p0/built{number}.js", ""))
        if "missing-ref" in str(await wire.received(turns=1)):
            return
    pytest.fail("The deleted file was never reported.")


async def test_an_agent_is_not_told_of_a_pass_while_findings_are_held_back(repo, wire, monkeypatch):
    monkeypatch.setattr("agents_lsp.lsp.repository._MAX_FOLDERS_WALKED_FIRST", 0)
    repo.write("AGENTS.md", "@ui/kit.js\n")
    repo.write("ui/x", "")
    await wire.received()
    wire.server.session.is_agent, has_checked = True, asyncio.Event()
    wire.server.on_checked.append(has_checked.set)
    wire.open("AGENTS.md")
    await asyncio.wait_for(has_checked.wait(), 20)
    first, *_ = (each["params"] for each in await wire.received() if "diagnostics" in each["params"])
    assert [each["code"] for each in first["diagnostics"]] == ["missing-ref"]
