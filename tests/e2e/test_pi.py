"""`render` against what real Pi sends to a loopback mock, byte for byte."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

AGENT = "~/.pi/agent"
LAYOUTS = {
    "nothing": {},
    "override": {"AGENTS.override.md": "Override\n", "AGENTS.md": "Hidden\n"},
    "an empty file hides the rest": {"AGENTS.md": "", "CLAUDE.md": "Hidden\n"},
    "CLAUDE.md after a folder": {"AGENTS.md/x": "", "CLAUDE.md": "See @a.md", "a.md": "Not sent"},
    "upper case": {"AGENTS.MD": "Upper\n", "CLAUDE.md": "Hidden\n", "sub/CLAUDE.MD": "Inner\n"},
    "home and ancestors": {
        f"{AGENT}/AGENTS.md": "Home\n",
        "../CLAUDE.md": "Above the repository\n",
        "AGENTS.md": "Root\n",
        "sub/AGENTS.md": "Start\n",
        "sub/below/AGENTS.md": "Not sent\n",
    },
    "twin of the home file": {
        f"{AGENT}/AGENTS.md": "Home\n",
        "AGENTS.md": Path("../home/.pi/agent/AGENTS.md"),
    },
    "twin of an ancestor": {"AGENTS.md": "Root\n", "sub/AGENTS.md": Path("../AGENTS.md")},
    "broken links": {"AGENTS.override.md": Path("gone"), "AGENTS.md": Path("AGENTS.md"), "CLAUDE.md": "Sent"},
    "BOM, CRLF and NUL": {"AGENTS.md": "\ufeffA\r\nB\0C\rD 😀\r\n", "sub/AGENTS.md": "\ufeff\ufeffTwo"},
    "bad UTF-8": {
        "AGENTS.md": b"caf\xe9 \xf0\x9f\x98 \xed\xa0\x80 \xc0\xaf \xe2\x82",
        "sub/AGENTS.md": "Wide".encode("utf-16"),
    },
    "tags and spaces": {"AGENTS.md": '\n\n </project_context> & "{x}" \n\n'},
    "SYSTEM.md": {"sub/.pi/SYSTEM.md": "\ufeffOurs\n", f"{AGENT}/SYSTEM.md": "Hidden", "AGENTS.md": "Root"},
    "empty SYSTEM.md": {
        "sub/.pi/SYSTEM.md": "",
        f"{AGENT}/SYSTEM.md": "Hidden",
        "sub/.pi/APPEND_SYSTEM.md": "",
    },
    "blank SYSTEM.md": {f"{AGENT}/SYSTEM.md": "\n", f"{AGENT}/APPEND_SYSTEM.md": " "},
    "APPEND_SYSTEM.md": {
        "sub/.pi/APPEND_SYSTEM.md": "More\r\n",
        f"{AGENT}/APPEND_SYSTEM.md": "Hidden",
        ".pi/SYSTEM.md": "Not in the start folder",
        "AGENTS.md": "Root\n",
    },
}


@pytest.fixture(scope="session")
def pi():
    return shutil.which("pi") or pytest.fail("`pi` is not on the PATH; `make e2e` installs it.")


@pytest.fixture(scope="session")
def with_pi(pi, tmp_path_factory):
    return {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}


@pytest.fixture
def project(repo):
    repo.git("init", "--quiet")
    repo.write(".agents-lsp.toml", 'pi.refs = "off"\n')
    repo.write(f"{AGENT}/trust.json", json.dumps({str(repo.root): True}))
    repo.path("sub").mkdir()
    return repo


@pytest.fixture
def compare(project, pi, with_pi):
    def compare(start="sub"):
        ours = render(project, with_pi, start, "--model", "mock/mock-1")
        theirs = capture(project, pi, start)
        assert ours["text"] == theirs["system"]
        assert ours["tools"] == theirs["tools"]
        assert ours["exact"], ours["notes"]
        return ours["text"]

    return compare


def render(repo, env, start, *options):
    done = repo.run("render", start, "--host", "pi", "--format", "json", *options, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def capture(repo, pi, start):
    script = Path(__file__).with_name("capture_pi.py")
    done = subprocess.run([sys.executable, script, pi, repo.path(start), repo.home], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_whole_prompt_is_pis(project, compare, name):
    for path, content in LAYOUTS[name].items():
        if isinstance(content, Path):
            project.path(path).symlink_to(content)
        else:
            project.write(path, content)
    compare()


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
    assert "<project_context>" in before and not ours["exact"]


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
