import asyncio
import json
import os
import sys

import psutil
import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from systems import needs_scripts

COMMAND = "agentsLsp.renderLivePrompt"
SENDS_ONE_REQUEST = """
tools = [{"name": "Read", "description": "Reads."}]
body = {"system": "Own words.\\n" + open("CLAUDE.md").read(), "tools": tools}
url, headers = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", {"User-Agent": "claude-cli/1.2.3"}
urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
"""
HANGS = """
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=True)
with open(os.path.join({folder!r}, str(os.getpid())), "w") as note:
    json.dump([os.getcwd(), os.getpid(), child.pid], note)
child.wait()
"""


@pytest.fixture
def install_claude(repo, monkeypatch):
    def install(script):
        head = f"#!{sys.executable}\nimport json, os, subprocess, sys, urllib.request\n"
        repo.write("~/bin/claude", head + script).chmod(0o755)
        environ = repo.environ()
        environ["PATH"] = os.pathsep.join([str(repo.path("~/bin")), environ["PATH"]])
        monkeypatch.setattr(repo, "environ", lambda: environ)

    repo.write("CLAUDE.md", "Count all prices in whole cents.\n\n@style.md\n")
    repo.write("style.md", "Write short sentences, and few of them.\n")
    return install


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@needs_scripts
async def test_a_live_render_runs_the_named_agent_and_gives_its_drift(repo, start, install_claude):
    install_claude(SENDS_ONE_REQUEST)
    editor = await start()
    prompt = await editor.execute(COMMAND, {"uri": editor.uri("."), "host": "claude", "trusted": True})
    assert "Own words.\nCount all prices in whole cents." in prompt["text"]
    assert prompt["agent_version"] == "1.2.3"
    assert prompt["drift"] == [{"path": str(repo.path("style.md")), "expected": True, "sent": False}]
    assert {name for name, tokens in prompt["shares"].items() if tokens} == {"agent", "tools", "repository"}


@needs_scripts
async def test_cancelling_a_live_render_ends_its_processes_and_no_others(repo, start, install_claude):
    notes = repo.path("~/notes")
    notes.mkdir()
    install_claude(HANGS.format(folder=str(notes)))
    editor = await start()
    argument = {"uri": editor.uri("."), "host": "claude", "trusted": True}
    params, runs = types.ExecuteCommandParams(COMMAND, [argument]), {}

    def noted():
        texts = [each.read_text() for each in notes.iterdir()]
        return [run for run in map(json.loads, filter(None, texts)) if run not in runs.values()]

    answers = {}
    for name in ("first", "second"):
        sent = editor.client.protocol.send_request_async("workspace/executeCommand", params, name)
        answers[name] = asyncio.ensure_future(sent)
        await editor.until(lambda: len(noted()), 1)
        [runs[name]] = noted()
    for name, (copy, *pids) in runs.items():
        assert all(map(is_alive, pids))
        editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(name))
        with pytest.raises(JsonRpcException, match="canceled"):
            await editor.answer(answers[name])
        await editor.until(
            lambda copy=copy, pids=pids: any(map(is_alive, pids)) or os.path.exists(copy), False
        )


async def test_a_live_render_needs_trust_and_the_static_one_stays_static(repo, start):
    editor = await start()
    folder = {"uri": editor.uri(".")}
    with pytest.raises(JsonRpcException, match="trusted"):
        await editor.execute(COMMAND, folder)
    with pytest.raises(JsonRpcException, match="no `pi` on the PATH"):
        await editor.execute(COMMAND, {**folder, "trusted": True})
    static = await editor.execute("agentsLsp.renderPrompt", {**folder, "trusted": True, "live": True})
    assert static == await editor.execute("agentsLsp.renderPrompt", folder)


async def test_diagnostics_follow_the_record(repo, start):
    repo.write("package.json", '{"pi": {"extensions": ["./web.ts"]}, "dependencies": {"web": "1.0.0"}}')
    repo.write("web.ts", 'export { default } from "web";')
    repo.write("config/prompt/tools.jsonc", "{}")
    editor = await start()
    await editor.shows("web.ts", "unresolved-tool")
    for version, rule in [("1.0.0", "unregistered-tool"), ("0.9.0", "unresolved-tool")]:
        packages = [{"name": "web", "version": version, "tools": ["search"]}]
        repo.write(".agents-lsp.tools.json", json.dumps({"version": 1, "packages": packages}))
        await editor.shows("web.ts", rule)
    record = repo.write(".agents-lsp.tools.json", "{")
    await editor.shows(record.name, "invalid-config")
    record.unlink()
    await editor.shows(record.name)
