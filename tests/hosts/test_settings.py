"""Each setting that bears on the text is followed, or is named in a note."""

import json
import re

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.claude import settings as claude
from agents_lsp.hosts.codex import settings as codex
from agents_lsp.hosts.gemini import settings as gemini
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Why
from agents_lsp.rules.report import check
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot
from systems import IS_WINDOWS

CLAUDE, GEMINI, CODEX = ".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"
TRUSTED = {f"~/{CODEX}": "[projects.'<root>']\ntrust_level = 'trusted'"}
OFF = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
FILE_OF = {"claude": "CLAUDE.md", "gemini": "GEMINI.md", "codex": "AGENTS.md"}


@pytest.fixture(autouse=True)
def machine(repo, monkeypatch):
    repo.write(".git/HEAD", "ref: refs/heads/main\n")
    for module, name in ((claude, "MANAGED_FOLDER"), (codex, "SYSTEM_FOLDER"), (gemini, "SYSTEM_FOLDER")):
        monkeypatch.setattr(module, name, str(repo.path("~/etc")))


def snapshot(repo, files, environ=None, reach=Reach.MACHINE):
    for name, content in files.items():
        is_text = isinstance(content, str)
        repo.write(name, content.replace("<root>", str(repo.root)) if is_text else json.dumps(content))
    return Snapshot(str(repo.root), Inputs(environ or {}, str(repo.home)), reach)


def render(repo, host, files, environ=None, start=".", read=()):
    snap = snapshot(repo, {FILE_OF[host]: "text"} | files, environ)
    options = RenderOptions(read_files=tuple(str(repo.path(name)) for name in read))
    return render_prompt(snap, str(repo.path(start)), host, options)


def sent(prompt):
    return re.findall(r"^==== (.+) ====$", prompt.text, re.M)


def test_codex_settings_are_toml_1_1(repo):
    settings = 'project_doc_max_bytes = 65536\nshell_environment_policy = {\ninherit = "all",\n}\n'
    prompt = render(repo, "codex", TRUSTED | {"AGENTS.md": "Keep it small.\n" * 2800, CODEX: settings})
    assert prompt.exact and prompt.text.count("Keep it small.") == 2800
    assert repo.findings() == []


@pytest.mark.parametrize("rest", [",", ',"model":1}', ",}", "} // mine"])
@pytest.mark.parametrize("name", [CLAUDE, ".claude/settings.local.json"])
def test_claude_disregards_all_of_a_faulty_file(repo, name, rest):
    prompt = render(repo, "claude", {name: '{"claudeMdExcludes":["**/CLAUDE.md"]' + rest})
    assert sent(prompt) == ["CLAUDE.md"]
    assert prompt.exact and f"disregards {name}" in prompt.notes[0]


@pytest.mark.parametrize(
    ("files", "environ", "name"),
    [
        ({}, {OFF: "1"}, OFF),
        ({CLAUDE: {"env": {OFF: "true"}}}, {}, OFF),
        ({f"~/{CLAUDE}": {"env": {OFF: 1}}}, {}, OFF),
        ({"~/etc/managed-settings.json": {"env": {OFF: "1"}}, CLAUDE: {"env": {OFF: "0"}}}, {}, OFF),
        ({}, {"CLAUDE_CODE_SIMPLE": "1"}, "CLAUDE_CODE_SIMPLE"),
        ({}, {"CLAUDE_CODE_SAFE_MODE": "1"}, "CLAUDE_CODE_SAFE_MODE"),
    ],
)
def test_a_switch_turns_all_of_claudes_files_off(repo, files, environ, name):
    more = {"~/.claude/CLAUDE.md": "mine", ".claude/rules/r.md": "rule", "a/CLAUDE.md": "late"}
    prompt = render(repo, "claude", files | more, environ, read=["a/x"])
    assert prompt.text == "" and name in prompt.notes[0]
    assert {skip.why for skip in prompt.skipped} == {Why.DISABLED}


@pytest.mark.parametrize(
    ("settings", "environ"),
    [({}, {OFF: "0"}), ({"env": {OFF: ""}}, {OFF: "1"}), ({"env": {"CLAUDE_CODE_SIMPLE": "1"}}, {})],
)
def test_a_switch_that_is_not_on(repo, settings, environ):
    assert sent(render(repo, "claude", {CLAUDE: settings}, environ)) == ["CLAUDE.md"]


@pytest.mark.parametrize(
    ("host", "variable", "name"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "CLAUDE.md"),
        ("codex", "CODEX_HOME", "AGENTS.md"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/GEMINI.md"),
    ],
)
def test_a_relative_home_begins_at_the_start_folder(repo, host, variable, name):
    files = {f"{base}cfg/{name}": base + "home" for base in ("", "~/", "a/")}
    assert sent(render(repo, host, files, {variable: "cfg"}, "a")) == [f"a/cfg/{name}", FILE_OF[host]]


@pytest.mark.parametrize(
    ("host", "files", "environ", "name"),
    [
        ("claude", {CLAUDE: {"agent": "x"}}, {}, "`agent`"),
        ("claude", {"~/etc/managed-settings.d/a.json": {"claudeMd": "x"}}, {}, "`claudeMd`"),
        ("codex", {f"~/{CODEX}": "model_instructions_file = 'x'"}, {}, "`model_instructions_file`"),
        ("codex", {f"~/{CODEX}": "profile = 'x'"}, {}, "`profile`"),
        ("gemini", {GEMINI: {"context": {"includeDirectories": ["../lib"]}}}, {}, "includeDirectories"),
        ("gemini", {}, {"GEMINI_CLI_IDE_WORKSPACE_PATH": ".."}, "GEMINI_CLI_IDE_WORKSPACE_PATH"),
        ("gemini", {"~/.gemini/trustedFolders.json": "{"}, {}, "trustedFolders.json"),
        (
            "gemini",
            {"~/.gemini/extensions/e/gemini-extension.json": {}, "~/.gemini/extensions/e/GEMINI.md": "x"},
            {},
            "extension in ~/.gemini/extensions/e",
        ),
    ],
)
def test_what_is_not_modelled_is_named(repo, host, files, environ, name):
    assert render(repo, host, {}).exact
    (reason,) = render(repo, host, files, environ).inexact_reasons
    assert name in reason


def test_an_agents_own_notes_are_named(repo):
    folder = re.sub(r"[^A-Za-z0-9]", "-", str(repo.root))
    files = {
        f"~/.claude/projects/{folder}/memory/MEMORY.md": "x",
        "~/.gemini/projects.json": {"projects": {str(repo.root): "p"}},
        "~/.gemini/tmp/p/memory/MEMORY.md": "x",
    }
    for host in ("claude", "gemini"):
        assert "its notes on this project" in render(repo, host, files).inexact_reasons[0]
    assert render(repo, "claude", {CLAUDE: {"autoMemoryEnabled": False, "outputStyle": "default"}}).exact


@pytest.mark.parametrize(
    ("host", "name", "content", "key"),
    [
        ("claude", CLAUDE, {"hooks": {"SessionStart": [{}]}}, "hooks"),
        ("claude", CLAUDE, {"enabledPlugins": {"a@b": True}}, "enabledPlugins"),
        ("claude", ".mcp.json", {"mcpServers": {"a": {}}}, "mcpServers"),
        ("gemini", GEMINI, {"mcpServers": {"a": {}}}, "mcpServers"),
        ("codex", CODEX, "[mcp_servers.a]", "mcp_servers"),
        ("codex", ".codex/hooks.json", {"hooks": {"SessionStart": [{}]}}, "hooks"),
    ],
)
def test_what_is_not_run_gets_a_note(repo, host, name, content, key):
    (note,) = render(repo, host, TRUSTED | {name: content}).notes
    assert f"`{key}` in {name}" in note


@pytest.mark.parametrize(
    ("value", "files", "environ", "name"),
    [
        ("${VAR:-A.md}", {}, {}, "A.md"),
        ("${VAR:-A.md}", {}, {"VAR": ""}, "A.md"),
        (["${VAR:-A.md}"], {".env": "VAR=A.md"}, {"VAR": "B.md"}, "B.md"),
        ("$VAR.md", {".env": "KEY=tok123\r\nexport VAR = 'B' # why\r\n"}, {}, "B.md"),
        ("${VAR}", {".env": "VAR=A.md", ".gemini/.env": "VAR=B.md\r\n"}, {}, "B.md"),
    ],
)
def test_variables_in_geminis_settings_are_filled_in(repo, value, files, environ, name):
    files = files | {GEMINI: {"context": {"fileName": value}}, "A.md": "a", "B.md": "b"}
    prompt = render(repo, "gemini", files, environ)
    assert prompt.exact and sent(prompt) == [name, "GEMINI.md"]


@pytest.mark.parametrize(
    ("levels", "environ", "is_trusted"),
    [
        ({".": "DO_NOT_TRUST"}, {}, False),
        ({"..": "DO_NOT_TRUST"}, {}, False),
        ({"..": "DO_NOT_TRUST", ".": "TRUST_FOLDER"}, {}, True),
        ({".": "DO_NOT_TRUST", "a": "TRUST_PARENT"}, {}, True),
        ({".": "DO_NOT_TRUST"}, {"GEMINI_CLI_TRUST_WORKSPACE": "true"}, True),
        ({}, {"GEMINI_CLI_TRUST_WORKSPACE": "false"}, False),
    ],
)
def test_gemini_sends_nothing_of_an_untrusted_folder(repo, levels, environ, is_trusted):
    trust = {str(repo.path(folder).resolve()): level for folder, level in levels.items()}
    files = {"~/.gemini/trustedFolders.json": trust, "~/.gemini/GEMINI.md": "mine", "a/GEMINI.md": "late"}
    prompt = render(repo, "gemini", files, environ, read=["a/x"])
    assert sent(prompt) == ["~/.gemini/GEMINI.md", *["GEMINI.md", "a/GEMINI.md"] * is_trusted]
    assert ("untrusted" in prompt.notes[0]) is not is_trusted


def test_settings_that_bear_on_a_read(repo):
    files = {".gitignore": "x\n", "a/GEMINI.md": "late", ".geminiignore": "y\n"}
    files[GEMINI] = {"context": {"fileFiltering": {"respectGitIgnore": False}}}
    prompt = render(repo, "gemini", files, read=["a/x"])
    assert "late" in prompt.text and ".geminiignore" in prompt.inexact_reasons[0]
    assert not render(repo, "claude", {}, {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}, read=["a/x"]).exact


def test_system_settings_take_their_place_among_the_layers(repo):
    assert sent(render(repo, "claude", {"~/etc/managed-settings.json": {"claudeMdExcludes": ["**"]}})) == []

    size = "project_doc_max_bytes"
    assert render(repo, "codex", {"~/etc/config.toml": f"{size} = 1"}).text.endswith("\nt")
    assert render(repo, "codex", TRUSTED | {CODEX: f"{size} = 2"}).text.endswith("\nte")
    snap = snapshot(repo, {f"~/{'.codex' if IS_WINDOWS else 'etc'}/managed_config.toml": f"{size} = 3"})
    assert codex.setting(snap, snap.root, size).value == 3

    for name in ("~/etc/system-defaults.json", f"~/{GEMINI}", GEMINI, "~/etc/settings.json"):
        snap = snapshot(repo, {name: {"context": {"fileName": name}}})
        assert gemini.setting(snap, snap.root, "context.fileName") == (name, str(repo.path(name)))
    assert "~/etc/settings.json" in render(repo, "gemini", {}).inexact_reasons[-1]


def test_check_is_the_same_in_any_environment(repo):
    files = dict.fromkeys(("CLAUDE.md", "AGENTS.md", "A.md"), "@gone.md\n" + "x" * 40000)
    files |= {GEMINI: {"context": {"fileName": "${VAR:-A.md}"}}, CODEX: "project_doc_max_bytes = 65536"}
    plain = check(snapshot(repo, files, reach=Reach.SHARED)).findings
    environ = {OFF: "1", "VAR": "B.md", "CODEX_HOME": ".codex", "GEMINI_RESTRICTED_MODE": "true"}
    assert plain and check(snapshot(repo, {}, environ, Reach.SHARED)).findings == plain
