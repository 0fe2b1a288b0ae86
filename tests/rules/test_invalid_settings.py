import json

import pytest

from agents_lsp.syntax import jsonc

CLAUDE, GEMINI, CODEX = ".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"
LOCAL, PI = ".claude/settings.local.json", ".pi/settings.json"


def found(repo, name, text, hosts=()):
    repo.write(name, text)
    return [each for each in repo.findings(hosts) if each.rule == "invalid-settings"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        (CLAUDE, '{"claudeMdExcludes":[', "Claude Code disregards the whole file: this `[` is never closed"),
        (CLAUDE, '{"a": 1} // mine', "no comments"),
        (CLAUDE, '{"a": NaN}', "no JSON value"),
        (CLAUDE, "[]", "must hold an object"),
        (CLAUDE, "{}".encode("utf-16"), "UTF-16"),
        (CLAUDE, '{"claudeMdExcludes": "a.md"}', "`claudeMdExcludes` must be a list of strings"),
        (CLAUDE, '{"outputStyle": null}', "`outputStyle` must be a string"),
        (LOCAL, '{"permissions": {"allow": "x"}}', "`permissions.allow` must be a list"),
        (f"web/{CLAUDE}", "{", "never closed"),
        (PI, '{"packages": [],}', "Pi disregards"),
        (GEMINI, '{"context":', "Gemini CLI does not start"),
        (GEMINI, "", "must hold an object"),
        (GEMINI, "\ufeff{}", "byte order mark"),
        (GEMINI, '{"context": {"fileName": 3}}', "`context.fileName` must be"),
        (GEMINI, '{"contextFileName": "AGENTS.md"}', "Use `context.fileName`"),
        (CODEX, "a = 1\r\nb = \r\n", "not valid TOML"),
        (CODEX, 'project_doc_max_bytes = "64k"', "a whole number"),
        (CODEX, "[tui]\nproject_doc_max_bytes = 65536", "only at the top level"),
    ],
)
def test_a_fault_is_a_warning_even_with_no_instruction_file(repo, name, text, words):
    (finding,) = found(repo, name, text)
    assert (finding.path, finding.severity.value) == (str(repo.path(name)), "warning")
    assert words in finding.message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CLAUDE, '\ufeff{\r\n"unknown": 1, "env": {"A": 1}, "hooks": []}\r\n'),
        (CLAUDE, "\n"),
        (GEMINI, '// mine\n{"context": {"fileName": ["AGENTS.md"]}}'),
        (GEMINI, '{"contextFileName": "AGENTS.md", "context": {"fileName": "AGENTS.md"}}'),
        (GEMINI, '{"contextFileName": "GEMINI.md"}'),
        (CODEX, '\ufeffa = {\n  b = "\\e",\n}\n'),
        (CODEX, "[profiles.big]\nproject_doc_max_bytes = 65536"),
    ],
)
def test_what_the_agent_takes_is_no_fault(repo, name, text):
    assert found(repo, name, text) == []


def test_other_hosts_and_git_ignored_files_are_left_alone(repo):
    assert found(repo, GEMINI, "{", hosts=["claude"]) == []
    repo.write(".gitignore", ".gemini\n*.local.json\n")
    assert found(repo, LOCAL, "{") == []


def test_a_bundle_has_its_own_rule(repo):
    repo.write("config/prompt/tools.jsonc", "{}")
    assert found(repo, PI, "{") == []


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (CLAUDE, '{"a": [1, ",]",],\r\n}', '{"a": [1, ",]"]\r\n}'),
        (GEMINI, '{"a": 1, // why\n}', '{"a": 1 // why\n}'),
        (GEMINI, '{"contextFileName": ["A.md"]}', '{"context": { "fileName": ["A.md"] }}'),
        (GEMINI, '{"context": {"contextFileName": "A.md"}}', '{"context": {"fileName": "A.md"}}'),
        (
            GEMINI,
            '{\n  "contextFileName": "A.md",\n  "context": {\n    "a": 1\n  }\n}\n',
            '{\n  "context": {\n    "a": 1,\n    "fileName": "A.md"\n  }\n}\n',
        ),
        (CODEX, 'experimental_instructions_file = "a.md"', 'model_instructions_file = "a.md"'),
    ],
)
def test_a_plain_slip_is_fixed(repo, name, before, after):
    repo.write(".codex/a.md", "Be brief.")
    (finding,) = found(repo, name, before)
    assert repo.fixed(finding.safe_fix) == after
    assert found(repo, name, after) == []


def test_several_old_keys_end_in_one_object(repo):
    path = repo.write(GEMINI, '{"contextFileName": "A.md", // why\n"memoryImportFormat": "flat"}')
    repo.run("check", "--fix")
    text = path.read_text()
    assert jsonc.plain(jsonc.parse(text).root) == {"context": {"fileName": "A.md", "importFormat": "flat"}}
    assert "// why" in text and repo.findings() == []


def test_comments_are_removed_only_on_request(repo):
    (finding,) = found(repo, CLAUDE, '{"a": 1, /* why */}')
    assert finding.safe_fix is None
    assert json.loads(repo.fixed(finding.fixes[0])) == {"a": 1}


def test_a_fix_never_loses_local_settings(repo):
    path = repo.write(LOCAL, '{"env": {"A": "b"},}')
    repo.run("check", "--fix")
    assert '"env": {"A": "b"}' in path.read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CLAUDE, '{"env": {"KEY": tok123}}'),
        (CLAUDE, "{tok123: 1}"),
        (CLAUDE, '{} "tok123"'),
        (CLAUDE, '{"env": "tok123"}'),
        (GEMINI, '{"key": "tok123'),
        (CODEX, "[tok123]\n[tok123]"),
        (CODEX, "a = {tok123 = 1, tok123 = 2}"),
    ],
)
def test_no_value_is_quoted_or_marked(repo, name, text):
    (finding,) = found(repo, name, text)
    assert "tok123" not in finding.message + text[slice(*finding.span)]


def test_a_file_can_be_checked_alone(repo):
    repo.write(GEMINI, "{")
    assert "invalid-settings" in repo.run("check", GEMINI).stdout
