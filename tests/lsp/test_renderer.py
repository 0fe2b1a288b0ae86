import pytest

from agents_lsp.analysis.outline import outline
from agents_lsp.hosts.claude.definitions import finding
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.lsp import machine
from agents_lsp.lsp.renderer import Renderer
from agents_lsp.model.prompt import RenderOptions

LAYOUT = """
--- CLAUDE.md
See @docs/a.md
--- docs/a.md
Saved.
--- README.md
For people.
--- .gitignore
CLAUDE.local.md
--- src/a.ts
export {}
--- ~/.claude/CLAUDE.md
Mine.
"""
LONGER = "A text that is a good deal longer than before.\n"
CHANGES = {
    "a file at home": lambda repo, snap: repo.write("~/.claude/CLAUDE.md", LONGER),
    "a new rule at home": lambda repo, snap: repo.write("~/.claude/rules/a.md", LONGER),
    "an ignored file": lambda repo, snap: repo.write("CLAUDE.local.md", LONGER),
    "a new subfolder": lambda repo, snap: repo.write("src/new/CLAUDE.md", LONGER),
    "a deleted import": lambda repo, snap: repo.path("docs/a.md").unlink(),
    "an unsaved edit": lambda repo, snap: snap.set_buffer(str(repo.path("docs/a.md")), LONGER),
    "an unsaved file": lambda repo, snap: snap.set_buffer(str(repo.path("src/CLAUDE.md")), LONGER),
}
NO_CHANGES = {
    "source that is saved": lambda repo, snap: repo.write("src/new", LONGER).replace(repo.path("src/a.ts")),
    "an edit to another file": lambda repo, snap: snap.set_buffer(str(repo.path("README.md")), LONGER),
    "a file that is only opened": lambda repo, snap: snap.set_buffer(str(repo.path("docs/a.md")), "Saved.\n"),
}


@pytest.fixture
def snap(repo, monkeypatch):
    monkeypatch.setattr(machine, "_TICK_SECONDS", 0)
    return repo.lay_out(LAYOUT).snapshot()


async def ask(renderer, snap):
    def work(wide, host):
        return wide, outline(wide, snap.root, host, RenderOptions())

    return await renderer.run(snap, lambda _: HOSTS["claude"], work)


@pytest.mark.parametrize("is_crowded", [False, True])
@pytest.mark.parametrize("change", CHANGES)
async def test_no_answer_is_stale(repo, snap, change, is_crowded):
    renderer = Renderer(lambda _: is_crowded)
    _, before = await ask(renderer, snap)
    CHANGES[change](repo, snap)
    assert before != (await ask(renderer, snap))[1] == (await ask(Renderer(), snap))[1]


@pytest.mark.parametrize("change", NO_CHANGES)
async def test_the_snapshot_is_kept_while_nothing_that_it_read_changes(repo, snap, change):
    renderer = Renderer()
    first, _ = await ask(renderer, snap)
    NO_CHANGES[change](repo, snap)
    assert (await ask(renderer, snap))[0] is first
    assert first.buffers == snap.buffers


async def test_among_many_definitions_an_edit_has_no_other_one_read_again(repo, snap, monkeypatch):
    skills = [str(repo.write(f".claude/skills/{name}/SKILL.md", "Do it.\n")) for name in "ab"]
    instructions, renderer = str(repo.path("CLAUDE.md")), Renderer(lambda _: True)
    _, before = await ask(renderer, snap)
    parsed, parse = [], finding.parse_skill
    monkeypatch.setattr(finding, "parse_skill", lambda *given: parsed.append(given[2].path) or parse(*given))
    for path, text in [(instructions, LONGER), (skills[0], LONGER), (instructions, None), (skills[0], None)]:
        snap.set_buffer(path, text)
        parsed.clear()
        _, after = await ask(renderer, snap)
        assert parsed == [path] * (path in skills)
        assert before != after == (await ask(Renderer(), snap))[1]
        before = after
