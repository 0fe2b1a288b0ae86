"""Skills, commands, subagents and scoped rules in the editor."""

import pytest
from lsprotocol import types

from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import view_of
from agents_lsp.rules import engine
from lsp.test_annotations import EVERYWHERE, lenses
from lsp.test_completion import complete
from lsp.test_rename import MOVES_FILES, text, will_move

SKILL = ".claude/skills/ship/SKILL.md"
COMMAND = ".gemini/commands/go.toml"
RULE = ".claude/rules/api.md"
HEAD = "---\nname: ship\ndescription: Ships it\n---\n"
FILES = f"""
--- .git/
--- CLAUDE.md
Hello
--- GEMINI.md
Hello
--- src/a.ts
--- docs/a.md
Twelve chars
--- .claude/skills/ship/steps.md
Tag it first.
--- {COMMAND}
prompt = "Read @{{docs/a.md}} now"
"""


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(FILES)
    repo.write(SKILL, HEAD + "See @docs/a.md and @${CLAUDE_SKILL_DIR}/steps.md\n")
    return await start(capabilities=MOVES_FILES)


async def shown(editor, name):
    """The title of each lens, and the text that a click on it shows."""
    found = [lens.command for lens in await lenses(editor, name)]
    return {
        each.title: (await editor.execute("agentsLsp.renderPrompt", *each.arguments))["text"]
        for each in found
    }


async def completed(editor, name, typed):
    return {label: item.text_edit.new_text for label, item in (await complete(editor, typed, name)).items()}


def test_a_keystroke_runs_the_rules_on_no_other_skill(repo, monkeypatch):
    repo.git("init")
    skills = [str(repo.write(f".claude/skills/{name}/SKILL.md", HEAD)) for name in "abc"]
    instructions = str(repo.write("CLAUDE.md", "Hello\n"))
    repository = Repository(repo.snapshot(tracked=True))
    repository.snap.set_buffer(instructions, "Hello\n")
    list(repository.sweep())
    checked, run_rules = set(), engine.run_rules
    monkeypatch.setattr(engine, "run_rules", lambda *given: checked.add(given[1]) or run_rules(*given))
    repository.snap.set_buffer(instructions, "Hello again\n")
    list(repository.sweep())
    assert instructions in checked and checked.isdisjoint(skills)
    checked.clear()
    repository.snap.set_buffer(skills[1], HEAD + "@gone.md\n")
    assert [each.rule for each in repository.first_findings(skills[1], skills[1])] == ["missing-ref"]
    assert checked == {skills[1]}


async def test_diagnostics_follow_edits_and_equal_those_of_check(repo, editor):
    editor.open(SKILL)
    editor.type(SKILL, HEAD + "@gone.md\n")
    await editor.shows(SKILL, "missing-ref")
    editor.open(".claude/commands/new.md", "@gone.md\n")
    repo.write(".claude/commands/other.md", "Fine\n")
    await editor.shows(".claude/commands/new.md", "missing-ref")
    editor.close(".claude/commands/new.md")
    repo.write(SKILL, HEAD + "@gone.md\n")
    repo.write(COMMAND, 'prompt = "@{gone.md}"\n')
    assert len(await editor.agrees_with_check()) == 2


async def test_hover_hints_and_links_know_each_hosts_notation(editor):
    assert "Tag it first." in await editor.hover_text(SKILL, 4, 25)
    assert "Gemini CLI loads it" in await editor.hover_text(COMMAND, 0, 18)
    hints = await editor.request(
        "textDocument/inlayHint", types.InlayHintParams(editor.document(SKILL), EVERYWHERE)
    )
    assert [each.label for each in hints] == ["~4 tokens", "~4 tokens"]
    links = await editor.request(
        "textDocument/documentLink", types.DocumentLinkParams(editor.document(COMMAND))
    )
    assert [each.target for each in links] == [editor.uri("docs/a.md")]
    params = types.ReferenceParams(
        types.ReferenceContext(False), editor.document("docs/a.md"), EVERYWHERE.start
    )
    found = await editor.request("textDocument/references", params)
    assert [each.uri for each in found] == [editor.uri(SKILL), editor.uri(COMMAND)]


@pytest.mark.parametrize("limit", [0, 250])
def test_a_linked_or_ignored_skill_has_a_view(repo, monkeypatch, limit):
    monkeypatch.setattr("agents_lsp.lsp.view.MAX_DEFINITIONS_READ_AFRESH", limit)
    repo.lay_out(FILES, "--- .gitignore\nmine/\n--- team/a.md\nDo it\n")
    for name in ("kept/x/SKILL.md", ".claude/skills/mine/SKILL.md"):
        repo.write(name, HEAD)
    repo.path(".claude/skills/x").symlink_to("../../kept/x", target_is_directory=True)
    repo.path(".claude/commands").symlink_to("../team", target_is_directory=True)
    session = Session(repo.snapshot().inputs)
    expected = {
        "kept/x/SKILL.md": "skill",
        ".claude/skills/x/SKILL.md": "skill",
        ".claude/skills/mine/SKILL.md": "skill",
        "team/a.md": "command",
        ".claude/skills/ship/steps.md": None,
    }
    views = {name: view_of(session, repo.path(name).as_uri()) for name in expected}
    assert {name: view and view.file.definition for name, view in views.items()} == expected


async def test_paths_complete_as_the_host_needs_them(editor):
    assert (await completed(editor, SKILL, HEAD + "@docs/§"))["docs/a.md"] == "docs/a.md"
    assert "${CLAUDE_SKILL_DIR}/steps.md" in await completed(editor, SKILL, HEAD + "@steps§")
    assert "${CLAUDE_SKILL_DIR}/steps.md" in await completed(editor, SKILL, HEAD + "@${CLAUDE_SKILL_DIR}/§")
    assert (await completed(editor, COMMAND, 'prompt = "@§"'))["docs/"] == "{docs/}"
    for typed in ("@{docs/§}", "@{docs/§", "@{docs/}§", "@docs/a§"):
        [item] = (await complete(editor, f'prompt = "{typed} now"', COMMAND)).values()
        editor.apply_to(editor.uri(COMMAND), [item.text_edit])
        assert text(editor.repo, COMMAND) == 'prompt = "@{docs/a.md} now"'


async def test_keys_complete_where_a_key_can_stand(repo, editor):
    offered = await completed(editor, SKILL, "---\nname: ship\nd§\n---\n")
    assert offered["description"] == "description: " and "name" not in offered
    assert (await completed(editor, SKILL, "---\ndesc§: x\n"))["description"] == "description"
    assert await completed(editor, COMMAND, 'prompt = "x"\n§') == {"description": "description = "}
    repo.write(RULE, "")
    assert await completed(editor, RULE, "---\n§\n---\n") == {"paths": "paths: "}
    for name, typed in [
        (SKILL, HEAD + "§"),
        (SKILL, "---\nname: §\n---\n"),
        (COMMAND, 'prompt = """\n§\n"""'),
        ("CLAUDE.md", "---\n§\n---\n"),
    ]:
        assert await completed(editor, name, typed) == {}


async def test_hover_explains_a_key_and_lists_the_files_of_a_scope(repo, editor):
    repo.write(RULE, '---\npaths:\n  - "docs/*.md"\n---\nBe brief.\n')
    assert "The model picks it" in await editor.hover_text(SKILL, 2, 3)
    assert await editor.hover_text(RULE, 2, 7) == (
        "For Claude Code this scope matches 1 file in the repository.\n\n- `docs/a.md`"
    )
    assert await editor.hover(RULE, 4, 1) is None


async def test_a_lens_says_when_a_file_is_sent_and_opens_it_so(repo, editor):
    repo.write(RULE, '---\npaths: "src/*.ts"\n---\nBe brief.\n')
    repo.write(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks\n---\nLook around.\n")
    repo.write("app/CLAUDE.md", "For the app.\n")
    for name, title, body in [
        (
            SKILL,
            "Claude Code: ~13 tokens, 21 with its imports once `ship` is invoked; "
            "~4 tokens listed at the start",
            "Tag it first.",
        ),
        (
            COMMAND,
            "Gemini CLI: ~6 tokens, 10 with its imports once `go` is invoked; not listed",
            "Twelve chars",
        ),
        (RULE, "Claude Code: ~3 tokens once a file that matches `src/*.ts` is read", "Be brief."),
        (
            ".claude/agents/scout.md",
            "Claude Code: ~3 tokens once `scout` is started; ~9 tokens listed at the start",
            "Look around.",
        ),
        (
            "app/CLAUDE.md",
            "Claude Code from the root: ~4 tokens once a file in `app` is read",
            "For the app.",
        ),
    ]:
        found = await shown(editor, name)
        assert body in found.get(title, ""), found
    [title] = await shown(editor, "CLAUDE.md")
    assert title.endswith(" tokens, and ~13 to list 1 subagent and 1 skill")


async def test_a_lens_says_why_a_file_is_not_sent(repo, editor):
    repo.write(".claude/agents/scout.md", "---\nname: scout\n---\nLook around.\n")
    repo.write(RULE, '---\npaths: "*.rs"\n---\nBe brief.\n')
    assert [*await shown(editor, ".claude/agents/scout.md")] == [
        "Claude Code never sends it: its frontmatter has no `description`"
    ]
    [title] = await shown(editor, RULE)
    assert title.endswith("is read; no file matches")


async def test_a_subagent_in_toml_has_keys_and_a_lens(repo, start):
    name = ".codex/agents/scout.toml"
    fields = 'name = "scout"\ndescription = "Looks"\n'
    repo.git("init")
    repo.write(name, fields + 'developer_instructions = "Look around."\n')
    repo.write("~/.codex/config.toml", f"[projects.'{repo.root}']\ntrust_level = 'trusted'\n")
    editor = await start()
    [(title, prompt)] = (await shown(editor, name)).items()
    assert title.startswith("Codex: ~3 tokens once `scout` is started") and "Look around." in prompt
    assert "developer_instructions" in await completed(editor, name, fields + "dev§")


async def test_each_hosts_subagents_are_offered(repo, editor):
    repo.write(".claude/agents/scout.md", "---\nname: scout\ndescription: Looks\n---\n")
    choices = await editor.execute("agentsLsp.promptChoices", {"uri": editor.uri(SKILL)})
    assert (choices["start"], choices["isInstructionFile"]) == (str(repo.root), True)
    assert (choices["subagents"], choices["agents"]) == ({"claude": ["scout"], "gemini": []}, [])


async def test_a_move_rewrites_refs_and_links_in_their_own_notation(repo, editor):
    body = "@docs/a.md @${CLAUDE_SKILL_DIR}/steps.md#L1 [s](steps.md) [a](../../../docs/a.md)"
    body += "\n```\n@docs/a.md\n```"
    repo.write(SKILL, HEAD + body)
    moves = {"docs/a.md": "b.md", ".claude/skills/ship/steps.md": ".claude/skills/ship/my steps.md"}
    editor.apply(await will_move(editor, moves))
    assert text(repo, SKILL).removeprefix(HEAD) == (
        '@b.md @"${CLAUDE_SKILL_DIR}/my steps.md#L1" [s](my%20steps.md) [a](../../../b.md)\n```\n@b.md\n```'
    )
    assert text(repo, COMMAND).strip() == 'prompt = "Read @{b.md} now"'


async def test_refs_from_the_working_folder_stay_when_their_file_moves(editor):
    moves = {".claude/skills/ship": ".claude/skills/send", COMMAND: ".gemini/commands/git/go.toml"}
    assert await will_move(editor, moves) is None


async def test_a_ref_with_a_variable_is_renamed_through_a_linked_folder(repo, editor):
    repo.path(".claude/skills/ship").rename(repo.path("ship"))
    repo.path(".claude/skills/ship").symlink_to("../../ship", target_is_directory=True)
    editor.open(SKILL)
    params = types.RenameParams(
        editor.document(SKILL), types.Position(4, 25), "${CLAUDE_SKILL_DIR}/how/to.md"
    )
    editor.apply(await editor.request(types.TEXT_DOCUMENT_RENAME, params))
    assert text(repo, SKILL).endswith("@${CLAUDE_SKILL_DIR}/how/to.md\n")
    assert text(repo, "ship/how/to.md").strip() == "Tag it first."
