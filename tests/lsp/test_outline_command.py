import json

import pytest
from pygls.exceptions import JsonRpcException

COMMAND = "agentsLsp.promptOutline"
SHOP = """
--- CLAUDE.md
See @docs/style.md and @docs/gone.md
--- docs/style.md
Short lines.
--- src/billing/CLAUDE.md
Round down. @notes.md
--- src/billing/notes.md
Cents only.
--- src/billing/tax.ts
export {}
--- src/web/CLAUDE.md
No inline styles, and a good many more words than the rule has.
--- .claude/rules/sql.md
---
paths: ["**/*.sql"]
---
No stars.
--- db/a.sql
select 1
--- .claude/skills/ship/SKILL.md
---
description: Ship it
---
Tag and push.
--- .claude/agents/critic.md
---
name: critic
description: Finds fault
---
Be blunt.
"""


async def outline(editor, name, **more):
    found = await editor.execute(COMMAND, {"uri": editor.uri(name), **more})
    prompt = await editor.execute("agentsLsp.renderPrompt", found["request"])
    beside = prompt["listed_tokens"] + sum(each["tokens"] for each in prompt["messages"])
    by_now = [each for each in found["groups"] if each["id"] in ("start", "file", "listed")]
    assert found["tokens"] == prompt["tokens"] + beside == sum(each["tokens"] for each in by_now)
    assert all(each["tokens"] == sum(row["tokens"] for row in each["rows"]) for each in found["groups"])
    return found


def files(found):
    def labels(rows):
        return [(row["label"], labels(row["children"])) if row["children"] else row["label"] for row in rows]

    groups = {each["id"]: labels(row for row in each["rows"] if row["path"]) for each in found["groups"]}
    return {name: rows for name, rows in groups.items() if rows}


def row(found, label):
    return next(row for group in found["groups"] for row in group["rows"] if row["label"] == label)


async def test_a_source_file_puts_each_file_in_the_group_that_holds_once_it_is_read(repo, start):
    repo.lay_out(SHOP)
    editor = await start()
    found = await outline(editor, "src/billing/tax.ts", folder=editor.uri("."))
    assert files(found) == {
        "start": [("CLAUDE.md", ["docs/style.md"])],
        "file": [("src/billing/CLAUDE.md", ["src/billing/notes.md"])],
        "listed": [".claude/agents/critic.md", ".claude/skills/ship/SKILL.md"],
        "later": ["src/web/CLAUDE.md", ".claude/rules/sql.md"],
        "never": ["docs/gone.md"],
    }
    assert (found["title"], found["event"]) == ("Claude Code", "after reading src/billing/tax.ts")
    printed = json.loads(repo.run("render", "--for", "src/billing/tax.ts", "--format", "json").stdout)
    assert await editor.execute("agentsLsp.renderPrompt", found["request"]) == printed
    assert row(found, "docs/gone.md")["detail"] == "it does not exist"


async def test_what_comes_later_opens_as_it_would_be_sent(repo, start):
    repo.lay_out(SHOP)
    editor = await start()
    found = await outline(editor, ".")
    assert found["event"] == ""
    for label, text in {
        ".claude/skills/ship/SKILL.md": "Tag and push.",
        ".claude/agents/critic.md": "Be blunt.",
        ".claude/rules/sql.md": "No stars.",
        "src/web/CLAUDE.md": "No inline styles",
    }.items():
        assert text in (await editor.execute("agentsLsp.renderPrompt", row(found, label)["request"]))["text"]


async def test_an_agents_own_file_is_followed_as_it_is_sent(repo, start):
    repo.lay_out(SHOP)
    editor = await start()
    skill = await outline(editor, ".claude/skills/ship/SKILL.md")
    assert skill["event"] == "after invoking ship"
    assert files(skill)["file"] == [".claude/skills/ship/SKILL.md"]
    assert files(skill)["listed"] == [".claude/agents/critic.md"]
    subagent = await outline(editor, ".claude/agents/critic.md")
    assert subagent["event"] == "as the subagent critic"
    assert ".claude/agents/critic.md" in files(subagent)["start"]
    assert files(subagent)["later"] == [
        "src/web/CLAUDE.md",
        ("src/billing/CLAUDE.md", ["src/billing/notes.md"]),
        ".claude/rules/sql.md",
    ]
    assert files(await outline(editor, ".claude/rules/sql.md"))["file"] == [".claude/rules/sql.md"]
    nested = await outline(editor, "src/web/CLAUDE.md", folder=editor.uri("."))
    assert nested["start"] == str(repo.path("src/web"))
    assert files(nested)["start"] == ["../../CLAUDE.md", "CLAUDE.md"]


async def test_bad_arguments_are_clear_errors(repo, start):
    editor = await start()
    for argument, cause in [
        ({}, "takes one argument"),
        ({"uri": "untitled:1"}, "not a file URI"),
        ({"uri": editor.uri("a.ts"), "folder": 1}, "workspace folder"),
        ({"uri": editor.uri("a.ts"), "host": "x"}, "not a host"),
    ]:
        with pytest.raises(JsonRpcException, match=cause):
            await editor.execute(COMMAND, argument)


async def test_each_file_starts_in_its_own_repository_or_workspace_folder(repo, start):
    for name in ("one", "two", "one/vendor/lib"):
        repo.write(f"{name}/CLAUDE.md", f"In {name}.\n")
        repo.git("init", name)
    repo.write("two/app/CLAUDE.md", "In the app.\n")
    editor = await start(folders=("one", "two/app"))
    for name, folder, expected in [
        ("one/src/a.ts", "one", "one"),
        ("one/vendor/lib/a.ts", "one", "one/vendor/lib"),
        ("two/app/deleted/a.ts", "two/app", "two/app"),
        ("two/app/a.ts", None, "two"),
        ("two/a.ts", "one", "two"),
    ]:
        found = await outline(editor, name, folder=folder and editor.uri(folder))
        assert found["start"] == str(repo.path(expected))
        assert row(found, "CLAUDE.md")["path"] == str(repo.path(f"{expected}/CLAUDE.md"))


async def test_a_workspace_behind_a_link_keeps_its_spelling(repo, start):
    repo.lay_out(SHOP)
    link = repo.root.parent / "link"
    link.symlink_to(repo.root)
    editor = await start(folders=(link,))
    found = await outline(editor, link / "src/billing/tax.ts", folder=link.as_uri())
    assert found["event"] == "after reading src/billing/tax.ts"
    assert found["request"]["uri"] == link.as_uri()
    assert "file" in files(found)


@pytest.mark.parametrize("is_in_git", [False, True])
async def test_a_stray_file_does_not_have_its_folder_searched(repo, start, is_in_git):
    repo.lay_out("--- ~/.claude/CLAUDE.md\nMine.\n--- ~/other/CLAUDE.md\nElsewhere.\n")
    if is_in_git:
        repo.git("init", str(repo.home))
    editor = await start()
    found = await outline(editor, "~/unsaved.py", folder=repo.home.as_uri(), host="claude")
    assert files(found) == {"start": [".claude/CLAUDE.md"]}


async def test_a_repository_without_agent_files_has_no_rows_for_files(repo, start):
    repo.write("a.ts", "")
    assert files(await outline(await start(), "a.ts", host="claude")) == {}


async def test_credentials_stay_hidden(repo, start):
    token = "ghp_" + "a1B2" * 9
    repo.write("CLAUDE.md", f"token: {token}\nSee @docs/{token}.md and @.env\n")
    repo.write(".env", "PASSWORD=swordfish\n")
    found = await outline(await start(), "a.ts")
    assert token not in str(found) and "swordfish" not in str(found)
    assert not found["exact"]


@pytest.mark.parametrize("host", ["pi", "codex"])
async def test_instructions_on_the_way_that_a_read_does_not_bring_are_not_loaded(repo, start, host):
    repo.lay_out("--- AGENTS.md\nBe brief.\n--- web/AGENTS.md\nNo tables.\n")
    found = await outline(await start(), "web/src/a.ts", host=host)
    assert files(found) == {"start": ["AGENTS.md"], "never": ["web/AGENTS.md"]}
    assert "start" in row(found, "web/AGENTS.md")["detail"]


async def test_a_very_long_group_ends_in_one_row_for_the_lightest(repo, start):
    for number in range(503):
        repo.write(f"p{number}/CLAUDE.md", "word " * (number + 1))
    rows = (await outline(await start(), "."))["groups"][-1]["rows"]
    assert [each["label"] for each in (rows[0], *rows[-2:])] == [
        "p502/CLAUDE.md",
        "p3/CLAUDE.md",
        "and 3 more files",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/agents/r.toml", 'name = "r"\ndescription = "d"\ndeveloper_instructions = "x"\n'),
        (".agents/skills/bad/SKILL.md", "No frontmatter.\n"),
    ],
)
async def test_a_file_that_nobody_sends_goes_to_the_host_that_leaves_it_out(repo, start, name, text):
    repo.lay_out("--- CLAUDE.md\nMine.\n--- .codex/config.toml\n").write(name, text)
    found = await outline(await start(), name)
    assert found["title"] == "Codex" and name in files(found)["never"]


async def test_a_skill_opens_as_it_would_be_sent_before_any_file_is_in_its_scope(repo, start):
    name = ".claude/skills/p/SKILL.md"
    repo.write(name, '---\nname: p\ndescription: d\npaths: ["lib/**/*.{ts,js}"]\n---\nThe body.\n')
    editor = await start()
    found = await outline(editor, name)
    assert found["event"] == "after reading lib/x.ts and invoking p"
    assert "The body." in (await editor.execute("agentsLsp.renderPrompt", found["request"]))["text"]
