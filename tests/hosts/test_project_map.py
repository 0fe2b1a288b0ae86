import json

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Reach

INDEX, MAP = ".pi-map.index.md", ".pi-map.md"


def write_pairs(repo, *folders, size=40):
    for folder in folders:
        for name in (INDEX, MAP):
            repo.write(f"{folder}/{name}", f"text of {folder}/{name}".ljust(size))


def render(repo, config="", start=".", window=None):
    repo.write(".agents-lsp.toml", config)
    snap = repo.snapshot(Reach.MACHINE)
    return render_prompt(snap, str(repo.path(start)), "pi", RenderOptions(context_window=window)).to_json()


def names(repo, entries):
    return [entry["path"].removeprefix(str(repo.root))[1:].replace("\\", "/") for entry in entries]


def test_without_a_root_pair_or_a_mode_there_is_no_message(repo):
    write_pairs(repo, "src")
    repo.write(MAP, "Half")
    assert render(repo)["messages"] == []


@pytest.mark.parametrize("mode", ["advisory", "strong", "strict"])
def test_before_a_map_exists_there_is_only_the_hint(repo, mode):
    write_pairs(repo, "src")
    (message,) = render(repo, f'map.mode = "{mode}"')["messages"]
    assert "project_map_init" in message["text"] and message["files"] == []
    assert "<project_map>" not in message["text"]


@pytest.mark.parametrize(
    ("config", "files", "demands"),
    [
        ("", 4, False),
        ('map.mode = "strict"', 4, True),
        ('map.mode = "advisory"', 0, False),
        ('map = { mode = "advisory", preload = true }', 2, False),
    ],
)
def test_what_each_mode_sends(repo, config, files, demands):
    write_pairs(repo, ".", "src")
    prompt = render(repo, config)
    (message,) = prompt["messages"]
    assert (len(message["files"]), len(prompt["skipped"])) == (files, 4 - files)
    assert message["text"].count("text of") == files and "text of" not in prompt["text"]
    assert ("\nindex routes, map orients, source decides\n" in message["text"]) == bool(files)
    assert ("justify" in message["text"]) == demands


def test_off_sends_nothing(repo):
    write_pairs(repo, ".")
    assert render(repo, 'map.mode = "off"')["messages"] == []


def test_shallow_folders_come_first_and_the_first_misfit_ends_it(repo):
    write_pairs(repo, ".", "b", "a/deep", "a", "c", "node_modules/x")
    repo.write(f"b/{MAP}", "x" * 4000)
    prompt = render(repo, "map.max_tokens = 500")
    (message,) = prompt["messages"]
    assert names(repo, message["files"]) == [INDEX, MAP, f"a/{INDEX}", f"a/{MAP}", f"b/{INDEX}"]
    assert names(repo, prompt["skipped"]) == [
        f"b/{MAP}",
        *(f"{folder}/{name}" for folder in ("c", "a/deep") for name in (INDEX, MAP)),
    ]
    assert all("500 tokens" in skip["reason"] for skip in prompt["skipped"])


def test_the_budget_holds_to_the_token(repo):
    write_pairs(repo, ".", "😀")
    needed = render(repo)["messages"][0]["tokens"]
    assert render(repo, f"map.max_tokens = {needed}")["skipped"] == []
    assert len(render(repo, f"map.max_tokens = {needed - 1}")["skipped"]) == 1


def test_the_root_pair_goes_whatever_its_size(repo):
    write_pairs(repo, "sub", "sub/a", ".", size=4000)
    (message,) = render(repo, "map.max_tokens = 10", start="sub")["messages"]
    assert names(repo, message["files"]) == [f"sub/{INDEX}", f"sub/{MAP}"]


@pytest.mark.parametrize(
    ("config", "window", "budget"),
    [
        ("", None, 100_000),
        ("", 200_000, 30_000),
        ("", 1_000_000, 100_000),
        ("budget.context_window = 1000\nmap.percent = 50", None, 500),
        ("budget.context_window = 1000", 2000, 300),
    ],
)
def test_the_budget(repo, config, window, budget):
    write_pairs(repo, ".")
    assert render(repo, config, window=window)["messages"][0]["budget"] == budget


def test_a_secret_behind_a_map_file_is_withheld(repo):
    repo.lay_out(f"--- .env\nKEY=hidden\n--- {INDEX}\nIndex\n--- {MAP} -> .env")
    prompt = render(repo)
    assert "hidden" not in json.dumps(prompt) and names(repo, prompt["skipped"]) == [MAP]


def test_half_a_pair(repo):
    write_pairs(repo, ".")
    findings = repo.check(
        f"""
        --- a/{INDEX}
        Index
        #!< map-incomplete warning
        --- b/{MAP}
        Map
        #!< map-incomplete
        --- c/{INDEX}
        --- c/.gitignore
        {MAP}
        """
    )
    assert [finding.fixes[0].creates for finding in findings] == [
        str(repo.path(name)) for name in (f"a/{MAP}", f"b/{INDEX}")
    ]
    repo.write(".agents-lsp.toml", 'map.mode = "off"')
    assert repo.findings() == []
