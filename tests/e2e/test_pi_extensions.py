"""Wherever `render` says exact, real Pi sends the same prompt and the same tools."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lsp.harness import Editor

AGENT = "~/.pi/agent"
MAIN, SECOND, SETTINGS = ".pi/extensions/a.ts", ".pi/extensions/b.ts", ".pi/settings.json"
SECTIONS = "e.systemPromptOptions.sections"
SERVER = {"command": "no-such-program"}


def extension(body):
    return f"export default function (pi) {{ {body} }}"


def hook(body):
    return f'pi.on("before_agent_start", (e, ctx) => {{ {body} }});'


def tool(name, more=""):
    fields = f'name: "{name}", label: "L", description: "Does it.", promptSnippet: "Do it", {more}'
    return f'pi.registerTool({{ {fields} parameters: {{ type: "object" }}, execute: async () => ({{}}) }});'


EXACT = {
    "plain tools": {MAIN: extension(tool("one") + tool("two", "defaultActive: false,"))},
    "sections in order": {
        MAIN: extension(hook(f'{SECTIONS}.z = "Z"; {SECTIONS}.y = "Y";') + hook(f'{SECTIONS}.x = "X\\n";')),
        SECOND: extension(hook(f'{SECTIONS}.w = "W"; {SECTIONS}.z = "Again"; {SECTIONS}.y = "";')),
    },
    "sections in the order of the calls": {
        MAIN: f"function late(pi) {{ {hook(SECTIONS + '.late = `L`;')} }}\n"
        + extension(hook(f'{SECTIONS}.early = "E";') + "late(pi);")
    },
    "sections with Pi's names": {
        MAIN: extension(hook(f'{SECTIONS}.rules = "R"; {SECTIONS}.addendum = "A"; {SECTIONS}.docs = "";'))
    },
    "a command that picks tools": {
        MAIN: extension('pi.registerCommand("none", { handler: async () => pi.setActiveTools([]) });')
    },
    "disabled built-ins and servers": {
        SETTINGS: json.dumps(
            {"defaultTools": ["+codemode"], "extensions": ["-builtin:codemode", "!builtin:mcp"]}
        ),
        ".pi/mcp.json": json.dumps({"mcpServers": {"db": SERVER}}),
    },
    "a server that the project turns off": {
        f"{AGENT}/mcp.json": json.dumps({"mcpServers": {"db": SERVER}}),
        ".pi/mcp.json": json.dumps({"mcpServers": {"db": {"enabled": False}}}),
    },
    "missing local files": {SETTINGS: json.dumps({"extensions": ["gone.ts"], "packages": ["../gone"]})},
    "a package that is not listed": {"package.json": '{"pi": {"extensions": ["x.ts"]}}', "x.ts": "{"},
}
REFUSED = {
    "syntax error": {MAIN: "export default function (pi) { if ( }"},
    "no factory": {MAIN: "export const a = 1;"},
    "missing import": {MAIN: 'import x from "not-installed";' + extension("x();")},
    "duplicate tool": {MAIN: extension(tool("one")), SECOND: extension(tool("one"))},
}


def installed_examples():
    pi = shutil.which("pi") or pytest.fail("`pi` is not on the PATH; `make e2e` installs it.")
    return next(each for each in Path(pi).resolve().parents if (each / "examples").is_dir()) / "examples"


@pytest.fixture(scope="session")
def with_pi(tmp_path_factory):
    return {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}


@pytest.fixture
def project(repo):
    repo.git("init", "--quiet")
    repo.write(f"{AGENT}/trust.json", json.dumps({str(repo.root): True}))
    return repo


def render(repo, env, files):
    for name, text in files.items():
        repo.write(name, text)
    done = repo.run("render", "--host", "pi", "--format", "json", "--model", "mock/mock-1", env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def run_pi(repo):
    command = [sys.executable, Path(__file__).with_name("capture_pi.py"), shutil.which("pi")]
    return subprocess.run([*command, repo.root, repo.home], capture_output=True, text=True)


def assert_same(repo, ours):
    done = run_pi(repo)
    assert done.returncode == 0, done.stderr
    assert {"system": ours["text"], "tools": ours["tools"]} == json.loads(done.stdout)


@pytest.mark.parametrize("name", EXACT)
def test_what_the_source_shows_is_exact(project, with_pi, name):
    ours = render(project, with_pi, EXACT[name])
    assert ours["exact"], ours["notes"]
    assert_same(project, ours)


@pytest.mark.parametrize("name", REFUSED)
def test_a_start_that_pi_refuses_is_noted(project, with_pi, name):
    (note,) = render(project, with_pi, REFUSED[name])["notes"]
    assert "to start" in note and MAIN in note
    assert "Pi sent no request (exit 1)" in run_pi(project).stderr


@pytest.mark.parametrize(
    ("name", "is_exact"),
    [
        ("hello.ts", True),
        ("todo.ts", True),
        ("tool-override.ts", True),
        ("structured-output.ts", True),
        ("pirate.ts", False),
        ("dynamic-resources", False),
    ],
)
def test_pis_own_examples(project, with_pi, name, is_exact):
    path = installed_examples() / "extensions" / name
    ours = render(project, with_pi, {SETTINGS: json.dumps({"extensions": [str(path)]})})
    assert ours["exact"] == is_exact, ours["notes"]
    if is_exact:
        assert_same(project, ours)


async def test_without_live_no_extension_runs(project, with_pi, tmp_path_factory, monkeypatch):
    marks = tmp_path_factory.mktemp("marks")
    for number, name in enumerate((MAIN, f"{AGENT}/extensions/a.ts", "kit/a.ts")):
        mark = json.dumps(str(marks / str(number)))
        project.write(name, f'import fs from "node:fs"; fs.writeFileSync({mark}, "");' + extension(""))
    project.write(SETTINGS, '{"packages": ["../kit"]}')
    project.write("kit/package.json", '{"pi": {"extensions": ["a.ts"]}}')
    project.write("kit/config/prompt/tools.jsonc", '{"read": {"inherit": true}}')
    environ = project.environ()

    def cold():
        return {**environ, **with_pi, "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cold"))}

    monkeypatch.setattr(project, "environ", cold)
    assert project.run("check").returncode in (0, 1)
    assert render(project, cold(), {})["exact"]
    editor = Editor(project)
    await editor.start()
    try:
        editor.open("kit/config/prompt/tools.jsonc")
        assert "read" in await editor.hover_text("kit/config/prompt/tools.jsonc", 0, 3)
        prompt = await editor.execute("agentsLsp.renderPrompt", {"uri": editor.uri("."), "host": "pi"})
        assert "[agents-lsp:" not in prompt["text"]
    finally:
        await editor.stop()
    assert not any(marks.iterdir())
    # Pi itself does leave the marks, so their absence means something.
    run_pi(project)
    assert len(list(marks.iterdir())) == 3


def test_the_default_model_has_the_name_that_pi_gives_it(project, with_pi):
    project.write(f"{AGENT}/settings.json", '{"defaultProvider": "mock", "defaultModel": "mock-1"}')
    mock = {"baseUrl": "about:blank", "api": "openai-completions", "models": [{"id": "mock-1"}]}
    mock["modelOverrides"] = {"mock-1": {"name": "Mock One"}}
    project.write(f"{AGENT}/models.json", json.dumps({"providers": {"mock": mock}}))
    ours = json.loads(project.run("render", "--host", "pi", "--format", "json", env=with_pi).stdout)
    assert ours["exact"] and "Mock One" in ours["text"]
    assert_same(project, ours)
