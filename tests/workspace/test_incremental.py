"""After any changes, a tracked snapshot answers as a fresh one does."""

import random
import shutil

import pytest

from agents_lsp.rules.engine import Subject, config_problems, examine
from agents_lsp.rules.model import Scope
from agents_lsp.rules.report import check
from agents_lsp.workspace.snapshot import Reach

FOLDERS = ("docs", "docs/deep", "sub", "sub/docs", ".claude", ".pi")
DOCUMENTS = ("AGENTS.md", "CLAUDE.md", "sub/AGENTS.md", ".claude/CLAUDE.md", "docs/a.md", "docs/deep/b.md")
LINES = ("@docs/a.md", "@docs/", "@../docs/a.md", "@deep/b.md", "@AGENTS.md", "@docs/x.ts", "[x](sub)", "```")
SETTINGS = {
    ".gitignore": ("", "docs/", "*.md\n!AGENTS.md", "deep"),
    ".git/info/exclude": ("", "sub"),
    "sub/.git": ("gitdir: elsewhere",),
    "package.json": ("{}", '{"pi": {}}', '{"name": "@docs/x.ts"}'),
    ".agents-lsp.toml": ("", "?", 'pi.refs = "all"', 'exclude = ["sub"]', 'include = ["docs/*.md"]'),
}


@pytest.mark.parametrize("seed", range(40))
def test_incremental_equals_fresh(repo, seed):
    chance, buffers = random.Random(seed), {}
    snap = repo.snapshot(tracked=True)
    for _ in range(40):
        snap.refresh([str(path) for _ in range(chance.randint(1, 4)) for path in _change_disk(repo, chance)])
        if chance.random() < 0.3:
            name = chance.choice([*DOCUMENTS, ".agents-lsp.toml"])
            path = str(repo.path(name))
            if buffers.pop(path, None) is None:
                buffers[path] = _text(chance, name)
            snap.set_buffer(path, buffers.get(path))
        fresh = repo.snapshot(buffers=buffers)
        assert (check(snap), config_problems(snap)) == (check(fresh), config_problems(fresh))
        assert check(snap).failures == []


def test_an_edit_leaves_other_starts_alone(repo):
    repo.lay_out("--- a/AGENTS.md\n@x.md\n--- b/AGENTS.md\n@y.md\n--- b/y.md\n")
    snap, other = repo.snapshot(tracked=True), Subject(Scope.START, str(repo.path("b")))
    before = examine(snap, other)
    snap.set_buffer(str(repo.path("a/AGENTS.md")), "New.\n")
    snap.refresh([str(repo.write("a/x.md", ""))])
    assert examine(snap, other) is before


def test_a_home_file_follows_a_link_that_is_pointed_elsewhere(repo):
    repo.lay_out("--- ~/one/a.md\nOne\n--- ~/two/a.md\nTwo\n--- a.md -> ../home/one/a.md\n")
    snap, link = repo.snapshot(Reach.MACHINE, tracked=True), repo.path("a.md")
    assert snap.read(str(link)).text == "One\n"
    link.unlink()
    link.symlink_to("../home/two/a.md")
    snap.refresh([str(link)])
    assert snap.read(str(link)).text == "Two\n"
    assert str(repo.path("~/two")) in snap.folders_read()


def _text(chance, name):
    return chance.choice(SETTINGS[name]) if name in SETTINGS else "\n".join(chance.sample(LINES, 3))


def _change_disk(repo, chance):
    """Returns the paths that a watcher would name."""
    name = chance.choice([*DOCUMENTS, *DOCUMENTS, *SETTINGS, *FOLDERS])
    path, action = repo.path(name), chance.random()
    if any(folder.is_symlink() for folder in path.parents):
        return []
    changed = [next((folder for folder in reversed(path.parents) if not folder.exists()), path)]
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        spare = repo.path("moved")
        shutil.rmtree(spare, ignore_errors=True)
        changed.append(path.rename(spare))
    path.unlink(missing_ok=True)
    if action < 0.2 and name not in SETTINGS:
        path.symlink_to(repo.path(chance.choice(FOLDERS if name in FOLDERS else DOCUMENTS)))
    elif action < 0.8 and name not in FOLDERS:
        path.write_text(_text(chance, name))
    return changed
