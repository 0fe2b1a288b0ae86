"""OpenCode's findings, notes and secrets. What it sends is in the conformance cases."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot

AGENT = ".opencode/agents/a.md"
SKILL = ".opencode/skills/s/SKILL.md"
COMMAND = ".opencode/commands/go.md"


def write(repo, files):
    for name, text in {".git/HEAD": "", "AGENTS.md": "Ours.\n", **files}.items():
        repo.write(name, text if isinstance(text, str) else json.dumps(text))


def render(repo, files, environ=(), **options):
    write(repo, files)
    snap = Snapshot(str(repo.root), Inputs(dict(environ), str(repo.home)), Reach.MACHINE)
    return render_prompt(snap, str(repo.root), "opencode", RenderOptions(**options))


def findings(repo, files):
    write(repo, files)
    return repo.findings()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('{"instructions": [', "bracket|]"),
        ("// nothing\n", "an object"),
        ({"instructions": "a.md"}, "a list of strings"),
        ({"permission": {"bash": "yes"}}, "`allow`"),
        ({"permissions": {}}, "`permissions`"),
        ({"agent": {"a": {"tools": ["read"]}}}, "`agent.a.tools`"),
        ({"agent": {"a": {"prompt": "{file:./gone.md}"}}}, "`./gone.md`"),
        ({"command": {"go": {"description": "d"}}}, "`template`"),
        ({"default_agent": "general"}, "is a subagent"),
    ],
)
def test_broken_settings_stop_the_start(repo, settings, words):
    (finding,) = findings(repo, {"opencode.json": settings})
    assert (finding.rule, finding.severity.value) == ("invalid-settings", "warning")
    assert "OpenCode does not start" in finding.message
    assert any(each in finding.message for each in words.split("|"))
    prompt = render(repo, {})
    assert (prompt.text, prompt.exact) == ("", False)
    assert prompt.skipped[0].path == str(repo.path("AGENTS.md"))
    assert {skip.reason for skip in prompt.skipped} == {"OpenCode does not start"}


@pytest.mark.parametrize(
    "settings",
    [
        "",
        '\ufeff{\r\n  // {file:gone}\r\n  "instructions": ["AGENTS.md",],\r\n}',
        '{"server": {"port": {env:PORT}}, "instructions": [{env:MORE}]}',
        {"provider": {"a": {"options": {"apiKey": "{file:~/.keys/a}", "b": "{file:local/key}"}}}},
        {"instructions": ["local/*.md", "mine.local.md", "*.local.md", "~/a.md", "../a.md", "/a.md"]},
        {"instructions": ["https://example.com/a.md", "{env:DOCS}/a.md", "@(a|b).md", "style.md"]},
        {"skills": ["lib"], "default_agent": "from-a-plugin", "theme": "dark"},
        {"command": {"go": {"template": "Read @AGENTS.md and @app/style.md, then [this](gone.md)"}}},
    ],
)
def test_settings_that_work_for_someone_get_no_finding(repo, settings):
    files = {"opencode.jsonc": settings, ".gitignore": "local/\n*.local.md\n", "app/style.md": "Style.\n"}
    assert findings(repo, files) == []


def test_an_entry_that_matches_nothing_is_reported_with_a_guess(repo):
    found = repo.check("""
        --- .opencode/opencode.json
        {"instructions": ["rules/*.md", "docs", "gone.md", "docs/*.md"]}
        #!                ^^^^^^^^^^^^ invalid-settings warning
        #!                              ^^^^^^ invalid-settings warning
        #!                                      ^^^^^^^^^ invalid-settings warning
        --- .opencode/rules/a.md
        --- docs/a.md
        A.
    """)
    assert "Use `.opencode/rules/*.md`" in found[0].message
    assert "Use `docs/*.md`" in found[1].message


def test_an_entry_that_names_a_credentials_file_is_reported(repo):
    files = {"opencode.json": {"instructions": [".env"]}, ".gitignore": ".env\n"}
    (finding,) = findings(repo, files)
    assert "a credentials file" in finding.message


def test_a_command_in_the_settings_does_not_make_them_an_instruction_file(repo):
    settings = {"command": {"go": {"template": "Read @docs/a.md now"}}}
    assert findings(repo, {"opencode.json": settings, COMMAND: "Go.", "docs/a.md": "A."}) == []


@pytest.mark.parametrize("folder", ["templates/web", ".config/opencode"])
def test_settings_for_other_projects_may_name_files_that_are_not_here(repo, folder):
    assert findings(repo, {f"{folder}/opencode.json": {"instructions": ["CONTRIBUTING.md"]}}) == []


def test_a_listed_file_is_neither_misplaced_nor_reported_twice(repo):
    files = {".opencode/AGENTS.md": "More.\n", "app/AGENTS.md": "See [it](gone.md).\n"}
    settings = {"instructions": ["*/AGENTS.md"]}
    assert [each.rule for each in findings(repo, files | {"opencode.json": settings})] == ["broken-link"]


def test_a_misspelt_key_is_reported(repo):
    (finding,) = findings(repo, {"opencode.json": {"instruction": ["AGENTS.md"]}})
    assert "Use `instructions`" in finding.message


def test_listed_files_are_checked_and_cause_no_error(repo):
    repo.check("""
        --- opencode.json
        {"instructions": ["docs/*.md"]}
        --- docs/a.md
        See [it](gone.md) and @gone.md.
        #!       ^^^^^^^ broken-link
        #!                    ^^^^^^^^ missing-ref warning
        #!                    ^^^^^^^^ refs-not-expanded info
        --- docs/deeper/b.md
        See [it](gone.md).
    """)


def test_a_glossary_called_context_is_no_instruction_file_beside_another(repo):
    assert findings(repo, {"opencode.json": {}, "CONTEXT.md": "See [it](gone.md).\n"}) == []


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter@example.com/a.md",
        "https://hunter@example.com/a.md",
        "https://example.com/a.md?x=hunter",
        "https://me:a/b#hunter@example.com/a.md",
    ],
)
def test_a_url_is_noted_without_its_credentials(repo, url):
    prompt = render(repo, {"opencode.json": {"instructions": [url], "skills": {"urls": [url]}}})
    assert not prompt.exact
    assert sum("not fetched" in note for note in prompt.inexact_reasons) == 2
    assert "hunter" not in json.dumps(prompt.to_json())


@pytest.mark.parametrize(
    "placeholder",
    ["{env:KEY}", "{file:.env}", "{file:~/key.md}", "{file:local.txt}", "{file:key}", "{file:l.md}"],
)
def test_a_placeholder_brings_no_secret_in(repo, placeholder):
    agent = {"prompt": placeholder, "description": placeholder}
    settings = {"agent": {"build": agent, "a": agent}, "instructions": [placeholder, ".env"]}
    files = dict.fromkeys([".env", "~/key.md", "local.txt", "key"], "hunter")
    repo.path("l.md").symlink_to(".env")
    prompt = render(repo, files | {"opencode.json": settings, ".gitignore": "local.txt"}, {"KEY": "hunter"})
    assert placeholder.partition(":")[0] in prompt.text
    assert not prompt.exact
    assert "hunter" not in json.dumps(prompt.to_json()) + str(repo.findings())


def test_a_shared_prompt_file_is_the_agents_source(repo):
    settings = {"agent": {"a": {"prompt": "{file:./prompts/a.txt}"}}, "username": "private-words"}
    prompt = render(repo, {"opencode.json": settings, "prompts/a.txt": "Review.\n"}, agent="a")
    assert [(part.path, part.text) for part in prompt.parts if part.kind == "subagent"] == [
        (str(repo.path("prompts/a.txt")), "Review.")
    ]
    assert prompt.exact
    assert "private-words" not in json.dumps(prompt.to_json())


@pytest.mark.parametrize(
    ("name", "frontmatter", "words"),
    [
        (AGENT, "description: d\ntools: Read, Grep", "does not start"),
        (AGENT, "description: d\ncolor: blue", "does not start"),
        (AGENT, 'description: "a" b', "none of the keys"),
        (COMMAND, "description: [a]", "does not start"),
        (SKILL, "description: d", "no `name`"),
        (SKILL, "name: s", "no `description`"),
    ],
)
def test_frontmatter_that_it_trips_over_is_reported(repo, name, frontmatter, words):
    (finding,) = findings(repo, {name: f"---\n{frontmatter}\n---\nBody\n"})
    assert finding.rule == "broken-frontmatter"
    assert words in finding.message


def test_the_files_of_a_skill_are_its_own_in_the_singular_folder_too(repo):
    skill = {"SKILL.md": "---\nname: s\ndescription: d\n---\n", "AGENTS.md": "word " * 9000}
    assert findings(repo, {f".opencode/skill/s/{name}": text for name, text in skill.items()}) == []


def test_a_colon_in_a_description_is_forgiven(repo):
    prompt = render(repo, {SKILL: "---\nname: s\ndescription: Use when: it fails\n---\nBody\n"})
    assert "Use when: it fails" in prompt.listed[0].text
    assert repo.findings() == []


def test_refs_in_a_command_start_at_the_root(repo):
    repo.check("""
        --- .opencode/commands/go.md
        Read @docs/a.md and @docs/gone.md.
        #!                  ^^^^^^^^^^^^^ missing-ref warning
        --- docs/a.md
    """)


def test_a_command_is_filled_in_and_never_run(repo):
    prompt = render(repo, {COMMAND: "$2 / $1 !`touch ran`"}, invoke="/go", arguments='"a b" c d')
    assert "c d / a b [agents-lsp: not run" in prompt.text
    assert not prompt.exact
    assert not repo.path("ran").exists()


def test_two_skills_of_one_name_are_inexact_only_if_they_differ(repo):
    text = "---\nname: s\ndescription: d\n---\n"
    assert render(repo, {SKILL: text, ".claude/skills/s/SKILL.md": text}).exact
    assert not render(repo, {SKILL: text + "More"}).exact


def test_a_link_loop_and_an_alias_bomb_end_quickly(repo):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    repo.lay_out("".join(f"--- .opencode/skills/d{a}/l{b} -> ../d{b}\n" for a in range(9) for b in range(9)))
    files = {
        SKILL: f"---\n{bomb}name: s\ndescription: *a30\n---\n",
        "opencode.json": {"instructions": ["**/**/x"]},
    }
    prompt = render(repo, files)
    assert [skip.why for skip in prompt.skipped] == ["limit"]
