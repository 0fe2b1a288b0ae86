"""The hooks of the last commit, installed and run by pre-commit itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
PRE_COMMIT = (sys.executable, "-m", "pre_commit")
COMMIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Change")


@pytest.fixture(scope="module")
def revision():
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=CHECKOUT, text=True).strip()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The home stays, as pip may need its settings."""
    store = tmp_path_factory.mktemp("store")
    env = {**os.environ, "PRE_COMMIT_HOME": str(store), "GIT_CONFIG_GLOBAL": os.devnull}

    def run(folder, *command):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=folder, env=env, timeout=300, **output)

    return run


@pytest.fixture
def project(repo):
    """One target is tracked although ignored, which only git can tell."""
    repo.lay_out("""
        --- AGENTS.md
        Read @docs/guide.txt and @built/api.md first.
        --- docs/guide.txt
        The guide.
        --- .gitignore
        built/
        --- built/api.md
        The API.
    """)
    repo.git("init")
    repo.git("add", "--force", ".")
    repo.git("commit", "--message=Start")
    return repo


@pytest.fixture
def install(project, run, revision):
    def install(hook):
        hooks = [{"id": hook, "args": ["--strict"]}]
        config = {"repos": [{"repo": str(CHECKOUT), "rev": revision, "hooks": hooks}]}
        project.write(".pre-commit-config.yaml", json.dumps(config))
        project.git("add", ".")
        project.git("commit", "--message=Add the hook")
        done = run(project.root, *PRE_COMMIT, "install")
        assert done.returncode == 0, done.stdout

    return install


def test_try_repo_reports_a_change_that_only_deletes_a_target(project, run, revision):
    project.git("rm", "docs/guide.txt")
    done = run(project.root, *PRE_COMMIT, "try-repo", "--ref", revision, CHECKOUT, "agents-lsp")
    assert done.returncode == 1 and "AGENTS.md:1:6: error[missing-ref]" in done.stdout, done.stdout


@pytest.mark.parametrize("is_linked", [False, True], ids=["main tree", "linked worktree"])
def test_a_commit_is_judged_under_gits_hook_variables(project, run, install, is_linked):
    """`--all` sets GIT_INDEX_FILE to a temporary index, and a linked worktree sets GIT_DIR."""
    install("agents-lsp")
    root = project.root.with_name("linked") if is_linked else project.root
    if is_linked:
        project.git("worktree", "add", str(root))

    (root / "docs/guide.txt").write_text("A better guide.\n")
    passed = run(root / "docs", *COMMIT, "--all")
    assert passed.returncode == 0 and "Passed" in passed.stdout, passed.stdout

    (root / "docs/guide.txt").unlink()
    failed = run(root, *COMMIT, "--all")
    assert failed.returncode == 1 and "AGENTS.md:1:6: error[missing-ref]" in failed.stdout, failed.stdout
    assert "[missing-ref]: `built" not in failed.stdout and "warning[" not in failed.stdout


def test_an_unstaged_repair_does_not_hide_a_staged_fault(project, run, install):
    install("agents-lsp")
    project.write("AGENTS.md", "Read @docs/gone.md first.\n")
    project.git("add", ".")
    project.write("AGENTS.md", "Read @docs/guide.txt first.\n")
    done = run(project.root, *COMMIT)
    assert done.returncode == 1 and "`docs/gone.md` does not exist" in done.stdout, done.stdout


def test_the_fixing_hook_stops_the_commit_once(project, run, install):
    install("agents-lsp-fix")
    project.write("AGENTS.md", "Read @docs/Guide.txt first.\n")
    stopped = run(project.root, *COMMIT, "--all")
    assert stopped.returncode == 1 and "files were modified" in stopped.stdout, stopped.stdout
    passed = run(project.root, *COMMIT, "--all")
    assert passed.returncode == 0, passed.stdout
    assert project.git("show", "HEAD:AGENTS.md") == "Read @docs/guide.txt first.\n"


def test_the_stale_hook_lets_the_first_commit_pass_and_stops_a_move(repo, run, revision):
    hooks = [{"id": "agents-lsp-stale"}]
    repo.lay_out("--- AGENTS.md\nThe router is in `src/a.ts`.\n--- src/a.ts\nrouter\n")
    config = {"repos": [{"repo": str(CHECKOUT), "rev": revision, "hooks": hooks}]}
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.git("init")
    repo.git("add", ".")
    assert run(repo.root, *PRE_COMMIT, "install").returncode == 0
    first = run(repo.root, *COMMIT)
    assert first.returncode == 0 and "Passed" in first.stdout, first.stdout

    repo.git("mv", "src/a.ts", "src/b.ts")
    repo.write("AGENTS.md", "The router is in `src/b.ts`.\n")
    stopped = run(repo.root, *COMMIT)
    assert stopped.returncode == 1 and "It is now `src/b.ts`" in stopped.stdout, stopped.stdout
    mended = run(repo.root, *COMMIT, "--all")
    assert mended.returncode == 0, mended.stdout

    repo.path("src/b.ts").unlink()
    deleted = run(repo.root, *COMMIT, "--all")
    assert deleted.returncode == 1 and "`src/b.ts` was deleted" in deleted.stdout, deleted.stdout
