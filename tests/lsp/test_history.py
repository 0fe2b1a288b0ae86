"""The `stale-` rules in the editor, which reads git's history in the background."""

import json
import subprocess

import pytest
from lsprotocol import types

from agents_lsp.analysis.stale import questions
from agents_lsp.lsp import history
from agents_lsp.lsp.repository import Repository
from agents_lsp.workspace.history import read_evidence
from lsp.test_rename import text

TEXT = "The router is in `src/routes.ts`.\n"


def commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-m", "Change")
    return repo.git("rev-parse", "HEAD")[:10]


@pytest.fixture
def project(repo):
    repo.git("init")
    repo.write("AGENTS.md", TEXT)
    repo.write("src/routes.ts", "export const routes = [];\n")
    repo.write("package.json", '{"scripts": {"unit": "vitest"}}')
    commit(repo)
    return repo


async def test_a_moved_path_is_reported_as_by_check_and_its_quick_fix_follows_the_rename(project, start):
    project.git("mv", "src", "app")
    commit(project)
    editor = await start()
    [found] = await editor.shows("AGENTS.md", "stale-path")
    [expected] = json.loads(project.run("check", "--history", "--format", "json").stdout)["findings"]
    assert (found.message, found.severity) == (expected["message"], types.DiagnosticSeverity.Information)
    editor.open("AGENTS.md")
    asked = types.CodeActionParams(
        editor.document("AGENTS.md"), found.range, types.CodeActionContext([found])
    )
    editor.apply((await editor.request(types.TEXT_DOCUMENT_CODE_ACTION, asked))[0].edit)
    assert text(project) == "The router is in `app/routes.ts`.\n"
    await editor.shows("AGENTS.md")


async def test_history_is_read_again_after_a_move_a_commit_and_a_new_mention(project, start):
    editor = await start()
    editor.open("AGENTS.md")
    await editor.shows("AGENTS.md")

    def says(words):
        return editor.until(lambda: words in str(editor.diagnostics[project.path("AGENTS.md")]))

    project.path("src/routes.ts").rename(project.path("src/paths.ts"))
    await says("not committed yet")
    project.path("src/paths.ts").rename(project.path("src/ways.ts"))
    await says("src/ways.ts")
    project.write("package.json", '{"scripts": {"fast": "vitest"}}')
    await says(commit(project))
    editor.type("AGENTS.md", TEXT + "\nRun `npm run unit`.\n")
    await editor.shows("AGENTS.md", "stale-path", "stale-script")


async def test_a_failure_of_git_is_only_logged(repo, start):
    repo.git("init")
    repo.write("AGENTS.md", TEXT + "@gone.md\n")
    editor = await start()
    await editor.until(
        lambda: "Stale paths and scripts are not looked for" in str(editor.client.log_messages)
    )
    await editor.shows("AGENTS.md", "missing-ref")


def test_a_keystroke_uses_what_is_known_and_starts_no_process(project, monkeypatch):
    project.git("rm", "src/routes.ts")
    commit(project)
    repository, path = Repository(project.snapshot(tracked=True)), str(project.path("AGENTS.md"))
    snap = repository.snap
    list(repository.sweep())
    assert repository.findings(path) == []
    snap.set_evidence(read_evidence(snap.root, None, questions(snap)))
    monkeypatch.setattr(subprocess, "Popen", None)
    snap.set_buffer(path, "See `lib/other.ts`.\n\n" + TEXT)
    assert [each.rule for each in repository.first_findings(path, path)] == ["stale-path"]


def test_history_is_not_read_again_while_nothing_has_changed(project, monkeypatch):
    project.git("rm", "src/routes.ts")
    commit(project)
    root, asked = str(project.root), questions(project.snapshot())
    first = history._ask_git(root, asked, history._Answer())
    assert "src/routes.ts" in first.evidence.paths
    monkeypatch.setattr(history, "read_evidence", None)
    assert history._ask_git(root, asked, first) == first
