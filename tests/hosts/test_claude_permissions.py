"""What `permissions.deny` keeps out. tests/e2e/test_live_claude.py plays the same rows to Claude Code."""

import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.rules.report import check
from agents_lsp.workspace.snapshot import Reach

LAYOUT = """
--- CLAUDE.md
The root file has @docs/a.md and @web/docs/b.md and @top.md
--- AGENTS.md
The fallback has these words.
--- docs/a.md
The first page has these words.
--- web/docs/b.md
The second page has these words.
--- top.md
The top page has these words.
--- .claude/rules/r.md
The rule has these words.
--- .claude/skills/s/SKILL.md
---
description: The skill has these words
---
Go by @docs/c.md
--- docs/c.md
The third page has these words.
--- .claude/agents/g.md
---
name: g
description: The subagent has these words
---
Be the subagent in all things.
--- web/CLAUDE.md
The nested file has these words.
--- ~/.claude/CLAUDE.md
The user's file has these words.
"""
IMPORTS = {"docs/a.md", "web/docs/b.md", "top.md"}
DENIALS = [
    (["Read(./docs/**)"], {"docs/a.md", "web/docs/b.md"}),
    (["Read(/DOCS/**)", 3], {"docs/a.md"}),
    (["Read(docs/*)", "Read(top.md)"], {"docs/a.md", "top.md"}),
    (["Read(?.md)", "Read(!b.md)"], {"docs/a.md", ".claude/rules/r.md"}),
    (["Read(//**/web/docs/**)", "Read(~/.claude/**)"], {"web/docs/b.md"}),
    (["Read(/CLAUDE.md)"], {"CLAUDE.md", *IMPORTS, "+AGENTS.md"}),
    (["Read"], {"CLAUDE.md", *IMPORTS, ".claude/rules/r.md"}),
    (["Skill", "Task(*)"], {".claude/skills/s/SKILL.md", ".claude/agents/g.md"}),
    (["Read()", "Read(docs/{a,b}.md)", "read(docs/**)", "Edit(docs/**)", "Skill(s)", "Agent(h)"], set()),
]


def deny(repo, rules, **more):
    repo.write(".claude/settings.json", json.dumps({"permissions": {"deny": rules}, **more}))


def prompt(repo, **options):
    return render_prompt(repo.snapshot(Reach.MACHINE), str(repo.root), "claude", RenderOptions(**options))


def told(repo, **options):
    shown = prompt(repo, **options)
    return {repo.snapshot().label(each.path) for each in (*shown.parts, *shown.listed) if each.path}


@pytest.mark.parametrize(("rules", "lost"), DENIALS, ids=[" ".join(map(str, each)) for each, _ in DENIALS])
def test_what_a_rule_keeps_out_of_the_start(repo, rules, lost):
    before = told(repo.lay_out(LAYOUT))
    deny(repo, rules)
    assert (before - told(repo)) | {f"+{each}" for each in told(repo) - before} == lost


@pytest.mark.parametrize("name", ["link.md", "real.md"])
def test_a_rule_on_either_end_of_a_link_counts(repo, name):
    repo.lay_out("--- CLAUDE.md\n@link.md\n--- link.md -> real.md\n--- real.md\nLinked.\n")
    assert told(repo) == {"CLAUDE.md", "link.md"}
    deny(repo, [f"Read({name})"])
    assert told(repo) == {"CLAUDE.md"}


def test_a_denied_import_gets_a_finding_that_names_the_rule(repo):
    deny(repo.lay_out(LAYOUT), ["Read(/docs/a.md)"])
    [found] = [each for each in check(repo.snapshot()).findings if each.rule == "unloaded-ref"]
    assert "`permissions.deny` in `.claude/settings.json` lists `Read(/docs/a.md)`" in found.problem


def test_a_read_that_is_denied_adds_nothing(repo):
    read = (str(repo.lay_out(LAYOUT).path("web/a.ts")),)
    assert "web/CLAUDE.md" in told(repo, read_files=read)
    deny(repo, ["Read(*.ts)"])
    assert "web/CLAUDE.md" not in told(repo, read_files=read)
    assert any("cannot read web/a.ts" in note for note in prompt(repo, read_files=read).notes)


def test_an_unlisted_skill_can_be_typed_but_its_ref_may_be_denied(repo):
    deny(repo.lay_out(LAYOUT), ["Skill"])
    assert {".claude/skills/s/SKILL.md", "docs/c.md"} <= told(repo, invoke="s")
    deny(repo, ["Read(c.md)"])
    assert "docs/c.md" not in told(repo, invoke="s")


def test_a_denied_subagent_can_still_be_the_main_agent(repo):
    deny(repo.lay_out(LAYOUT), ["Agent(g)"], agent="g")
    assert "Be the subagent in all things." in prompt(repo).text
    assert "g" not in [each.name for each in prompt(repo).listed]
