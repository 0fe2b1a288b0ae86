import os

import pytest

from agents_lsp.cli import workers
from agents_lsp.rules.engine import examine, subjects
from systems import needs_linux

pytestmark = needs_linux
PACKAGE = "--- p{0}/AGENTS.md\n@gone{0}.md @Notes.md @../AGENTS.md\n```\n--- p{0}/notes.md\nText\n"


@pytest.fixture
def snap(repo, monkeypatch):
    monkeypatch.setattr(workers, "_process_count", lambda *_: 3)
    return repo.lay_out("--- AGENTS.md\n@p0/AGENTS.md\n", *map(PACKAGE.format, range(8))).snapshot()


def assert_as_in_one_process(repo, snap):
    fresh = repo.snapshot()
    expected = [examine(fresh, subject) for subject in subjects(fresh)]
    assert len(expected) == 9 and all(each.findings for each in expected[1:])
    assert workers.examine_all(snap, subjects(snap)) == expected


def test_copies_examine_their_shares(repo, snap, monkeypatch):
    here = []
    monkeypatch.setattr(workers, "examine", lambda *each: here.append(each[1]) or examine(*each))
    assert_as_in_one_process(repo, snap)
    assert tuple(here) == subjects(snap)[::3]


def test_the_share_of_a_copy_that_dies_is_not_lost(repo, snap, monkeypatch):
    parent = os.getpid()
    monkeypatch.setattr(
        workers, "examine", lambda *each: examine(*each) if os.getpid() == parent else os._exit(9)
    )
    assert_as_in_one_process(repo, snap)


def test_a_system_that_refuses_to_fork(repo, snap, monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert_as_in_one_process(repo, snap)


def test_an_interrupt_leaves_no_copy_running(snap, monkeypatch):
    parent, fork, copies = os.getpid(), os.fork, []

    def hang_or_interrupt(*_):
        if os.getpid() != parent:
            os.read(os.pipe()[0], 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fork", lambda: copies.append(fork()) or copies[-1])
    monkeypatch.setattr(workers, "examine", hang_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        workers.examine_all(snap, subjects(snap))
    assert len(copies) == 2 and not any(os.path.exists(f"/proc/{copy}") for copy in copies)


def test_a_large_repository_from_the_command_line(repo):
    repo.lay_out(*(f"--- p{number}/AGENTS.md\n@gone.md\n" for number in range(300)))
    repo.write("p7/AGENTS.md", "<!-- agents-lsp: ignore missing-ref -->\n@gone.md\n")
    done = repo.run("check")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.endswith("Checked 300 files: 299 errors.\n")


def test_what_a_batch_learned_is_dropped_and_changes_no_finding(repo, snap, monkeypatch):
    monkeypatch.setattr(workers, "_process_count", lambda *_: 1)
    whole = repo.snapshot()
    workers.examine_all(whole, subjects(whole))
    monkeypatch.setattr(workers, "_BATCH", 2)
    assert_as_in_one_process(repo, snap)
    assert snap.remembered < whole.remembered
