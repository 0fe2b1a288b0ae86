"""`render` against what real Pi sends to a loopback mock, byte for byte."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.pi_layouts import AGENT, LAYOUTS
from e2e.random_layouts import random_layout

SEEDS = range(int(os.environ.get("RANDOM_LAYOUTS", "5")))
MODEL = ("--model", "mock/mock-1")


@pytest.fixture(scope="session")
def pi():
    return shutil.which("pi") or pytest.fail("`pi` is not on the PATH; `make e2e` installs it.")


@pytest.fixture(scope="session")
def with_pi(pi, tmp_path_factory):
    return {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}


@pytest.fixture(scope="session")
def is_older(pi, tmp_path_factory):
    """Whether these tests are being tried on a Pi before the one that is modelled."""
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("home")), "PI_OFFLINE": "1"}
    version = subprocess.check_output([pi, "--version"], cwd=env["HOME"], env=env, text=True)
    return tuple(map(int, version.split(".")[:2])) < (1, 10)


@pytest.fixture
def project(repo):
    repo.git("init", "--quiet")
    repo.write(".agents-lsp.toml", 'pi.refs = "off"\n')
    repo.write(f"{AGENT}/trust.json", json.dumps({str(repo.root): True}))
    repo.path("sub").mkdir()
    return repo


@pytest.fixture
def compare(project, pi, with_pi, is_older):
    def compare(start="sub", layout=None):
        variables = lay_out(project, layout or {})
        has_default = any(
            "defaultModel" in each for each in (layout or {}).values() if isinstance(each, dict)
        )
        ours = render(project, with_pi | variables, start, *(() if has_default else MODEL))
        assignments = [f"{name}={value}" for name, value in variables.items()]
        theirs = capture(project, pi, start, *assignments, *(["--default-model"] if has_default else []))
        if is_older and any(note.startswith("The installed Pi is older") for note in ours["notes"]):
            assert not ours["exact"]
            pytest.xfail("This Pi is known to differ here, and `render` says so.")
        assert ours["text"] == theirs["system"]
        assert ours["tools"] == theirs["tools"]
        assert ours["exact"], ours["notes"]
        return ours["text"]

    return compare


def lay_out(repo, layout):
    """Write the files, and return the environment variables."""

    def filled(text):
        return text.replace("{root}", repo.root.as_posix()).replace("{home}", repo.home.as_posix())

    for name, content in layout.items():
        if isinstance(content, Path):
            repo.path(name).parent.mkdir(parents=True, exist_ok=True)
            repo.path(name).symlink_to(content)
        elif not name.startswith("$"):
            repo.write(name, filled(json.dumps(content)) if isinstance(content, dict) else content)
    return {name[1:]: filled(value) for name, value in layout.items() if name.startswith("$")}


def render(repo, env, start, *options):
    done = repo.run("render", start, "--host", "pi", "--format", "json", *options, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def capture(repo, pi, start, *options):
    script = Path(__file__).with_name("capture_pi.py")
    command = [sys.executable, script, pi, repo.path(start), repo.home, *options]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_whole_prompt_is_pis(compare, name):
    compare(layout=LAYOUTS[name])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_layout_is_rendered_exactly(compare, seed):
    compare(*random_layout(seed))


def test_an_undecided_project_is_shown_as_once_it_is_trusted(project, pi, with_pi):
    lay_out(project, {f"{AGENT}/trust.json": {}, ".pi/SYSTEM.md": "Ours"})
    ours = render(project, with_pi, ".", *MODEL)
    assert ours["text"] == capture(project, pi, ".", "--approve")["system"]
    assert ours["exact"] and "once the project is trusted" in ours["notes"][0]


def test_an_untrusted_project_keeps_its_instructions_but_not_its_system_md(project, compare):
    project.write(f"{AGENT}/trust.json", json.dumps({str(project.root): False}))
    project.lay_out(f"--- sub/.pi/SYSTEM.md\nOurs\n--- {AGENT}/SYSTEM.md\nMine\n--- AGENTS.md\nRoot\n")
    assert compare().startswith("Mine\n")


@pytest.mark.parametrize(("name", "is_hidden"), [("AGENTS.md", True), ("AGENTS.override.md", False)])
def test_a_nested_worktree_hides_the_main_file_of_the_same_name(project, compare, name, is_hidden):
    project.write("AGENTS.md", "Main checkout\n")
    project.git("add", ".")
    project.git("commit", "--quiet", "--message", "Start")
    project.git("worktree", "add", "--quiet", "trees/one")
    project.write(f"trees/one/{name}", "Worktree\n")
    assert ("Main checkout" not in compare("trees/one")) == is_hidden


def test_without_a_model_only_that_section_is_missing(project, pi, with_pi):
    project.write("AGENTS.md", "Root\n")
    before, _, rest = capture(project, pi, ".")["system"].partition("\n\n<model>\n")
    ours = render(project, with_pi, ".")
    assert ours["text"] == before + rest.partition("\n</model>")[2]
    assert "<project_context>" in before and ours["exact"] == (not rest)


def test_asking_pi_runs_no_extension_and_changes_neither_project_nor_home(project, with_pi, tmp_path_factory):
    ran = json.dumps(str(project.path("ran")))
    extension = f'import fs from "node:fs"; fs.writeFileSync({ran}, ""); export default () => {{}};'
    for folder in (".pi", AGENT):
        project.write(f"{folder}/extensions/mark.js", extension)
    project.write(".pi/commands/old.md", "Pi renames this folder when it starts here.")
    before = sorted(project.root.parent.rglob("*"))
    ours = render(project, {**with_pi, "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cold"))}, ".")
    assert "[agents-lsp:" not in ours["text"]
    assert sorted(project.root.parent.rglob("*")) == before


def test_the_example_bundle_loads_in_pi(project, pi, with_pi):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "release-kit", project.path("kit"))
    project.write(".pi/settings.json", json.dumps({"packages": ["../kit"]}))
    tools = capture(project, pi, ".")["tools"]
    assert tools == render(project, with_pi, ".")["tools"]
    assert tools[-1]["name"] == "release_commits"
