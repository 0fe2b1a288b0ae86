import json
import shutil

import pytest

from agents_lsp.cli import baseline
from agents_lsp.cli.results import collect
from agents_lsp.cli.targets import Target
from agents_lsp.rules.engine import Failure

FAULTS = "--- AGENTS.md\nSee @docs/v1.md\n--- sub/AGENTS.md\nSee @docs/规则.md\n--- .git/\n"
# Written by the first release. It must stay readable.
VERSION_1 = """\
{
  "kind": "agents-lsp-baseline",
  "version": 1,
  "findings": [
    {"path": "AGENTS.md", "rule": "missing-ref", "subject": "@docs/v1.md", "count": 1},
    {"path": "sub/AGENTS.md", "rule": "missing-ref", "subject": "@docs/规则.md", "count": 1}
  ]
}
"""


@pytest.fixture
def known(repo):
    repo.lay_out(FAULTS).write("known.json", VERSION_1)
    return repo


def report(repo, *arguments, file="known.json", cwd="."):
    done = repo.run("check", *arguments, "--baseline", file, "--format", "json", cwd=cwd)
    parsed = json.loads(done.stdout)
    new = [(each["path"], each["line"]) for each in parsed["findings"]]
    assert done.returncode == bool(new)
    return new, parsed["summary"]["known"], parsed["summary"]["unneeded"]


@pytest.mark.parametrize(("cwd", "path"), [(".", "."), ("sub", ".."), ("..", "project")])
def test_the_same_file_is_written_from_any_folder(repo, cwd, path):
    file = repo.lay_out(FAULTS).path("known.json")
    assert repo.run("check", path, "--write-baseline", file, cwd=cwd).returncode == 0
    assert file.read_bytes() == VERSION_1.encode()
    assert report(repo, path, file=file, cwd=cwd) == ([], 2, 0)


def test_moved_lines_stay_known_and_a_second_copy_is_new(known):
    known.write("AGENTS.md", "\ufeff# Top\r\n\r\nNow read @docs/v1.md\r\nand @docs/v1.md\r\n")
    assert report(known) == ([("AGENTS.md", 4)], 2, 0)


def test_another_fault_does_not_take_a_mended_one_s_place(known):
    known.write("AGENTS.md", "See @docs/v2.md\n")
    assert report(known) == ([("AGENTS.md", 1)], 1, 1)
    text = known.run("check", "--baseline", "known.json").stdout
    assert "1 error. Baseline: 1 known, 1 no longer needed" in text


def test_sizes_and_line_references_may_drift(repo):
    repo.lay_out(FAULTS).write("a.md", "word " * 2000)
    repo.write(".agents-lsp.toml", 'hosts = ["pi"]\npi = { refs = "all" }\nbudget = { max_tokens = 1000 }\n')
    repo.write("AGENTS.md", "@a.md\n@./a.md\n")
    repo.run("check", "--write-baseline", "known.json")
    rules = {each["rule"] for each in json.loads(repo.path("known.json").read_bytes())["findings"]}
    assert {"over-budget", "duplicate-ref"} <= rules
    repo.write("AGENTS.md", "# More words\n\n@a.md\n@./a.md\n")
    repo.write("a.md", "word " * 3000)
    assert report(repo)[::2] == ([], 0)


def test_a_path_leaves_other_entries_alone(known):
    assert report(known, file="../known.json", cwd="sub") == ([], 1, 0)
    known.write("sub/AGENTS.md", "Mended.\n")
    known.write("AGENTS.md", "Mended.\n")
    known.run("check", "sub", "--write-baseline", "known.json")
    entries = json.loads(known.path("known.json").read_bytes())["findings"]
    assert [each["path"] for each in entries] == ["AGENTS.md"]


def test_a_baseline_outside_serves_another_checkout(repo):
    repo.lay_out(FAULTS).run("check", "--write-baseline", "../known.json")
    shutil.copytree(repo.root, repo.root.parent / "copy")
    assert report(repo, file="../known.json", cwd="../copy") == ([], 2, 0)


@pytest.mark.parametrize("change", ["submodule", "no git"])
def test_a_run_in_an_inner_project_finds_its_entries(known, change):
    if change == "submodule":
        known.lay_out("--- sub/.git/\n")
    else:
        known.path(".git").rmdir()
    assert report(known) == ([], 1 if change == "submodule" else 2, 0)
    known.run("check", "--write-baseline", "known.json")
    assert report(known, file="../known.json", cwd="sub") == ([], 1, 0)


@pytest.mark.parametrize(
    "data",
    [
        ("\ufeff" + VERSION_1.replace("\n", "\r\n")).encode(),
        VERSION_1.encode("utf-16"),
        VERSION_1.replace("}\n  ]", '}, // accepted\n  ], "later": true').encode(),
    ],
    ids=["bom-crlf", "utf-16", "edited"],
)
def test_other_spellings_read_the_same(known, data):
    known.write("known.json", data)
    assert report(known) == ([], 2, 0)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"# Notes\n", "not valid JSON (line 1)"),
        (b"\x80\x81\x82\x83", "not UTF-8"),
        (b'{"version": 1, "findings": []}', "not a file that `--write-baseline` wrote"),
        (VERSION_1.replace('"version": 1', '"version": 2').encode(), "newer agents-lsp"),
        (VERSION_1.replace('"version": 1', '"version": true').encode(), "`version`"),
        (VERSION_1.replace('"count": 1', '"count": -1').encode(), "entry on line 5"),
    ],
    ids=["text", "binary", "report", "newer", "version", "count"],
)
@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_what_is_no_baseline_is_refused_and_kept(known, option, data, cause):
    file = known.write("known.json", data)
    done = known.run("check", option, "known.json")
    assert (done.returncode, done.stdout, file.read_bytes()) == (2, "", data)
    assert "known.json" in done.stderr and cause in done.stderr


@pytest.mark.parametrize(
    ("option", "path", "cause"),
    [
        ("--baseline", "gone.json", "no such baseline"),
        ("--baseline", "sub", "cannot be read"),
        ("--write-baseline", "gone/known.json", "could not be written"),
    ],
)
def test_a_bad_path_is_named(known, option, path, cause):
    done = known.run("check", option, path)
    assert done.returncode == 2 and path in done.stderr and cause in done.stderr


def test_an_incomplete_check_writes_nothing(known):
    targets = [Target(known.snapshot(), [str(known.root)])]
    results = collect(targets)._replace(found=[], failures=[Failure(str(known.root), "Broken.")])
    baseline.accept_all(str(known.path("known.json")), targets, results)
    assert known.path("known.json").read_bytes() == VERSION_1.encode()
