import json

import pytest
from pygls.exceptions import JsonRpcException

COMMAND = "agentsLsp.renderLivePrompt"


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
