import pytest
from pygls.exceptions import JsonRpcException

COMMAND = "agentsLsp.promptChanges"
LAYOUT = """
--- CLAUDE.md
Be brief.
--- .gitignore
CLAUDE.local.md
--- web/CLAUDE.md
No inline styles.
--- .claude/skills/ship/SKILL.md
---
description: Ship it
---
Tag and push.
"""
SKILL = ".claude/skills/ship/SKILL.md"


def commit(repo):
    repo.git("add", "-A")
    repo.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Work")


@pytest.fixture
async def editor(repo, start):
    repo.lay_out(LAYOUT)
    repo.git("init")
    commit(repo)
    return await start()


async def changes(editor, **more):
    return await editor.execute(COMMAND, {"uri": editor.uri("."), **more})


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("CLAUDE.md", "Be brief.", "Be kind."),
        ("web/CLAUDE.md", "No inline styles.", "No tables."),
        (SKILL, "Ship it", "Release it"),
        (SKILL, "Tag and push.", "Only tag."),
    ],
)
async def test_an_unsaved_edit_shows_once_whenever_its_text_is_sent(repo, editor, name, old, new):
    editor.open(name)
    same = await changes(editor)
    assert (same["revision"], same["before"]) == ("HEAD", same["after"])
    editor.type(name, repo.path(name).read_text().replace(old, new))
    found = await changes(editor)
    assert [found[side].count(text) for side in ("before", "after") for text in (old, new)] == [1, 0, 0, 1]


async def test_open_files_that_git_ignores_or_converts_are_no_change(repo, editor):
    repo.git("config", "core.autocrlf", "true")
    repo.write("CLAUDE.md", b"Be brief.\r\n")
    repo.write("CLAUDE.local.md", "Mine.\n")
    editor.open("CLAUDE.md")
    editor.open("CLAUDE.local.md", "Mine, typed.\n")
    found = await changes(editor)
    assert found["before"] == found["after"]
    editor.type("CLAUDE.md", "Be brief.\r\nBe kind.\r\n")
    assert "Be brief.\nBe kind." in (await changes(editor))["after"]


async def test_a_change_to_a_credential_shows_without_it(repo, editor):
    repo.write("CLAUDE.md", f"token: ghp_{'a1B2' * 9}\n")
    commit(repo)
    repo.write("CLAUDE.md", f"token: ghp_{'c3D4' * 9}\n")
    found = await changes(editor)
    assert found["before"] != found["after"]
    assert "a1B2" not in str(found) and "c3D4" not in str(found)


async def test_a_branch_can_be_chosen_from_the_list(repo, editor):
    repo.git("branch", "-M", "trunk")
    repo.git("update-ref", "refs/remotes/origin/old", "HEAD")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/old")
    repo.write("CLAUDE.md", "Be kind.\n")
    commit(repo)
    assert await editor.execute("agentsLsp.branches", {"uri": editor.uri("gone/a.ts")}) == [
        "trunk",
        "origin/old",
    ]
    found = await changes(editor, revision="origin/old")
    assert "Be brief." in found["before"] and "Be kind." in found["after"]
    for revision, cause in [("nowhere", "nowhere"), (1, "name of a branch")]:
        with pytest.raises(JsonRpcException, match=cause):
            await changes(editor, revision=revision)


async def test_a_new_command_or_subagent_makes_nothing_else_look_new(repo, start):
    repo.lay_out(LAYOUT, "--- AGENTS.md\nPassed over.\n").git("init")
    commit(repo)
    repo.write(".claude/commands/new.md", "Do it.\n")
    repo.write(".claude/agents/new.md", "---\nname: new\ndescription: New\n---\nBe new.\n")
    editor = await start()
    command = await changes(editor, host="claude", invoke="new")
    subagent = await changes(editor, host="claude", agent="new")
    assert "Be brief." in command["before"] and "Do it." not in command["before"]
    assert "Do it." in command["after"] and "Be new." in subagent["after"]
    assert not any("Now skipped" in note for note in command["notes"] + subagent["notes"])


@pytest.mark.parametrize("revision", ["a\0b", "\ud800"], ids=["NUL", "surrogate"])
async def test_a_revision_that_git_cannot_be_given_is_unknown(editor, revision):
    with pytest.raises(JsonRpcException, match="Unknown revision"):
        await changes(editor, revision=revision)
