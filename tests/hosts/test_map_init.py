import pytest

from agents_lsp.cli import pi_runtime
from agents_lsp.pi_tools.maps import init as map_init
from agents_lsp.pi_tools.maps.init import summary_of
from agents_lsp.workspace.limits import RefusalError

INDEX, MAP = ".pi-map.index.md", ".pi-map.md"


def init(repo, start="."):
    return map_init.write_map(repo.snapshot(), str(repo.path(start)))


def pairs(repo):
    found = repo.root.rglob(".pi-map*")
    return {path.relative_to(repo.root).as_posix(): path.read_text("utf-8") for path in found}


@pytest.mark.parametrize(
    ("name", "text", "summary"),
    [
        ("a.md", "---\n# note\nx: 1\n---\n```sh\n# code\n```\n## Setup in C# ##\r\n", "Setup in C#"),
        ("a.md", "Заголовок\n===\n", "Заголовок"),
        ("a.md", "No heading", ""),
        ("a.rst", "=====\nTitle\n=====\n", "Title"),
        ("a.py", '#!/bin/python\n# -*- coding: utf-8 -*-\n"""\nThe cart.\n\nMore."""', "The cart."),
        ("a.py", "import os\n# Not leading\n", ""),
        ("a.ts", "/* Copyright X\n * Terms. */\n// @ts-check\n/**\n * Prices.\n */", "Prices."),
        ("a.rs", "//! The parser.\n", "The parser."),
        ("a.rs", "#![no_std]\n", ""),
        ("a.c", "#include <stdio.h>\n", ""),
        ("a.sql", "-- ------\n-- Orders\n", "Orders"),
        ("a.html", "<!DOCTYPE html>\n<!-- The shell -->", "The shell"),
        ("run", "# " + "x" * 500, "x" * 119 + "…"),
        ("a.json", "{}", ""),
    ],
)
def test_a_summary_is_the_first_heading_or_the_leading_comment(name, text, summary):
    assert summary_of(name, text) == summary


def test_pairs_hold_the_tree_without_what_is_ignored_or_secret(repo):
    for name in ("out/a.py", "node_modules/a.js", ".env", "src/key.pem", "a.log", "sub/.git/x", ".pi/a.md"):
        repo.write(name, "# Hidden")
    repo.write(".gitignore", "out/\n*.log\n")
    repo.write("src/README.md", "# The shop")
    repo.write("src/logo.png", b"# \0")
    assert init(repo) == "Wrote 2 pairs; 0 already up to date."
    written = pairs(repo)
    assert set(written) == {INDEX, MAP, f"src/{INDEX}", f"src/{MAP}"}
    assert "- `.pi/`\n- `src/`: The shop\n- `sub/`\n- 1 file" in written[INDEX]
    assert "\n\n- `README.md`: The shop\n- `logo.png`\n\n" in written[f"src/{MAP}"]
    assert not any(word in "".join(written.values()) for word in ("Hidden", ".env", "out/", "a.log"))
    assert init(repo) == "Wrote 0 pairs; 2 already up to date." and pairs(repo) == written


def test_only_its_own_unedited_pairs_are_refreshed(repo):
    repo.write(".gitignore", ".pi-map*")
    for folder in ("crlf", "edited", "appended"):
        repo.write(f"{folder}/a.py", "# Old")
    repo.write(f"theirs/{INDEX}", "Half a pair")
    init(repo)
    written = pairs(repo)
    repo.write(f"crlf/{MAP}", written[f"crlf/{MAP}"].replace("\n", "\r\n").encode())
    repo.write(f"edited/{INDEX}", "Note\n" + written[f"edited/{INDEX}"])
    repo.write(f"appended/{MAP}", written[f"appended/{MAP}"] + "Note\n")
    before = pairs(repo)
    for folder in ("crlf", "edited", "appended"):
        repo.write(f"{folder}/a.py", "# New")
    assert "appended, edited and theirs" in init(repo)
    assert [name for name, text in pairs(repo).items() if text != before.get(name)] == [f"crlf/{MAP}"]


def test_links_are_neither_read_nor_written_through(repo):
    repo.write("notes.md", "# Notes")
    repo.write("src/a.py", "")
    repo.path(f"src/{MAP}").symlink_to(repo.path("absent.md"))
    repo.path("link.md").symlink_to(repo.path("notes.md"))
    init(repo)
    assert not repo.path("absent.md").exists() and not repo.path(f"src/{INDEX}").exists()
    assert "- `link.md`\n" in repo.path(MAP).read_text()


def test_a_huge_tree_is_cut_and_says_so(repo, monkeypatch):
    monkeypatch.setattr(map_init, "MOST_FOLDERS", 3)
    monkeypatch.setattr(map_init, "MOST_ENTRIES", 2)
    for name in ("a/deep/x", "b/1", "b/2", "b/3"):
        repo.write(name, "")
    assert "Only the 3 shallowest" in init(repo)
    assert f"a/deep/{MAP}" not in pairs(repo) and "- and 1 more file\n" in pairs(repo)[f"b/{MAP}"]


def test_a_bad_config_stops_it(repo):
    repo.write(".agents-lsp.toml", "exclude = [")
    result = pi_runtime.METHODS["map_init"]({"cwd": str(repo.root)})
    assert result["failed"] and ".agents-lsp.toml" in result["report"] and pairs(repo) == {}


def test_a_git_ignored_start_is_refused(repo):
    repo.write(".gitignore", "out/")
    repo.write("out/a.py", "")
    with pytest.raises(RefusalError, match="git-ignored"):
        init(repo, "out")
