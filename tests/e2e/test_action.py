"""The scripts of action.yml, run in bash as a GitHub runner would, and the recipes of docs/ci.md."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml_rs

from repository import PI_EXPANDS

CHECKOUT = Path(__file__).resolve().parents[2]
ACTION = yaml_rs.loads((CHECKOUT / "action.yml").read_text())
SCRIPTS = {step["id"]: step for step in ACTION["runs"]["steps"] if "run" in step}
PAGE = (CHECKOUT / "docs" / "ci.md").read_text()
RECIPES = dict(re.findall(r"^```yaml\n# (\S+)\n(.*?)^```", PAGE, re.M | re.S))
WORKFLOWS = {name: text for name, text in RECIPES.items() if name.startswith(".github/")}


def program(name):
    return shutil.which(name) or pytest.fail(f"`{name}` is not on the PATH; `make e2e` installs it.")


def run_step(name, context, workspace, temp, environ):
    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], text)

    step, output, summary = SCRIPTS[name], temp / "output", temp / "summary"
    output.write_text("")
    summary.write_text("")
    runner = {"GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary, "GITHUB_ACTION_PATH": CHECKOUT}
    done = subprocess.run(
        [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=workspace / expand(step.get("working-directory", ".")),
        env={**environ, **runner, "RUNNER_TEMP": temp} | {k: expand(v) for k, v in step["env"].items()},
        capture_output=True,
        text=True,
        timeout=300,
    )
    done.outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
    done.summary = summary.read_text()
    return done


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    workspace, temp = tmp_path_factory.mktemp("workspace"), tmp_path_factory.mktemp("runner temp")
    for module in ("venv.py", "pip.py"):
        (workspace / module).write_text("raise SystemExit('the checkout was run')")
    context = {"steps.python.outputs.python-path": sys.executable}
    done = run_step("install", context, workspace, temp, os.environ)
    assert done.returncode == 0, done.stderr
    return done.outputs["program"]


@pytest.fixture
def step(repo, installed, tmp_path):
    def step(name, diff_file="", **given):
        inputs = {key: each["default"] for key, each in ACTION["inputs"].items()}
        inputs |= {key.replace("_", "-"): value for key, value in given.items()}
        context = {f"inputs.{key}": value for key, value in inputs.items()}
        context["steps.install.outputs.program"] = installed
        context["steps.diff.outputs.diff-file"] = diff_file
        return run_step(name, context, repo.root, tmp_path, repo.environ())

    return step


@pytest.fixture
def base(repo):
    """A commit, after which only a referenced file changed."""
    repo.lay_out("--- AGENTS.md\nRead @guide.md first.\n--- guide.md\nUse tabs.\n")
    repo.git("init")
    repo.git("add", ".")
    repo.git("commit", "--message=Start")
    repo.write("guide.md", "Use spaces.\n")
    return repo.git("rev-parse", "HEAD").strip()


def test_an_error_is_annotated_and_written_as_sarif(repo, step):
    repo.write("code/AGENTS.md", "Read @docs/gone.md first.\n")
    done = step("check", sarif_file="out dir/a.sarif", working_directory="code", hosts="pi, claude")
    assert done.returncode == 1 and "::error file=AGENTS.md," in done.stdout, done.stderr
    assert done.outputs == {"sarif-file": str(repo.path("code/out dir/a.sarif"))}
    (run,) = json.loads(Path(done.outputs["sarif-file"]).read_text())["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["missing-ref"]


@pytest.mark.parametrize(("strict", "status"), [("false", 0), ("true", 1), ("yes", 2)])
def test_strict(repo, step, strict, status):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\nSee @guide.md.\n--- guide.md\nThe guide.\n")
    assert step("check", strict=strict).returncode == status


def test_a_baseline_lets_old_findings_pass(repo, step):
    repo.write("AGENTS.md", "Read @docs/gone.md first.\n")
    repo.run("check", "--write-baseline", "old findings.json")
    done = step("check", baseline="old findings.json")
    assert done.returncode == 0 and "::error" not in done.stdout, done.stderr


def test_a_failure_leaves_no_sarif_to_upload(repo, step):
    repo.write(".agents-lsp.toml", "hosts = 1\n")
    done = step("check", sarif_file="a.sarif")
    assert (done.returncode, done.outputs) == (2, {})


def test_paths_are_taken_as_written(repo, step):
    named = ["two words", "$(echo x)", "--fix", "o*"]
    for folder in [*named, "other"]:
        repo.write(f"{folder}/AGENTS.md", "Read @docs/gone.md first.\n")
    repo.git("init")
    done = step("check", paths="\r\n".join(named) + "\n\n")
    assert sorted(re.findall(r"^::error file=(.*?)/AGENTS.md", done.stdout, re.M)) == sorted(named)


def test_the_diff_goes_into_the_summary(step, base):
    done = step("diff", diff_base=base, hosts="pi claude")
    assert done.returncode == 0 and "+Use spaces." in done.summary, done.stderr
    assert Path(done.outputs["diff-file"]).read_text() == done.summary


def test_the_diff_can_cover_all_hosts(repo, step, base):
    repo.write(".claude/rules/a.md", "---\npaths: src/**\n---\nA scoped rule.\n")
    assert "+A scoped rule." not in step("diff", diff_base=base, hosts="pi claude").summary
    assert "+A scoped rule." in step("diff", diff_base=base, hosts="pi claude", all_hosts="true").summary
    assert step("diff", diff_base=base, all_hosts="yes").returncode == 2


def test_the_comparison_joins_the_summary_and_the_comment(repo, step, base):
    repo.write("CLAUDE.md", "Only for one agent.\n")
    comment = step("diff", diff_base=base).outputs["diff-file"]
    done = step("compare", diff_file=comment, compare="true", hosts="claude, codex")
    assert done.returncode == 0 and "Codex gets none of `CLAUDE.md`" in done.summary, done.stderr
    assert Path(done.outputs["compare-file"]).read_text() == done.summary
    assert Path(comment).read_text().startswith("### Changes") and done.summary in Path(comment).read_text()
    assert step("compare").outputs == {} and step("compare", compare="yes").returncode == 2


def test_since_warns_of_what_the_change_left_behind(step, repo, base):
    repo.write("AGENTS.md", "See `src/a.ts`.\n")
    repo.write("src/a.ts", "a\n")
    repo.git("add", "-A")
    repo.git("commit", "-m", "name a file")
    repo.git("rm", "src/a.ts")
    assert "stale-path" in step("check", since="HEAD").stdout
    assert "stale-path" not in step("check").stdout


def test_an_unknown_revision_fails_the_diff(step, base):
    done = step("diff", diff_base="absent")
    assert (done.returncode, done.outputs, done.summary) == (2, {}, "") and "absent" in done.stderr


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_holds_no_expression_and_passes_shellcheck(name):
    script = SCRIPTS[name]["run"]
    assert "${{" not in script
    subprocess.run([program("shellcheck"), "--shell=bash", "-"], input=script, text=True, check=True)


def test_each_input_is_documented():
    assert re.findall(r"^\| `([a-z-]+)` \|", PAGE, re.M) == list(ACTION["inputs"])


def lint(repo, workflows):
    """Only for a local action does actionlint know the inputs and outputs."""
    repo.git("init")
    repo.write("action/action.yml", (CHECKOUT / "action.yml").read_text())
    for name, text in workflows.items():
        assert "YOUR-ORG/agents-lsp@REVISION" in text
        repo.write(name, text.replace("YOUR-ORG/agents-lsp@REVISION", "./action"))
    return subprocess.run([program("actionlint")], cwd=repo.root, capture_output=True, text=True)


def test_actionlint_passes_the_documented_workflows(repo):
    done = lint(repo, WORKFLOWS)
    assert len(WORKFLOWS) == 4 and done.returncode == 0, done.stdout + done.stderr


def test_actionlint_passes_our_own_workflow():
    subprocess.run([program("actionlint"), ".github/workflows/test.yml"], cwd=CHECKOUT, check=True)


def test_actionlint_would_notice_a_wrong_input(repo):
    done = lint(repo, {name: text.replace("strict:", "strikt:") for name, text in WORKFLOWS.items()})
    assert done.returncode == 1 and "strikt" in done.stdout


def test_the_gitlab_script_runs(repo, installed, base):
    job = yaml_rs.loads(RECIPES[".gitlab-ci.yml"])["agents-lsp"]
    env = {**repo.environ(), "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    env["PATH"] = os.pathsep.join([os.path.dirname(installed), env["PATH"]])
    subprocess.run([program("bash"), "-ec", "\n".join(job["script"])], cwd=repo.root, env=env, check=True)
    (artifact,) = job["artifacts"]["paths"]
    assert "+Use spaces." in repo.path(artifact).read_text()
