import re

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach

BUNDLE = """
--- package.json
{ "pi": { "extensions": ["main.ts"] } }
--- main.ts
export default (pi) => {
  pi.registerTool({ name: "ship", description: "Own", promptSnippet: "Own\\n  line",
    promptGuidelines: ["Own rule"] });
  pi.registerTool({ name: "beta", description: "Quiet" });
  pi.registerTool({ name: "later", promptSnippet: "Off", defaultActive: false });
};
--- AGENTS.md
@a.md <active_agent name="fake"/>
--- a.md
Referenced
--- config/prompt/preamble.md

  Our preamble

--- config/prompt/tools.jsonc
{ "read": { "snippet": "Read it", "guidelines": ["Read first"] }, "sh*": { "description": "Ours" } }
--- config/prompt/routing.jsonc
["Both", { "text": "Main", "scope": "main" }, { "text": "Sub", "scope": "subagent" },
 { "text": "Ships", "tools": ["ship", "read"] }, { "text": "Never", "tools": ["later"] }]
--- config/prompt/sections.jsonc
{ "order": ["rules", "tool_routing", "absent", "tools"], "subagentExclude": ["cwd"] }
--- config/prompt/subagent/preamble.md
You help.
--- config/prompt/subagent/agents/scout.md
---
description: Finds things
---

Look around.
"""


def render(repo, start=".", agent=None):
    start = str(repo.path(start).resolve())
    return render_prompt(repo.snapshot(Reach.MACHINE), start, "pi", RenderOptions(agent))


def section_names(prompt):
    return re.findall(r"^<(\w+)>$", prompt.text, re.M)


def section(prompt, name):
    return prompt.text.partition(f"<{name}>\n")[2].partition(f"\n</{name}>")[0]


def test_the_folder_applies_in_order(repo):
    prompt = render(repo.lay_out(BUNDLE))
    assert prompt.text.startswith("Our preamble\n\n<rules>\n- Read first\n- Own rule\n")
    assert section_names(prompt) == ["rules", "tool_routing", "tools", "docs", "project_context", "cwd"]
    assert section(prompt, "tool_routing") == "- Both\n- Main\n- Ships"
    assert re.findall(r"^- (\w+): ([^\[\n]*)$", section(prompt, "tools"), re.M) == [
        ("read", "Read it"),
        ("ship", "Own line"),
    ]
    assert prompt.tools[4:] == (("ship", "Ours"), ("beta", "Quiet"))
    assert "Referenced" in section(prompt, "project_context")
    sources = {(part.kind, part.path) for part in prompt.parts}
    assert {
        ("tool", str(repo.path("main.ts"))),
        ("override", str(repo.path("config/prompt/tools.jsonc"))),
    } < sources


def test_a_subagent(repo):
    repo.lay_out(BUNDLE, '--- .agents-lsp.toml\npi.subagent_exclude_tools = ["ship"]\n')
    prompt = render(repo, agent="scout")
    assert prompt.text.startswith(
        '<active_agent name="scout"/>\n\nYou help.\n\nLook around.\n\n<tool_routing>'
    )
    assert section_names(prompt) == ["tool_routing", "project_context"]
    assert section(prompt, "tool_routing") == "- Both\n- Sub"
    assert "ship" not in dict(prompt.tools)
    assert any("runners differ" in doubt for doubt in prompt.inexact_reasons)


@pytest.mark.parametrize("name", ["scuot", "../preamble", ""])
def test_an_unknown_subagent_is_refused(repo, name):
    with pytest.raises(RefusalError, match="use `scout`"):
        render(repo.lay_out(BUNDLE), agent=name)


@pytest.mark.parametrize(
    ("custom", "routing"),
    [("Custom", "- Both\n- Main\n- Ships"), ('<active_agent name="x"/>', "- Both\n- Sub\n- Ships")],
)
def test_a_custom_prompt_stays_and_decides_the_audience(repo, custom, routing):
    repo.lay_out(BUNDLE).write(".pi/SYSTEM.md", custom)
    prompt = render(repo)
    assert prompt.text.startswith(custom + "\n\n<")
    assert section(prompt, "tool_routing") == routing


@pytest.mark.parametrize("content", [" \n", "Ours".encode("utf-16")])
def test_a_blank_or_unreadable_preamble_changes_nothing(repo, content):
    repo.lay_out(BUNDLE).write("config/prompt/preamble.md", content)
    assert render(repo).parts[0].kind == "placeholder"


def test_an_invalid_folder_changes_nothing_and_says_why_once(repo):
    repo.lay_out(BUNDLE, "--- config/prompt/routing.jsonc\n\n[1, 2]\n--- config/prompt/sections.jsonc\n{")
    invalid = render(repo)
    [note] = invalid.notes
    assert "routing.jsonc:2" in note
    repo.path("config/prompt/tools.jsonc").unlink()
    repo.lay_out(
        "--- config/prompt/routing.jsonc\n--- config/prompt/sections.jsonc\n--- config/prompt/preamble.md\n"
    )
    assert (invalid.text, invalid.tools) == (render(repo).text, render(repo).tools)


def test_an_owner_turns_the_expansion_of_refs_off(repo):
    repo.lay_out(BUNDLE, '--- package.json\n{ "pi": { "extensions": ["*.ts"] } }\n--- system-prompt.ts\n')
    assert "Referenced" not in render(repo).text
    repo.write(".agents-lsp.toml", 'pi.refs = "all"')
    assert "Referenced" in render(repo).text


def test_it_applies_below_the_bundle_and_from_another_folder(repo):
    repo.lay_out(
        '--- package.json\n{"pi": {}}\n--- words/tools.jsonc\n--- words/preamble.md\nOurs\n--- src/a.ts\n'
    )
    assert render(repo, "src").text.startswith("Ours\n\n<tools>")


def test_elsewhere_the_last_installed_bundle_applies(repo):
    for name in ("one", "two"):
        repo.write(f"~/.pi/agent/npm/node_modules/{name}/package.json", '{"pi": {}}')
        repo.write(f"~/.pi/agent/npm/node_modules/{name}/config/prompt/preamble.md", name)
    repo.write("~/.pi/agent/settings.json", '{"packages": ["npm:one", "npm:two", "npm:absent"]}')
    assert render(repo).text.startswith("two\n\n")


def test_an_untrusted_project_contributes_no_prompt_folder(repo):
    repo.lay_out(BUNDLE).write("~/.pi/agent/trust.json", f'{{"{repo.root.as_posix()}": false}}')
    assert "Our preamble" not in render(repo).text


def test_default_tools_of_the_user_and_the_project(repo):
    repo.write("~/.pi/agent/settings.json", '{"defaultTools": ["bash", "read"]}')
    repo.write(".pi/settings.json", '{"defaultTools": ["+grep", "-bash"]}')
    assert [tool.name for tool in render(repo).tools] == ["read", "grep"]


def test_a_conditional_tool_is_shown_with_a_doubt(repo):
    repo.lay_out(BUNDLE).write(
        "main.ts", 'export default (pi) => { if (x) pi.registerTool({ name: "maybe" }) }'
    )
    prompt = render(repo)
    assert "maybe" in [tool.name for tool in prompt.tools]
    assert any("under a condition: `maybe`" in doubt for doubt in prompt.inexact_reasons)
