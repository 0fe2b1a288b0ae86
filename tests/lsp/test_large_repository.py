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
    assert "gone.md" in repository.first_findings(path, path)[0].message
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
