import os
import re
import stat
import subprocess
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents_lsp.cli.fix import write_changes
from agents_lsp.rules.fixing import repair
from repository import PI_EXPANDS, Repository
from systems import needs_git

FILES = "--- docs/a.md\nA\n--- docs/b.md\nB\n--- docs/my notes.md\nN\n--- sub/c.md\nC\n--- .env\nKEY=1\n"


def repaired(repo):
    return repair(repo.snapshot(tracked=True), lambda path: True)


def test_safe_fixes_are_made_and_guesses_are_left(repo):
    repo.lay_out(PI_EXPANDS, FILES)
    file = repo.write("sub/real.md", "\ufeff@C.md, é\r\n@docs/b.md\n@../docs/my notes.md\r\n@../docs/aa.md")
    file.chmod(0o640)
    repo.path("sub/AGENTS.md").symlink_to("real.md")
    done = repo.run("check", "--fix")
    assert file.read_bytes().decode() == (
        '\ufeff@c.md , é\r\n@../docs/b.md\n@"../docs/my notes.md"\r\n@../docs/aa.md'
    )
    assert repo.path("sub/AGENTS.md").is_symlink() and stat.S_IMODE(file.stat().st_mode) == 0o640
    assert "Fixed 3 findings in 1 file" in done.stderr
    assert done.returncode == 1 and "aa.md" in done.stdout and "1 error." in done.stdout


def test_only_the_named_paths_are_fixed(repo):
    repo.lay_out(PI_EXPANDS, FILES, "--- AGENTS.md\n@docs/A.md\n--- sub/AGENTS.md\n@C.md\n")
    assert repo.run("check", "--fix", "sub").returncode == 0
    assert repo.path("AGENTS.md").read_text() == "@docs/A.md\n"


@needs_git
@pytest.mark.parametrize("folder", ["plain", "a b", 'new\nline "é"'])
def test_the_preview_is_a_patch_and_changes_nothing(repo, folder):
    repo.lay_out(PI_EXPANDS).git("init", "--quiet")
    repo.write(f"{folder}/a.md", "A")
    file = repo.write(f"{folder}/AGENTS.md", before := "\ufeffOne\r\n\x0c\r\n@A.md")
    done = repo.run("check", "--fix", "--diff")
    assert done.returncode == 1 and file.read_bytes().decode() == before
    subprocess.run(["git", "apply"], input=done.stdout.encode(), cwd=repo.root, check=True)
    assert file.read_bytes().decode() == before.replace("@A", "@a")


@pytest.mark.parametrize(
    "text", [b"@./.ENV", b"@./docs/a.md @docs/A.md", b"@agents.md", b"caf\xe9 @docs/A.md", b"`'it'\\''s'`"]
)
def test_what_would_bring_a_fault_or_lose_a_byte_is_not_safe(repo, text):
    repo.lay_out(PI_EXPANDS, FILES).write("AGENTS.md", text)
    assert not any(finding.safe_fix for finding in repo.findings())


def test_a_fix_that_causes_a_finding_is_dropped_and_the_others_stay(repo):
    repo.lay_out(FILES).write(".agents-lsp.toml", 'pi.refs = "all"\nbudget.max_tokens = 2000\n')
    repo.write("big.md", "word " * 5000)
    repo.write("AGENTS.md", "@docs/A.md\n@Big.md\n@docs/B.md\n")
    assert [change.after for change in repaired(repo)] == ["@docs/a.md\n@Big.md\n@docs/b.md\n"]


def test_a_file_that_changed_meanwhile_is_left_alone(repo, capsys):
    repo.lay_out(PI_EXPANDS, FILES, "--- AGENTS.md\n@docs/A.md\n")
    changes = repaired(repo)
    file = repo.write("AGENTS.md", "@docs/A.md\nNewer\n")
    assert not write_changes(changes)
    assert file.read_text() == "@docs/A.md\nNewer\n" and "has changed" in capsys.readouterr().err


@pytest.mark.parametrize("options", ["--diff", "--fix --diff --format json", "--watch --live"])
def test_options_that_do_not_go_together(repo, options):
    assert repo.run("check", *options.split()).returncode == 2


NAMES = [
    "docs/a.md",
    "Docs/A.md",
    "./docs/B.md",
    "docs/b.md",
    "docs/my notes.md",
    "c.md",
    "sub/c.md",
    "gone.md",
]
REFS = st.builds(
    lambda shape, name: shape.format(name),
    st.sampled_from(["@{}", "@{}.", "(@{})", "@{}, 😀", '@"{}"', "**@{}**", "`@{}`", "- @{}:", "@{}#top"]),
    st.sampled_from(NAMES),
)
TEXTS = st.builds(
    lambda bom, lines: bom + "".join(ref + end for ref, end in lines),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.tuples(REFS, st.sampled_from(["\n", "\r\n", " and ", "\n\n"])), max_size=6),
)
HOSTS = st.sets(st.sampled_from(["pi", "claude", "gemini", "codex"]), min_size=1)


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(TEXTS, TEXTS, HOSTS)
def test_fixes_converge_clear_their_finding_add_none_and_change_no_other_byte(outer, inner, hosts):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repository(folder).lay_out(FILES)
        repo.write(".agents-lsp.toml", f'hosts = {sorted(hosts)}\npi.refs = "all"\n')
        texts = {str(repo.write("AGENTS.md", outer)): outer, str(repo.write("sub/AGENTS.md", inner)): inner}
        for name in ("CLAUDE.md", "GEMINI.md", "sub/CLAUDE.md", "sub/GEMINI.md"):
            os.symlink("AGENTS.md", repo.path(name))
        before, changes = repo.findings(), repaired(repo)
        assert write_changes(changes)
        after = repo.findings()
        assert repaired(repo) == []
        assert len(after) <= len(before) - sum(change.fixed for change in changes)
        assert {(each.path, each.rule) for each in after} <= {(each.path, each.rule) for each in before}
        for path, text in texts.items():
            with open(path, encoding="utf-8", newline="") as file:
                assert_only_refs_differ(text, file.read(), [each for each in before if each.path == path])


def assert_only_refs_differ(old, new, findings):
    """What lies between the fixable refs is all still there, in order."""
    shift = old.startswith("\ufeff")
    spans = sorted(each.span for each in findings if each.safe_fix)
    edges = [0, *(edge + shift for span in spans for edge in span), len(old)]
    kept = [re.escape(old[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    assert re.fullmatch(r' ?@(?:"[^"\n]+"|(?:\\ |\S)+) ?'.join(kept), new)
