import os

import pytest

from agents_lsp.lsp import machine
from agents_lsp.lsp.machine import MachineView

CHANGES = {
    "rewritten": lambda outside: (outside / "a/file.md").write_text("Another text"),
    "deleted": lambda outside: (outside / "a/file.md").unlink(),
    "created": lambda outside: (outside / "a/new.md").write_text("New"),
    "created with its folder": lambda outside: (outside / "a/deep/er").mkdir(parents=True),
    "added to a listing": lambda outside: (outside / "b/other.md").write_text("Other"),
    "linked anew": lambda outside: ((outside / "link").unlink(), (outside / "link").symlink_to("a")),
    "created behind a link": lambda outside: (outside / "c/file.md").write_text("New"),
    "moved and linked": lambda outside: (
        (outside / "a").rename(outside / "z"),
        (outside / "a").symlink_to("z"),
    ),
}


def seen(snap, outside):
    files = [str(outside / name) for name in ("a/file.md", "a/new.md", "a/deep/er", "link/file.md")]
    return [(snap.entry(each), snap.read(each)) for each in files], snap.names(str(outside / "b"))


@pytest.fixture
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside").resolve()
    for name in "abc":
        (folder / name).mkdir()
    (folder / "a/file.md").write_text("Text")
    (folder / "link").symlink_to("c")
    for each in (folder, *folder.rglob("*")):
        os.utime(each, (0, 0))
    return folder


@pytest.mark.parametrize("change", CHANGES)
def test_the_view_is_kept_until_something_unwatched_changes(repo, outside, monkeypatch, change):
    monkeypatch.setattr(machine, "_TICK_SECONDS", 0)
    snap = repo.snapshot(tracked=True)
    view = MachineView(snap)
    first = view.current()
    before = seen(first, outside)
    assert view.current() is first
    CHANGES[change](outside)
    assert before != seen(view.current(), outside) == seen(snap.widened(), outside)


def test_a_file_written_just_now_is_read_again(repo, outside, monkeypatch):
    monkeypatch.setattr(machine, "_TICK_SECONDS", 3600)
    view = MachineView(repo.snapshot(tracked=True))
    first = view.current()
    seen(first, outside)
    assert view.current() is not first


def test_an_edit_shows(repo):
    path, snap = str(repo.write("AGENTS.md", "Saved")), repo.snapshot(tracked=True)
    view = MachineView(snap)
    view.current()
    snap.set_buffer(path, "Typed")
    assert view.current().read(path).text == "Typed"
