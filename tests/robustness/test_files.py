"""The real command on files that are huge, special, unreadable or gone, under a cap on time and memory."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from systems import needs_linux

pytestmark = needs_linux

MB = 1_000_000
HOSTS = ("pi", "claude", "codex", "gemini")
CHECK = ("check", "--format=json", *(f"--host={host}" for host in HOSTS))
RENDERS = [("render", f"--host={host}") for host in HOSTS]
CAPPED = str(Path(__file__).with_name("capped.py"))

NAMES = "--- CLAUDE.md -> AGENTS.md\n--- GEMINI.md -> AGENTS.md\n"
PROJECT = """
    --- AGENTS.md
    Keep going. @docs/a.md @docs/ [b](docs/b.md)
    --- CLAUDE.md
    Keep going. @docs/a.md
    --- GEMINI.md
    Keep going. @docs/a.md
    --- kit/package.json
    {"pi": {"extensions": ["./tool.ts"]}, "dependencies": {"web": "1"}}
    --- kit/tool.ts
    import web from "web";
    import { more } from "./more.ts";
    export default function (pi) { web(pi); more(pi); }
    --- kit/config/prompt/tools.jsonc
    {}
    --- .pi/settings.json
    {"packages": ["../kit"]}
    --- ~/.pi/agent/settings.json
    {"defaultProjectTrust": "always"}
"""
# A file of one group can keep those of another from being read, so the groups take turns.
PLACES = {
    "instructions": """AGENTS.md CLAUDE.md GEMINI.md CLAUDE.local.md docs/AGENTS.override.md .pi/SYSTEM.md
        .pi/APPEND_SYSTEM.md ~/.pi/agent/AGENTS.md ~/.claude/CLAUDE.md ~/.codex/AGENTS.md ~/.gemini/GEMINI.md
        kit/config/prompt/tools.jsonc kit/tool.ts""",
    "content": """docs/a.md docs/b.md .claude/rules/a.md .pi/skills/a/SKILL.md .pi/skills/.ignore .pi-map.md
        .agents/skills/b/SKILL.md .pi-map.index.md kit/more.ts kit/.agents-lsp.tools.json .gitignore
        kit/package-lock.json kit/config/prompt/routing.jsonc kit/config/prompt/sections.jsonc docs/.gitignore
        kit/config/prompt/preamble.md kit/config/prompt/subagent/agents/a.md .git/info/exclude""",
    "settings": """package.json kit/package.json .pi/settings.json .pi/mcp.json .claude/settings.json
        .claude/settings.local.json .gemini/settings.json .codex/config.toml ~/.pi/agent/settings.json
        ~/.pi/agent/trust.json ~/.pi/agent/models.json ~/.claude/settings.json ~/.claude.json
        ~/.codex/config.toml ~/.gemini/settings.json""",
}


def run(repo, *arguments, vanishing=()):
    done = subprocess.run(
        [sys.executable, CAPPED, *arguments],
        cwd=repo.root,
        env={**repo.environ(), "VANISHING": os.pathsep.join(map(str, vanishing))},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode in (0, 1, 2), done.stderr
    assert not re.search("traceback|internal error|errno", done.stderr, re.I), done.stderr
    return done


def run_each(repo, commands):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda arguments: run(repo, *arguments), commands))


def run_all(repo, others=RENDERS):
    """The findings of `check`, and how each other command ended."""
    checked, *rest = run_each(repo, [CHECK, *others])
    assert checked.returncode in (0, 1), checked.stderr
    return json.loads(checked.stdout)["findings"], rest


def said_of(found, name):
    return " ".join(each["message"] for each in found if each["path"] == name)


def test_5_mb_of_plain_text(repo):
    line = "Keep all changes small, and the café open. " * 5 + "\n\n"
    repo.lay_out(NAMES).write("AGENTS.md", line * (5 * MB // len(line)) + "@gone.md\n")
    found, (pi, *_) = run_all(repo)
    assert "gone.md" in said_of(found, "AGENTS.md")
    assert pi.stdout.count(line.strip()) == 5 * MB // len(line)


def test_5_mb_of_refs(repo):
    line = "Read @docs/guide.md first. " + "It says how the public interface may change. " * 5 + "\n"
    repo.lay_out(NAMES).write("AGENTS.md", line * (5 * MB // len(line)) + "@gone.md\n")
    repo.write("docs/guide.md", "The guide.")
    found, (pi, *_) = run_all(repo)
    assert "gone.md" in said_of(found, "AGENTS.md")
    assert pi.stdout.count("The guide.") == 1


@pytest.mark.parametrize("mark", '["`')
def test_a_1_mb_line_of_marks(repo, mark):
    repo.lay_out(PROJECT)
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        repo.write(name, f"@gone.md\n\n{mark * MB}\n")
    repo.write("kit/config/prompt/routing.jsonc", mark * MB)
    repo.write("kit/more.ts", "export function more(pi) { pi.registerTool(" + mark * MB)
    found, rendered = run_all(repo)
    assert all("gone.md" in said_of(found, name) for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"))
    assert "not valid JSONC" in said_of(found, "kit/config/prompt/routing.jsonc")
    assert all(mark * 1000 in each.stdout for each in rendered)


@pytest.mark.parametrize("opening", ["/* ", "/["])
def test_typescript_that_would_take_quadratic_time_is_unresolved(repo, opening):
    repo.lay_out(PROJECT).write("kit/more.ts", "export const more = (" + opening * (MB // len(opening)))
    found, _ = run_all(repo, others=())
    assert ("unresolved-tool", "kit/tool.ts", 2) in [
        (each["rule"], each["path"], each["line"]) for each in found
    ]


@pytest.mark.parametrize("host", ["pi", "claude", "gemini"])
def test_64_mib_of_prompt_from_both_sides(repo, host):
    repo.lay_out(NAMES).write("AGENTS.md", "".join(f"@part{number}.md\n" for number in range(17)))
    for number in range(16):
        repo.write(f"part{number}.md", "x" * (4 * 2**20 - 2048))
    under = run(repo, "render", f"--host={host}")
    assert under.returncode == 0 and len(under.stdout) > 64 * 2**20 - 16 * 2048
    repo.write("part16.md", "x" * 17 * 2048)
    over = run(repo, "render", f"--host={host}")
    assert (over.returncode, over.stdout) == (2, "") and "64 MiB" in over.stderr


ODD_FILES = {
    "FIFO": lambda path: os.mkfifo(path),
    "device": lambda path: path.symlink_to("/dev/zero"),
    "loop": lambda path: path.symlink_to(path.name),
    "Permission denied": lambda path: path.touch(mode=0),
}


def replace(repo, names, make):
    for name in names.split():
        repo.write(name, "").unlink()
        make(repo.path(name))


@pytest.mark.parametrize("kind", ODD_FILES)
@pytest.mark.parametrize("group", PLACES)
def test_odd_files_wherever_we_read(repo, group, kind):
    replace(repo.lay_out(PROJECT), PLACES[group], ODD_FILES[kind])
    found, rendered = run_all(repo)
    assert [each.returncode for each in rendered] == [0] * len(HOSTS)
    assert all(("Keep going." in each.stdout) == (group != "instructions") for each in rendered)
    # A device lies outside the repository, where `check` does not look.
    if kind != "device" and group != "settings":
        assert kind in said_of(found, "AGENTS.md")
        assert any(kind in each["message"] and "config/prompt" in each["path"] for each in found)


@pytest.mark.parametrize("kind", ODD_FILES)
def test_an_odd_file_as_the_config_or_the_baseline_stops_the_check(repo, kind):
    replace(repo, "known.json", ODD_FILES[kind])
    done = run(repo, "check", "--baseline=known.json")
    assert done.returncode == 2 and "known.json" in done.stderr
    replace(repo, ".agents-lsp.toml", ODD_FILES[kind])
    done = run(repo, "check")
    assert done.returncode and ".agents-lsp.toml" in done.stdout + done.stderr


@pytest.mark.parametrize("mode", [0o000, 0o400, 0o100], ids=["closed", "only listed", "only entered"])
def test_unreadable_folders(repo, mode):
    repo.lay_out(PROJECT)
    for name in PLACES["content"].split():
        repo.write(name, "")
    folders = "docs .claude .pi/skills .agents kit/config/prompt ~/.pi/agent"
    for name in folders.split():
        repo.path(name).chmod(mode)
    try:
        checked, *rendered = run_each(repo, [CHECK, *RENDERS])
    finally:
        for name in folders.split():
            repo.path(name).chmod(0o700)
    said = checked.stdout + checked.stderr
    assert checked.returncode and re.search("docs.*(cannot be read|unreadable)", said)
    assert "does not exist" not in said
    assert all("Keep going." in each.stdout for each in rendered)


def test_folders_that_link_back_to_themselves(repo):
    repo.lay_out(PROJECT, "--- docs/a.md\nOnce.\n--- docs/b.md\n")
    for folder in ("docs", ".claude/rules", ".pi/skills", ".pi/extensions", "kit/config/prompt/subagent"):
        repo.lay_out(f"--- {folder}/one -> .\n--- {folder}/two -> .\n--- {folder}/up -> ..\n")
    found, rendered = run_all(repo)
    assert [each["rule"] for each in found if each["path"] == "CLAUDE.md"] == ["shadowed-file"]
    assert all("Keep going." in each.stdout for each in rendered)


def test_names_that_are_not_utf_8(repo):
    odd = os.fsdecode(b"caf\xe9")
    repo.lay_out(PROJECT, "--- docs/a.md\n--- docs/b.md\n")
    for name in ("%/AGENTS.md", "docs/%.md", ".claude/rules/%.md", "kit/config/prompt/%.md"):
        repo.write(name.replace("%", odd), "Odd text. @gone.md\n")
    repo.write(f".pi/skills/{odd}/SKILL.md", "---\ndescription: An odd skill\n---\n")
    repo.git("init")
    repo.git("add", ".")
    others = [("check", f"--format={each}") for each in ("text", "sarif", "github")]
    more = [("render", odd, "--format=json"), ("check", "--write-baseline=known.json")]
    found, (pi, claude, *rest) = run_all(repo, [*RENDERS, *others, *more])
    assert any(each["path"].startswith("caf") and "gone.md" in each["message"] for each in found)
    assert "An odd skill" in pi.stdout and "Odd text." in claude.stdout
    assert [each.returncode for each in rest] == [0, 0, 1, 1, 1, 0, 0]
    assert run(repo, "check", "--baseline=known.json").returncode == 0


@pytest.mark.parametrize("arguments", [CHECK, *RENDERS], ids=lambda each: each[0] + each[-1])
@pytest.mark.parametrize(
    "names",
    [PLACES["content"] + " .claude/rules .agents", PLACES["instructions"]],
    ids=["content", "instructions"],
)
def test_files_that_vanish_between_the_listing_and_the_read(repo, names, arguments):
    repo.lay_out(PROJECT)
    for name in PLACES["content"].split():
        repo.write(name, "")
    there = [repo.path(name) for name in names.split() if repo.path(name).exists()]
    done = run(repo, *arguments, vanishing=there)
    assert done.returncode < 2 and "permissions" not in done.stdout
    assert "codex" in arguments[-1] or not all(path.exists() for path in there)
