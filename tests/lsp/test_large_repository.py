import pytest

from agents_lsp.lsp.repository import Repository
from agents_lsp.rules.report import check
from repository import PI_EXPANDS

LAYOUT = (
    PI_EXPANDS
    + """--- app/AGENTS.md
Read @gone.md and @ui/kit/index.js first.
--- app/ui/notes.md
--- far/package.json
{"name": "@ui/kit"}
"""
)


def lay_out(repo, folders):
    repo.lay_out(LAYOUT)
    for number in range(folders):
        repo.path(f"many/{number}").mkdir(parents=True)
    return str(repo.path("app/AGENTS.md"))


def test_the_first_answer_in_a_small_repository_is_exact(repo):
    path = lay_out(repo, 10)
    assert len(Repository(repo.snapshot(tracked=True)).first_findings(path, path)) == 1


def test_the_first_answer_in_a_large_one_does_not_wait_for_the_tree(repo):
    path = lay_out(repo, 1500)
    repository = Repository(repo.snapshot(tracked=True))
    [found] = repository.first_findings(path, path)
    assert "gone.md" in found.message
    assert len(repository.snap.folders_read()) < 1100
    list(repository.sweep())
    assert len(repository.first_findings(path, path)) == 1


async def test_a_first_impression_is_put_right(repo, start):
    lay_out(repo, 1500)
    editor = await start()
    editor.open("app/AGENTS.md")
    assert len(await editor.agrees_with_check()) == 1


def test_changes_are_seen_through_answers_that_were_freed(repo, monkeypatch):
    monkeypatch.setattr("agents_lsp.lsp.repository._MAX_SUBJECTS_FULLY_CACHED", 0)
    path = lay_out(repo, 0)
    repository = Repository(repo.snapshot(tracked=True))
    changes = [
        ("app/other.md", "Nothing to do with it", 1),
        ("app/gone.md", "Back", 0),
        ("far/package.json", "{}", 1),
        ("app/AGENTS.md", "@a.md @b.md @c.md", 3),
    ]
    for name, text, count in changes:
        repository.snap.refresh([str(repo.write(name, text))])
        list(repository.sweep())
        assert len(repository.findings(path)) == count
        assert repository.findings(path) == check(repo.snapshot()).findings


FAR = {
    "a package": ("AGENTS.md", "@ui/kit.js\n", {"ui/x": "", "zz/package.json": '{"name": "@ui/kit.js"}'}),
    "a host that follows refs": ("AGENTS.md", "@a.md\n", {"a.md": "A", "zz/.claude/settings.json": "{}"}),
    "a namesake": ("app/AGENTS.md", "@docs/style.md\n", {"style.md": "", "zz/style.md": ""}),
    "a file in scope": (".claude/rules/r.md", '---\npaths: ["zz/*.ts"]\n---\nHello\n', {"zz/a.ts": ""}),
    "a host in place of the assumed one": (".agents/skills/s/SKILL.md", "```\n", {"zz/CLAUDE.md": "Hello"}),
}


@pytest.mark.parametrize(("name", "text", "others"), FAR.values(), ids=FAR)
def test_nothing_is_shown_that_a_far_folder_overturns(repo, monkeypatch, name, text, others):
    monkeypatch.setattr("agents_lsp.lsp.repository._MAX_FOLDERS_WALKED_FIRST", 0)
    for other, content in others.items():
        repo.write(other, content)
    path = str(repo.write(name, text))
    first = Repository(repo.snapshot(tracked=True)).first_findings(path, path)
    final = check(repo.snapshot()).findings
    assert [each for each in first if each not in final] == []


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        (".claude/skills/s/SKILL.md", "---\ndescription: Go\n---\n@gone.md\n", "missing-ref"),
        (".claude/commands/go.md", "@gone.md\n", "missing-ref"),
        (".claude/rules/r.md", '---\npaths: ["src/**"]\n---\n@gone.md\n', "missing-ref"),
        (".claude/settings.json", "{", "invalid-settings"),
        (".github/copilot/settings.json", "{", "invalid-settings"),
        (".agents-lsp.toml", "=", "invalid-config"),
    ],
)
def test_a_fault_of_the_file_itself_is_shown_before_the_scan(repo, monkeypatch, name, text, rule):
    monkeypatch.setattr("agents_lsp.lsp.repository._MAX_FOLDERS_WALKED_FIRST", 0)
    path = str(repo.write(name, text))
    repository = Repository(repo.snapshot(tracked=True))
    assert [each.rule for each in repository.first_findings(path, path)] == [rule]
    assert not repository.is_searched


def test_a_suppression_is_not_called_unused_before_every_start_was_examined(repo):
    repo.write("CLAUDE.md", "@app/CLAUDE.md\n")
    text = "<!-- agents-lsp: ignore missing-ref -->\nHello\n"
    path = str(repo.write("app/CLAUDE.md", text))
    repository = Repository(repo.snapshot(tracked=True))
    assert repository.first_findings(path, path) == []
    list(repository.sweep())
    assert [each.rule for each in repository.first_findings(path, path)] == ["unused-ignore"]
