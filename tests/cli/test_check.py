import json
import os
import sys

import pytest

from systems import needs_posix

BROKEN = "--- AGENTS.md\n# Notes\n\n😀 见 @docs/Style.md now\n--- docs/style.md\n"


def findings(done):
    return [(each["path"], each["rule"]) for each in json.loads(done.stdout)["findings"]]


def test_text_has_the_line_a_caret_help_and_a_summary(repo):
    done = repo.lay_out(BROKEN).run("check")
    assert done.returncode == 1
    assert done.stdout == (
        "AGENTS.md:3:5: error[missing-ref]: `docs/Style.md` does not exist, "
        "so the model gets nothing for this ref.\n"
        " 3 | 😀 见 @docs/Style.md now\n"
        "   |       ^^^^^^^^^^^^^^\n"
        "   = help: Letter case counts on Linux: write `@docs/style.md`.\n\n"
        "Checked 1 file: 1 error.\n"
    )


def test_json_counts_code_points_from_the_working_folder(repo):
    repo.lay_out(BROKEN).git("init")
    report = json.loads(repo.run("check", "..", "--format", "json", cwd="docs").stdout)
    assert report["version"] == 1
    assert "does not exist" in report["findings"][0].pop("message")
    place = {"path": "../AGENTS.md", "line": 3, "column": 5, "end_line": 3, "end_column": 19}
    assert report["findings"] == [
        {"rule": "missing-ref", "severity": "error", **place, "hosts": [], "fixable": True}
    ]


@needs_posix
@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(repo, env, coloured):
    import subprocess

    reader, writer = os.openpty()
    env = {**repo.lay_out(BROKEN).environ(), "TERM": "xterm", **env}
    subprocess.run([sys.executable, "-m", "agents_lsp", "check"], cwd=repo.root, env=env, stdout=writer)
    assert (b"\x1b[1;31m" in os.read(reader, 4096)) is coloured
    os.close(reader)
    os.close(writer)


def test_warnings_fail_only_with_strict(repo):
    repo.lay_out("--- AGENTS.md\n```\ncode\n")
    assert [repo.run("check", *flags).returncode for flags in ([], ["--strict"])] == [0, 1]


@pytest.mark.parametrize("with_git", [True, False])
def test_paths_filter_findings_and_do_not_change_them(repo, with_git):
    repo.lay_out("--- AGENTS.md\n@gone.md\n--- a/AGENTS.md\n@../b/gone.md\n--- ab/AGENTS.md\n@gone.md\n")
    if with_git:
        repo.git("init")
    for path in ("a", "a/AGENTS.md"):
        assert findings(repo.run("check", path, "--format", "json")) == [("a/AGENTS.md", "missing-ref")]


def test_a_plain_folder_of_clones_stands_for_each(repo):
    repo.lay_out("--- one/AGENTS.md\n@gone.md\n@../two/a.md\n--- two/a.md\n").git("init", "one")
    assert [rule for _, rule in findings(repo.run("check", "--format", "json"))] == [
        "missing-ref",
        "unportable-ref",
    ]


def test_a_home_file_is_checked_alone_against_the_real_disk(repo):
    repo.lay_out("""
        --- ~/.pi/agent/AGENTS.md
        @~/style.md @~/gone.md
        --- ~/style.md
        --- ~/.pi/agent/git/x/AGENTS.md
        @gone.md
    """)
    done = repo.run("check", str(repo.path("~/.pi/agent/AGENTS.md")), "--format", "json", cwd="~/")
    assert findings(done) == [(".pi/agent/AGENTS.md", "missing-ref")]


def test_a_named_file_that_is_passed_over_is_said_to_be(repo):
    assert (
        "README.md: This file was not checked"
        in repo.lay_out("--- README.md\n@gone.md\n").run("check", "README.md").stderr
    )


@pytest.mark.parametrize("command", ["check", "render"])
def test_a_bad_config_is_named_with_its_line(repo, command):
    done = repo.lay_out("--- .agents-lsp.toml\n\nhost = []\n").run(command)
    assert (done.returncode, done.stdout) == (2, "")
    assert ".agents-lsp.toml:2:" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "nowhere"], "nowhere: no such file"),
        (["render", "nowhere"], "nowhere: no such file"),
        (["check", "--host", "acme"], "acme"),
        (["rules", "mising-ref"], "Did you mean `missing-ref`?"),
        ([], "COMMAND"),
    ],
)
def test_wrong_calls(repo, arguments, words):
    done = repo.run(*arguments)
    assert done.returncode == 2
    assert words in done.stderr


def test_escape_sequences_stay_text(repo):
    repo.write("AGENTS.md", "\x1b[2J @\x1b]0;x\x07.md @./\x9b.md\n")
    output = repo.run("check").stdout
    assert "\\x1b[2J" in output
    assert not {"\x1b", "\x07", "\x9b"} & set(output)


def test_check_imports_nothing_heavy(repo):
    done = repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n").run("check", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "agents_lsp.rules.report" in done.stderr
    for module in ("pygls", "lsprotocol", "tree_sitter", "watchfiles", "rapidfuzz"):
        assert module not in done.stderr


def test_rules_lists_and_explains(repo):
    assert "secret-ref" in repo.run("rules").stdout
    assert "## Why it matters" in repo.run("rules", "secret-ref").stdout
