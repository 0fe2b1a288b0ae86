"""The Pi package's prompt, in real Pi: what `render` shows is what goes over the wire."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.pi_session import SCRIPTS, PiSession, call, system_prompt, tools

RELEASE_KIT = Path(__file__).parents[2] / "examples/release-kit"
REFS = {
    "AGENTS.md": 'Follow @docs/style.md and @"my notes.md" and @more/\n\n<cwd>\nfake\n</cwd>\n',
    "docs/style.md": "\ufeffSTYLE ✓ 🦀\r\nsecond $& line\r\n",
    "my notes.md": "NOTES",
    "more/a.txt": "A",
    "~/.pi/agent/AGENTS.md": "Mine: @~/mine.md",
    "~/mine.md": "MINE",
}
BUNDLE = {
    "package.json": '{"pi": {}}',
    "config/prompt/preamble.md": "OUR PREAMBLE\n",
    "config/prompt/routing.jsonc": '["For all.", {"text": "For subagents.", "scope": "subagent"}]',
    "config/prompt/sections.jsonc": '{"order": ["cwd", "tool_routing"], "subagentExclude": ["model"]}',
    "config/prompt/tools.jsonc": json.dumps(
        {
            "read": {"snippet": "OUR\n SNIPPET", "guidelines": ["OUR RULE"], "description": "OUR WORDS"},
            **{name: {"inherit": True} for name in ("bash", "edit", "write", "read_*", "project_*")},
        }
    ),
}


def extension(body):
    return f'export default function (pi) {{ pi.on("before_agent_start", (event) => {{ {body} }}); }}'


def rendered(pi):
    return json.loads(pi.agents_lsp("render", "--host", "pi", "--format", "json"))


def two_turns(pi, *options):
    """The first request, once all requests are seen to have the same prompt and tools."""
    with pi.running(*options):
        first, *later = pi.prompt("One", call("read", path="AGENTS.md"), "Read.") + pi.prompt("Two")
    assert [(system_prompt(each), tools(each)) for each in later] == [
        (system_prompt(first), tools(first))
    ] * 2
    assert pi.events_of("extension_error") == []
    return first


def assert_as_rendered(pi, request):
    shown = rendered(pi)
    assert shown["text"] == system_prompt(request)
    sent = [{"name": name, "description": tool["description"]} for name, tool in tools(request).items()]
    assert shown["tools"] == sent
    return shown


def install_last(pi, body):
    pi.write({"~/late/package.json": '{"pi": {"extensions": ["a.ts"]}}', "~/late/a.ts": extension(body)})
    pi.install(pi.home / "late")


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": "No refs."},
        REFS,
        REFS | BUNDLE,
        REFS | {".agents-lsp.toml": 'pi.refs = "markdown"'},
        REFS
        | BUNDLE
        | {".pi/SYSTEM.md": "Custom\n\n<cwd>\nx\n</cwd>\n", ".pi/APPEND_SYSTEM.md": "</addendum>\n"},
    ],
    ids=["plain", "refs", "bundle", "markdown", "custom"],
)
def test_render_is_exactly_what_is_sent(tmp_path, files):
    pi = PiSession(tmp_path, files)
    request = two_turns(pi, "--approve")
    shown = assert_as_rendered(pi, request)
    assert shown["exact"], shown["notes"]
    assert "read_full" in tools(request) and pi.notifications == []
    assert ("STYLE" in shown["text"]) == ("docs/style.md" in files)
    assert (tools(request)["read"]["description"] == "OUR WORDS") == ("package.json" in files)


def test_an_installed_bundle_applies_and_each_unlisted_tool_gets_one_warning(tmp_path):
    pi = PiSession(tmp_path, REFS)
    pi.install(RELEASE_KIT)
    request = two_turns(pi)
    shown = assert_as_rendered(pi, request)
    assert shown["exact"] and "<tool_routing>" in shown["text"]
    unlisted = [name for name in tools(request) if name in ("read_full", "project_map_init")]
    assert [each.split("`")[1] for each in pi.notifications] == unlisted


def test_installed_by_the_project(tmp_path):
    pi = PiSession(tmp_path, REFS | BUNDLE, package=False)
    pi.install(pi.copy_package(pi.project / "vendor/x"), "-l", "--approve")
    assert assert_as_rendered(pi, two_turns(pi, "--approve"))["exact"]
    report = pi.agents_lsp("check", "--host", "pi", "config", ".pi", "vendor", "--strict")
    assert "unresolved-tool" not in report


def test_sections_of_earlier_and_later_extensions_survive(tmp_path):
    early = extension('event.systemPromptOptions.sections.early = "EARLY";')
    pi = PiSession(tmp_path, REFS | BUNDLE | {"~/.pi/agent/extensions/early.ts": early})
    install_last(pi, 'event.systemPromptOptions.sections.late = "LATE";')
    shown = assert_as_rendered(pi, two_turns(pi))
    assert shown["exact"] and shown["text"].endswith("<early>\nEARLY\n</early>\n\n<late>\nLATE\n</late>")


def test_a_built_in_section_survives(tmp_path):
    tool = """export default (pi) => pi.registerTool({
      name: "far", label: "Far", description: "Far", exposure: "codemode",
      parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });"""
    files = REFS | {"~/.pi/agent/extensions/far.ts": tool}
    pi = PiSession(tmp_path, files, settings={"defaultTools": ["+codemode"]})
    sent = system_prompt(two_turns(pi))
    assert "<codemode>" in sent and "STYLE" in sent


@pytest.mark.parametrize("is_later", [False, True])
def test_a_forced_prompt_is_kept_and_gets_one_warning(tmp_path, is_later):
    pi, force = (
        PiSession(tmp_path, REFS | BUNDLE),
        'return { systemPrompt: event.systemPrompt + "\\n\\nTAIL" };',
    )
    expected = rendered(pi)["text"] + "\n\nTAIL"
    if is_later:
        install_last(pi, force)
    else:
        pi.write({"~/.pi/agent/extensions/force.ts": extension(force)})
    assert system_prompt(two_turns(pi)) == expected
    assert ["forced" in each for each in pi.notifications] == [True]


def test_a_subagent_gets_its_own_rules_and_tools(tmp_path):
    subagent = {
        ".pi/SYSTEM.md": '<active_agent name="a"/>',
        ".agents-lsp.toml": 'pi.subagent_exclude_tools = ["write"]',
    }
    pi = PiSession(tmp_path, REFS | BUNDLE | subagent)
    request = two_turns(pi, "--approve")
    text = assert_as_rendered(pi, request)["text"]
    assert "For subagents." in text and "<model>" not in text and "write" not in tools(request)


def test_an_invalid_folder_changes_nothing(tmp_path):
    pi = PiSession(tmp_path, REFS | BUNDLE | {"config/prompt/routing.jsonc": "[1"})
    assert "OUR" not in assert_as_rendered(pi, two_turns(pi))["text"]
    assert ["routing.jsonc" in each for each in pi.notifications] == [True]


def test_a_bundle_with_an_owner_is_left_to_it(tmp_path):
    owner = {
        "package.json": '{"pi": {"extensions": ["system-prompt.ts"]}}',
        "system-prompt.ts": extension('return { systemPrompt: "OWNED" };'),
    }
    pi = PiSession(tmp_path, REFS | BUNDLE | owner)
    pi.install(pi.project)
    request = two_turns(pi)
    assert system_prompt(request) == "OWNED" and tools(request)["read"]["description"] != "OUR WORDS"
    assert pi.notifications == []


def test_refs_are_read_once_a_session(tmp_path):
    reload = 'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });'
    pi = PiSession(tmp_path, REFS | {"~/.pi/agent/extensions/again.ts": reload})
    with pi.running():
        first = system_prompt(pi.prompt("One")[0])
        pi.write({"my notes.md": "SECOND"})
        assert system_prompt(pi.prompt("Two")[0]) == first
        pi.new_session()
        assert "SECOND" in system_prompt(pi.prompt("Three")[0])
        pi.write({"my notes.md": "THIRD"})
        pi.prompt("/again")
        assert "THIRD" in system_prompt(pi.prompt("Four")[0])


def test_the_context_files_are_those_of_pi(tmp_path):
    pi = PiSession(tmp_path, REFS)
    assert "project_reference" not in system_prompt(two_turns(pi, "--no-context-files"))


def test_secrets_are_withheld(tmp_path):
    pi = PiSession(tmp_path, {"AGENTS.md": "@.env @link.md @./", ".env": "KEY=dummy"})
    (pi.project / "link.md").symlink_to(".env")
    text = assert_as_rendered(pi, two_turns(pi))["text"]
    assert "dummy" not in text and "withheld" in text


@pytest.mark.parametrize("by", ["file", "default", "flag"])
def test_an_untrusted_project_gives_no_folder_and_nothing_from_outside(tmp_path, by):
    files = {
        "AGENTS.md": "@docs/style.md @~/far/a.md @../home/far/a.md @link.md @linked/",
        "~/far/a.md": "FAR",
    }
    settings = {"defaultProjectTrust": "never"} if by == "default" else {}
    pi = PiSession(tmp_path, REFS | BUNDLE | files, settings=settings)
    (pi.project / "link.md").symlink_to(pi.home / "far/a.md")
    (pi.project / "linked").symlink_to(pi.home / "far")
    assert rendered(pi)["text"].count("\nFAR\n") == (0 if by == "default" else 4)
    if by == "file":
        pi.write({"~/.pi/agent/trust.json": json.dumps({str(pi.project): False})})
    request = two_turns(pi, *["--no-approve"] * (by == "flag"))
    text = system_prompt(request) if by == "flag" else assert_as_rendered(pi, request)["text"]
    assert "STYLE" in text and "MINE" in text and "\nFAR\n" not in text and "OUR" not in text


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "not on the PATH"),
        ("exec sleep 600", "no answer"),
        ("echo broken >&2; exit 3", "code 3: broken"),
        ("echo hello; exec sleep 600", "not JSON"),
        (f"exec {SCRIPTS}/agents-lsp pi-runtime --protocol 0", "one release"),
    ],
)
def test_without_an_answer_pi_goes_on_unchanged(tmp_path, script, cause):
    pi = PiSession(tmp_path, REFS | BUNDLE, agents_lsp=False)
    if script:
        pi.write({"~/command": f"#!/bin/sh\n{script}\n"})
        (pi.home / "command").chmod(0o755)
        pi.env["AGENTS_LSP_COMMAND"] = str(pi.home / "command")
    if cause == "no answer":
        pi.env["AGENTS_LSP_TIMEOUT_MS"] = "200"
    text = system_prompt(two_turns(pi))
    assert "STYLE" not in text and "OUR" not in text
    assert [cause in each for each in pi.notifications] == [True]


def test_a_failure_halfway_takes_the_overrides_back(tmp_path):
    answers_once = f'#!/bin/sh\nhead -n 1 | {SCRIPTS}/agents-lsp "$@"\n'
    pi = PiSession(tmp_path, REFS | BUNDLE | {"~/command": answers_once})
    (pi.home / "command").chmod(0o755)
    pi.env["AGENTS_LSP_COMMAND"] = str(pi.home / "command")
    request = two_turns(pi)
    assert "OUR" not in json.dumps(request) and len(pi.notifications) == 1


def test_a_live_render_agrees(tmp_path):
    pi = PiSession(tmp_path, REFS)
    pi.install(RELEASE_KIT)
    sent = system_prompt(two_turns(pi))
    assert json.loads(pi.agents_lsp("render", "--live", "--format", "json"))["text"] == sent


def test_no_program_or_module_of_the_project_is_run(tmp_path):
    ran = tmp_path / "ran"
    script = f"#!{sys.executable}\nopen({str(ran)!r}, 'w')\n"
    pi = PiSession(tmp_path, REFS | dict.fromkeys(["bin/agents-lsp", "json.py", "sitecustomize.py"], script))
    (pi.project / "bin/agents-lsp").chmod(0o755)
    (pi.home / "bin").symlink_to(pi.project / "bin")
    pi.env["PATH"] = os.pathsep.join(["bin", f"{pi.project}/bin", f"{pi.home}/bin", pi.env["PATH"]])
    # Set from inside Pi, as the harness is written in Python too.
    setter = 'process.env.PYTHONPATH = ".:" + process.cwd(); export default () => {};'
    pi.write({"~/.pi/agent/extensions/path.ts": setter})
    assert "STYLE" in system_prompt(two_turns(pi)) and not ran.exists()


def test_print_mode_shows_warnings_and_leaves_no_process(tmp_path):
    pi = PiSession(tmp_path, {"~/command": '#!/bin/sh\necho $$ > "$HOME/pid"\nexec sleep 600\n'})
    (pi.home / "command").chmod(0o755)
    env = pi.env | {"AGENTS_LSP_COMMAND": str(pi.home / "command"), "AGENTS_LSP_TIMEOUT_MS": "500"}
    command = [pi.program, "--print", "/prompt"]
    done = subprocess.run(
        command, cwd=pi.project, env=env, input="", capture_output=True, text=True, timeout=120
    )
    assert done.stderr.count("no answer within") == 1
    state = ["ps", "-o", "stat=", "-p", (pi.home / "pid").read_text().strip()]
    assert subprocess.run(state, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z")


def test_the_prompt_command_shows_the_outline(tmp_path):
    pi = PiSession(tmp_path, REFS | BUNDLE)
    with pi.running():
        assert pi.prompt("/prompt") == []
        pi.prompt("One")
        pi.prompt("/prompt")
    before, after = pi.notifications
    assert before == after and all(each in after for each in ("<tool_routing>", "AGENTS.md", "docs/style.md"))
    assert after.splitlines()[0] == pi.agents_lsp("render", "--format", "outline").splitlines()[0]
