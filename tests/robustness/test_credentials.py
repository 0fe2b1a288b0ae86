"""A marked dummy secret stands in each place that we read, and must come out nowhere."""

import json
from pathlib import Path

import pytest
from lsprotocol import types

from agents_lsp.lsp.positions import path_of
from agents_lsp.pi_tools.bundle.record import RecordedPackage, record_text
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace.names import HOST_IDS
from agents_lsp.workspace.secrets import is_secret, quotable_text, shown_text

MARK = "tok123"
URL = f"https://user:{MARK}@example.com/o/repo.git"
KIT = json.dumps({name: {"inherit": True} for name in ("read", "bash", "edit", "write")})
SECRET_FILES = [
    *(".npmrc", ".claude/settings.local.json", ".mcp.json", "secrets.prod.yaml", ".secrets", ".envrc.local"),
    *(".dev.vars.prod", "prod.tfvars", "terraform.tfstate.backup", ".env", ".cursor/mcp.json"),
]
PACKAGES = [
    *(URL, f"git+{URL}", f"git:user:{MARK}@example.com/o/b", f"https://{MARK}@example.com/o/c"),
    *(f"https://example.com/o/d.git?access_token={MARK}", f"npm:e@{URL}"),
    f"https://user:{'a' * 150}{MARK}@example.com/o/f.git",
]
ENV = {"env": {"ANY": MARK}}
SETTINGS = {
    ".pi/settings.json": json.dumps({"packages": PACKAGES, "apiKey": MARK}),
    "package.json": json.dumps({"scripts": {"a": f"NPM_TOKEN={MARK} x"}, "pi": {"extensions": ["./no.ts"]}}),
    ".claude/settings.json": json.dumps({**ENV, "claudeMdExcludes": ["x"]})[:-1] + ",}",
    ".gemini/settings.json": f'{{"contextFileName": "AGENTS.md", "env": {{"ANY": {MARK}}}}}',
    ".codex/config.toml": f'[mcp_servers.a.env]\nANY = "{MARK}\n',
    "opencode.json": json.dumps({"mcp": {"a": {"headers": {"X": MARK}}}}) + "}",
}
HOME = ("~/.claude/settings.json", "~/.gemini/settings.json", "~/.pi/agent/auth.json", "~/.claude.json")
REFS = [*SECRET_FILES, *SETTINGS, "docs/a.md"]


@pytest.fixture
def planted(repo):
    repo.write("AGENTS.md", "Old.\n")
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "-m", "first")
    files = {
        **dict.fromkeys(SECRET_FILES, MARK),
        **SETTINGS,
        **dict.fromkeys(HOME, json.dumps(ENV)),
        "~/.pi/agent/settings.json": json.dumps({"packages": [f"{URL}x"]}),
        ".gitignore": "*mcp.json\n",
        "config/prompt/tools.jsonc": KIT,
        "docs/a.md": f"Clone {URL} and see @gone.md\n",
        "AGENTS.md": "".join(f"@./{name}\n" for name in REFS) + f"[a](gone.md?token={MARK})\n",
        "CLAUDE.md": "@AGENTS.md\n",
        ".claude/skills/s/SKILL.md": f"---\nname: s\ndescription: Clone {URL}\n---\nPush to {URL}\n",
        ".claude/rules/r.md": f"---\npaths: '{URL}'\n---\nPush to {URL}\n",
        ".claude/agents/a.md": f"---\nname: a\ndescription: d\ntools: WebFetch({URL})\n---\nGet {URL}\n",
        "GEMINI.md": "@AGENTS.md\n",
    }
    for name, text in files.items():
        repo.write(name, text)
    return repo


@pytest.mark.parametrize(
    "command",
    [
        *(f"check --format {each}" for each in ("text", "json", "sarif", "github")),
        *(f"render --host {host} --format json" for host in HOST_IDS),
        *(f"render --host pi --format {each}" for each in ("text", "outline")),
        *(f"diff HEAD --host pi --format {each}" for each in ("text", "markdown")),
        *(f"diff HEAD --all-hosts --format {each}" for each in ("text", "markdown")),
        *(f"compare --format {each}" for each in ("text", "markdown", "json")),
        "diff HEAD --host claude",
        "render --host claude --invoke s",
        "check --fix --diff",
    ],
)
def test_no_command_shows_it(planted, command):
    done = planted.run(*command.split())
    assert done.returncode in (0, 1), done.stderr
    assert done.stdout
    assert MARK not in done.stdout + done.stderr


def test_no_written_file_holds_it(planted):
    planted.run("check", "--write-baseline", "b.json")
    written = planted.path("b.json").read_text()
    assert "example.com" in written and MARK not in written
    assert planted.run("check", "--baseline", "b.json", "--strict").returncode == 0
    assert MARK not in record_text([RecordedPackage("a", "1.0.0", ("t",), URL)])


@pytest.mark.parametrize("password", [MARK, "a1" * 45, "a1" * 145], ids=len)
def test_an_older_baseline_that_holds_a_credential_still_matches(repo, password):
    url = f"https://user:{password}@example.com/o/repo.git"
    repo.write("config/prompt/tools.jsonc", KIT)
    repo.write(".pi/settings.json", json.dumps({"packages": [url]}))
    subject = f'"{url}"' if len(url) <= 120 else f"{url[:60]}…{url[-60:]}"
    entry = {"path": ".pi/settings.json", "rule": "unresolved-tool", "subject": subject, "count": 1}
    repo.write("b.json", json.dumps({"kind": "agents-lsp-baseline", "version": 1, "findings": [entry]}))
    assert repo.run("check", "--baseline", "b.json").stdout.endswith("no new findings. Baseline: 1 known.\n")
    repo.run("check", "--write-baseline", "b.json")
    assert password[:6] not in repo.path("b.json").read_text()


@pytest.mark.filterwarnings("ignore:Client does not support documentation format")
async def test_no_request_shows_it(planted, start):
    editor = await start()
    editor.open("AGENTS.md")
    assert await editor.agrees_with_check()
    document, answers = editor.document("AGENTS.md"), []
    for line in range(len(REFS)):
        answers.append(await editor.hover_text("AGENTS.md", line, 2))
        at = types.Position(line, len(REFS[line]) + 2)
        found = await editor.request("textDocument/completion", types.CompletionParams(document, at))
        answers.append(found)
    for name in ("AGENTS.md", "docs/a.md", *SETTINGS):
        document, whole = editor.document(name), types.Range(types.Position(0, 0), types.Position(99, 0))
        for method, params in {
            "codeAction": types.CodeActionParams(document, whole, types.CodeActionContext([])),
            "inlayHint": types.InlayHintParams(document, whole),
            "codeLens": types.CodeLensParams(document),
            "documentLink": types.DocumentLinkParams(document),
        }.items():
            answers.append(await editor.request(f"textDocument/{method}", params))
    root = {"uri": editor.uri(".")}
    answers += [await editor.execute("agentsLsp.renderPrompt", {**root, "host": each}) for each in HOST_IDS]
    answers.append(await editor.execute("agentsLsp.compare", root))
    opened = await editor.execute("agentsLsp.openPrompt", {**root, "host": "pi"})
    answers.append(Path(path_of(opened)).read_text(encoding="utf-8"))
    editor.client.messages.clear()
    told = repr([answers, editor.diagnostics, editor.client.log_messages])
    assert "https://***@example.com" in told and MARK not in told


def test_each_secret_file_is_reported_and_withheld(planted):
    findings = [each for each in planted.findings() if each.rule == "secret-ref"]
    assert [name for name in SECRET_FILES if not any(f"`{name}`" in each.problem for each in findings)] == []
    assert len(findings) == len(SECRET_FILES)


def test_a_prompt_with_a_hidden_credential_is_not_exact(repo):
    repo.write("CLAUDE.md", f"Clone {URL}\n")
    prompt = json.loads(repo.run("render", "--format", "json").stdout)
    assert "Clone https://***@example.com/o/repo.git" in prompt["text"] and not prompt["exact"]
    assert any("credentials in CLAUDE.md" in note for note in prompt["notes"])


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize("rest", ['"hunter",}}', "hunter}}", '"hunter}}', '"a" "hunter"}}', '"a"}} "hunter"'])
def test_a_finding_in_settings_quotes_no_value(repo, name, rest):
    repo.write(f".claude/{name}", '{"env": {"ANY": ' + rest)
    shown = repo.run("check").stdout
    assert "invalid-settings" in shown and "hunter" not in shown


def test_a_shared_mcp_file_is_no_secret(repo):
    repo.check("--- AGENTS.md\n@./.mcp.json\n--- .mcp.json\n{}")


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        *(
            (name, True)
            for name in ("a.auto.tfvars.json", "secrets-prod.yml", ".secrets/db", "auth.json.bak")
        ),
        *((name, False) for name in (".npmrc.example", "prod.tfvars.example", "example.tfvars", ".envrc.md")),
        *((name, False) for name in (".secrets.baseline", "secret-scan.yml", "secrets.md", "secrets.py")),
        *((name, False) for name in ("secrets.example.yaml", "secrets.enc.yaml", "secrets.schema.json")),
        *((name, False) for name in (".github/workflows/secrets.yml", ".dev.vars.example", "variables.tf")),
    ],
)
def test_look_alikes(repo, name, secret):
    assert is_secret(str(repo.path(name)), str(repo.root)) is secret


@pytest.mark.parametrize(
    "text",
    [
        *("ssh://git@github.com/o/r", "git:git@github.com:o/r", "https://user@example.com/a.md"),
        *("postgres://postgres:postgres@db/x", "https://user:password@host", "https://x:${TOKEN}@host"),
        *("http://localhost:3000/@a/b", "https://a.com/?token=<token>&page=2", "npm:@scope/a1@1.0.0"),
        *("max_tokens=100000", "Send a Bearer token.", 'apiKey: "YOUR_KEY"', "sk-learn-is-a-library-of-2020"),
    ],
)
def test_harmless_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        *('{"env": {"A": "hunter"}}', '{"env": {"A": hunter}}', '{"env": {"A: "hunter"}}', '{"x": "hunter'),
        *("{'x': 'hunter'}", '{"packages": ["a", "env": {"A": "hunter"}}', '{} // "A": "hunter"', "hunter"),
        *(
            'x = """\nhunter = 1\n"""',
            'x = [\n["hunter"]\n]',
            '{"env": {"name": "hunter"}}',
            '{"A": "hunter":}',
        ),
    ],
)
def test_a_quoted_line_of_settings_holds_no_other_value(text):
    quoted = quotable_text("/r/.claude/settings.json", text)
    assert "hunter" not in quoted and len(quoted) == len(text)


def test_what_is_no_credential_stays_in_settings():
    text = '{"packages": ["npm:a"], "dependencies": {"jsonwebtoken": "^9"}, "model": "m", "env": {"A": "$A"}}'
    assert shown_text("/r/package.json", text) == text
    assert quotable_text("/r/package.json", text) == text.replace('"m"', '"*"')
