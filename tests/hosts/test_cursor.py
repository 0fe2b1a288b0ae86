"""Cursor cannot be run here, so these follow its documentation."""

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Reach

RULES = """
    --- .cursor/rules/always.mdc
    ---
    alwaysApply: true
    globs: *.py
    ---
    Always. @a.md
    --- .cursor/rules/deep/typed.mdc
    ---
    globs: *.ts, docs/**/*.{md,txt}
    alwaysApply: false
    ---
    Typed.
    --- .cursor/rules/asked.mdc
    ---
    description: Use when: releasing
    globs:
    ---
    Asked.
    --- .cursor/rules/manual.mdc
    Manual.
    --- a.md
    Never.
"""


def render(repo, host="cursor", read=(), **options):
    options = RenderOptions(read_files=tuple(str(repo.path(name)) for name in read), **options)
    return render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), host, options)


def texts(prompt):
    return [part.text.strip() for part in prompt.parts if part.path]


def test_a_rule_comes_always_by_glob_by_description_or_by_name(repo):
    prompt = render(repo.lay_out(RULES))
    assert texts(prompt) == ["Always. @a.md"]
    assert [(each.kind, each.text) for each in prompt.listed] == [("rule", "- asked: Use when: releasing")]
    assert (
        texts(render(repo, read=["src/a.ts"]))[1:]
        == texts(render(repo, read=["docs/x/a.txt"]))[1:]
        == ["Typed."]
    )
    assert texts(render(repo, read=["a.py"]))[1:] == []
    assert [texts(render(repo, invoke=name))[1:] for name in ("asked", "manual")] == [["Asked."], ["Manual."]]


def test_it_is_never_exact_and_says_why(repo):
    prompt = render(repo)
    assert not prompt.exact
    assert "documentation" in prompt.inexact_reasons[0]


@pytest.mark.parametrize(
    "globs",
    ['["src/**", "x"]', "\n  - x\n  - 'src/**'", "\n- src/*.ts", '"./src/**/*.ts"', "**/*.{ts, js}", "x,src"],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_globs_as_people_write_them(repo, globs, line_end):
    repo.write(
        ".cursor/rules/r.mdc",
        f"\ufeff---\nglobs: {globs}\nalwaysApply: false\n---\nR".replace("\n", line_end),
    )
    assert (texts(render(repo)), texts(render(repo, read=["src/a.ts"]))) == ([], ["R"])


def test_equal_root_files_come_once_and_a_subfolders_later(repo):
    for name in ("AGENTS.md", "CLAUDE.md"):
        repo.write(name, "Same.")
    repo.lay_out("--- .cursorrules\nOld.\n--- a/AGENTS.md\nBelow.\n--- a/CLAUDE.md\nNo.\n")
    repo.write("a/.cursor/rules/r.mdc", "---\nglobs: b/*.ts\n---\nNested.")
    assert texts(render(repo)) == ["Same.", "Old."]
    assert texts(render(repo, read=["a/b/x.ts"]))[2:] == ["Below.", "Nested."]


def test_skills_commands_and_subagents(repo):
    repo.write(".claude/skills/ship/SKILL.md", "---\ndescription: >\n  Ships\n  it.\n---\nShip.")
    repo.write("~/.cursor/skills/mine/SKILL.md", "---\ndisable-model-invocation: true\n---\nMine.")
    repo.write(".cursor/commands/go.md", "Go.")
    for folder in (".cursor", ".claude"):
        repo.write(f"{folder}/agents/db.md", f"---\ndescription: Tables\n---\nFrom {folder}.")
    assert [each.text for each in render(repo).listed] == ["- ship: Ships it.", "- db: Tables"]
    assert [texts(render(repo, invoke=name)) for name in ("ship", "mine", "go")] == [
        ["Ship."],
        ["Mine."],
        ["Go."],
    ]
    assert texts(render(repo, agent="db")) == ["From .cursor."]


def test_it_is_the_default_only_where_the_first_four_get_nothing(repo):
    assert render(repo.lay_out(RULES), host=None).host == "cursor"
    repo.write("AGENTS.md", "Text.")
    assert render(repo, host=None).host == "pi"


def test_it_makes_no_check_fail(repo):
    repo.lay_out(
        "--- .cursorrules\n@gone.md\n--- .cursor/rules/r.mdc\n---\nalwaysApply: true\n---\n@gone.md\n"
    )
    repo.write(".cursor/rules/wide.mdc", "Text".encode("utf-16"))
    assert {(each.rule, each.severity.value) for each in repo.findings()} == {
        ("refs-not-expanded", "info"),
        ("missing-ref", "warning"),
        ("unreadable-file", "info"),
    }


def test_plain_markdown_among_the_rules_is_misplaced(repo):
    repo.write(".cursor/rules/README.md", "About these rules.\n")
    [finding] = repo.check("--- .cursor/rules/style.md\nBe brief.\n#!< misplaced-file\n")
    assert finding.fixes[0].moves[1].endswith("style.mdc")


@pytest.mark.parametrize("header", ["---\npaths: src/**\n---", "\n---\nglobs: src/**\n---"])
def test_a_rule_that_lost_its_scope_waits_to_be_asked_for(repo, header):
    repo.write(".cursor/rules/r.mdc", f"{header}\nBe brief.\n")
    repo.write("src/a.ts", "")
    [finding] = repo.findings()
    assert (finding.rule, finding.severity.value) == ("lost-scope", "info")
    assert "only when it is asked for by name" in finding.message
