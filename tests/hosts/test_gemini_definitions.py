"""Gemini CLI's skills, commands and subagents. What it sends for them is in the conformance cases."""

import hashlib
import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.gemini.host import GEMINI
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Loss, Why
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach

SKILL = ".gemini/skills/s/SKILL.md"
COMMAND = ".gemini/commands/go.toml"
SUBAGENT = ".gemini/agents/a.md"


def markdown(frontmatter="name: a\ndescription: d", body="Body\n"):
    return f"---\n{frontmatter}\n---\n{body}"


def load(repo, files, reach=Reach.SHARED):
    for name, text in files.items():
        repo.write(name, text)
    return GEMINI.load(repo.snapshot(reach), str(repo.root))


def only(repo, name, text):
    found = load(repo, {name: text}).definitions()
    (each,) = (*found.sources, *found.skipped)
    return each


def render(repo, files, **options):
    snap = load(repo, files, Reach.MACHINE).snap
    return render_prompt(snap, str(repo.root), "gemini", RenderOptions(**options))


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (SKILL, "Body\n", "no frontmatter"),
        (SKILL, "\n" + markdown(), "very top"),
        (SKILL, "---\nname: a\n" + "x\n" * 100_000, "no `---` line closes it"),
        (SKILL, markdown("description: d"), "no `name`"),
        (SUBAGENT, markdown("name: a\ndescription: a: b"), "not valid YAML"),
        (SUBAGENT, markdown("name: My Agent\ndescription: d"), "`name` must be"),
        (SUBAGENT, markdown("name: a\ndescription: d\ncolor: red"), "no key `color`"),
        (SUBAGENT, markdown().encode("utf-16"), "UTF-16"),
        (COMMAND, '\ufeffprompt = "x"', "byte order mark"),
        (COMMAND, 'prompt = "\\d"', "not valid TOML"),
        (COMMAND, '[command]\nprompt = "x"', "no `prompt`"),
        (COMMAND, 'prompt = """say "x""""', "no quote directly before"),
        (COMMAND, 'prompt = """\nx\n@{a.md"""', "`@{` on line 3"),
        (COMMAND, 'prompt = "!{git log @{u}}"', "`!{` on line 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_is_dropped_names_the_cause(repo, name, text, reason):
    skip = only(repo, name, text)
    assert skip.why is Why.INVALID
    assert reason in skip.reason
    assert skip.kind
    assert skip.remedy


def test_the_remedy_names_all_that_a_subagent_from_claude_code_needs(repo):
    skip = only(repo, SUBAGENT, markdown("name: a\ndescription: d\ntools: Read, Glob\nmaxTurns: 3"))
    for advice in ("`max_turns` for `maxTurns`", "`read_file` for `Read`", "`glob` for `Glob`"):
        assert advice in skip.remedy


@pytest.mark.parametrize(
    ("name", "text", "losses"),
    [
        (SKILL, markdown("name: a\ndescription: Use when: it fails"), []),
        (SKILL, markdown("name: a\ndescription: Fixes #1"), [Loss.DESCRIPTION]),
        (SKILL, markdown("name: a\ndescription: When: it fixes #1"), []),
        (SKILL, markdown("name: a\ndescription: Fixes # a remark"), []),
        (SKILL, markdown("name: a\ndescription: >\n  one\n\n  two\nhint: [a] [b]"), [Loss.DESCRIPTION]),
        (SKILL, markdown("name: a\ndescription: a: b\n\nauthor:\n  name: Kim"), [Loss.KEYS]),
        (SUBAGENT, markdown("name: a\ndescription: 'x\ny'\ntools: [\n  glob\n]"), []),
        (SUBAGENT, markdown(body="Do ${query} in ${HOME}"), [Loss.BODY]),
        (SUBAGENT, markdown(body=""), [Loss.BODY]),
    ],
)
def test_what_is_lost_of_a_file_that_loads(repo, name, text, losses):
    assert [flaw.loss for flaw in only(repo, name, text).flaws] == losses


def test_an_alias_bomb_does_not_go_off(repo):
    levels = "".join(f"\nk{level + 1}: &k{level + 1} [{f'*k{level},' * 9}]" for level in range(30))
    text = markdown(f"name: a\ndescription: d\nk0: &k0 x{levels}")
    found = load(repo, {SKILL: text, SUBAGENT: text}).definitions()
    assert [source.path for source in found.sources] == [str(repo.path(SKILL))]
    assert [skip.why for skip in found.skipped] == [Why.LIMIT]


def test_a_link_loop_ends(repo):
    repo.lay_out("--- .gemini/commands/again -> .\n--- .gemini/skills/loop -> loop\n")
    assert only(repo, COMMAND, 'prompt = "x"').name == "go"


def test_a_long_skill_is_cut_between_characters(repo):
    skill = only(repo, SKILL, markdown(body="文" * 30_000))
    assert 65_000 < len(skill.text.encode()) < 65_536
    assert skill.content.text[: skill.cut.offset].endswith("\n" + skill.text)


def test_an_activated_skill_names_its_files(repo):
    files = {SKILL: markdown(), ".gemini/skills/s/bin/run.sh": "", ".gemini/skills/s/dist/x": ""}
    tree = "├───SKILL.md\n├───bin/\n│   └───run.sh\n└───dist/..."
    assert render(repo, files, invoke="a").text.replace("\\", "/").endswith(tree)


@pytest.mark.parametrize(
    ("other", "why"), [(markdown(), Why.ALREADY_SENT), (markdown(body="x"), Why.NAME_TAKEN)]
)
def test_only_a_skill_that_differs_is_lost_to_its_namesake(repo, other, why):
    (skip,) = load(repo, {SKILL: markdown(), ".agents/skills/t/SKILL.md": other}).definitions().skipped
    assert (skip.why, skip.cause) == (why, str(repo.path(".agents/skills/t/SKILL.md")))


def test_commands_of_one_name_are_all_renamed(repo):
    files = dict.fromkeys([COMMAND, f"~/{COMMAND}", ".gemini/commands/init.toml"], 'prompt = "x"')
    names = {source.name for source in load(repo, files, Reach.MACHINE).definitions().sources}
    assert names == {"user.go", "workspace.go", "workspace.init"}


def test_refs_are_placed_in_the_text_of_the_file(repo):
    text = 'description = "@{no}" # prompt = "@{no}"\r\n'
    text += 'prompt = """\r\n\\u00e9\\\r\n  \\"@{ a.md }\\t@{b\\\\c}"""'
    imports = only(repo, COMMAND, text).imports.values()
    assert [text[slice(*each.span)] for each in imports] == ["@{ a.md }", "@{b\\\\c}"]
    assert [each.spelling for each in imports] == ["a.md", "b\\c"]


def test_a_git_revision_is_not_meant_as_a_ref(repo):
    command = only(repo, COMMAND, 'prompt = "stash@{0} @{u} @{gone.md}"')
    assert [each.is_explicit for each in command.imports.values()] == [False, False, True]


def test_a_line_can_be_tried_in_a_command(repo):
    loaded = load(repo, {COMMAND: 'prompt = "x"', "a.md": ""})
    (command,) = loaded.definitions().sources
    assert [each.files for each in GEMINI.try_line(loaded, command, "@a.md @{a.md}")] == [
        (str(repo.path("a.md")),)
    ]
    assert GEMINI.try_line(loaded, command, "@{a.md") == []


def test_a_command_gets_files_and_arguments_and_runs_nothing(repo):
    files = {COMMAND: 'prompt = "@{a.md}, {{args}}: !{touch {{args}}}"', "a.md": "See {{args}}"}
    prompt = render(repo, files, invoke="go", arguments="x  y")
    assert "\nSee x y, x y: [agents-lsp: not run" in prompt.text
    assert prompt.text.endswith("touch 'x y']")
    assert not prompt.exact
    assert not repo.path("x y").exists()


def test_a_command_shows_no_secret(repo):
    files = {COMMAND: 'prompt = "@{.env} @{keys}"', ".env": "hunter2", "keys/a.pem": "hunter2"}
    text = render(repo, files, invoke="go").text
    assert "withheld" in text
    assert "hunter2" not in text


def test_a_subagent_needs_approval_on_this_machine_alone(repo):
    digest = hashlib.sha256(markdown().encode()).hexdigest()
    assert only(repo, SUBAGENT, markdown()).name == "a"
    assert [skip.why for skip in render(repo, {}).skipped] == [Why.APPROVAL]
    record = {"~/.gemini/acknowledgments/agents.json": json.dumps({str(repo.root): {"a": digest}})}
    assert [each.name for each in render(repo, record).listed] == ["a"]
    (skip,) = render(repo, {SUBAGENT: markdown(body="Other")}).skipped
    assert "has changed" in skip.reason


def test_an_untrusted_folder_has_only_the_users_definitions(repo):
    trust = json.dumps({str(repo.root): "DO_NOT_TRUST"})
    files = {SKILL: markdown(), f"~/{SKILL}": markdown(body="Own"), "~/.gemini/trustedFolders.json": trust}
    prompt = render(repo, files)
    assert [each.path for each in prompt.listed] == [str(repo.path(f"~/{SKILL}"))]
    assert [skip.why for skip in prompt.skipped] == [Why.UNTRUSTED]


def test_a_replaced_system_prompt_lists_only_what_it_asks_for(repo):
    files = {SKILL: markdown(), ".gemini/system.md": "Use ${glob_ToolName}.\n"}
    assert [skip.why for skip in render(repo, files).skipped] == [Why.DISABLED]
    prompt = render(repo, {".gemini/.env": "GEMINI_SYSTEM_MD=1\nKEY=hunter2\n"})
    assert (prompt.exact, prompt.listed) == (True, ())
    assert prompt.text.endswith("\nUse glob.")
    assert any("${AgentSkills}" in note for note in prompt.notes)
    assert len(render(repo, {".gemini/system.md": "${AgentSkills}"}).listed) == 1


def test_a_missing_system_prompt_names_what_asks_for_it(repo):
    (reason,) = render(repo, {".gemini/.env": "GEMINI_SYSTEM_MD=own.md"}).inexact_reasons
    assert "does not start without own.md, which `GEMINI_SYSTEM_MD` in .gemini/.env asks for" in reason


def test_a_skill_with_a_built_in_name_is_listed_first(repo):
    files = {SKILL: markdown(), ".agents/skills/c/SKILL.md": markdown("name: skill-creator\ndescription: d")}
    assert [each.name for each in render(repo, files).listed] == ["skill-creator", "a"]


def test_a_command_that_multiplies_a_file_is_refused(repo):
    with pytest.raises(RefusalError):
        render(repo, {COMMAND: f'prompt = "{"@{a.md}" * 100}"', "a.md": "x" * 2**20}, invoke="go")


def test_render_names_the_missing_file_of_an_invoked_command(repo):
    (skip,) = render(repo, {COMMAND: 'prompt = "@{gone.md} stash@{0}"'}, invoke="go").skipped
    assert (skip.path, skip.why) == (str(repo.path("gone.md")), Why.MISSING)


def test_a_plain_env_file_is_asked_only_where_there_is_a_system_prompt(repo):
    prompt = render(repo, {".env": "GEMINI_SYSTEM_MD=own.md", "own.md": "Own"})
    assert prompt.text == ""
    assert ".env is not opened, and is taken not to set `GEMINI_SYSTEM_MD`." in prompt.notes
    assert render(repo, {".gemini/system.md": ""}).text.endswith("Own")
