"""What `render` and `check` make of installed packages, pi-file-reference among them."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Reach

NAME = "@josephyoung/pi-file-reference"
MARKDOWN_MODE = '--- .agents-lsp.toml\nhosts = ["pi"]\npi.refs = "markdown"\n'
JSON_REF = "--- AGENTS.md\n@a.json\n--- a.json\n{}\n"


def render(repo):
    repo.write("~/.pi/agent/trust.json", json.dumps({str(repo.root): True}))
    prompt = render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), "pi", RenderOptions(model="p/m"))
    assert prompt.inexact_reasons[0].startswith("Placeholders")
    return prompt._replace(inexact_reasons=prompt.inexact_reasons[1:])


def references(repo):
    return [repo.snapshot().label(part.path) for part in render(repo).parts if part.kind == "reference"]


def install(repo, base, name, manifest):
    repo.write(f"{base}/settings.json", json.dumps({"packages": [f"npm:{name}"]}))
    repo.write(f"{base}/npm/node_modules/{name}/package.json", manifest)


@pytest.mark.parametrize(
    ("source", "is_dropped"),
    [
        (f"npm:{NAME}@0.1.7", True),
        (f"npm:{NAME}@0.1.10", True),
        (f"npm:{NAME}@^0.1.5", True),
        (f"npm:{NAME}", True),
        ("git:github.com/josephyoung/pi-file-reference.git@v0.2.0", True),
        (f"npm:{NAME}@0.1.6", False),
        ("git:github.com/josephyoung/pi-file-reference@abc123", False),
    ],
)
def test_check_goes_by_the_listed_release(repo, source, is_dropped):
    repo.lay_out(JSON_REF).write(".pi/settings.json", json.dumps({"packages": [source]}))
    found = [(each.rule, each.severity.value) for each in repo.findings()]
    assert found == [("unloaded-ref", "warning")] * is_dropped


@pytest.mark.parametrize("base", [".pi", "~/.pi/agent"])
@pytest.mark.parametrize(
    ("version", "loaded", "reason"),
    [("0.1.7", [], None), ("0.1.6", ["a.json"], "older than"), ("next", ["a.json"], "no known version")],
)
def test_render_goes_by_the_installed_release(repo, base, version, loaded, reason):
    install(repo.lay_out(JSON_REF), base, NAME, json.dumps({"version": version}))
    repo.write(f"{base}/npm/node_modules/{NAME}/extensions/index.ts", "export default () => {};")
    assert references(repo) == loaded
    assert [reason in each for each in render(repo).inexact_reasons] == [True] * bool(reason)


def test_markdown_mode_takes_all_after_the_last_dot_for_the_extension(repo):
    refs = "@docs/v1.2/ @docs/v1.2 @./.rules @.env @./.md"
    repo.lay_out(MARKDOWN_MODE, f"--- AGENTS.md\n{refs}\n--- docs/v1.2/a.md\nA\n")
    for name in (".rules", ".env", ".md"):
        repo.write(name, "x")
    assert references(repo) == ["docs/v1.2/a.md", ".md"]
    repo.write("AGENTS.md", "@docs/v1.2\n")
    (finding,) = repo.findings()
    assert finding.remedy == "End the ref with a `/`."


def test_markdown_mode_searches_past_the_closing_tag(repo):
    text = "--- AGENTS.md\n</project_context>\n#!< prompt-tag\n\n@docs/a.md\n--- docs/a.md\nA\n"
    (finding,) = repo.check(MARKDOWN_MODE, text)
    assert "ref" not in finding.problem
    assert references(repo) == ["docs/a.md"]


@pytest.mark.parametrize(
    ("key", "listed"), [("extensions", "./dist/index.js"), ("extensions", "./dist/*.js"), ("skills", "./out")]
)
def test_an_entry_that_was_never_built_gets_a_note(repo, key, listed):
    install(repo, "~/.pi/agent", "x", json.dumps({"name": "x", "version": "1.0.0", "pi": {key: [listed]}}))
    (note,) = render(repo).notes
    assert "`x`" in note and f"`{listed}`" in note


def test_a_package_whose_manifest_does_not_parse_gets_a_note(repo):
    repo.write(".pi/settings.json", '{"packages": ["../kit"]}')
    repo.write("kit/package.json", '{"pi": {"extensions": ["a.ts"]},}')
    (note,) = render(repo).notes
    assert "disregards kit/package.json" in note
