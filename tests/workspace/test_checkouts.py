"""Checkouts that are not a plain, full clone: what is absent from them is not missing."""

import json
import shutil
import subprocess

import pytest

from agents_lsp.rules.report import check
from agents_lsp.syntax.globs import PatternList, git_patterns
from agents_lsp.workspace import git
from agents_lsp.workspace.checkout import ignores_case
from agents_lsp.workspace.storage import Disk
from systems import needs_git

TWO_DOCS = "--- web/AGENTS.md\n@docs/a.md\n[a](docs/a.md)\n--- docs/a.md\n"
KIT = json.dumps({name: {"inherit": True} for name in ("read", "bash", "edit", "write")})
BROKEN = "@../gone.md\n"


def commit(repo, *layouts):
    repo.lay_out(*layouts).git("init")
    repo.git("add", "-f", ".")
    repo.git("commit", "-m", "All")


def report(repo, *options, **how):
    return json.loads(repo.run("check", "--format", "json", *options, **how).stdout)


def leave_out(repo, name):
    repo.git("update-index", "--skip-worktree", name)
    repo.path(name).unlink()


@pytest.mark.parametrize("how", ["patterns", "skip-worktree", "submodule"])
def test_a_target_that_is_not_checked_out_is_neither_missing_nor_fixed(repo, how):
    commit(repo, TWO_DOCS, "--- web/docs/" + ("" if how == "submodule" else "a.md"))
    if how == "patterns":
        repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/web/docs/")
    elif how == "skip-worktree":
        leave_out(repo, "web/docs/a.md")
    else:
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},web/docs")
    found = report(repo, "--fix")
    assert found["findings"] == []
    assert "`docs/a.md`" in found["notes"][-1]["message"]
    assert repo.path("web/AGENTS.md").read_text() == "@docs/a.md\n[a](docs/a.md)\n"


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_cone_hides_tracked_files_but_not_a_ref_to_nothing(repo, index):
    commit(repo, "--- AGENTS.md\n@api/a.md @api/ @api/gone.md\n--- api/a.md\n--- web/x\n")
    repo.git("sparse-checkout", "set", "--cone", index, "web")
    assert [(each.rule, each.span.start) for each in repo.findings()] == [("missing-ref", 16)]


def test_a_tracked_file_that_was_deleted_is_missing(repo):
    commit(repo, "--- AGENTS.md\n@docs/a.md\n--- docs/a.md\n--- local.txt\n")
    repo.git("update-index", "--skip-worktree", "local.txt")
    repo.path("docs/a.md").unlink()
    found = check(repo.snapshot())
    assert ([each.rule for each in found.findings], found.notes) == (["missing-ref"], ())


HEALTHY = {
    ".agents-lsp.toml": 'pi = { refs = "all" }\n',
    "AGENTS.md": "@docs/a.md and @notes/ and [a](docs/a.md)\n",
    "CLAUDE.md": "@docs/linked.md\n",
    "GEMINI.md": "@docs/a.md\n",
    "docs/a.md": "Text.\n",
    "docs/web.md": "Other text.\n",
    "notes/n.md": "Text.\n",
    ".claude/rules/r.md": "---\npaths: ['src/**']\n---\nText.\n",
    "package.json": '{"pi": {"extensions": ["./src/a.ts"]}}',
    "src/a.ts": 'import { name } from "./name";\nexport default function (pi) { pi.registerTool({ name }); }',
    "src/name.ts": 'export const name = "ship";',
    "config/prompt/tools.jsonc": KIT[:-1] + ', "ship": {"inherit": true}}',
    "config/prompt/preamble.md": "Text.\n",
}


# Without `CLAUDE.md`, Claude Code does read other files, and what we say of those is true.
@pytest.mark.parametrize("name", sorted(HEALTHY.keys() - {"CLAUDE.md"}))
def test_leaving_a_file_out_raises_no_new_warning(repo, name):
    def alarms():
        return {(each.rule, each.path) for each in repo.findings() if each.severity.value != "info"}

    for path, text in HEALTHY.items():
        repo.write(path, text)
    commit(repo, "--- docs/linked.md -> a.md\n--- web/AGENTS.md -> ../docs/web.md")
    before = alarms()
    repo.git("sparse-checkout", "set", "--no-cone", "/*", f"!/{name}")
    assert not repo.path(name).exists()
    assert alarms() <= before, repo.findings()


def test_the_baseline_keeps_what_a_sparse_checkout_cannot_see(repo):
    commit(
        repo,
        "--- api/GEMINI.md\n@gone.md\n@../web/imported.md\n--- web/imported.md\n@gone.md\n",
        "--- web/AGENTS.md\n@mended.md\n",
    )
    repo.run("check", "--write-baseline", "b.json")
    repo.git("sparse-checkout", "set", "web")
    repo.write("web/mended.md", "")
    repo.run("check", "--write-baseline", "b.json")
    entries = json.loads(repo.path("b.json").read_text())["findings"]
    kept = [each["path"] for each in entries if each["rule"] == "missing-ref"]
    assert kept == ["api/GEMINI.md", "web/imported.md"]


def test_a_clean_checkout_starts_no_git(repo, monkeypatch):
    commit(repo, "--- AGENTS.md\n@a.md\n--- a.md\n--- .gitignore\ndist/\n--- vendor/modules.txt\n--- kit/")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},kit")
    monkeypatch.setattr(git, "run_git", lambda *arguments, **_: pytest.fail(f"git {arguments}"))
    assert repo.findings() == []


@pytest.fixture
def refusing_git(repo):
    script = "#!/bin/sh\necho 'fatal: detected dubious ownership' >&2\nexit 128\n"
    repo.write("~/bin/git", script).chmod(0o755)
    return {"PATH": str(repo.home / "bin")}


@pytest.mark.parametrize("reason", ["not on the PATH", "dubious ownership"])
def test_a_note_says_why_git_could_not_be_asked_and_what_is_skipped(repo, refusing_git, reason):
    commit(repo, f"--- AGENTS.md\nHi.\n--- .gitignore\ngen/\n--- gen/AGENTS.md\n{BROKEN}")
    assert report(repo)["notes"] == []
    [note] = report(repo, env=refusing_git if "owner" in reason else {"PATH": str(repo.home)})["notes"]
    assert reason in note["message"] and "`gen`" in note["message"]


def test_a_sparse_checkout_is_not_fixed_without_git(repo, refusing_git):
    commit(repo, TWO_DOCS, "--- web/docs/a.md")
    leave_out(repo, "web/docs/a.md")
    assert "counts as missing" in report(repo, "--fix", env=refusing_git)["notes"][0]["message"]
    assert repo.path("web/AGENTS.md").read_text().startswith("@docs/a.md")


def test_git_gets_an_empty_fsmonitor_which_old_releases_do_not_run(repo):
    commit(repo, "--- AGENTS.md")
    repo.git("config", "core.fsmonitor", "hook")
    assert git.run_git(str(repo.root), "config", "core.fsmonitor") == b"\n"


def test_a_worktree_shares_the_exclude_file_and_the_config(repo):
    commit(repo, "--- AGENTS.md\nHi.\n")
    repo.write(".git/info/exclude", "tmp/\n")
    repo.git("config", "core.ignorecase", "true")
    repo.git("worktree", "add", "../w")
    repo.write("../w/Tmp/AGENTS.md", BROKEN)
    assert report(repo, cwd="../w")["findings"] == []


def test_a_git_folder_that_lies_elsewhere_has_its_exclude_file_read(repo):
    repo.lay_out(f"--- tmp/AGENTS.md\n{BROKEN}").git("init", "--separate-git-dir", "../store")
    repo.write("../store/info/exclude", "tmp/\n")
    assert repo.findings() == []


@pytest.mark.parametrize(
    ("pattern", "folder", "ignore_case", "count"),
    [
        ("tmp[[:digit:]]/", "tmp1", "false", 0),
        ("build/", "Build", "true", 0),
        ("build/", "Build", "false", 1),
    ],
)
def test_ignore_patterns_match_as_in_git(repo, pattern, folder, ignore_case, count):
    repo.lay_out(f"--- .gitignore\n{pattern}\n--- {folder}/AGENTS.md\n{BROKEN}").git("init")
    repo.git("config", "core.ignorecase", ignore_case)
    assert len(repo.findings()) == count


CLASSES = "alnum alpha blank cntrl digit graph lower print punct space upper xdigit"


@needs_git
@pytest.mark.parametrize(
    "pattern", [*(f"x[[:{each}:]]" for each in CLASSES.split()), "x[![:digit:]a]", "x[:digit:]"]
)
def test_each_posix_class_holds_what_it_does_in_git(repo, pattern):
    repo.lay_out(f"--- .gitignore\n{pattern}\n").git("init")
    names = [f"x{chr(each)}" for each in range(1, 128) if chr(each) not in "/\\"]
    command = ["git", "check-ignore", "-z", "--stdin"]
    done = subprocess.run(command, cwd=repo.root, input="\0".join(names).encode(), capture_output=True)
    patterns = git_patterns([pattern], ignore_case=False)
    ours = [name for name in names if patterns.covers([name])]
    assert ours == done.stdout.decode().split("\0")[:-1]


def test_the_agents_patterns_have_no_posix_classes():
    assert not PatternList(["tmp[[:digit:]]"]).covers(["tmp1"])


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("[core]\r\n\tIgnoreCase = Yes # why\r\n", True),
        ("[core] ignorecase\n", True),
        ("[core]\nignorecase = true\n[core]\nignorecase = false\n", False),
        ("[other]\nignorecase = true\n", False),
        ("[core]\n# ignorecase = true\n", False),
    ],
)
def test_ignorecase_is_read_as_git_writes_and_takes_it(config, expected):
    assert ignores_case(config) is expected


def test_a_users_own_excludes_do_not_change_the_answer(repo):
    repo.lay_out(f"--- tmp/AGENTS.md\n{BROKEN}--- .gitignore\nTMP/\n--- ~/.config/git/ignore\ntmp/\n").git(
        "init"
    )
    repo.write("~/.gitconfig", "[core]\nexcludesFile = ~/.config/git/ignore\nignorecase = true\n")
    repo.git("config", "core.ignorecase", "false")
    assert [each["rule"] for each in report(repo)["findings"]] == ["missing-ref"]


@pytest.mark.parametrize(
    ("folder", "marker"),
    [
        ("venv/lib/python3.11/site-packages/p", "x"),
        ("lib/dist-packages/p", "x"),
        ("bower_components/p", "x"),
        ("env/share/p", "env/pyvenv.cfg"),
        ("env/share/p", "env/conda-meta/history"),
        ("vendor/p", "vendor/modules.txt"),
        ("vendor/p", "vendor/autoload.php"),
        ("Pods/p", "Pods/Manifest.lock"),
    ],
)
def test_installed_packages_are_not_searched(repo, folder, marker):
    repo.check(f"--- AGENTS.md\nHi.\n--- {marker}\n--- {folder}/AGENTS.md\n{BROKEN}")


def test_packages_that_git_tracks_and_a_plain_vendor_folder_are_searched(repo):
    commit(repo, f"--- site-packages/AGENTS.md\n{BROKEN}--- vendor/AGENTS.md\n{BROKEN}")
    repo.write("venv/site-packages/AGENTS.md", BROKEN)
    assert len(repo.findings()) == 2
    shutil.move(repo.path(".git"), repo.home)
    assert [each.path for each in repo.findings()] == [str(repo.path("vendor/AGENTS.md"))]


@pytest.mark.parametrize(
    ("prepare", "needs_git"),
    [((), False), (("update-index", "--index-version=4"), True), (("update-index", "--split-index"), True)],
    ids=["plain", "compressed", "split"],
)
def test_an_ignored_path_starts_git_only_if_the_index_may_have_it(repo, monkeypatch, prepare, needs_git):
    repo.lay_out("--- .gitignore\ndist\nkept\n--- dist/a.md\n--- kept/a.md\n--- kept/b.md\n").git("init")
    repo.git("add", "--force", "kept")
    if prepare:
        repo.git(*prepare)
    asked, ask = [], Disk.tracked
    monkeypatch.setattr(Disk, "tracked", lambda self, root: asked.append(root) or ask(self, root))
    snap = repo.snapshot()
    assert snap.is_ignored(str(repo.path("dist")), is_folder=True) and bool(asked) == needs_git
    assert not snap.is_ignored(str(repo.path("kept/b.md")))
