"""Why Codex and Pi leave a definition out. What they send is in the conformance cases."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Loss, Skip, Why
from agents_lsp.workspace.snapshot import Reach

SKILL = ".agents/skills/s/SKILL.md"
ROLE = ".codex/agents/a.toml"
CONFIG = ".codex/config.toml"
ROLE_TEXT = 'name = "a"\ndescription = "d"\ndeveloper_instructions = "Review."\n'
DESCRIBED = "features.omit_skill_descriptions = false\n"
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
BOTH = pytest.mark.parametrize("host", ["codex", "pi"])


def skill(frontmatter="description: d"):
    return f"---\n{frontmatter}\n---\nBody\n"


def definitions(repo, host, files):
    for name, text in files.items():
        repo.write(name, text)
    return HOSTS[host].load(repo.snapshot(), str(repo.root)).definitions()


def only(repo, host, files):
    found = definitions(repo, host, files)
    (each,) = (*found.sources, *found.skipped)
    return each


def render(repo, host, files, **options):
    trust = f"[projects.{json.dumps(str(repo.root))}]\ntrust_level = 'trusted'\n"
    for name, text in ({f"~/{CONFIG}": trust} | files).items():
        repo.write(name, text)
    return render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), host, RenderOptions(**options))


@pytest.mark.parametrize(
    ("host", "name", "text", "words"),
    [
        ("codex", SKILL, "\ufeff" + skill(), "byte order mark"),
        ("codex", SKILL, "\n" + skill(), "very first line"),
        ("codex", SKILL, skill("description: [a]"), "is a list"),
        ("codex", SKILL, skill("description: d\nmetadata: x"), "`metadata`"),
        ("codex", SKILL, skill(f"description: d\nname: {'n' * 65}"), "64"),
        ("codex", ROLE, ROLE_TEXT + 'color = "red"', "`color`"),
        ("codex", ROLE, ROLE_TEXT + 'tools = ["read"]', "`tools` must be a table"),
        ("codex", ROLE, 'name = "a"\ndescription = "d"', "`developer_instructions`"),
        ("codex", ROLE, "name = ", "TOML"),
        ("pi", SKILL, skill("description: Use when: it fails"), "YAML"),
        ("pi", SKILL, "---\ndescription: d\n", "`---` line below"),
        ("pi", ".pi/skills/loose.md", skill("description: a: b"), "YAML"),
        ("pi", ".pi/prompts/go.md", skill("argument-hint: [a] [b]"), "YAML"),
    ],
)
def test_a_dropped_file_has_a_cause_and_a_remedy(repo, host, name, text, words):
    skip = only(repo, host, {name: text})
    assert (skip.why, bool(skip.kind), bool(skip.remedy)) == (Why.INVALID, True, True)
    assert words in f"{skip.reason} {skip.remedy}"


def test_a_readme_among_pis_skills_is_not_a_broken_skill(repo):
    assert only(repo, "pi", {".pi/skills/README.md": "# Ours\n"}).why is Why.NOT_RECOGNIZED


@BOTH
def test_one_space_is_indent_enough_in_a_quoted_value(repo, host):
    files = {SKILL: skill('description: "first\n second"'), CONFIG: DESCRIBED}
    assert "first second" in only(repo, host, files).listing


def test_a_cut_description_is_a_flaw_only_where_it_is_listed(repo):
    files = {SKILL: skill("description: Fix bug #12 and others")}
    assert only(repo, "codex", files).flaws == ()
    for host in ("codex", "pi"):
        assert [flaw.loss for flaw in only(repo, host, files | {CONFIG: DESCRIBED}).flaws] == [
            Loss.DESCRIPTION
        ]


def test_pi_hides_a_skill_only_for_a_plain_true(repo):
    (flaw,) = only(repo, "pi", {SKILL: skill("description: d\ndisable-model-invocation: yes")}).flaws
    assert flaw.subject == "disable-model-invocation"


def test_a_template_and_a_skill_can_share_a_name(repo):
    files = {SKILL: skill(), ".pi/prompts/s.md": "Template"}
    typed = render(repo, "pi", files, invoke="s", arguments="x")
    assert typed.text.endswith("Template")
    assert any("drops the arguments" in note for note in typed.notes)
    assert render(repo, "pi", files, invoke="/skill:s", arguments="x").text.endswith("Body\n</skill>\n\nx")


def test_codex_lists_two_skills_of_one_name_and_invokes_neither(repo):
    files = {SKILL: skill(), ".codex/skills/s/SKILL.md": skill()}
    prompt = render(repo, "codex", files, invoke="$s")
    assert (len(prompt.listed), prompt.text) == (2, "")
    assert [skip.why for skip in prompt.skipped] == [Why.NAME_TAKEN]


def test_codex_caps_its_list_and_its_search(repo):
    files = {f".agents/skills/skill-{n:04}/SKILL.md": skill() for n in range(2005)}
    found = definitions(repo, "codex", files)
    # The real Codex gave both figures.
    assert (len(found.sources), sum(bool(each.listing) for each in found.sources)) == (1999, 449)
    assert {skip.why for skip in found.skipped} == {Why.CUT}


def test_codex_shortens_descriptions_evenly(repo):
    files = {f".agents/skills/skill-{n:04}/SKILL.md": skill(f"description: {'x' * 500}") for n in range(100)}
    found = definitions(repo, "codex", files | {CONFIG: DESCRIBED})
    (length,) = {each.listing.count("x") for each in found.sources}
    assert 160 < length < 170


def test_a_setting_shows_nothing_else_of_its_file(repo):
    config = "developer_instructions = 'Be brief.'\n[mcp_servers.a]\ncommand = 'private-words'\n"
    prompt = render(repo, "codex", {f"~/{CONFIG}": config})
    assert prompt.exact
    assert "Be brief." in prompt.text
    assert "private-words" not in json.dumps(prompt.to_json())


@BOTH
@pytest.mark.parametrize(
    "text",
    [
        skill(BOMB + "description: *a30"),
        "---\n" + "a: b\n" * 50_000,
        skill("description: " + "[" * 50_000 + "\n\x00"),
    ],
    ids=["alias bomb", "never closed", "binary"],
)
def test_bad_frontmatter_is_refused_by_name(repo, host, text):
    skip = only(repo, host, {SKILL: text})
    assert isinstance(skip, Skip)
    assert "frontmatter" in skip.reason or "binary" in skip.reason


@BOTH
def test_folders_that_all_link_to_each_other_are_searched_once(repo, host):
    links = (f"--- .agents/skills/d{a}/l{b} -> ../d{b}\n" for a in range(12) for b in range(12))
    repo.lay_out("".join(links))
    assert only(repo, host, {SKILL: skill()}).name == "s"
