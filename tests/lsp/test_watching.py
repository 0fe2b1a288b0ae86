import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from repository import PI_EXPANDS
from systems import IS_WINDOWS, needs_linux

LAYOUT = PI_EXPANDS + "--- AGENTS.md\n@docs/deep/a.md\n"


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(LAYOUT)
    editor = await start()
    await editor.shows("AGENTS.md", "missing-ref")
    return editor


async def test_creating_renaming_and_deleting_a_target(repo, editor):
    target = repo.write("docs/deep/a.md", "A\n")
    await editor.shows("AGENTS.md")
    moved = target.rename(target.with_name("b.md"))
    await editor.shows("AGENTS.md", "missing-ref")
    moved.rename(target)
    await editor.shows("AGENTS.md")
    target.unlink()
    await editor.shows("AGENTS.md", "missing-ref")


async def test_atomic_saves_are_seen_each_time(repo, editor):
    for count in (2, 0, 3):
        repo.write("saving.tmp", "".join(f"@{n}.md\n" for n in range(count))).replace(repo.path("AGENTS.md"))
        await editor.shows("AGENTS.md", *["missing-ref"] * count)


def is_removed(path, remove):
    """Windows refuses for the moment in which the server lists a folder below."""
    with suppress(OSError if IS_WINDOWS else ()):
        remove(path)
        return True
    return False


@pytest.mark.parametrize("folder", ["sub", "."])
@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(f"{path}-old")])
async def test_a_folder_that_comes_back_is_watched_again(repo, editor, folder, remove):
    name = "sub/deep/AGENTS.md"
    repo.write(name, "@a.md\n")
    await editor.shows(name, "missing-ref")
    await editor.until(lambda: is_removed(repo.path(folder), remove))
    await editor.shows(name)
    repo.write(name, "@a.md @b.md\n")
    await editor.shows(name, "missing-ref", "missing-ref")
    await editor.until(lambda: is_removed(repo.path(folder), shutil.rmtree))
    repo.write(name, "@a.md\n")
    await editor.shows(name, "missing-ref")
    repo.write(name, "Fine.\n")
    await editor.shows(name)


async def test_git_init_switch_and_forced_add(repo, editor):
    repo.git("init", "-b", "first")
    repo.git("add", ".")
    repo.git("commit", "-m", "first")
    repo.git("switch", "-c", "second")
    repo.lay_out("--- docs/deep/a.md\nA\n--- new/AGENTS.md\n@no.md\n--- .gitignore\ndocs/\n")
    await editor.shows("AGENTS.md", "unportable-ref")
    repo.git("add", "--force", ".")
    await editor.shows("AGENTS.md")
    repo.git("commit", "-m", "second")
    for branch, faulty in (("first", "AGENTS.md"), ("second", "new/AGENTS.md")):
        repo.git("switch", branch)
        assert [finding[0] for finding in await editor.agrees_with_check()] == [faulty]


@needs_linux
async def test_names_that_are_not_utf8(repo, editor):
    repo.write(os.fsdecode(b"bad\xff.txt"), "")
    name = os.fsdecode(b"caf\xe9/AGENTS.md")
    repo.write(name, "@no.md\n")
    await editor.shows(name, "missing-ref")
    repo.write(name, "Fine.\n")
    repo.write("docs/deep/a.md", "A\n")
    await editor.shows(name)
    await editor.shows("AGENTS.md")


@needs_linux
async def test_no_watch_lies_in_an_ignored_tree(repo, start):
    repo.lay_out("--- AGENTS.md\n@build/x/a.md\n--- .gitignore\nbuild\n")
    folders = ["src", "src/x", "build", "build/x", "node_modules", "node_modules/x"]
    for folder in folders:
        repo.path(folder).mkdir()
    editor = await start()

    def watched():
        try:
            info = "".join(path.read_text() for path in Path(f"/proc/{editor.process.pid}/fdinfo").iterdir())
        except FileNotFoundError:
            return None
        return [name for name in [".", *folders] if f" ino:{repo.path(name).stat().st_ino:x} " in info]

    await editor.until(watched, [".", "src", "src/x"])
    repo.write(".gitignore", "build\nsrc\n")
    await editor.until(watched, ["."])


async def test_at_the_watch_limit_the_server_says_so_and_polls(repo, start):
    script = (
        "import agents_lsp.workspace.watcher as watcher, agents_lsp.lsp.main as main\n"
        "def refuse(*_): raise OSError('OS file watch limit reached')\n"
        "watcher.listening = refuse\n"
        "raise SystemExit(main.run(None))"
    )
    repo.lay_out(LAYOUT)
    editor = await start(command=(sys.executable, "-c", script))
    await editor.until(lambda: len(editor.client.messages), 1)
    assert "polled" in editor.client.messages.pop().message
    target = repo.write("docs/deep/a.md", "A\n")
    await editor.shows("AGENTS.md")
    target.unlink()
    await editor.shows("AGENTS.md", "missing-ref")


async def test_a_folder_is_still_watched_when_others_become_links_to_it(repo, start):
    others = [f"old{n}" for n in range(12)]
    for folder in ("docs", *others):
        repo.write(f"{folder}/AGENTS.md", "@no.md\n")
    editor = await start()
    await editor.agrees_with_check()
    for folder in others:
        shutil.rmtree(repo.path(folder))
        repo.path(folder).symlink_to("docs")
    await editor.agrees_with_check()
    for count in (2, 0, 3):
        repo.write("docs/AGENTS.md", "".join(f"@{n}.md\n" for n in range(count)))
        await editor.shows("docs/AGENTS.md", *["missing-ref"] * count)
