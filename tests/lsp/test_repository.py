import gc
import tracemalloc

import pytest

from agents_lsp.lsp.repository import Repository


@pytest.mark.parametrize("sweeps", [True, False], ids=["with pauses", "without"])
def test_half_typed_names_do_not_pile_up(repo, sweeps):
    path = str(repo.write("AGENTS.md", ""))
    repo.write("below/AGENTS.md", "Keep it short.")
    repository = Repository(repo.snapshot(tracked=True))
    list(repository.sweep())

    def most_held(edits):
        answers = []
        for edit in edits:
            repository.snap.set_buffer(path, " ".join(f"@./{edit}-{n}" for n in range(5)))
            assert len(repository.first_findings(path, path)) == 5
            if sweeps:
                list(repository.sweep())
            answers.append(repository.snap.remembered)
        # This also empties the interpreter's free lists, which would count as held.
        gc.collect()
        return max(answers), tracemalloc.get_traced_memory()[0]

    most_held(range(1000, 1010))
    tracemalloc.start()
    try:
        most_held(range(2000, 2050))
        early = most_held(range(3000, 3050))
        most_held(range(4000, 4100))
        late = most_held(range(5000, 5050))
    finally:
        tracemalloc.stop()
    assert late[0] <= early[0]
    assert late[1] - early[1] < 50_000


def test_an_edit_to_the_root_file_drops_nothing_that_the_next_sweep_needs(repo, monkeypatch):
    path = str(repo.write("AGENTS.md", ""))
    for package in range(100):
        repo.write(f"p{package}/AGENTS.md", "See @notes.md")
        repo.write(f"p{package}/notes.md", "Notes")
    repository = Repository(repo.snapshot(tracked=True))
    repository.snap.set_buffer(path, "")
    list(repository.sweep())
    read = []
    monkeypatch.setattr("agents_lsp.workspace.storage.Disk.read", lambda _, path: read.append(path) or b"")
    for edit in range(3):
        repository.snap.set_buffer(path, f"Edit {edit}")
    list(repository.sweep())
    assert read == []
