import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents_lsp.hosts.registry import enabled_hosts
from systems import needs_git

BROKEN = "@gone.md\n"


def test_ignored_trees_and_other_repositories_are_skipped(repo):
    repo.git("init")
    repo.check(f"""
--- .gitignore
/build/
*.tmp/
--- build/AGENTS.md\n{BROKEN}
--- a/x.tmp/AGENTS.md\n{BROKEN}
--- a/node_modules/x/AGENTS.md\n{BROKEN}
--- submodule/.git
--- submodule/AGENTS.md\n{BROKEN}
--- loop -> .
--- a/build/AGENTS.md\n{BROKEN}#!< missing-ref
--- .hidden/AGENTS.md\n{BROKEN}#!< missing-ref
""")


@pytest.mark.parametrize(
    ("layout", "hosts", "assumed"),
    [
        ("", ["pi"], True),
        ("--- AGENTS.md\n", ["pi"], True),
        ("--- a/CLAUDE.md\n", ["claude"], False),
        ("--- .claude/x\n--- a/AGENTS.md\n", ["pi", "claude"], True),
        ("--- .pi/x\n--- .gemini/x\n--- .codex/x\n", ["pi", "codex", "gemini"], False),
        ('--- a/package.json\n{"pi": {}}\n--- GEMINI.md\n', ["pi", "gemini"], False),
        ('--- package.json\n{"name": "pi"}\n--- GEMINI.md\n', ["gemini"], False),
        ('--- .agents-lsp.toml\nhosts = ["codex"]\n--- CLAUDE.md\n', ["codex"], False),
    ],
)
def test_enabled_hosts(repo, layout, hosts, assumed):
    enabled = enabled_hosts(repo.lay_out(layout).snapshot(), str(repo.root))
    assert [host.id for host in enabled.hosts] == hosts
    assert (enabled.assumed is not None) is assumed


SEGMENTS = st.sampled_from(["a", "b", "*", "**", "a*", "?", "[ab]", "[!a]", "*.md", r"\a"])
PATTERNS = st.builds(
    lambda head, segments, tail: head + "/".join(segments) + tail,
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3),
    st.sampled_from(["", "/", " "]),
)
FILES = [
    f"{folder}{name}" for folder in ("", "a/", "b/", "a/a/", "a/b/", "b/a/b/") for name in ("ab", "c.md")
]


@needs_git
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PATTERNS, max_size=4), st.lists(PATTERNS, max_size=2))
def test_ignore_rules_agree_with_git(repo, top, nested):
    if not repo.path(".git").exists():
        repo.git("init")
        for name in FILES:
            repo.write(name, "")
    repo.write(".gitignore", "\n".join(top))
    repo.write("a/.gitignore", "\n".join(nested))
    command = ["git", "-c", "core.excludesFile=", "check-ignore", *FILES]
    by_git = subprocess.run(command, cwd=repo.root, capture_output=True, text=True).stdout.split()
    snap = repo.snapshot()
    assert [name for name in FILES if snap.is_ignored(str(repo.path(name)))] == by_git
