import pytest

from agents_lsp.analysis.scopes import files_in_scope
from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.model.sources import OnRead

RULE = ".claude/rules/api.md"
FILES = "--- src/api/a.ts\n--- lib/b.js\n--- app/[id]/page.tsx\n"


def findings_for(repo, text):
    repo.lay_out(FILES).write(RULE, text)
    return repo.findings()


def rule_with(frontmatter):
    return f"---\n{frontmatter}\n---\nBe brief.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("written", "mended", "effect"),
    [
        ("globs: src/api/**", "paths: src/api/**", "every prompt"),
        ("applyTo: '**/*.ts'", "paths: '**/*.ts'", "every prompt"),
        ("path: src/**\nalwaysApply: false", "paths: src/**\nalwaysApply: false", "every prompt"),
        ("Paths:\n  - src/**", "paths:\n  - src/**", "every prompt"),
        ("paths:src/**", "paths: src/**", "every prompt"),
        ("paths:\n  - **/*.ts\n  - lib/**", 'paths:\n  - "**/*.ts"\n  - lib/**', "every prompt"),
        ("paths:\n  - {src,lib}/** # code", 'paths:\n  - "{src,lib}/**" # code', "every prompt"),
        ('paths: "src/**", "lib/**"', 'paths:\n  - "src/**"\n  - "lib/**"', "every prompt"),
        ('about: "a" b\npaths: src/**', 'about: "\\"a\\" b"\npaths: src/**', "every prompt"),
        ('globs: ["./src/**"]', 'paths: ["/src/**"]', "every prompt"),
        ('paths: ["./src/**/*.ts"]', 'paths: ["src/**/*.ts"]', "never sends"),
        ("paths: [**/*.ts]", 'paths: ["**/*.ts"]', "never sends"),
        ("paths: [src/**/*.{ts,tsx}]", 'paths: ["src/**/*.{ts,tsx}"]', "never sends"),
        ("paths: src/** lib/**", 'paths: "src/**, lib/**"', "never sends"),
        ("paths: |\n  src/**\n  lib/**", 'paths:\n  - "src/**"\n  - "lib/**"', "never sends"),
        ('paths:\n  -"src/**"', 'paths:\n  - "src/**"', "never sends"),
        ("paths: src\\api\\*.ts", 'paths: "src/api/*.ts"', "never sends"),
        ("paths: src/**.ts", 'paths: "src/**/*.ts"', "never sends"),
        ("paths: '**/*.@(ts|js)'", 'paths: "**/*.{ts,js}"', "never sends"),
        ("paths: app/[id]/**", 'paths: "app/\\\\[id\\\\]/**"', "never sends"),
        ('paths: ["lib/**", "./src/*/a.ts"]', 'paths: ["lib/**", "src/*/a.ts"]', "all the files"),
    ],
)
def test_a_plain_slip_has_a_safe_fix(repo, written, mended, effect, newline):
    (finding,) = findings_for(repo, rule_with(written).replace("\n", newline))
    assert finding.rule == "lost-scope" and effect in finding.problem and " token" in finding.problem
    assert repo.fixed(finding.safe_fix) == rule_with(mended).replace("\n", newline)
    assert repo.findings() == []


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("\n---\npaths: src/**\n---\nText\n", "---\npaths: src/**\n---\nText\n"),
        ("# API\n\n---\npaths: src/**\n---\nText\n", "---\npaths: src/**\n---\n# API\nText\n"),
        ("<!-- c -->\n---\npaths: src/**\n---\nText\n", "---\npaths: src/**\n---\n<!-- c -->\nText\n"),
        ("---\npaths:\n  - src/**\n\n# API\n\nText\n", "---\npaths:\n  - src/**\n---\n\n# API\n\nText\n"),
        ("paths: src/**\n---\nText\n", "---\npaths: src/**\n---\nText\n"),
    ],
)
def test_the_dashes_are_put_right(repo, text, mended):
    (finding,) = findings_for(repo, text)
    assert repo.fixed(finding.safe_fix) == mended
    assert repo.findings() == []


@pytest.mark.parametrize(
    "written",
    [
        "paths: .ts",
        "paths: /home/ann/shop/src/**/*.ts",
        "paths: '!lib/**'",
        "globs: gone/**",
        "paths: src/**\nsome stray text",
        'paths:\n  - "src/**"\nsome stray text',
    ],
)
def test_a_guess_is_not_a_safe_fix(repo, written):
    (finding,) = findings_for(repo, rule_with(written))
    assert (finding.rule, finding.safe_fix) == ("lost-scope", None)


@pytest.mark.parametrize(
    "text",
    [
        *map(
            rule_with,
            ["paths: **/*.ts", "paths: a.ts, lib/", "paths:\n\t- src/**", "paths: SRC/**/*.{js, TS}"],
        ),
        *map(
            rule_with, ["paths:", "paths: []", "paths: '**'", "globs: '**/*'", "globs:\nalwaysApply: false"]
        ),
        rule_with("globs: src/**\nalwaysApply: true"),
        rule_with("globs: lib/**\npaths: src/**"),
        rule_with("paths: [gone/**, src/**, '!**/b.ts']"),
        "\ufeff" + rule_with("paths: src/**"),
        "# Rules\n\npaths: src/** limits a rule.\n",
        "# Rules\n\n```yaml\n---\npaths: src/**\n---\n```\n",
        "# Rules\n\n    ---\n    paths: src/**\n    ---\n",
        "# Rules\n\n---\n\nPaths: keep them short\n\n---\n",
    ],
)
def test_a_scope_that_works_or_was_never_meant_is_left_alone(repo, text):
    assert findings_for(repo, text) == []


def test_a_rule_that_is_shared_by_a_link_keeps_the_other_key(repo):
    repo.lay_out(FILES, f"--- {RULE} -> ../../shared/api.md").write(
        "shared/api.md", rule_with("globs: src/**")
    )
    (finding,) = repo.findings()
    assert repo.fixed(finding.safe_fix) == rule_with("globs: src/**\npaths: src/**")


def test_globs_start_at_the_folder_of_the_rule(repo):
    repo.lay_out(FILES).write(f"src/{RULE}", rule_with("paths: src/api/*.ts"))
    (finding,) = repo.findings()
    assert repo.fixed(finding.safe_fix) == rule_with('paths: "api/*.ts"')


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("paths: [gone/**, '*.rs']", "Correct"),
        ("paths: api/*.ts", "`**/api/*.ts`"),
        ("paths: ./gone/*", "Correct"),
    ],
)
def test_a_scope_without_files_is_one_finding(repo, written, advice):
    (finding,) = findings_for(repo, rule_with(written))
    assert finding.rule == "dead-glob" and advice in finding.remedy


@pytest.mark.parametrize("glob", ["dist/**/*.js", "'**/*.pb.go'", "'*.log'", "vendor/lib/**"])
def test_files_that_another_checkout_may_have_keep_a_scope_alive(repo, glob):
    repo.write(".gitignore", "dist/\n*.log\nsrc/gen/*.pb.go\n")
    repo.write(".gitmodules", '[submodule "lib"]\n\tpath = vendor/lib\n' * glob.startswith("vendor"))
    assert findings_for(repo, rule_with(f"paths: {glob}")) == []


def test_a_tracked_file_that_is_not_checked_out_keeps_a_scope_alive(repo):
    path = repo.write("far/a.rs", "")
    repo.git("init")
    repo.git("add", ".")
    path.unlink()
    assert findings_for(repo, rule_with("paths: '*.rs'")) == []


def test_the_files_in_a_scope_are_listed_without_ignored_ones(repo):
    snap = repo.lay_out(FILES, "--- .gitignore\nout.ts\n--- src/out.ts\n--- src/Z.TS\n").snapshot()
    found = files_in_scope(snap, CLAUDE, OnRead(snap.root, ("src/**/*.ts", "lib")))
    assert [*map(snap.label, found)] == ["lib/b.js", "src/Z.TS", "src/api/a.ts"]
