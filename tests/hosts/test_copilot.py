"""What Copilot CLI loads is in the recorded cases. These tests cover its wording, and what `check` says."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.registry import enabled_hosts
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.rules.model import Severity
from agents_lsp.workspace.snapshot import Reach

OWN = ".github/copilot-instructions.md"


def lay_out(repo, files):
    for name, text in {OWN: "Be brief.\n", **files}.items():
        repo.write(name, text)
    return repo


def render(repo, read=(), **options):
    options = RenderOptions(read_files=tuple(str(repo.path(name)) for name in read), **options)
    return render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), "copilot", options)


@pytest.mark.parametrize(
    ("name", "is_trace"),
    [(OWN, True), (".github/instructions/a.instructions.md", True), (".github/workflows/ci.yml", False)],
)
def test_only_its_own_files_in_github_are_a_trace(repo, name, is_trace):
    repo.write(name, "x\n")
    hosts = enabled_hosts(repo.snapshot(), str(repo.root)).hosts
    assert ("copilot" in [host.id for host in hosts]) == is_trace


def test_an_import_follows_its_ref_and_is_escaped_after_a_read(repo):
    lay_out(repo, {OWN: "See @a.md. <b>\n", ".github/a.md": "A\n\n", "sub/AGENTS.md": "<c> & d\n"})
    tag = "imported_custom_instruction"
    text = render(repo, read=["sub/x.py"]).text
    assert f'See @a.md\n\n<{tag} source="{repo.path(".github/a.md")}">\nA\n</{tag}>. <b>\n' in text
    assert text.endswith("&lt;c&gt; &amp; d\n")


def test_a_scoped_rule_is_listed_and_sent_once(repo):
    rule = "---\napplyTo: '*.py, *.pyi'\ndescription: a|b\n---\nTyped.\n"
    lay_out(repo, {".github/instructions/a.instructions.md": rule})
    assert [each.text for each in render(repo).listed] == [
        "| *.py, *.pyi | '.github/instructions/a.instructions.md' | a\\|b |"
    ]
    assert [render(repo, read=files).text.count("Typed.") for files in (["a.js"], ["a.py", "b/c.py"])] == [
        0,
        1,
    ]


def test_a_note_tells_that_vs_code_needs_a_scope(repo):
    rules = {"a": "Text.\n", "b": "---\napplyTo: '**'\n---\nText.\n"}
    lay_out(repo, {f".github/instructions/{name}.instructions.md": text for name, text in rules.items()})
    [note] = render(repo).notes
    assert note.startswith(".github/instructions/a.instructions.md has no `applyTo`")


def test_past_the_budget_skills_are_listed_by_name_alone(repo):
    skill = f"---\ndescription: {'x' * 903}\n---\n"
    lay_out(repo, {f".github/skills/s{index:02}/SKILL.md": skill for index in range(17)})
    prompt = render(repo)
    assert [each.text for each in prompt.listed[15:]] == ["s15", "s16"]
    assert any("2 skills by name alone" in note for note in prompt.notes)
    assert not any("bare names" in each for each in prompt.inexact_reasons)
    lay_out(repo, {f".github/skills/t{index:060}/SKILL.md": skill for index in range(80)})
    assert any("bare names" in each for each in render(repo).inexact_reasons)


def test_what_may_not_hold_in_vs_code_is_info_and_names_both(repo):
    skill = "---\ndescription: Ships.\nargument-hint: [file]\n---\n"
    rule = "---\nglobs: '*.md'\n---\nRule.\n"
    files = {".github/skills/a/SKILL.md": skill, ".github/instructions/a.instructions.md": rule}
    findings = lay_out(repo, {OWN: "See @docs/a.md\n", "docs/a.md": "A\n", **files}).findings()
    assert {each.rule for each in findings} == {"unloaded-ref", "broken-frontmatter", "lost-scope"}
    for finding in findings:
        assert finding.severity is Severity.INFO
        assert "Copilot CLI" in finding.problem and "Copilot in VS Code" in finding.problem


def test_a_ref_from_the_root_is_respelled_from_github(repo):
    [finding] = lay_out(repo, {OWN: "See @docs/a.md\n", "docs/a.md": "A\n"}).findings()
    assert [(fix.title, fix.safe) for fix in finding.fixes] == [("Write `@../docs/a.md`", False)]


def test_a_description_in_a_last_block_has_no_line_end(repo):
    lay_out(repo, {".github/skills/a/SKILL.md": "---\ndescription: >\n  One\n  two.\n---\n"})
    assert "<description>One two.</description>" in render(repo).listed[0].text


def test_what_holds_for_both_is_a_warning(repo):
    files = {OWN: "See @docs/gone.md\n", ".github/instructions/style.md": "Style.\n"}
    findings = lay_out(repo, files).findings()
    assert {(each.rule, each.severity) for each in findings} == {
        ("missing-ref", Severity.WARNING),
        ("misplaced-file", Severity.WARNING),
    }


@pytest.mark.parametrize("name", ["copilot-instructions.md", ".github/python.instructions.md"])
def test_its_own_names_one_folder_too_high_are_misplaced(repo, name):
    repo.write(name, "Text.\n")
    assert [(each.rule, each.hosts) for each in repo.findings()] == [("misplaced-file", ("copilot",))]


def test_other_files_in_github_are_left_alone(repo):
    names = ("prompts/a.prompt.md", "chatmodes/a.chatmode.md", "AGENTS.md", "rules/a.md", "agents/README.md")
    assert lay_out(repo, {f".github/{name}": "Text.\n" for name in names}).findings() == []


def test_a_rule_of_claude_code_keeps_its_fix(repo):
    [finding] = lay_out(repo, {".claude/rules/a.md": "---\nglobs: '*.md'\n---\nRule.\n"}).findings()
    assert (finding.severity, finding.hosts) == (Severity.WARNING, ("claude", "copilot"))
    assert "paths:" in finding.safe_fix.title


def test_a_ref_that_claude_code_needs_is_not_to_be_removed(repo):
    [finding] = lay_out(repo, {"AGENTS.md": "Text.\n", "CLAUDE.md": "@AGENTS.md\n"}).findings()
    assert (finding.rule, finding.severity) == ("duplicate-ref", Severity.INFO)
    assert finding.remedy.startswith("Claude Code needs the ref")


def test_each_agent_may_have_its_own_version_of_a_skill(repo):
    skills = {
        f"{top}/skills/a/SKILL.md": f"---\ndescription: A.\n---\n{top}\n" for top in (".github", ".claude")
    }
    assert lay_out(repo, {"CLAUDE.md": "Text.\n", **skills}).findings() == []


def test_it_disregards_broken_settings(repo):
    files = {
        ".github/copilot/settings.json": '{"skillDirectories": ["extra"],}',
        "extra/a/SKILL.md": "---\ndescription: A.\n---\n",
    }
    [finding] = lay_out(repo, files).findings()
    assert (finding.rule, finding.severity) == ("invalid-settings", Severity.WARNING)
    assert render(repo).listed == ()
    repo.write(".github/copilot/settings.json", '{"skillDirectories": ["extra"]}')
    assert [each.name for each in render(repo).listed] == ["a"]


def test_a_project_can_name_only_its_own_skill_folders(repo):
    folders = ["near", str(repo.path("whole")), "../beside", "linked"]
    skills = {f"{name}/{name}/SKILL.md": "---\ndescription: A.\n---\n" for name in ("near", "whole")}
    lay_out(repo, {".github/copilot/settings.json": json.dumps({"skillDirectories": folders}), **skills})
    repo.write("../beside/out/SKILL.md", "---\ndescription: A.\n---\n")
    repo.path("linked").symlink_to(repo.path("../beside"))
    prompt = render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), "copilot", RenderOptions())
    assert [each.name for each in prompt.listed] == ["near"]
