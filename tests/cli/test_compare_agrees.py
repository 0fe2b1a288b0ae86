"""`compare` and `diff --all-hosts` against `render`, on generated repositories."""

import os
import random
from contextlib import suppress

import pytest

from agents_lsp.analysis.compare import compare_hosts
from agents_lsp.analysis.diff import all_changes_since
from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.registry import HOSTS, enabled_hosts
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.limits import RefusalError
from agents_lsp.workspace.snapshot import Reach

NAMES = ("one", "two")
READS = ("a.py", "web/a.ts", "api/a.py")
# From the hosts' own tables, so that a new host is covered as it is registered.
PLACES = sorted(
    {name for host in HOSTS.values() for each in (*host.locations, *host.definitions) for name in each.names}
)
DOCS = ("docs/a.md", "docs/b.md")
SCOPES = ("web/**", "api/**", "**/*.py")
WORDS = (
    "Use tabs.",
    "Be brief.",
    "<!-- A remark. -->",
    "",
    "Fix $1.",
    "Fix $2.",
    "https://me:tok123@example.com",
)


def some_path(dice):
    path = dice.choice([*PLACES, *DOCS * 3]).replace("**/", "").replace("*", dice.choice(NAMES))
    return dice.choice(["", "", "", "web/"]) + path


def some_text(dice, path):
    up = "../" * path.count("/") * dice.randrange(2)
    body = "\n\n".join(dice.sample([*WORDS, *(f"@{up}{each}" for each in DOCS)], 3))
    name = next((each for each in NAMES if each in path), "one")
    about = dice.choice(["Does this.", "Does that."])
    if path.endswith(".toml"):
        key = "prompt" if "commands" in path else f"name = '{name}'\ndeveloper_instructions"
        return f"description = '{about}'\n{key} = '''\n{body}\n'''\n"
    scope = dice.choice(SCOPES)
    extras = [
        "",
        "",
        f'paths: "{scope}"\nglobs: {scope}\napplyTo: "{scope}"\n',
        "disable-model-invocation: true\n",
    ]
    header = f"---\nname: {name}\ndescription: {about}\n{dice.choice(extras)}---\n"
    return header * (name in path) + body + "\n"


def generate(repo, dice):
    files = sorted({some_path(dice) for _ in range(14)})
    for path in files:
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            repo.write(path, some_text(dice, path))
    if "AGENTS.md" in files and "CLAUDE.md" not in files:
        repo.lay_out("--- CLAUDE.md -> AGENTS.md")
    repo.git("init", "-q")
    return [each for each in files if repo.path(each).is_file()]


@pytest.mark.parametrize("seed", range(30))
def test_compare_agrees_with_render(repo, seed):
    dice, root = random.Random(seed), str(repo.root)
    generate(repo, dice)
    options = RenderOptions(read_files=(str(repo.path(dice.choice(READS))),) * (seed % 2))
    files = compare_hosts(repo.snapshot(Reach.MACHINE, HOSTS), root, options).to_json(str)["files"]
    for host in HOSTS:
        prompt = render_prompt(repo.snapshot(Reach.MACHINE, HOSTS), root, host, options).to_json()
        cells = {file["path"]: file["hosts"][host] for file in files}
        listed = {each["path"] for each in prompt["listed"]}
        sent = [each for each in prompt["segments"] if each["path"] and each["path"] not in listed]
        expected = {}
        for state, entries in (("listed", prompt["listed"]), ("start", sent)):
            for real in {os.path.realpath(each["path"]) for each in entries}:
                own = [each["tokens"] for each in entries if os.path.realpath(each["path"]) == real]
                expected[real] = state, sum(own)
        found = {path: (cell["state"], cell["tokens"]) for path, cell in cells.items()}
        told = {path: each for path, each in found.items() if each[0] in ("start", "listed")}
        # A rule can be listed and then sent by the read.
        both = {os.path.realpath(each["path"]) for each in prompt["segments"] if each["kind"] == "rule"}
        assert {path: each for path, each in told.items() if path not in both} == {
            path: each for path, each in expected.items() if path not in both
        }, host
        assert all(told[path][0] == "start" for path in both), host
        for skip in prompt["skipped"]:
            if skip["why"] == "deferred" and (real := os.path.realpath(skip["path"])) not in told:
                assert found[real] == ("later", skip["tokens"]), (host, skip)
        assert all(cell["reason"] for cell in cells.values() if cell["state"] != "start")


def all_texts(repo):
    """What `render` shows for each host and occasion, without the labels that it puts on files."""
    snap, texts = repo.snapshot(Reach.REPOSITORY), {}
    occasions = [RenderOptions(), *(RenderOptions(agent=name) for name in NAMES)]
    for read in READS:
        options = RenderOptions(read_files=(str(repo.path(read)),))
        occasions += [options, *(options._replace(invoke=name, arguments="x y z") for name in NAMES)]
    for host in HOSTS:
        for options in occasions:
            with suppress(RefusalError):
                prompt = render_prompt(snap, snap.root, host, options)
                texts[host, options] = prompt.text, [each.text for each in prompt.listed]
    return texts, {host.id for host in enabled_hosts(snap, snap.root).hosts}


@pytest.mark.parametrize("seed", range(15))
def test_diff_misses_nothing_that_render_shows(repo, seed):
    dice = random.Random(seed)
    files = generate(repo, dice)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "first")
    before, old_hosts = all_texts(repo)

    def reached():
        found = all_changes_since(
            "HEAD", str(repo.root), repo.snapshot().inputs, RenderOptions(), lambda *_: None
        )
        return {host.id for change in found.changes for host in change.hosts}

    assert reached() == set()
    for path in dice.sample(files, 3):
        saved = repo.path(path).read_text()
        if dice.random() < 0.2:
            repo.path(path).unlink()
        else:
            repo.write(path, some_text(dice, path))
        after, new_hosts = all_texts(repo)
        changed = {key[0] for key in before | after if before.get(key) != after.get(key)}
        assert changed & (old_hosts | new_hosts) <= reached(), path
        repo.write(path, saved)
