"""Targets that are secret, out of reach or unreadable."""

import os

import pytest

from agents_lsp.workspace.secrets import is_secret
from repository import PI_EXPANDS
from systems import needs_posix


@pytest.mark.parametrize("present", [True, False])
def test_an_ignored_secret_is_judged_by_its_name(repo, present):
    if present:
        repo.write(".env", "KEY=hunter2\n")
    repo.check("""
        --- .gitignore
        .env
        --- AGENTS.md
        Settings are in @.env for now, like @.env.example says
        #!              ^^^^^ secret-ref error
        --- .env.example
    """)


def test_secrets_behind_links_folders_and_code(repo):
    repo.check("""
        --- AGENTS.md
        - @notes.md @config/ @~/.ssh/id_ed25519 @/proc/self/environ
        #!^^^^^^^^^ secret-ref
        #!          ^^^^^^^^ secret-ref
        #!                   ^^^^^^^^^^^^^^^^^^ secret-ref
        #!                                      ^^^^^^^^^^^^^^^^^^^ secret-ref
        ```
        cat @server.key
        #!  ^^^^^^^^^^^ secret-ref
        ```
        --- notes.md -> .env
        --- .env
        --- server.key
        --- config/a.md
        --- config/auth.json
    """)


def test_an_instruction_file_that_is_a_link_to_a_secret(repo):
    [finding] = repo.lay_out("--- AGENTS.md -> .env\n--- .env\n@hunter2.md\n").findings()
    assert (finding.rule, finding.path) == ("secret-ref", str(repo.path("AGENTS.md")))


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        *(
            (name, True)
            for name in (".env.local", "prod.env", ".ENV", "a/.aws/config", "id_rsa", ".git/config")
        ),
        *((name, False) for name in (".env.example", ".env.local.sample", "id_rsa.pub", "env.md")),
        (".npmrc", True),
        ("locales/en/auth.json", False),
    ],
)
def test_which_names_are_secret(repo, name, secret):
    assert is_secret(str(repo.path(name)), str(repo.root)) is secret


@pytest.mark.parametrize("present", [True, False])
def test_unportable_targets_give_one_answer_on_every_machine(repo, present):
    for name in ("~/style.md", "../out.md", "notes.local.md", "dist/api.json") if present else ():
        repo.write(name, b"\xff\xfe")
    repo.check("""
        --- .gitignore
        *.local.md
        dist/
        --- linked.md -> ../out.md
        --- AGENTS.md
        - @~/style.md @../out.md @notes.local.md @dist/api.json @/etc/a.md @linked.md @dist
        #!^^^^^^^^^^^ unportable-ref info
        #!            ^^^^^^^^^^ unportable-ref
        #!                       ^^^^^^^^^^^^^^^ unportable-ref
        #!                                       ^^^^^^^^^^^^^^ unportable-ref
        #!                                                      ^^^^^^^^^^ unportable-ref
        #!                                                                 ^^^^^^^^^^ unportable-ref
    """)


def test_a_leading_slash_meant_as_the_repository_root(repo):
    [finding] = repo.lay_out("--- a/AGENTS.md\n@/docs/x.md\n--- docs/x.md\n").findings()
    assert finding.rule == "unportable-ref"
    assert repo.fixed(finding.fixes[0]) == "@../docs/x.md\n"


def test_a_tracked_file_is_portable_whatever_gitignore_says(repo):
    repo.lay_out("--- .gitignore\ndist\n--- dist/a.md\n--- dist/b.md\n").git("init")
    repo.git("add", "-f", "dist/a.md")
    repo.check("--- AGENTS.md\n- @dist/a.md @dist/b.md\n#!           ^^^^^^^^^^ unportable-ref\n")


@pytest.mark.parametrize("name", ["AGENTS.md", "a.md"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("see @gone.md".encode("utf-16"), "UTF-16"),
        ("see @gone.md".encode("utf-16-le"), "UTF-16"),
        ("see @gone.md".encode("utf-32"), "UTF-32"),
        ("one\ncafé".encode("latin-1"), "0xE9 on line 2"),
        (b"some text\0and more", "NUL"),
        (b"x" * (8 * 1024 * 1024 + 1), "8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_bytes_are_named(repo, name, data, cause):
    repo.write("AGENTS.md", "@a.md\n")
    repo.write(name, data)
    [finding] = repo.findings()
    assert finding.rule == "unreadable-file"
    assert cause in finding.problem


def test_a_file_of_exactly_the_limit_is_read(repo):
    repo.write("a.md", b"x" * (8 * 1024 * 1024))
    repo.check("--- AGENTS.md\n@a.md\n")


@needs_posix
@pytest.mark.parametrize("name", ["AGENTS.md", "a.md"])
def test_a_fifo_is_never_opened(repo, name):
    os.mkfifo(repo.path(name))
    os.mkfifo(repo.path(".gitignore"))
    if name != "AGENTS.md":
        repo.write("AGENTS.md", "@a.md\n")
    [finding] = repo.findings()
    assert "FIFO" in finding.problem


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("--- AGENTS.md -> AGENTS.md\n", "loop"),
        ("--- AGENTS.md\n@a.md\n--- a.md -> b.md\n--- b.md -> a.md\n", "loop"),
        ("--- AGENTS.md -> gone.md\n", "does not exist"),
        ("--- AGENTS.md/\n", "a folder"),
    ],
)
def test_links_and_folders_in_place_of_files(repo, layout, cause):
    [finding] = repo.lay_out(layout).findings()
    assert finding.rule == "unreadable-file"
    assert cause in finding.problem


def test_the_limit_of_a_folder_ref_from_both_sides(repo):
    for number in range(1000):
        repo.write(f"docs/{number}.md", "")
    repo.check(PI_EXPANDS, "--- AGENTS.md\n@docs/\n")
    repo.write("docs/more.md", "")
    [finding] = repo.findings()
    assert finding.rule == "unreadable-file"
    assert "1,000 files" in finding.problem


def test_reading_stops_at_the_limit_of_a_prompt(repo):
    for number in range(40):
        with repo.write(f"data/{number}.txt", "x" * 1024).open("ab") as file:
            file.truncate(8 * 1024 * 1024)
    [finding] = repo.check(PI_EXPANDS, "--- AGENTS.md\n@data/\n#!< unreadable-file\n")
    assert "64 MiB" in finding.problem


def test_a_picture_matters_only_where_a_host_loads_it(repo):
    repo.write("art/logo.png", b"\x89PNG\0\0\0\rIHDR")
    repo.check("--- .agents-lsp.toml\npi.refs = 'off'\n--- AGENTS.md\n@art/logo.png\n#!< refs-not-expanded\n")
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n@art/logo.png @art/\n")
    assert [finding.rule for finding in repo.findings()] == [
        "unreadable-file",
        "duplicate-ref",
        "unreadable-file",
    ]
