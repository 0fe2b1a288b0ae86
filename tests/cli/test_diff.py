import os
import shutil

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents_lsp.syntax import line_diff as diff_lines
from repository import PI_EXPANDS
from systems import needs_git, needs_linux

PROJECT = "--- AGENTS.md\nRead @docs/a.md\n--- docs/a.md\nUse tabs.\nBe brief.\n"


def commit(repo, *layouts):
    repo.lay_out(*layouts).git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "step")


def diff(repo, *arguments, code=0, cwd="."):
    done = repo.run("diff", *arguments, cwd=cwd)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def test_an_edit_to_a_referenced_file_shows(repo):
    commit(repo, PI_EXPANDS, PROJECT)
    repo.write("docs/a.md", "Use four spaces, always.\nBe brief.\n")
    out = diff(repo, "HEAD").stdout
    assert "\n-Use tabs.\n+Use four spaces, always.\n Be brief.\n" in out
    assert [line.split()[2][0] for line in out.splitlines() if line.endswith("  docs/a.md")] == ["+"]
    diff(repo, "HEAD", "--exit-code", code=1)


@pytest.mark.parametrize("how", ["autocrlf", "attribute", "symlinks", "sparse", "filter"])
def test_what_a_checkout_converts_is_no_change(repo, how):
    attributes = {"attribute": "*.md eol=crlf", "filter": "a.md filter=up"}.get(how, "")
    commit(repo, PI_EXPANDS, PROJECT, f"--- .gitattributes\n{attributes}\n--- .pi/SYSTEM.md -> ../docs/a.md")
    repo.git("config", "core.autocrlf", str(how == "autocrlf"))
    repo.git("config", "core.symlinks", str(how != "symlinks"))
    repo.git("config", "filter.up.smudge", "tr a-z A-Z")
    repo.git("worktree", "add", "-q", "../linked")
    if how == "sparse":
        repo.git("-C", "../linked", "sparse-checkout", "set", "other")
    diff(repo, "HEAD", "--exit-code", cwd="../linked")


def test_ignored_files_and_a_new_folder_are_no_change(repo):
    commit(repo, PI_EXPANDS, PROJECT, "--- .gitignore\nlocal.md\n--- .pi/SYSTEM.md -> ../local.md")
    repo.lay_out("--- local.md\nMine.\n--- new/deep/\n--- ~/.config/git/ignore\nAPPEND_SYSTEM.md\n")
    repo.write(".pi/APPEND_SYSTEM.md", "Mine too.")
    assert "Git-ignored" in diff(repo, "HEAD", "new/deep", "--exit-code").stderr


def test_secrets_and_outside_files_are_not_shown(repo):
    refs = (
        "--- AGENTS.md\nSee @.env and @link.md and @out.md\n--- link.md -> .env\n--- out.md -> ../home/o.md\n"
    )
    commit(repo, PI_EXPANDS, refs, "--- .env\nHIDDEN=1\n--- ~/o.md\nHIDDEN\n")
    repo.lay_out("--- .env\nHIDDEN=2\n--- AGENTS.md\nOnly @.env\n")
    done = diff(repo, "HEAD")
    assert "+Only" in done.stdout and "HIDDEN" not in done.stdout + done.stderr


def test_a_submodule_is_read_at_its_recorded_commit(repo):
    repo.lay_out("--- lib/a.md\nOld.\n")
    for step in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "step")):
        repo.git("-C", "lib", *step)
    commit(repo, PI_EXPANDS, "--- AGENTS.md\nRead @lib/a.md\n")
    diff(repo, "HEAD", "--exit-code")
    repo.write("lib/a.md", "New.\n")
    assert "\n-Old.\n+New.\n" in diff(repo, "HEAD").stdout


@needs_linux
def test_a_bad_config_and_a_huge_file_at_the_revision(repo):
    repo.write("big.md", "x" * (9 << 20))
    repo.write(os.fsdecode(b"caf\xe9.md"), "")
    commit(repo, PROJECT, "--- AGENTS.md\nRead @big.md and @docs/a.md\n--- .agents-lsp.toml\nhosts = [\n")
    repo.lay_out(PI_EXPANDS, "--- big.md\nSmall.\n")
    done = diff(repo, "HEAD")
    assert "+Small." in done.stdout and "+Use tabs." not in done.stdout
    assert ".agents-lsp.toml is not valid" in done.stderr


def test_markdown_keeps_text_as_text_and_fits_a_comment(repo):
    commit(repo, PI_EXPANDS, "--- AGENTS.md\nRead @docs/\n--- docs/a.md\n```\n")
    repo.write("docs/a.md", "```\n<img src=x>\n\x1b[2J\n" + "`" * 300)
    repo.write("docs/b|`<img>\n@team.md", "é line\n" * 30_000)
    out = diff(repo, "HEAD", "--format", "markdown").stdout
    page = pyromark.html(out, options=pyromark.Options.ENABLE_TABLES)
    assert "<img" not in page and "<code>docs/b|`&lt;img&gt;\\n@team.md</code>" in page
    assert "<strong>The diff is cut" in page and len(out.encode()) < 65_536
    assert str(repo.root) not in out and "\x1b" not in out + diff(repo, "HEAD").stdout


@needs_git
def test_each_obstacle_is_named(repo):
    assert "not in a git repository" in diff(repo, "HEAD", code=2).stderr
    repo.git("init", "-q")
    assert "no commit" in diff(repo, "HEAD", code=2).stderr
    commit(repo, PI_EXPANDS, PROJECT)
    commit(repo, "--- docs/a.md\nNew.\n")
    for words in (["nope"], ["--", "--all"], ["-x"], ["HEAD:AGENTS.md"], ["HEAD~1..HEAD"]):
        assert "revision" in diff(repo, *words, code=2).stderr.lower()
    repo.git("config", "uploadpack.allowFilter", "true")
    for option, cause in (("--depth=1", "shallow clone"), ("--filter=blob:none", "partial clone")):
        repo.git("clone", "-q", option, repo.root.as_uri(), "../clone")
        assert cause in diff(repo, "HEAD~1", code=2, cwd="../clone").stderr
        diff(repo, "HEAD", "--exit-code", cwd="../clone")
        shutil.rmtree(repo.path("../clone"))


LINES = st.lists(st.sampled_from("aaabbcdefghij"), max_size=40)


@given(LINES, LINES, st.sampled_from([8, 4000]))
def test_the_hunks_turn_one_text_into_the_other(old, new, window):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diff_lines, "_WINDOW_LINES", window)
        lines = list(diff_lines.hunks("\n".join(old), "\n".join(new)))
    built, at = [], 0
    for line in lines:
        if line[0] == "@":
            first, count = map(int, line.split()[1][1:].split(","))
            built += old[at : (at := first - bool(count))]
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            built.append(line[1:])
    assert built + old[at:] == new


def test_an_edit_to_the_project_map_shows(repo):
    commit(repo, "--- .pi-map.index.md\nIndex.\n--- .pi-map.md\nOld map.\n")
    repo.write(".pi-map.md", "A newer map.\n")
    out = diff(repo, "HEAD").stdout
    assert "--- message project-map at HEAD" in out and "\n-Old map.\n+A newer map.\n" in out
    assert "--- prompt" not in out
