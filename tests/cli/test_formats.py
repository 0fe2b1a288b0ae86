import io
import json
import os
import re
import shutil
import sys
from urllib.parse import unquote, unquote_to_bytes

import pytest

from agents_lsp.cli import formats, sarif
from agents_lsp.cli.results import collect
from agents_lsp.cli.targets import Target
from agents_lsp.rules.engine import Failure
from repository import PI_EXPANDS
from systems import needs_odd_names

ODD_NAMES = [
    "100%0A, a::b",
    "::error::x",
    " ::stop-commands::x",
    "a\n::error::x\r",
    "##[error]x",
    "```",
    "\x1b[31m\x9b",
    os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "café",
]
ODD_TEXT = (
    b"::error::x ##[group] ``` %0A \x1b[2J ##[a](gone.md) [b](<docs/a%25,::##[b].md>) @docs/gone.md \xff\n"
)


def sarif_run(repo, *arguments, cwd="."):
    (run,) = json.loads(repo.run("check", *arguments, "--format", "sarif", cwd=cwd).stdout)["runs"]
    return run


def fingerprints(run):
    return [each["partialFingerprints"]["agentsLsp/v1"] for each in run["results"]]


def test_sarif_has_help_a_range_and_a_fix(repo):
    repo.lay_out("--- .git/\n--- docs/style.md\n").write("AGENTS.md", "\ufeff😀 @docs/Style.md\r\n")
    run = sarif_run(repo, "..", cwd="docs")
    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "missing-ref" and "## " in rule["help"]["markdown"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert run["originalUriBaseIds"]["%SRCROOT%"]["uri"] == repo.root.as_uri() + "/"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "AGENTS.md", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 1, "startColumn": 3, "endLine": 1, "endColumn": 17},
    }
    (edit,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    line, region = "😀 @docs/Style.md", edit["deletedRegion"]
    fixed = (
        line[: region["startColumn"] - 1] + edit["insertedContent"]["text"] + line[region["endColumn"] - 1 :]
    )
    assert fixed == "😀 @docs/style.md"


def test_sarif_messages_hold_no_link_or_placeholder(repo):
    repo.lay_out(PI_EXPANDS, "--- docs/a[b](1){0}.md\n--- AGENTS.md\n@./docs/ @docs/a[b](1){0}.md\n")
    assert r"docs/a\[b\](1){{0}}.md" in sarif_run(repo)["results"][0]["message"]["text"]


def test_fingerprints_are_distinct_and_stable(repo):
    repo.lay_out(PI_EXPANDS, "--- .git/\n--- docs/a.md\n")
    text = "@docs/a.md\n@./docs/a.md\n@docs/gone.md\n@docs/gone.md\n"
    repo.write("AGENTS.md", text)
    before = sarif_run(repo)
    assert len(set(fingerprints(before))) == 3
    assert before["results"][0]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 1
    repo.write("AGENTS.md", f"# Top\n\n{text}".replace("\n", "\r\n"))
    shutil.copytree(repo.root, repo.root.parent / "copy")
    assert fingerprints(sarif_run(repo, "..", cwd="../copy/docs")) == fingerprints(before)


def test_a_baseline_does_not_renumber_fingerprints(repo):
    repo.write("AGENTS.md", "@docs/gone.md\n")
    repo.run("check", "--write-baseline", "known.json")
    repo.write("AGENTS.md", "@docs/gone.md\n@docs/gone.md\n")
    assert fingerprints(sarif_run(repo, "--baseline", "known.json")) == fingerprints(sarif_run(repo))[1:]


def test_failures_show_in_both_formats(repo):
    results = collect([Target(repo.snapshot(), [str(repo.root)])])
    results = results._replace(failures=[Failure(str(repo.path("a b")), "Broken.")])
    sarif.write(results, stream := io.StringIO())
    (invocation,) = json.loads(stream.getvalue())["runs"][0]["invocations"]
    assert invocation["executionSuccessful"] is False
    assert invocation["toolExecutionNotifications"][0]["message"] == {"text": "Broken."}
    formats.write_github(results, stream := io.StringIO())
    assert stream.getvalue() == "::error title=agents-lsp::a b: Broken.\n"


@pytest.mark.parametrize(("workspace", "prefix"), [(None, ""), (".", ""), ("..", ""), ("~/", "")])
def test_annotations_resolve_from_a_subfolder(repo, workspace, prefix):
    repo.lay_out("--- .git/\n--- sub/AGENTS.md\nSee @docs/gone.md\n")
    env = {"GITHUB_WORKSPACE": str(repo.path(workspace)) if workspace else ""}
    done = repo.run("check", "--format", "github", cwd="sub", env=env)
    assert done.returncode == 1
    assert done.stdout.startswith(
        f"::error file={prefix}sub/AGENTS.md,line=1,endLine=1,col=5,endColumn=18,"
        f"title=agents-lsp (missing-ref)::{prefix}sub/AGENTS.md:1:5: missing-ref: `docs/gone.md` does not"
    )


@pytest.mark.parametrize("top", [".git/", "README.md"])
def test_annotations_in_a_submodule_or_without_git_start_at_the_workspace(repo, top):
    repo.lay_out(f"--- {top}\n--- sub/AGENTS.md\nSee @docs/gone.md\n", "--- sub/.git/" * (top == ".git/"))
    done = repo.run("check", "--format", "github", cwd="sub", env={"GITHUB_WORKSPACE": str(repo.root)})
    assert done.stdout.startswith("::error file=sub/AGENTS.md,")


@pytest.fixture
def odd(repo):
    repo.lay_out(PI_EXPANDS, "--- .git/\n")
    for name in ODD_NAMES:
        repo.write(f"{name}/AGENTS.md", ODD_TEXT)
    return repo


def assert_no_controls(output):
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)


def assert_no_commands(output):
    assert_no_controls(output)
    assert not re.search(r"^\s*::|##\[", output, re.M)


@needs_odd_names
def test_odd_text_stays_text(odd):
    done = odd.run("check")
    assert done.stdout.count("error[missing-ref]") == len(ODD_NAMES)
    assert_no_commands(done.stdout + done.stderr)
    assert_no_commands(odd.run("check", "##[error]gone\n::error::").stderr)


def test_the_caret_follows_an_escaped_command(repo):
    repo.write("AGENTS.md", "a ##[x] @docs/gone.md\n")
    _, source, carets, *_ = repo.run("check").stdout.split("\n")
    assert source.index("@") == carets.index("^")


@needs_odd_names
def test_odd_names_survive_json_and_sarif(odd):
    wanted = {f"{name}/AGENTS.md" for name in ODD_NAMES}
    output = odd.run("check", "--format", "json").stdout
    assert_no_controls(output)
    assert {each["path"] for each in json.loads(output)["findings"]} == wanted
    results = sarif_run(odd)["results"]
    uris = {each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results}
    assert all(re.fullmatch(r"[\w%./~-]+", uri, re.A) for uri in uris)
    assert {os.fsdecode(unquote_to_bytes(uri)) for uri in uris} == wanted
    assert_no_controls("".join(each["message"]["text"] for each in results))


@needs_odd_names
def test_odd_names_survive_a_baseline(odd):
    assert odd.run("check", "--write-baseline", "known.json").returncode == 0
    assert_no_controls(odd.path("known.json").read_bytes().decode())
    assert "no new findings" in odd.run("check", "--baseline", "known.json").stdout


@needs_odd_names
def test_each_finding_is_one_annotation(odd):
    output = odd.run("check", "--format", "github").stdout
    assert_no_controls(output)
    shape = r"::(?:error|warning|notice) file=([^:,]+)(?:,\w+=[^:,]+){3,5}::(.+)"
    commands = [re.fullmatch(shape, line) for line in output.splitlines()]
    assert all(commands) and len(commands) == len(sarif_run(odd)["results"])
    assert {unquote(each[1]) for each in commands} >= {f"{name}/AGENTS.md" for name in ODD_NAMES[:6]}
    assert any(each[2].startswith("100%250A, a::b/AGENTS.md:1:") for each in commands)


@needs_odd_names
def test_odd_names_stay_text_in_an_outline(repo):
    repo.lay_out(PI_EXPANDS, "--- .git/\n--- AGENTS.md\n@./docs/ @./##[error]gone.md\n")
    for name in ODD_NAMES:
        repo.write(f"docs/{name}.md", "Text.\n")
    done = repo.run("render", "--format", "outline", "--repo-only")
    assert r"docs/##\x5berror]x.md" in done.stdout and r"docs/a\n::error::x\r.md" in done.stdout
    assert_no_commands(done.stdout + done.stderr)
