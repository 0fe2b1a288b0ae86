from agents_lsp.lsp.repository import Repository


def test_half_typed_names_do_not_pile_up(repo):
    path = str(repo.write("AGENTS.md", ""))
    repository = Repository(repo.snapshot(tracked=True))
    for edit in range(600):
        repository.snap.set_buffer(path, " ".join(f"@./{edit}-{n}" for n in range(20)))
        list(repository.sweep())
        assert repository.snap.remembered < 6000
    assert len(repository.findings(path)) == 20
