"""The quick test of a move against the full answer, for every file and folder of a tree."""

import random

import pytest

from agents_lsp.analysis import move_index
from agents_lsp.analysis.movable import broken_links
from agents_lsp.analysis.move_index import indexing, signs_of_concern
from agents_lsp.analysis.moves import rewrites_for
from agents_lsp.workspace.moves import Moves
from robustness.test_harm import generate

BASE = """
--- .gitignore
*.local.md
settings.local.json
private/
node_modules/
--- CLAUDE.md
Top.
--- api/CLAUDE.md
Plain.
--- web/CLAUDE.md
Plain.
--- web/src/a.ts
--- other/src/a.ts
"""
NAMED = "web/src/a.ts"
CONCERNS = {
    "a ref": "--- web/CLAUDE.md\nSee (@src/a.ts#L3).\n",
    "a quoted ref": '--- api/CLAUDE.md\n@"../web/src/a.ts"\n',
    "a link": "--- api/CLAUDE.md\n[a](/web/src/%61.ts:3)\n",
    "a path": "--- web/CLAUDE.md\nIn `src/a.ts`.\n",
    "a command": "--- CLAUDE.md\n```sh\ncd web\nnode src/a.ts\n```\n",
    "an import's link": "--- api/CLAUDE.md\n@d/a.md\n--- api/d/a.md\n@b.md\n"
    "--- api/d/b.md\n[](../../web/src/a.ts)\n",
    "a folder's member": '--- .agents-lsp.toml\npi.refs = "all"\nhosts = ["pi"]\n'
    "--- api/AGENTS.md\n@d/\n--- api/d/a.md\n[](../../web/src/a.ts)\n",
    "an ignored file": "--- api/CLAUDE.local.md\n@../web/src/a.ts\n",
    "an ignored file alone": "--- x/CLAUDE.local.md\n@../web/src/a.ts\n",
    "an ignored import": "--- api/CLAUDE.md\n@private/a.md\n--- api/private/a.md\n@../../web/src/a.ts\n",
    "a linked folder": "--- api/CLAUDE.md\n@alias/a.ts\n--- api/alias -> ../web/src\n",
    "an ignored link": "--- api/CLAUDE.md\n[](node_modules/w/src/a.ts)\n"
    "--- api/node_modules/w -> ../../web\n",
    "a symbolic link": "--- x/b.ts -> ../web/src/a.ts\n",
    "a linked file": "--- x/CLAUDE.md -> ../web/notes.md\n--- web/notes.md\n@src/a.ts\n",
    "a rule": "--- web/.claude/rules/r.md\n---\npaths: ['other/**']\n---\n@../../src/a.ts\n",
    "a skill": "--- web/.claude/skills/s/SKILL.md\n---\ndescription: S\n---\n"
    "@${CLAUDE_PROJECT_DIR}/src/a.ts\n",
    "an ignored skill": "--- .claude/skills/private/SKILL.md\n---\ndescription: S\n---\n@web/src/a.ts\n",
    "a command in braces": '--- .gemini/commands/c.toml\nprompt = "@{web/src/a.ts}"\n',
    "a name from settings": '--- .gemini/settings.json\n{"context": {"fileName": "T.md"}}\n'
    "--- web/T.md\n@src/a.ts\n",
    "a name from the config": '--- .agents-lsp.toml\ninclude = ["x/*.md"]\n--- x/t.md\n@../web/src/a.ts\n',
    "an ignored name from the config": '--- .agents-lsp.toml\ninclude = ["api/*.md"]\n'
    "--- api/t.local.md\n@../web/src/a.ts\n",
    "a name from home": '--- ~/.gemini/settings.json\n{"context": {"fileName": "T.md"}}\n'
    "--- web/T.md\n@src/a.ts\n",
}


@pytest.fixture(autouse=True, params=[1, 100], ids=["indexed", "afresh"])
def shelf(request, monkeypatch):
    monkeypatch.setattr(move_index, "_SHELF", request.param)


def concerned(repo, snap):
    """The paths whose move has a sign of concern, and those whose move really needs something."""
    signed, needed, wide = set(), set(), snap.widened()
    for path in repo.root.rglob("*"):
        if ".git" not in path.parts:
            name, moves = snap.label(str(path)), Moves([(str(path), str(repo.path("new/place")))])
            if any(signs_of_concern(snap, moves)):
                signed.add(name)
            if rewrites_for(wide, moves) or any(broken_links(wide, moves)):
                needed.add(name)
    return signed, needed


@pytest.mark.parametrize("case", CONCERNS)
def test_no_concern_is_missed(repo, case):
    signed, needed = concerned(repo, repo.lay_out(BASE, CONCERNS[case]).snapshot(tracked=True))
    assert NAMED in needed and needed <= signed
    assert case == "a name from home" or not {"other", "other/src", "other/src/a.ts"} & signed


@pytest.mark.parametrize("seed", range(6))
def test_no_concern_is_missed_in_a_generated_tree(repo, seed):
    generate(repo, random.Random(seed))
    signed, needed = concerned(repo, repo.snapshot(tracked=True))
    assert needed and needed <= signed


def test_the_index_follows_buffers_and_the_disk(repo):
    snap = repo.lay_out(BASE).snapshot(tracked=True)
    moves, file = Moves([(str(repo.path(NAMED)), str(repo.path("b.ts")))]), str(repo.path("api/CLAUDE.md"))
    changes = [
        (lambda: snap.set_buffer(file, "@../web/src/a.ts"), True),
        (lambda: snap.set_buffer(file, "@b.md"), False),
        (lambda: snap.refresh([str(repo.write("api/b.md", "`web/src/a.ts`"))]), True),
        (lambda: snap.set_buffer(file, None), False),
        (lambda: snap.set_buffer(str(repo.path("other/CLAUDE.md")), "@../web/src/a.ts"), True),
    ]
    for change, is_concerned in changes:
        for _, answer in indexing(snap):
            snap.release_below(answer)
        change()
        assert any(signs_of_concern(snap, moves)) == is_concerned


def test_an_edit_to_the_root_file_leaves_the_other_folders_alone(repo, monkeypatch):
    monkeypatch.setattr(move_index, "_SHELF", 1)
    snap, read, reached = repo.lay_out(BASE).snapshot(tracked=True), [], move_index._reached
    list(indexing(snap))
    monkeypatch.setattr(move_index, "_reached", lambda *given: read.append(given[1]) or reached(*given))
    snap.set_buffer(str(repo.path("CLAUDE.md")), "Other.")
    assert not any(signs_of_concern(snap, Moves([(str(repo.path(NAMED)), str(repo.path("b.ts")))])))
    assert read == [snap.root]
