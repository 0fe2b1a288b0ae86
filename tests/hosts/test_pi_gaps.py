"""The reasons for which a prompt is not exact."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Reach

MAIN = ".pi/extensions/a.ts"
WRITE = 'e.systemPromptOptions.sections.memo = "Mind it.";'
HOOK = f'pi.on("before_agent_start", (e) => {{ {WRITE} }});'


def render(repo, files):
    for name, text in files.items():
        repo.write(name, text)
    repo.write("~/.pi/agent/trust.json", json.dumps({str(repo.root): True}))
    prompt = render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), "pi", RenderOptions(model="p/m"))
    assert prompt.inexact_reasons[0].startswith("Placeholders")
    return prompt._replace(inexact_reasons=prompt.inexact_reasons[1:])


def extension(body):
    return f"export default function (pi) {{ {body} }}"


def test_a_constant_section_is_traced_to_its_source(repo):
    prompt = render(repo, {MAIN: extension(HOOK)})
    assert prompt.text.endswith("</cwd>\n\n<memo>\nMind it.\n</memo>") and not prompt.inexact_reasons
    assert ("Mind it.", "extension", str(repo.path(MAIN))) in [part[:3] for part in prompt.parts]


def test_a_bundle_orders_a_written_section(repo):
    files = {"package.json": '{"pi": {"extensions": ["a.ts"]}}', "a.ts": extension(HOOK)}
    prompt = render(repo, {**files, "config/prompt/sections.jsonc": '{"order": ["memo"]}'})
    assert prompt.text.index("<memo>") < prompt.text.index("<tools>")
    assert (
        "as if it were installed" in prompt.inexact_reasons[0]
        and "assumed to apply" in prompt.inexact_reasons[1]
    )


def test_an_installed_prompt_folder_that_changes_nothing_leaves_no_doubt(repo):
    files = {"package.json": '{"pi": {"extensions": ["a.ts"]}}', "a.ts": extension(HOOK)}
    files["config/prompt/tools.jsonc"] = '{"read": {"inherit": true}}'
    assert render(repo, {**files, ".pi/settings.json": '{"packages": [".."]}'}).inexact_reasons == ()


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"if (process.env.OFF) return; {HOOK}", "under a condition"),
        (f"const add = () => {{ {HOOK} }}; if (process.env.ON) add();", "under a condition"),
        (HOOK.replace('"Mind it."', "String(Date.now())"), "computed text"),
        (HOOK.replace("memo", "Memo"), "does not allow"),
        (HOOK.replace(WRITE, 'return { systemPrompt: "x" };'), "returns `systemPrompt`"),
        ('pi.on("model_select", () => pi.setActiveTools([]));', "`setActiveTools`"),
        ('pi.on("session_start", () => pi.setModel(other));', "`setModel`"),
        ('pi.registerMcpServer("db", {});', "`registerMcpServer`"),
        ('pi.registerTool({ name: "t", description: String(Date.now()) });', "wording"),
        ('require("pi-other").default(pi);', "wraps `pi-other`"),
    ],
)
def test_an_unknown_change_gets_one_note_that_names_the_extension(repo, body, reason):
    prompt = render(repo, {MAIN: extension(body)})
    (note,) = prompt.inexact_reasons
    assert MAIN in note and reason in note and "--live" in note
    assert "<memo>" not in prompt.text


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (".pi/settings.json", '{"packages": ["npm:x"]}', "npm:x"),
        (".pi/settings.json", '{"defaultTools": ["+codemode"]}', "`codemode`"),
        (".pi/mcp.json", '{"mcpServers": {"db": {"command": "db"}}}', "`db`"),
    ],
)
def test_what_only_a_running_pi_can_tell(repo, name, text, reason):
    (note,) = render(repo, {name: text}).inexact_reasons
    assert reason in note


@pytest.mark.parametrize(("mode", "inexact_reasons"), [("markdown", 0), ("all", 1), ("off", 1)])
def test_pi_file_reference_is_known_where_refs_are_expanded(repo, mode, inexact_reasons):
    folder = ".pi/npm/node_modules/pi-file-reference"
    files = {
        ".agents-lsp.toml": f'pi.refs = "{mode}"\n',
        ".pi/settings.json": '{"packages": ["npm:pi-file-reference"]}',
        f"{folder}/package.json": '{"version": "1.0.0", "pi": {"extensions": ["index.ts"]}}',
        f"{folder}/index.ts": extension(HOOK.replace(WRITE, "return { systemPrompt: expand(e) };")),
    }
    assert len(render(repo, files).inexact_reasons) == inexact_reasons
