"""`stale-path` and `stale-script`, through `check --since` and `check --history`."""

import json
import os
import shutil

import pytest

from agents_lsp.analysis.stale import questions
from agents_lsp.rules.report import check
from agents_lsp.syntax.absence import is_said_to_be_absent, is_shown_as_absent
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import git
from agents_lsp.workspace.history import read_evidence
from systems import needs_git


def commit(repo, *layouts):
    repo.lay_out(*layouts)
    if not repo.path(".git").exists():
        repo.git("init", "-q")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "change", "--allow-empty")
    return repo.git("rev-parse", "HEAD")[:10]


def move(repo, old, new):
    os.renames(repo.path(old), repo.path(new))


def stale(repo, since=None):
    snap = repo.snapshot()
    evidence = read_evidence(snap.root, since, None if since else questions(snap))
    snap.inputs = snap.inputs._replace(evidence=evidence)
    report = check(snap)
    assert report.failures == []
    return [each for each in report.findings if each.rule.startswith("stale-")]


def summary(repo, since=None):
    """What is marked, and what the fix writes."""
    return [
        (repo.snapshot().read(each.path).text[slice(*each.span)], *(fix.edits[0].text for fix in each.fixes))
        for each in stale(repo, since)
    ]


def package(**scripts):
    return json.dumps({"name": "@shop/web", "scripts": scripts, "devDependencies": {"eslint": "1"}}) + "\n"


both = pytest.mark.parametrize("since", ["HEAD~1", None], ids=["since", "history"])
ROUTER = "--- AGENTS.md\nThe router is in `src/a.ts`.\n--- src/a.ts\nrouter\n--- src/b.ts\nother\n"


@both
def test_a_finding_names_the_commit_and_the_new_path(repo, since):
    commit(repo, ROUTER)
    move(repo, "src/a.ts", "lib/c.ts")
    made = commit(repo)
    [finding] = stale(repo, since)
    assert f"`src/a.ts` was moved in commit {made}" in finding.problem
    assert finding.severity.value == ("warning" if since else "info")
    assert repo.fixed(finding.safe_fix) == "The router is in `lib/c.ts`.\n"


@pytest.mark.parametrize("is_staged", [True, False])
def test_uncommitted_work_counts(repo, is_staged):
    commit(repo, ROUTER, "--- CLAUDE.md\n`src/b.ts` `make a`\n--- Makefile\na:\n\tx\n")
    move(repo, "src/a.ts", "lib/a.ts")
    repo.path("src/b.ts").unlink()
    repo.write("Makefile", "b:\n\tx\n")
    if is_staged:
        repo.git("add", "-A")
    assert summary(repo, "HEAD") == summary(repo) == [("src/a.ts", "lib/a.ts"), ("src/b.ts",), ("a", "b")]


def test_since_leaves_out_what_was_gone_before(repo):
    commit(repo, ROUTER)
    repo.path("src/a.ts").unlink()
    commit(repo)
    assert (summary(repo, "HEAD"), summary(repo)) == ([], [("src/a.ts",)])


def test_chains_and_folders_are_followed_with_a_fixed_number_of_processes(repo, monkeypatch):
    started, command = [], git._command
    monkeypatch.setattr(git, "_command", lambda *words: started.append(words) or command(*words))
    commit(repo, "--- AGENTS.md\n`./d0/a.ts:3` in `d0/`\n--- d0/a.ts\na\n--- d0/b.ts\nb\n")
    counts = []
    for step in range(1, 5):
        move(repo, f"d{step - 1}", f"d{step}")
        commit(repo)
        started.clear()
        assert summary(repo) == [("./d0/a.ts", f"./d{step}/a.ts"), ("d0/", f"d{step}/")]
        counts.append(len(started))
    assert counts[1] == counts[3]
    repo.path("d4/a.ts").unlink()
    assert summary(repo) == [("./d0/a.ts",), ("d0/", "d4/")]


@both
def test_every_file_that_is_sent_is_read_but_for_vendored_skills(repo, since):
    header = "---\nname: n\ndescription: d\n---\n"
    names = ["agents/n.md", "commands/c.md", "rules/r.md", "skills/s/SKILL.md", "skills/theirs/SKILL.md"]
    files = (f"--- .claude/{name}\n" for name in names)
    repo.lay_out(*files, "--- CLAUDE.md\n@docs/i.md\n--- README.md\n`src/a.ts`\n--- src/a.ts\na\n")
    for name in (*(f".claude/{name}" for name in names), "docs/i.md"):
        repo.write(name, header * ("rules" not in name) + "See `src/a.ts`.\n")
    commit(repo, "--- .claude/skills/theirs/LICENSE\nMIT\n")
    repo.path("src/a.ts").unlink()
    commit(repo)
    found = [repo.snapshot().label(each.path) for each in stale(repo, since)]
    assert found == [*(f".claude/{name}" for name in names[:-1]), "docs/i.md"]


@both
def test_what_may_still_be_right_is_silent(repo, since):
    text = """
        --- AGENTS.md
        `out/a.js` `src/*.ts` `never/there.ts` `index.ts`. We removed `src/a.ts`.
        ```sh
        node x.js > src/a.ts
        ```
        ## The api package
        `src/a.ts`
        --- api/AGENTS.md
        `src/a.ts`
        --- api/package.json
        --- api/src/a.ts
        --- api/src/index.ts
    """
    commit(repo, text, "--- src/a.ts\na\n--- out/a.js\nb\n--- index.ts\nc\n")
    repo.git("rm", "-q", "src/a.ts", "out/a.js", "index.ts")
    commit(repo, "--- .gitignore\nout\n")
    assert summary(repo, since) == []
    repo.git("rm", "-q", "api/src/a.ts")
    assert summary(repo, since) == [("src/a.ts",)] * 2


def test_a_common_name_counts_only_if_the_text_had_it_while_it_was_there(repo):
    commit(repo, "--- AGENTS.md\n`lib/`\n--- lib/a\na\n--- out/b\nb\n--- docs/c\nc\n")
    repo.git("rm", "-rq", "lib", "out", "docs")
    commit(repo)
    commit(repo, "--- AGENTS.md\n`lib/` `out/`, and the route `/docs`\n")
    assert summary(repo) == [("lib/",)]


@both
def test_a_bare_name_still_holds_for_a_file_that_moved_within_the_project(repo, since):
    commit(repo, "--- AGENTS.md\nIn `src/`, `a.ts` has no tests. See `b.md`.\n--- src/a.ts\na\n--- b.md\nb\n")
    move(repo, "src/a.ts", "src/entry/a.ts")
    move(repo, "b.md", "docs/b.md")
    commit(repo)
    assert summary(repo, since) == [("b.md", "docs/b.md")]


@both
def test_placeholders_and_personal_files_are_silent(repo, since):
    names = ["tests/ExampleTest.php", "conf/app.local.json", ".claude/settings.json", "tests/CartTest.php"]
    text = "`tests/ExampleTest.php` `conf/app.local.json` `settings.json` `tests/CartTest.php`"
    commit(repo, f"--- .claude/rules/r.md\n{text}\n", *(f"--- {name}\n{{}}\n" for name in names))
    repo.git("rm", "-q", *names)
    commit(repo)
    assert summary(repo, since) == [("tests/CartTest.php",)]


def test_a_folder_that_is_only_empty_for_now_is_silent(repo):
    commit(repo, "--- AGENTS.md\nSpecs are in `docs/specs/`.\n")
    for name, expected in (("a", [("docs/specs/",)]), ("b", [])):
        commit(repo, f"--- docs/specs/{name}.md\n{name}\n")
        repo.git("rm", "-rq", "docs")
        commit(repo)
        assert summary(repo) == expected


@pytest.mark.parametrize(
    ("text", "is_absent"),
    [
        ("We removed `a` and `X`.", True),
        ("`X` was deleted in v2.", True),
        ("- `X` (removed)", True),
        ("`X` no longer\nexists.", True),
        ("Do not recreate `X`.", True),
        ("Read `X` if it exists.", True),
        ("Write the plan to `X`.", True),
        ("It moved from `X` to `b`.", True),
        ("(History: v1 used an overlay in\n`X`.)", True),
        ("We deleted the helper `X`.", True),
        ("We have removed the old router (`X`).", True),
        ("`X` is no longer in the repo.", True),
        ("We removed the cache and use `X`.", False),
        ("We dropped Jest in favour of `X`.", False),
        ("It moved from `b` to `X`.", False),
        ("Deleted users are handled in `X`.", False),
        ("Never edit `X` by hand.", False),
        ("We removed `old`. See `X`.", False),
        ("- `a` was removed\n- `X` has the routes", False),
    ],
)
def test_words_that_say_a_name_is_absent(text, is_absent):
    at = text.index("`X`")
    assert is_said_to_be_absent(text, Span(at, at + 3)) == is_absent


@pytest.mark.parametrize(
    ("text", "is_absent"),
    [
        ("These files were removed:\n\n- `a`\n  more\n- `b`, `X`", True),
        ("**Removed in v2:**\r\n1. `X`", True),
        ("- Deleted files:\n  - `X`", True),
        ("| Old path | New |\n|-|-|\n| `X` | `b` |", True),
        ("~~See `X`~~", True),
        ("| Old path | New |\n|-|-|\n| `b` | `X` |", False),
        ("These were removed:\n- `a`: use `X`", False),
        ("These were removed:\n- `a`\n\nThese stay:\n- `X`", False),
        ("Deleted users are handled in:\n- `X`", False),
        ("~~`a`~~ `X`", False),
    ],
)
def test_places_that_show_a_name_as_absent(text, is_absent):
    assert is_shown_as_absent(text, text.index("`X`")) == is_absent


@both
def test_a_list_of_what_was_removed_is_silent(repo, since):
    commit(repo, ROUTER, "--- CLAUDE.md\nThese were removed:\n- `src/a.ts`\n- `src/b.ts`\n")
    repo.git("rm", "-rq", "src")
    commit(repo)
    assert summary(repo, since) == [("src/a.ts",)]


@both
def test_a_path_may_start_at_a_skills_folder_or_hold_a_catch_all_route(repo, since):
    text = "`python ${CLAUDE_SKILL_DIR}/bin/a.py` `$CLAUDE_PROJECT_DIR/app/[...all]/p.ts` `$OTHER/bin/a.py`"
    skill = f"--- .claude/skills/s/SKILL.md\n---\nname: s\ndescription: d\n---\n{text}\n"
    commit(repo, skill, "--- .claude/skills/s/bin/a.py\na\n--- app/[...all]/p.ts\np\n")
    move(repo, ".claude/skills/s/bin/a.py", ".claude/skills/s/bin/b.py")
    move(repo, "app", "web")
    commit(repo)
    assert summary(repo, since) == [("bin/a.py", "bin/b.py"), ("app/[...all]/p.ts", "web/[...all]/p.ts")]


@both
def test_a_move_to_outside_a_sparse_checkout_is_no_deletion(repo, since):
    commit(repo, ROUTER)
    move(repo, "src/a.ts", "lib/a.ts")
    commit(repo)
    repo.git("sparse-checkout", "set", "src")
    assert summary(repo, since) == [("src/a.ts", "lib/a.ts")]


@both
def test_odd_names_reach_git_as_they_are(repo, since):
    names = ["my docs/a b.md", "-x.md", "app/[id]/p.ts", "文档/é.md"]
    commit(repo, "--- AGENTS.md\n" + " ".join(f"`{each}`" for each in (*names, "app/[i]/p.ts")) + "\n")
    commit(repo, *(f"--- {name}\n{name}\n" for name in (*names, "app/i/p.ts")))
    for name in (*names, "app/i/p.ts"):
        move(repo, name, f"new/{name}")
    commit(repo)
    assert summary(repo, since) == [(name, f"new/{name}") for name in names]


@both
def test_scripts(repo, since):
    commit(
        repo,
        """
        --- AGENTS.md
        `npm test` `pnpm eslint` `npm run eslint` `yarn never` `npm run dev` `make a b c` `just r s`
        # Packages
        `pnpm --filter @shop/web dev` `npm run dev -w apps/web` `cd apps/web && bun dev` `pnpm -r dev`
        """,
        "--- package.json\n" + package(test="vitest", eslint="eslint .", dev="x").replace("web", "top"),
        "--- apps/web/package.json\n" + package(dev="vite"),
        "--- Makefile\n.PHONY: a\na b c:\n\tx\n--- justfile\nr x='1':\n  y\ns:\n  z\n",
    )
    commit(
        repo,
        "--- package.json\n" + package(unit="vitest", dev="x").replace("web", "top"),
        "--- apps/web/package.json\n" + package(serve="vite"),
        "--- Makefile\n.PHONY: a\ninclude mk/*.mk\nc:\n\tx\n--- mk/b.mk\nb:\n--- justfile\nt:\n  y\n",
    )
    top = [("test", "run unit"), ("eslint",), ("a",), ("r", "t")]
    assert summary(repo, since) == top + [("dev", "serve")] * 3


@both
def test_a_dependency_of_any_kind_may_take_over_from_a_script(repo, since):
    commit(repo, "--- AGENTS.md\n`yarn jest` `yarn e2e`\n--- package.json\n" + package(jest="a", e2e="b"))
    commit(repo, '--- package.json\n{"optionalDependencies": {"jest": "1"}}\n')
    assert summary(repo, since) == [("e2e",)]


@both
def test_a_file_may_be_named_as_a_revision_is(repo, since):
    commit(repo, ROUTER)
    repo.path("src/a.ts").unlink()
    made = commit(repo)
    repo.write("HEAD", "")
    [finding] = stale(repo, since)
    assert made in finding.problem


def test_suppressions_and_baselines_outlast_a_run_without_history(repo):
    commit(repo, ROUTER, "--- CLAUDE.md\n@AGENTS.md\n`src/b.ts` <!-- agents-lsp: ignore stale-path -->\n")
    shutil.rmtree(repo.path("src"))
    commit(repo)
    assert repo.findings() == []
    repo.run("check", "--history", "--write-baseline", "known.json")
    written = repo.path("known.json").read_text()
    assert '"stale-path"' in written and "src/b.ts" not in written
    repo.run("check", "--write-baseline", "known.json")
    assert repo.path("known.json").read_text() == written
    assert repo.run("check", "--since", "HEAD~1", "--strict", "--baseline", "known.json").returncode == 0


def test_the_gate_fails_and_the_fix_clears_it(repo):
    commit(repo, ROUTER)
    move(repo, "src/a.ts", "lib/a.ts")
    for form in ("text", "json", "sarif", "github"):
        done = repo.run("check", "--since", "HEAD", "--strict", "--format", form)
        assert done.returncode == 1 and "It is now `lib/a.ts`" in done.stdout
    assert repo.run("check", "--since", "HEAD", "--strict", "--fix").returncode == 0
    assert "`lib/a.ts`" in repo.path("AGENTS.md").read_text()


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_an_incomplete_clone_says_so_and_fetches_nothing(repo, option):
    commit(repo, ROUTER, "--- CLAUDE.md\n`npm run a`\n--- package.json\n" + package(a="a"))
    commit(repo, "--- package.json\n" + package())
    move(repo, "src/a.ts", "lib/a.ts")
    commit(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, repo.root.as_uri(), "../clone")
    objects = sorted(repo.path("../clone/.git/objects").rglob("*"))
    done = repo.run("check", "--history", cwd="../clone")
    assert done.returncode == 0 and ("shallow clone" if "depth" in option else "partial clone") in done.stderr
    if "tree" not in option:
        assert "lib/a.ts" in done.stdout
        assert "lib/a.ts" in repo.run("check", "--since", "HEAD~1", cwd="../clone").stdout
    assert sorted(repo.path("../clone/.git/objects").rglob("*")) == objects


@needs_git
def test_without_history_there_is_one_line(repo):
    def refusal(*options, **more):
        done = repo.run("check", *options, **more)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        return done.stderr

    repo.lay_out(ROUTER)
    assert "not in a git repository" in refusal("--history")
    repo.git("init", "-q")
    assert "no commit yet" in refusal("--history")
    commit(repo)
    assert "Unknown revision `--output=x`" in refusal("--since=--output=x")
    assert "not on the PATH" in refusal("--since", "HEAD", env={"PATH": str(repo.home)})


@needs_git
def test_a_hook_may_run_before_the_first_commit_of_a_branch(repo):
    hook = ("check", "--since", "HEAD", "--allow-no-commit")
    assert repo.lay_out(ROUTER).run(*hook).returncode == 2
    repo.git("init", "-q")
    assert repo.run(*hook).returncode == 0
    commit(repo)
    assert repo.run(*hook, "--since", "typo").returncode == 2
    repo.git("checkout", "-q", "--orphan", "pages")
    repo.write("CLAUDE.md", "Read @docs/gone.md first.\n")
    assert "missing-ref" in repo.run(*hook).stdout


def test_plain_check_starts_no_git_process_for_a_stale_name(repo):
    def started(*options):
        trace = repo.home / "trace"
        trace.write_text("")
        repo.run("check", *options, env={"GIT_TRACE": str(trace)})
        return trace.read_text().count("built-in: git ")

    commit(repo, ROUTER, "--- CLAUDE.md\n`make a`\n--- Makefile\na:\n")
    repo.git("rm", "-q", "src/a.ts", "Makefile")
    assert started() == 0 < started("--since", "HEAD")


def test_plain_check_imports_only_the_rules(repo):
    imported = repo.lay_out(ROUTER).run("check", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "agents_lsp.rules.model" in imported
    for module in ("analysis.stale", "analysis.mentions", "workspace.history", "workspace.evidence"):
        assert module not in imported
