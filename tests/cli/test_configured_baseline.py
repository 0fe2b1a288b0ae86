"""The config's `baseline` key, in `check` and in the editor."""

import pytest

LAYOUT = '--- .git/\n--- .agents-lsp.toml\nbaseline = "b.json"\n--- AGENTS.md\n@old.md\n'


@pytest.fixture
def accepted(repo):
    assert repo.lay_out(LAYOUT).run("check", "--write-baseline", "b.json").returncode == 0
    return repo


def test_only_new_findings_fail(accepted):
    accepted.write("sub/x", "")
    assert accepted.run("check", "..", cwd="sub").stdout.endswith("no new findings. Baseline: 1 known.\n")
    accepted.write("AGENTS.md", "@new.md\n")
    done = accepted.run("check")
    assert done.returncode == 1 and "1 no longer needed" in done.stdout


def test_the_flag_wins(accepted):
    accepted.write("none.json", '{"kind": "agents-lsp-baseline", "version": 1, "findings": []}')
    assert accepted.run("check", "--baseline", "none.json").returncode == 1


@pytest.mark.parametrize(("text", "cause"), [(None, "does not exist"), ("{", "not valid JSON")])
def test_an_unusable_one_stops_check_but_not_render(repo, text, cause):
    repo.lay_out(LAYOUT, f"--- b.json\n{text}" if text else "")
    done = repo.run("check")
    assert done.returncode == 2 and ".agents-lsp.toml:1:1: `b.json`" in done.stderr and cause in done.stderr
    assert repo.run("render").returncode == 0


async def test_each_file_goes_by_its_own_config(repo, start):
    repo.lay_out(LAYOUT, '--- a/.agents-lsp.toml\nbaseline = "../b.json"\n--- b/.agents-lsp.toml\n')
    repo.lay_out("--- a/AGENTS.md\n@old.md\n--- b/AGENTS.md\n@old.md\n")
    repo.run("check", "--write-baseline", "b.json")
    editor = await start()
    assert [each[0] for each in await editor.agrees_with_check()] == ["b/AGENTS.md"]


async def test_the_editor_follows_the_baseline(accepted, start):
    editor = await start()
    editor.open("AGENTS.md")
    await editor.shows("AGENTS.md")
    editor.type("AGENTS.md", "@old.md\n@new.md\n")
    [found] = await editor.shows("AGENTS.md", "missing-ref")
    assert found.range.start.line == 1
    accepted.path("b.json").unlink()
    await editor.shows("AGENTS.md", "missing-ref", "missing-ref")
    await editor.shows(".agents-lsp.toml", "invalid-config")
