import pytest

from agents_lsp.analysis.discovery import start_folders
from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.codex.host import CODEX
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Why
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot


@pytest.fixture(autouse=True)
def git_root(repo):
    repo.write(".git/HEAD", "ref: refs/heads/main\n")


def load(repo, start=".", reach=Reach.MACHINE):
    return CODEX.load(repo.snapshot(reach), str(repo.path(start)))


def render(repo, start="."):
    return render_prompt(repo.snapshot(Reach.MACHINE), str(repo.path(start)), "codex", RenderOptions())


def texts(repo, start="."):
    return [part.text for part in render(repo, start).parts if part.kind]


def trust(repo, level, folder="."):
    repo.write("~/.codex/config.toml", f"[projects.'{repo.path(folder)}']\ntrust_level = '{level}'\n")


def test_project_files_go_out_verbatim_after_the_trimmed_home_file(repo):
    repo.write("~/.codex/AGENTS.override.md", " \n")
    repo.write("~/.codex/AGENTS.md", "\nhome\n")
    repo.write("AGENTS.md", "\ufeff<!-- c --> @a.md\r\n")
    repo.write("a.md", "never")
    assert texts(repo) == ["home", "\ufeff<!-- c --> @a.md\r\n"]
    assert all(source.unfollowed for source in load(repo).sources)


def test_an_empty_override_hides_its_sibling(repo):
    override, plain = repo.write("AGENTS.override.md", ""), repo.write("AGENTS.md", "text")
    found = load(repo)
    assert found.sources == ()
    assert [(skip.path, skip.cause) for skip in found.skipped if skip.why is Why.SHADOWED] == [
        (str(plain), str(override))
    ]


def test_check_does_not_see_a_git_ignored_override(repo):
    repo.lay_out("--- .gitignore\nAGENTS.override.md\n--- AGENTS.override.md\nmine\n--- AGENTS.md\nours\n")
    assert [source.content.text for source in load(repo, reach=Reach.SHARED).sources] == ["ours\n"]
    assert texts(repo) == ["mine\n"]


@pytest.mark.parametrize(
    ("content", "sent", "offset", "lost"),
    [
        (b"0123456789", "01234567", 8, 2),
        ("\ufeffa文档".encode(), "\ufeffa文\ufffd", 2, 2),
        (b"caf\xe9 caf\xe9", "caf\ufffd caf", 8, 1),
    ],
)
def test_the_cut_counts_bytes(repo, content, sent, offset, lost):
    repo.write("~/.codex/config.toml", "project_doc_max_bytes = 8")
    repo.write("~/.codex/AGENTS.md", "not counted")
    repo.write("AGENTS.md", " \n" * 9)
    repo.write("a/AGENTS.md", content)
    later = repo.write("a/b/AGENTS.md", "later")
    found = load(repo, "a/b")
    assert found.sources[1].cut[:2] == (offset, lost)
    assert [skip.path for skip in found.skipped if skip.why is Why.CUT] == [str(later)]
    assert texts(repo, "a/b") == ["not counted", sent]


def test_a_file_that_fills_the_budget_is_not_cut(repo):
    repo.write("AGENTS.md", "x" * 32_768)
    repo.write("a/AGENTS.md", "later")
    found = load(repo, "a")
    assert [source.cut for source in found.sources] == [None]
    assert [skip.why for skip in found.skipped] == [Why.CUT]


def test_a_file_cut_down_to_blanks_leaves_its_room_to_the_next(repo):
    repo.write("AGENTS.md", " " * 32_768 + "lost")
    repo.write("a/AGENTS.md", "later")
    assert texts(repo, "a") == ["later"]


def test_a_budget_of_nothing_is_a_choice_and_no_cut(repo):
    repo.lay_out("--- .codex/config.toml\nproject_doc_max_bytes = 0\n--- AGENTS.md\ntext\n")
    assert [skip.why for skip in load(repo, reach=Reach.SHARED).skipped] == [Why.DISABLED]


def test_project_settings_need_trust_which_check_assumes(repo):
    repo.write(".codex/config.toml", '\ufeffproject_doc_fallback_filenames = [" TEAM.md", "d/X.md",]\r\n')
    repo.write("a/d/X.md", "a name with a folder is ignored")
    repo.write("a/b/TEAM.md", "team")
    assert start_folders(repo.snapshot()) == (str(repo.path("a/b")),)
    assert len(load(repo, "a/b", Reach.SHARED).sources) == 1
    assert texts(repo, "a/b") == []
    assert "until you mark the project as trusted" in render(repo, "a/b").notes[0]
    trust(repo, "trusted")
    assert texts(repo, "a/b") == ["team"]


def test_the_nearest_settings_win_but_cannot_move_the_root(repo):
    trust(repo, "trusted")
    repo.write(".codex/config.toml", "project_doc_max_bytes = 1\nproject_root_markers = []")
    repo.write("a/.codex/config.toml", "project_doc_max_bytes = 3")
    repo.write("AGENTS.md", "root")
    assert texts(repo, "a") == ["roo"]


@pytest.mark.parametrize(("folder", "sent"), [(".", []), ("a/b", []), ("a", ["text"])])
def test_distrust_counts_for_the_start_or_its_repository(repo, folder, sent):
    trust(repo, "untrusted", folder)
    repo.write("a/b/AGENTS.md", "text")
    assert texts(repo, "a/b") == sent


def test_a_worktree_shares_the_trust_of_its_checkout(repo):
    trust(repo, "untrusted")
    repo.write("w/.git", "gitdir: ../.git/worktrees/w\n")
    repo.write("w/AGENTS.md", "text")
    assert texts(repo, "w") == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("a = ", "not valid TOML"),
        ('project_doc_max_bytes = "5"', "a whole number"),
        ("a=" + "[" * 5000, "TOML"),
    ],
    ids=["syntax", "type", "depth"],
)
def test_broken_settings_get_a_note(repo, settings, cause):
    repo.write("~/.codex/config.toml", settings)
    repo.write("AGENTS.md", "all of it")
    (doubt,) = render(repo).inexact_reasons
    assert "~/.codex/config.toml" in doubt and cause in doubt
    assert texts(repo) == ["all of it"]


def test_codex_home_moves_the_file_and_the_settings(repo):
    repo.lay_out(
        "--- ~/x/AGENTS.md\nhome\n--- ~/x/config.toml\nproject_root_markers = []\n--- AGENTS.md\nr\n--- a/"
    )
    inputs = Inputs({"CODEX_HOME": str(repo.path("~/x"))}, str(repo.home))
    found = CODEX.load(Snapshot(str(repo.root), inputs, Reach.MACHINE), str(repo.path("a")))
    assert [source.content.text for source in found.sources] == ["home\n"]


def test_the_home_file_checked_alone_is_not_cut(repo):
    path = repo.write("~/.codex/AGENTS.md", "line\n" * 8000)
    done = repo.run("check", str(path))
    assert done.returncode == 0 and "truncated-file" not in done.stdout


def test_files_below_the_start_are_listed(repo):
    below = repo.write("a/AGENTS.md", "text")
    assert [(skip.path, skip.why) for skip in render(repo).skipped] == [(str(below), Why.OTHER_START)]
