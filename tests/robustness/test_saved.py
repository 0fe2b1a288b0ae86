"""Our files as editors, Windows and word processors save them."""

import json

import pytest

from systems import needs_linux

CONFIG = ".agents-lsp.toml"
PROJECT = {
    "AGENTS.md": "# Café\n\n```\n@code.md\n```\n\n"
    "<!-- agents-lsp: ignore missing-ref -->\n@a.md\n\n@é.md @b.md\n",
    "CLAUDE.md": "---\nnote: x @head.md\n---\n@é.md\n\n<!-- @hidden.md -->\n\n- @c.md\n",
    "é.md": "Text.\n",
    CONFIG: '# Café\nhosts = ["pi", "claude"]\n\n[pi]\nrefs = "all"\n\n[rules]\nmissing-ref = "warning"\n',
    "package.json": '{"pi": {"extensions": ["./web.ts"]},\n"dependencies": {"web": "1"}}\n',
    "web.ts": 'import web from "web";\nexport default function (pi) { web(pi); }\n',
    ".agents-lsp.tools.json": '{"version": 1,\n'
    '"packages": [{"name": "web", "version": "1.0.0", "tools": ["go"]}]}',
    "config/prompt/tools.jsonc": '// Café\n{\n  "read": { "inherit": true }, // Café\n}\n',
    "config/prompt/routing.jsonc": '{ // Café\n  "rules": [{ "text": "Café", "tols": [] }]\n}\n',
    "config/prompt/sections.jsonc": '{ // Café\n  "ordr": []\n}\n',
}
SAVES = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "no last line end": str.rstrip,
    "trailing blanks": lambda text: text.replace("\n", " \t\n") + "\n\n",
}


def places(repo, save=str):
    for name, text in PROJECT.items():
        repo.write(name, save(text))
    findings, snap = repo.findings(), repo.snapshot()
    return [
        (each.path, snap.lines(each.path).position(each.span.start), each.rule, each.severity)
        for each in findings
    ]


@pytest.mark.parametrize("save", SAVES)
def test_the_findings_do_not_depend_on_how_files_were_saved(repo, save):
    expected = places(repo)
    assert {"missing-ref", "unknown-key", "unregistered-tool"} <= {rule for _, _, rule, _ in expected}
    assert places(repo, SAVES[save]) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_baseline_that_powershell_saved_again(repo, encoding):
    repo.write("AGENTS.md", "@é.md\n")
    repo.run("check", "--write-baseline=known.json")
    text = repo.path("known.json").read_text("utf-8")
    repo.write("known.json", text.replace("\n", "\r\n").encode(encoding))
    done = repo.run("check", "--baseline=known.json")
    assert done.returncode == 0 and "1 known" in done.stdout


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ('exclude = ["docs\\notes"]', "backslash"),
        ("exclude = [“docs”]", "straight quotes"),
        ('exclude\xa0= ["docs"]', "U+00A0"),
        ('exclude =\xa0["docs"]', "U+00A0"),
        ("# Café".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_config_that_would_be_misread_is_refused_with_the_cause(repo, saved, cause):
    repo.write(CONFIG, saved)
    done = repo.run("check")
    assert done.returncode == 2 and cause in done.stderr


@needs_linux
def test_names_are_utf_8_in_any_locale(repo):
    repo.lay_out("--- AGENTS.md\n@café.md @thé.md\n--- café.md\nText.\n")
    done = repo.run("check", "--format=json", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    [finding] = json.loads(done.stdout)["findings"]
    assert "thé.md" in finding["message"]
