"""Files that users committed under an earlier release must keep their meaning.

Each folder here is one release. project.txt is a project in the format of repository.py, with a config that
uses every key and a full prompt folder. That release wrote the other files, with no Pi on the PATH:

    tool-record.json    check --live --record (against hosts/fake_live_pi.py)
    baseline.json       check --write-baseline
    check.json          check --format json
    render.txt          render --host pi
    render-auditor.txt  render --host pi --agent auditor

Do not write them again with a later version. Add a folder for it.
"""

import json
import re
from pathlib import Path

import pytest

RELEASES = sorted(project.parent for project in Path(__file__).parent.glob("*/project.txt"))
# Messages are left out, since their wording may improve.
FINDING_KEYS = ("rule", "severity", "path", "line", "column", "end_line", "end_column", "hosts", "fixable")
# What is reported since, as info: the project's two files differ, and each agent reads one of them.
ADDED = [("AGENTS.md", "shadowed-file", "info"), ("CLAUDE.md", "shadowed-file", "info")]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, repo):
    repo.lay_out(read(request.param / "project.txt"))
    repo.write(".agents-lsp.tools.json", read(request.param / "tool-record.json"))
    return request.param


def read(path):
    return path.read_text(encoding="utf-8")


def run_json(repo, *arguments, code=0):
    done = repo.run(*arguments, "--format", "json")
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def findings(report):
    return [{key: finding[key] for key in FINDING_KEYS} for finding in report["findings"]]


def is_added(finding):
    return (finding["path"], finding["rule"], finding["severity"]) in ADDED


def test_the_config_record_and_prompt_folder_give_the_same_findings(repo, release):
    then, now = json.loads(read(release / "check.json")), run_json(repo, "check", code=1)
    assert [each for each in findings(now) if not is_added(each)] == findings(then)
    assert now["summary"].items() >= then["summary"].items()


def test_each_entry_of_the_baseline_still_matches(repo, release):
    report = run_json(repo, "check", "--strict", "--baseline", str(release / "baseline.json"))
    accepted = sum(entry["count"] for entry in json.loads(read(release / "baseline.json"))["findings"])
    assert [(each["path"], each["rule"], each["severity"]) for each in report["findings"]] == ADDED
    assert (report["summary"]["known"], report["summary"]["unneeded"]) == (accepted, 0)


def test_writing_the_baseline_again_keeps_each_line(repo, release):
    baseline = repo.write("known.json", read(release / "baseline.json"))
    assert repo.run("check", "--write-baseline", "known.json").returncode == 0
    lines = read(baseline).splitlines(keepends=True)
    kept = [
        line for line in lines if not any(f'"{path}", "rule": "{rule}"' in line for path, rule, _ in ADDED)
    ]
    assert "".join(kept) == read(release / "baseline.json")


@pytest.mark.parametrize(
    ("name", "flags"), [("render.txt", ()), ("render-auditor.txt", ("--agent", "auditor"))]
)
def test_the_prompt_is_the_same(repo, release, name, flags):
    done = repo.run("render", "--host", "pi", *flags)
    # Pi writes a file's path as the system does, and the working folder with `/`.
    expected = re.sub(r'\{ROOT\}/([^"]*)', lambda path: str(repo.path(path[1])), read(release / name))
    assert done.stdout == expected.replace("{ROOT}", repo.root.as_posix())


def test_the_budget_and_a_tool_description_still_apply(repo, release):
    prompt = run_json(repo, "render", "--host", "pi")
    assert prompt["budget"].items() >= {"context_window": 50_000, "reserve": 1000, "max_tokens": 510}.items()
    assert "Ships the current build." in json.dumps(prompt["tools"])


def test_the_share_of_the_map_applies_in_a_small_window(repo, release):
    prompt = run_json(repo, "render", "--host", "pi", "--context-window", "20000")
    assert [message["budget"] for message in prompt["messages"]] == [2000]
