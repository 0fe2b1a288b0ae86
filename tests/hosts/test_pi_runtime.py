"""What the Pi package is told, for the texts of old releases, and how `check` sees the package."""

import json

import pytest

from agents_lsp.cli import pi_runtime
from agents_lsp.cli.main import main

FLAT = "Intro.\n\nTools:\n- read: Own\n- bash: Runs\n\nRules:\n- Own rule\n- Last\n{context}\nDate: today"
CONTEXT = '\n<project_context>\n\n<project_instructions path="{}">\n@a.md\n</project_instructions>\n\n'
OWN = {"snippets": {"read": "Own", "bash": "Runs"}, "guidelines": {"read": ["Own rule"]}}


@pytest.fixture
def ask(repo, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(repo.home))

    def ask(text, **params):
        usual = {"cwd": str(repo.root), "active": ["read", "bash"], "isForced": False, "contextFiles": []}
        return pi_runtime.METHODS["prompt"](usual | {"text": text} | params)

    return ask


def test_no_text_comes_back_when_nothing_changes(ask):
    assert ask(FLAT.format(context="")) == {"warnings": []}


def test_overrides_are_spliced_into_flat_text(repo, ask):
    repo.write("package.json", '{"pi": {}}')
    repo.write("config/prompt/tools.jsonc", '{"read": {"snippet": "New", "guidelines": ["A", "B"]}}')
    text = FLAT.format(context="")
    answer = ask(text, ownWording=OWN | {"promptGuidelines": ["Own rule"]})
    assert answer["text"] == text.replace("Own rule", "A\n- B").replace("Own", "New")
    assert ["`bash`" in each for each in answer["warnings"]] == [True]


def test_refs_come_from_the_text_that_pi_holds_and_are_put_in_once(repo, ask):
    path, target = str(repo.write("ANY.md", "Other words")), repo.write("a.md", "A")
    files = [{"path": path, "content": "@a.md"}]
    text = FLAT.format(context=CONTEXT.format(path) + "</project_context>\n")
    block = f'<project_reference path="{target}">\nA\n</project_reference>\n\n'
    expanded = ask(text, contextFiles=files)["text"]
    assert expanded == text.replace("</project_context>", block + "</project_context>")
    assert "text" not in ask(expanded, contextFiles=files)


@pytest.mark.parametrize("source", ["../vendor/x", "../../elsewhere/editors/pi", "npm:agents-lsp-pi@0.1.0"])
def test_check_has_no_complaint_about_the_package(repo, source, monkeypatch, capsys):
    hook = 'export default (pi) => pi.on("before_agent_start", () => ({ systemPrompt: "x" }));'
    tools = ("read", "bash", "edit", "write", "read_full", "project_map_init")
    repo.write(".git/HEAD", "")
    repo.write("vendor/x/package.json", '{"name": "agents-lsp-pi", "pi": {"extensions": ["src/index.ts"]}}')
    repo.write("vendor/x/src/index.ts", hook)
    repo.write(".pi/extensions/system-prompt.ts", hook)
    repo.write(".pi/settings.json", json.dumps({"packages": [source]}))
    repo.write(".pi/prompt/tools.jsonc", json.dumps({name: {"inherit": True} for name in tools}))
    monkeypatch.chdir(repo.root)
    assert main(["check", "--strict"]) == 0
    assert "unresolved" not in capsys.readouterr().out.replace("0 unresolved", "")
