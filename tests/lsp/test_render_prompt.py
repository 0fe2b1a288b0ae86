import json

import pytest
from pygls.exceptions import JsonRpcException

from repository import PI_EXPANDS

COMMAND = "agentsLsp.renderPrompt"


async def test_the_answer_is_that_of_render_with_unsaved_edits(repo, start):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@docs/a.md\n--- docs/a.md\nSaved.\n")
    editor = await start()
    printed = json.loads(repo.run("render", "--format", "json").stdout)
    for name in (".", "AGENTS.md", "docs/a.md"):
        assert await editor.execute(COMMAND, {"uri": editor.uri(name)}) == printed
    editor.open("docs/a.md", "Typed.\n")
    assert "Typed." in (await editor.execute(COMMAND, {"uri": editor.uri("."), "host": "pi"}))["text"]


async def test_bad_arguments_and_refusals_are_clear_errors(repo, start):
    repo.write(".agents-lsp.toml", "hots = []\n")
    editor = await start()
    for arguments, cause in [
        ([], "takes one argument"),
        ([{"uri": None}], "takes one argument"),
        ([{"uri": "untitled:1"}], "not a file URI"),
        ([{"uri": editor.uri("no")}], "does not exist"),
        ([{"uri": editor.uri("."), "host": "x"}], "not a host"),
        ([{"uri": editor.uri(".")}], "hots"),
    ]:
        with pytest.raises(JsonRpcException, match=cause):
            await editor.execute(COMMAND, *arguments)
