"""What an agent can reach from its copy of the project."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.live.copy import Copy
from agents_lsp.live.layout import fill
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.workspace.snapshot import Reach
from systems import needs_git


def copy_of(repo, *read_files):
    snap, start = repo.snapshot(Reach.MACHINE), str(repo.root)
    copy = Copy(snap, start, str(repo.root.parent / "scratch" / "copy"), lambda _, text: text)
    options = RenderOptions(read_files=tuple(str(repo.path(each)) for each in read_files))
    fill(
        copy,
        HOSTS["claude"].load(snap, start),
        render_prompt(snap, start, "claude", options).parts,
        options.read_files,
        with_empty_files=True,
    )
    return copy


def there(repo, copy, name):
    return Path(copy.moved(str(repo.path(name))))


def everything(copy):
    return b"".join(path.read_bytes() for path in Path(copy.root).rglob("*") if path.is_file()).decode()


def test_only_prose_and_what_a_ref_reaches_keep_their_text(repo):
    repo.lay_out(
        "--- CLAUDE.md\n@src/a.ts\n--- README.md\nRead me\n",
        "--- src/a.ts\nA\n--- src/b.ts\nB\n--- .x/y.json\n{}",
    )
    copy = copy_of(repo)
    assert [there(repo, copy, each).read_text() for each in ("README.md", "src/a.ts", "src/b.ts")] == [
        "Read me\n",
        "A\n",
        "",
    ]
    assert not there(repo, copy, ".x/y.json").exists()


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfa\r\nb\r\n", b"caf\xe9\n", "Größe\n".encode("utf-16"), b""])
def test_a_file_keeps_its_bytes(repo, data):
    repo.write("CLAUDE.md", data)
    assert there(repo, copy_of(repo), "CLAUDE.md").read_bytes() == data


def test_no_credential_is_copied(repo):
    repo.lay_out(
        "--- CLAUDE.md\n@.env @~/.aws/credentials @notes.md\nhttps://me:hunter22@example.com",
        "--- notes.md -> .env",
        "--- .env\nA=hunter22\n--- ~/.aws/credentials\nhunter22\n--- ~/.claude/.credentials.json\nhunter22",
        '--- ~/.claude/settings.json\n{"env": {"A": "hunter22"}}\n--- ~/diary.md\nhunter22',
    )
    copy = copy_of(repo, ".env")
    assert "hunter22" not in everything(copy)
    assert "withheld" in there(repo, copy, "~/.aws/credentials").read_text()


@pytest.mark.parametrize(
    "spelling",
    [
        "{real}",
        "{{{real}}}",
        "{climb}{real}",
        "~/{climb}{real}",
        "{climb}{real}.",
        "$1{real}",
        "$ARGUMENTS{real}",
    ],
)
def test_no_ref_leads_out(repo, spelling):
    real = repo.write("~/.ssh/id_rsa", "hunter22").as_posix()
    is_climbing = "climb" in spelling
    ref = spelling.format(real=real[real.index("/") :] if is_climbing else real, climb="/".join([".."] * 40))
    repo.write("CLAUDE.md", f"See @{ref}\n")
    copy = copy_of(repo)
    written = there(repo, copy, "CLAUDE.md").read_text()
    target = Path(re.search(r"@\{?(.*?)[}.]?$", written)[1])
    assert target.is_relative_to(copy.root) and "withheld" in target.read_text()
    assert copy.restored(written) == f"See @{ref}\n"


def test_no_link_leads_out(repo):
    outside = repo.write("../elsewhere/rules/a.md", "Shared rule\n").parent
    repo.lay_out(
        f"--- .claude/rules -> {outside}\n--- CLAUDE.md -> AGENTS.md",
        "--- AGENTS.md\n@a.md\n--- a.md -> b.md\n--- b.md -> a.md",
    )
    copy = copy_of(repo)
    assert there(repo, copy, ".claude/rules/a.md").read_text() == "Shared rule\n"
    assert there(repo, copy, "CLAUDE.md").is_symlink()
    assert all(Path(os.path.realpath(path)).is_relative_to(copy.root) for path in Path(copy.root).rglob("*"))


def test_a_guard_removes_a_file_behind_a_link_and_not_the_real_one(repo):
    repo.lay_out("--- CLAUDE.md\n@config/hooks.json\n--- config/hooks.json\n{}\n--- .claude -> config")
    copy = copy_of(repo)
    copy.remove([str(repo.root)], [".claude/hooks.json"])
    copy.add(str(repo.path(".claude/hooks.json")))
    assert not there(repo, copy, "config/hooks.json").exists() and repo.path("config/hooks.json").exists()
    assert str(repo.path("config/hooks.json")) in copy.replaced


@needs_git
def test_git_finds_an_empty_repository_with_none_of_the_real_ones_config(repo):
    repo.git("init")
    repo.git("config", "core.fsmonitor", "hunter22")
    repo.write("CLAUDE.md", "@.git/config @.git/HEAD\n")
    copy = copy_of(repo)
    top = subprocess.check_output(
        ["git", "rev-parse", "--show-toplevel"], cwd=copy.moved(str(repo.root)), text=True
    )
    assert Path(top.strip()) == there(repo, copy, ".")
    assert "hunter22" not in everything(copy)


def test_a_file_to_be_read_need_not_exist_and_lacks_its_own_text(repo):
    repo.write("docs/a.md", "Its own text\n")
    copy = copy_of(repo, "docs/a.md", "new/b.ts")
    assert there(repo, copy, "new/b.ts").is_file() and "Its own text" not in everything(copy)
