"""Claude Code's skills, commands, subagents and styles. What it sends is in the conformance cases."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.claude.frontmatter import in_scope
from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Loss, OnRead, Why
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach

SKILL = ".claude/skills/s/SKILL.md"
COMMAND = ".claude/commands/go.md"
SUBAGENT = ".claude/agents/a.md"
NAMED = "name: a\ndescription: d\n"


def markdown(frontmatter="description: d", body="Body\n"):
    return f"---\n{frontmatter}\n---\n{body}"


def load(repo, files, reach=Reach.SHARED):
    for name, text in files.items():
        repo.write(name, text)
    return CLAUDE.load(repo.snapshot(reach), str(repo.root))


def read(repo, name, text):
    found = load(repo, {name: text}).definitions()
    return next(each for each in (*found.sources, *found.skipped) if each.path == str(repo.root / name))


def render(repo, files, **options):
    snap = load(repo, files, Reach.MACHINE).snap
    return render_prompt(snap, str(repo.root), "claude", RenderOptions(**options))


def short(value):
    return str(value)[:30]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# Title\n", "no frontmatter"),
        ("# Title\n\n" + markdown(NAMED), "first line"),
        ("---\n" + NAMED + "x\n" * 100_000, "never closed"),
        (markdown("description: d"), "no `name`"),
        (markdown("name: a\ndescription: [d]"), "`description` is not text"),
        (markdown("name: a:b\ndescription: d"), "`:`"),
        (markdown("name: a\ndescription: d\nExamples:\nuser: 'x' y"), "not valid YAML"),
        (markdown("description: a --- b\nname: a"), "`---` inside"),
        (markdown("name: a\ndescription: > d").replace("\n", "\r\n"), "LF line ends"),
    ],
    ids=short,
)
def test_a_subagent_that_is_dropped_names_the_cause(repo, text, reason):
    skip = read(repo, SUBAGENT, text)
    assert (skip.why, skip.kind) == (Why.INVALID, "subagent")
    assert reason in skip.reason and skip.remedy


@pytest.mark.parametrize(
    ("name", "text", "loss", "subject"),
    [
        (SKILL, markdown('description: "a" b'), Loss.DESCRIPTION, "description"),
        (SKILL, markdown("description: Fixes issue #1"), Loss.DESCRIPTION, "description"),
        (SKILL, markdown("description: [todo]"), Loss.DESCRIPTION, "description"),
        (SKILL, markdown("description: d\n# ---\npaths: src"), Loss.KEYS, "paths"),
        (COMMAND, "\n" + markdown(), Loss.DESCRIPTION, "description"),
        (SUBAGENT, markdown(NAMED + "tools: Read, grep"), Loss.TOOL, "grep"),
        (SUBAGENT, markdown(NAMED + "skills: [gone]"), Loss.SKILL, "gone"),
    ],
    ids=short,
)
def test_what_is_lost_of_a_file_that_loads(repo, name, text, loss, subject):
    assert [(each.loss, each.subject) for each in read(repo, name, text).flaws] == [(loss, subject)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (SKILL, "# No frontmatter\n\n---\n\nText\n\n---\n"),
        (SKILL, "---\n\nA rule above, and no keys.\n"),
        (SKILL, markdown("description: Use when: x\nargument-hint: [a] [b]").replace("\n", "\r\n")),
        (SKILL, markdown("description: d # a comment")),
        (SKILL, markdown("description: [d]\ndisable-model-invocation: true")),
        (SUBAGENT, markdown(NAMED + "tools: Task, Bash(git a, b) mcp__a__b, PowerShell, AskUserQuestion")),
        (SUBAGENT, markdown(NAMED + "skills: plugin:x, simplify, below")),
    ],
    ids=short,
)
def test_what_is_forgiven_is_no_flaw(repo, name, text):
    repo.write("sub/.claude/skills/below/SKILL.md", markdown())
    assert read(repo, name, text).flaws == ()


def test_a_skill_takes_the_name_of_a_command(repo):
    (skip,) = load(repo, {".claude/skills/go/SKILL.md": markdown(), COMMAND: "x"}).definitions().skipped
    assert (skip.why, skip.path) == (Why.NAME_TAKEN, str(repo.root / COMMAND))


def test_refs_start_at_the_working_folder(repo):
    body = "@a.md, @own.md @${CLAUDE_SKILL_DIR}/own.md (@a.md) @$0 !`ls @a.md`"
    found = load(repo, {SKILL: markdown(body=body), "a.md": "A", ".claude/skills/s/own.md": "Own"})
    (skill,) = found.definitions().sources
    verdicts = [(each.skip and each.skip.why, each.is_explicit) for each in skill.imports.values()]
    assert verdicts == [(None, False), (Why.MISSING, False), (None, True), (Why.UNSEEN, False)]
    assert [each.files for each in CLAUDE.try_line(found, skill, "`x @a.md`")] == [(str(repo.root / "a.md"),)]
    at = skill.content.text.index("(@") + 1
    assert "follows `(`" in CLAUDE.why_not_taken_in(skill, Span(at, at + 5))


@pytest.mark.parametrize(
    ("body", "arguments", "sent"),
    [
        ("$1|$0|$ARGUMENTS[1]|$ARGUMENTS", "a 'b c'", "b c|a|b c|a 'b c'"),
        ("$x|$y|$xx|\\$0|$5.00", "$1", "$1||$xx|$0|$5.00"),
        ("$5", "it's", "$5\n\nARGUMENTS: it's"),
    ],
)
def test_arguments_are_filled_in(repo, body, arguments, sent):
    prompt = render(repo, {COMMAND: markdown("arguments: x y", body)}, invoke="go", arguments=arguments)
    assert prompt.parts[-1].text == sent


def test_a_shell_snippet_is_marked_and_never_run(repo):
    prompt = render(repo, {COMMAND: "!`touch ran`\n```!\ntouch ran\n```\n"}, invoke="go")
    assert prompt.text.count("not run") == 2 and not prompt.exact
    assert not (repo.root / "ran").exists()


def test_a_secret_that_a_command_refers_to_is_withheld(repo):
    prompt = render(repo, {COMMAND: "@.env", ".env": "KEY=hunter2"}, invoke="go")
    assert "withheld" in prompt.text and "hunter2" not in json.dumps(prompt.to_json())


def test_a_scoped_skill_is_unknown_until_a_match_is_read(repo):
    files = {SKILL: markdown("description: d\npaths: '*.ts'")}
    with pytest.raises(RefusalError, match="--for"):
        render(repo, files, invoke="s")
    assert "Body" in render(repo, files, invoke="s", read_files=(str(repo.root / "a.ts"),)).text


def test_the_chosen_style_is_sent_and_the_others_are_named(repo):
    files = {f".claude/output-styles/{name}.md": f"Style {name}" for name in "ab"}
    prompt = render(repo, files | {".claude/settings.json": '{"outputStyle": "a"}'})
    assert prompt.exact and prompt.text.endswith("Style a")
    assert [each.why for each in prompt.skipped] == [Why.DISABLED]


def test_a_long_list_keeps_every_name_and_the_descriptions_that_fit(repo):
    texts = {f".claude/skills/s{at:03}/SKILL.md": markdown("description: " + "x" * 400) for at in range(100)}
    prompt = render(repo, texts | {".claude/skills/z/SKILL.md": markdown()})
    assert [":" in each.text for each in prompt.listed] == [True] * 57 + [False] * 43 + [True]
    assert not prompt.exact


def test_bad_input_gets_a_named_refusal(repo):
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
    assert read(repo, SKILL, markdown("description: d\n" + bomb)).why is Why.LIMIT
    assert read(repo, SKILL, markdown("a:\n" + "- " * 5000 + "x")).why is Why.LIMIT
    assert read(repo, SKILL, markdown(body="x" * 1_000_000)).why is Why.TOO_LARGE


def test_a_link_loop_ends(repo):
    repo.write(COMMAND, "x")
    (repo.root / ".claude/commands/again").symlink_to(".")
    (repo.root / ".claude/commands/self.md").symlink_to("self.md")
    assert [each.name for each in load(repo, {}).definitions().sources] == ["go"]


@pytest.mark.parametrize(("groups", "is_expanded"), [(9, True), (10, False), (5000, False)])
def test_braces_expand_to_a_thousand_alternatives_or_not_at_all(repo, groups, is_expanded):
    pattern = "{a,b}" * groups
    assert in_scope([pattern], ["b" * groups]) is is_expanded
    when = CLAUDE.describe(repo.snapshot(Reach.SHARED), OnRead(str(repo.root), (pattern,)))
    assert ("1,000 alternatives" in when) is not is_expanded
