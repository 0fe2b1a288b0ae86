"""A fix or a rename touches only what the user owns, and what we read faithfully."""

import os
import random
import re
import stat

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from agents_lsp.analysis.referrers import all_starts
from agents_lsp.analysis.verdicts import Outcome, verdicts
from agents_lsp.cli.fix import write_changes
from agents_lsp.rules.fixing import repair
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach
from agents_lsp.workspace.writing import write_atomically
from lsp.test_rename import MOVES_FILES, rename, text, will_move
from systems import needs_modes, require

WRONG_CASE = "--- p/AGENTS.md\n@Style.md\n--- p/style.md\nText.\n"
OBSTACLES = {
    "hard link": lambda repo: os.link(repo.path("p/AGENTS.md"), repo.home / "twin.md"),
    "is read-only": lambda repo: repo.path("p/AGENTS.md").chmod(0o444),
    "read-only folder": lambda repo: lock(repo.path("p")),
}


def lock(folder):
    require(needs_modes)
    folder.chmod(0o555)


def warning(editor):
    [message] = editor.client.messages
    editor.client.messages.clear()
    return message.message


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_fix_leaves_a_file_alone_and_says_why(repo, obstacle):
    OBSTACLES[obstacle](repo.lay_out(WRONG_CASE, WRONG_CASE.replace("p/", "q/")))
    done = repo.run("check", "--fix")
    assert done.returncode == 1
    assert re.search(f"note: p/AGENTS.md: .*{obstacle}", done.stderr)
    assert (text(repo, "p/AGENTS.md"), text(repo, "q/AGENTS.md")) == ("@Style.md\n", "@style.md\n")


def test_fix_leaves_an_installed_file_alone_that_a_ref_brings_in(repo):
    repo.lay_out("--- CLAUDE.md\n@site-packages/AGENTS.md\n", WRONG_CASE.replace("p/", "site-packages/"))
    assert "installed package" in repo.run("check", "--fix").stderr
    assert text(repo, "site-packages/AGENTS.md") == "@Style.md\n"


def test_a_generated_file_stays_one_with_its_hard_link_and_is_not_written_if_read_only(repo):
    path = repo.write("b.json", "the old text")
    os.link(path, repo.path("twin.json"))
    write_atomically(str(path), "new")
    assert text(repo, "twin.json") == "new"
    path.chmod(0o444)
    with pytest.raises(RefusalError, match="read-only"):
        write_atomically(str(path), "newer")


@pytest.mark.parametrize("obstacle", OBSTACLES)
async def test_fix_all_is_not_offered_where_fix_would_not_write(repo, start, obstacle):
    OBSTACLES[obstacle](repo.lay_out(WRONG_CASE))
    editor = await start()
    whole = types.Range(types.Position(0, 0), types.Position(1, 0))
    params = types.CodeActionParams(editor.document("p/AGENTS.md"), whole, types.CodeActionContext([]))
    actions = await editor.request(types.TEXT_DOCUMENT_CODE_ACTION, params)
    assert {action.kind for action in actions} == ({"quickfix"} if obstacle == "hard link" else set())


@pytest.mark.parametrize("cause", ["not UTF-8", "read-only"])
async def test_a_move_names_a_file_that_it_must_not_edit(repo, start, cause):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n")
    file = repo.write("GEMINI.md", "中文 @a.md 结束".encode("gbk" if "UTF" in cause else "utf-8"))
    file.chmod(0o644 if "UTF" in cause else 0o444)
    editor = await start(capabilities=MOVES_FILES)
    with pytest.raises(JsonRpcException, match=f"GEMINI.md.*{cause}"):
        await rename(editor, "b.md")
    edit = await will_move(editor, {"a.md": "b.md"})
    assert [each.text_document.uri for each in edit.document_changes] == [editor.uri("AGENTS.md")]
    assert re.search(f"GEMINI.md.*{cause}", warning(editor))


@pytest.mark.parametrize(
    ("ref", "new", "link"),
    [
        ("docs/a.md", "docs/b.md", "CLAUDE.md -> docs/a.md"),
        ("docs/", "guide/", "CLAUDE.md -> docs/a.md"),
        ("docs/", "guide/", "web/shared -> ../docs"),
        ("docs/", "deep/docs/", "docs/up.md -> ../AGENTS.md"),
        ("docs/a.md", "docs/b.md", "CLAUDE.md -> alias/a.md\n--- alias -> docs"),
    ],
)
async def test_a_move_names_the_symbolic_link_that_it_breaks(repo, start, ref, new, link):
    repo.lay_out(f"--- AGENTS.md\n@{ref}\n--- docs/a.md\n--- {link}")
    editor, name = await start(capabilities=MOVES_FILES), link.split()[0]
    with pytest.raises(JsonRpcException, match=f"symbolic link `{name}`"):
        await rename(editor, new)
    await will_move(editor, {ref.rstrip("/"): new.rstrip("/")})
    assert f"symbolic link `{name}`" in warning(editor)


async def test_a_link_that_moves_with_its_target_is_no_obstacle(repo, start):
    repo.lay_out("--- AGENTS.md\n@docs/\n--- docs/a.md\n--- docs/b.md -> a.md")
    editor = await start(capabilities=MOVES_FILES)
    editor.apply(await rename(editor, "guide/"))
    assert text(repo) == "@guide/\n"


async def test_hard_links_get_one_edit_in_the_name_that_is_open(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n")
    os.link(repo.path("AGENTS.md"), repo.path("CLAUDE.md"))
    editor = await start(capabilities=MOVES_FILES)
    editor.open("CLAUDE.md")
    edit = await will_move(editor, {"a.md": "long.md"})
    assert [each.text_document.uri for each in edit.document_changes] == [editor.uri("CLAUDE.md")]
    editor.apply(edit)
    assert text(repo) == "@long.md\n"


async def test_hard_links_that_need_different_texts_get_no_edit(repo, start):
    repo.lay_out("--- AGENTS.md\n@a.md\n--- a.md\n--- web/a.md\n")
    os.link(repo.path("AGENTS.md"), repo.path("web/AGENTS.md"))
    editor = await start(capabilities=MOVES_FILES)
    assert await will_move(editor, {"a.md": "b.md"}) is None
    assert "`web/AGENTS.md` (a hard link)" in warning(editor)


@pytest.mark.parametrize(("ref", "after"), [("a.md", None), ("../a.md", "@../b.md\n")])
async def test_a_file_that_is_linked_into_another_folder_is_rewritten_to_suit_both(repo, start, ref, after):
    repo.lay_out(f"--- GEMINI.md\n@{ref}\n--- a.md\nA.\n--- web/a.md\nB.\n--- web/GEMINI.md -> ../GEMINI.md")
    editor = await start(capabilities=MOVES_FILES)
    edit = await will_move(editor, {"a.md": "b.md"})
    if after:
        editor.apply(edit)
        assert text(repo, "GEMINI.md") == after
    else:
        assert edit is None and "also read in another folder" in warning(editor)


async def test_rename_refuses_places_that_are_not_the_users_to_change(repo, start):
    repo.lay_out("--- AGENTS.md\n@locked/a.md\n@node_modules/p/a.md\n@a.md\n")
    repo.lay_out("--- locked/a.md\n--- node_modules/p/a.md\n--- a.md\n")
    lock(repo.path("locked"))
    editor = await start(capabilities=MOVES_FILES)
    for line, new, cause in (
        (0, "b.md", "read-only"),
        (1, "b.md", "installed"),
        (2, "locked/b.md", "read-only"),
    ):
        with pytest.raises(JsonRpcException, match=cause):
            await rename(editor, new, line)


FOLDERS = ("", "docs/", "web/", "web/docs/")
TARGETS = [folder + name for folder in FOLDERS for name in ("a.md", "style.md")]
HOLDERS = [folder + name for folder in ("", "web/") for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")]
NAMES = ("a.md", "Style.md", "style.md", "docs/a.md", "docs/Style.md", "../a.md", "../docs/a.md", "web/a.md")
PATH_IN_TEXT = re.compile(rb"(?<=@)\S+|(?<=\]\()[^)]+")
SEEDS = range(*map(int, os.environ.get("HARM_SEEDS", "0:12").split(":")))


def generate(repo, chance):
    """Lays out a tree. Returns its plain files, and those that a sparse checkout is to leave out."""
    targets = chance.sample(TARGETS, 6)
    for name in targets:
        repo.write(name, f"This is {name}.\n")
    repo.write("AGENTS.md", f"@{targets[0]}\n" + prose(chance))
    written = ["AGENTS.md"]
    for name in chance.sample(HOLDERS[1:], 4):
        path, other = repo.path(name), repo.path(chance.choice(written))
        path.parent.mkdir(exist_ok=True)
        kind = chance.choice(("hard link", "symlink", "gbk", "read-only", "utf-8-sig", "utf-8", "utf-8"))
        if kind == "hard link":
            os.link(other, path)
        elif kind == "symlink":
            path.symlink_to(os.path.relpath(other, path.parent))
        else:
            repo.write(name, prose(chance).encode("utf-8" if kind == "read-only" else kind))
            path.chmod(0o444 if kind == "read-only" else 0o644)
            written.append(name)
    repo.git("init")
    repo.git("add", ".")
    return targets, chance.sample(targets[1:], chance.choice((0, 1, 2)))


def prose(chance):
    end = chance.choice(("\n", "\r\n"))
    return "".join(
        chance.choice(("中文 @{} 结束", "[中]({})")).format(name) + end for name in chance.sample(NAMES, 3)
    )


def on_disk(repo):
    """The status and the bytes of each file."""
    files = (path for path in repo.root.rglob("*.md") if not path.is_symlink())
    return {path.relative_to(repo.root).as_posix(): (path.stat(), path.read_bytes()) for path in files}


def loading(repo):
    """For each host and each name of an instruction file, the text that the ref on each line brings in."""
    snap = repo.snapshot(Reach.MACHINE, hosts=("claude", "gemini"))
    return {
        (
            each.reading.host.id,
            snap.label(each.reading.source.path),
            snap.lines(file.path).line_of(ref.span.start),
        ): (snap.read(ref.target).text)
        for start in all_starts(snap)
        for file in start.files.values()
        for ref in file.refs
        for each in verdicts(snap, file, ref)
        if each.outcome is Outcome.LOADS
    }


class Comparison:
    """Makes the checkout sparse for the time of a change, and then compares the full trees."""

    def __init__(self, repo, left_out):
        self.repo, self.files, self.loaded = repo, on_disk(repo), loading(repo)
        self.left_out = left_out
        for name in left_out:
            repo.git("update-index", "--skip-worktree", name)
            repo.path(name).unlink()

    def finish(self, *, must_load=True):
        for name in self.left_out:
            self.repo.write(name, self.files[name][1])
        after = on_disk(self.repo)
        assert len(after) == len(self.files)
        for name in after.keys() & self.files.keys():
            (old_status, old), (status, new) = self.files[name], after[name]
            assert PATH_IN_TEXT.sub(b"", new) == PATH_IN_TEXT.sub(b"", old)
            assert (status.st_mode, status.st_nlink) == (old_status.st_mode, old_status.st_nlink)
            if not status.st_mode & stat.S_IWUSR or "\ufffd" in old.decode(errors="replace"):
                assert new == old
        if must_load:
            assert self.loaded.items() <= loading(self.repo).items()
        return after


@pytest.mark.parametrize("seed", SEEDS)
def test_fix_changes_only_faulty_paths_and_no_ref_stops_loading(repo, seed):
    _, left_out = generate(repo, random.Random(seed))
    snap = repo.snapshot()
    faulty = {(each.path, snap.lines(each.path).line_of(each.span.start)) for each in repo.findings()}
    comparison = Comparison(repo, left_out)
    assert write_changes(repair(repo.snapshot(tracked=True), lambda path: True))
    for name, (_, new) in comparison.finish().items():
        pairs = zip(comparison.files[name][1].splitlines(), new.splitlines(), strict=True)
        assert {
            (str(repo.path(name)), line) for line, (one, other) in enumerate(pairs) if one != other
        } <= faulty


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_move_changes_only_paths_and_no_ref_stops_loading_unannounced(repo, start, seed):
    chance = random.Random(seed)
    targets, left_out = generate(repo, chance)
    comparison = Comparison(repo, left_out)
    old, new = targets[0], chance.choice(("long-name.md", "web/moved.md", "new/b.md"))
    editor = await start(capabilities=MOVES_FILES)
    if seed % 2:
        try:
            editor.apply(await rename(editor, new))
        except JsonRpcException as refusal:
            assert refusal.code == types.LSPErrorCodes.RequestFailed.value
    else:
        if chance.random() < 0.4 and "/" in old:
            old, new = os.path.dirname(old), "moved"
        editor.apply(await will_move(editor, {old: new}) or types.WorkspaceEdit())
        repo.path(new).parent.mkdir(exist_ok=True)
        repo.path(old).rename(repo.path(new))
    was_warned = bool(editor.client.messages) and bool(warning(editor))
    comparison.finish(must_load=not was_warned and old != "web")
