from pathlib import Path

import pytest
from lsprotocol import types

from agents_lsp.lsp.positions import path_of
from lsp.harness import Editor

PROJECT = """
--- AGENTS.md
See @src/tax.ts
--- src/tax.ts
export const rate = 1;
"""
BUNDLE = """
--- package.json
{"pi": {"extensions": ["./a.ts"]}}
--- config/prompt/tools.jsonc
{}
--- a.ts
import { name } from "./lib/[name].ts";
export default (pi) => pi.registerTool({ name });
--- lib/[name].ts
export const name = "deploy";
"""


@pytest.fixture
async def ask(repo):
    """Starts a server, and gives the growing list of the patterns whose text it has asked for."""
    editor, asked = Editor(repo), []

    @editor.client.feature(types.CLIENT_REGISTER_CAPABILITY)
    def note(params):
        for each in params.registrations:
            if each.method == types.TEXT_DOCUMENT_DID_OPEN:
                asked.extend(spelled(row["pattern"]) for row in each.register_options["documentSelector"])

    def spelled(pattern):
        if isinstance(pattern, str):
            return pattern.partition("*{")[0]
        return Path(path_of(pattern["baseUri"]), pattern["pattern"]).relative_to(repo.root).as_posix()

    async def start():
        await editor.start(options={"sourcesOnRequest": True})
        return editor, lambda: sorted(asked)

    yield start
    await editor.stop()


async def test_ordinary_source_is_not_asked_for_even_if_a_ref_names_it(repo, ask):
    repo.lay_out(PROJECT)
    editor, asked = await ask()
    await editor.until(asked, ["**/.pi/**/"])


async def test_a_bundles_extensions_are_asked_for_once_each_as_they_appear(repo, ask):
    repo.lay_out(PROJECT, BUNDLE)
    editor, asked = await ask()
    await editor.until(asked, ["**/.pi/**/", "a.ts", "lib/?name?.ts"])
    editor.open("a.ts", 'import "./src/tax.ts";\nexport default () => {};')
    await editor.until(asked, ["**/.pi/**/", "a.ts", "lib/?name?.ts", "src/tax.ts"])


async def test_what_a_projects_extension_imports_is_asked_for(repo, ask):
    repo.lay_out(PROJECT, '--- .pi/extensions/a.ts\nimport "../../src/tax.ts";\nexport default () => {};')
    editor, asked = await ask()
    await editor.until(asked, ["**/.pi/**/", "src/tax.ts"])
