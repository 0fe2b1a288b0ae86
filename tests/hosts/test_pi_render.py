import re

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.pi.sections import tools_section
from agents_lsp.hosts.pi.wording import ToolWording, placeholders
from agents_lsp.model.prompt import Part, RenderOptions
from agents_lsp.workspace.limits import FILE_BYTES, RefusalError
from agents_lsp.workspace.snapshot import Reach

HOME_FILE = "~/.pi/agent/AGENTS.md"


def render(repo, *layouts, refs="all", start=".", reach=Reach.MACHINE, **options):
    if refs:
        repo.write(".agents-lsp.toml", f'pi.refs = "{refs}"\n')
    snap = repo.lay_out(*layouts).snapshot(reach)
    return render_prompt(snap, str(repo.path(start)), "pi", RenderOptions(**options)).to_json()


def label(repo, path):
    return repo.snapshot().label(path)


def sent(repo, prompt, kind=None):
    """The files in the prompt, each with the text that its segment covers."""
    return [
        (label(repo, segment["path"]), prompt["text"][segment["start"] : segment["end"]])
        for segment in prompt["segments"]
        if segment["path"] and kind in (None, segment["kind"])
    ]


def references(repo, prompt):
    return [name for name, _ in sent(repo, prompt, "reference")]


def skipped(repo, prompt):
    return {label(repo, skip["path"]): skip["reason"] for skip in prompt["skipped"]}


def section_names(prompt):
    return re.findall(r"^<([a-z_]+)>$", prompt["text"], re.M)


def notes(prompt):
    return "\n".join(prompt["notes"])


def test_two_instruction_files_come_first_and_then_their_two_references(repo):
    home, notes_file = repo.write(HOME_FILE, "See @~/notes.md"), repo.write("~/notes.md", "Mine")
    project, readme = repo.write("AGENTS.md", "See @README.md"), repo.write("README.md", "Ours\n")
    assert (
        "<project_context>\n[agents-lsp: Pi's own lead line]\n\n"
        f'<project_instructions path="{home}">\nSee @~/notes.md\n</project_instructions>\n\n'
        f'<project_instructions path="{project}">\nSee @README.md\n</project_instructions>\n'
        f'<project_reference path="{notes_file}">\nMine\n</project_reference>\n\n'
        f'<project_reference path="{readme}">\nOurs\n\n</project_reference>\n\n'
        "</project_context>\n\n<cwd>"
    ) in render(repo)["text"]


def test_a_segment_covers_its_file_and_only_a_reference_keeps_its_bom(repo):
    repo.write("AGENTS.md", "\ufeff😀 @a.md\r\n")
    repo.write("a.md", "\ufeff日本語\r\n")
    assert sent(repo, render(repo)) == [("AGENTS.md", "😀 @a.md\r\n"), ("a.md", "\ufeff日本語\r\n")]


def test_without_a_pi_its_wording_is_marked_and_the_prompt_is_not_exact(repo):
    prompt = render(repo)
    assert prompt["text"].startswith("[agents-lsp: Pi's own preamble]\n\n<tools>\n- read: [agents-lsp:")
    assert section_names(prompt) == ["tools", "rules", "docs", "cwd"]
    assert {segment["kind"] for segment in prompt["segments"]} == {"placeholder", "cwd"}
    assert [tool["name"] for tool in prompt["tools"]] == ["read", "bash", "edit", "write"]
    assert not prompt["exact"]
    assert "Placeholders stand for" in notes(prompt) and "<model> section is left out" in notes(prompt)


def test_append_system_comes_before_the_instructions_each_with_its_source(repo):
    prompt = render(repo, "--- .pi/APPEND_SYSTEM.md\nMore @a.md\n--- AGENTS.md\nRules\n--- a.md\n")
    assert sent(repo, prompt) == [(".pi/APPEND_SYSTEM.md", "More @a.md\n"), ("AGENTS.md", "Rules\n")]
    assert section_names(prompt) == ["tools", "rules", "docs", "addendum", "project_context", "cwd"]


def test_system_md_replaces_the_opening_sections(repo):
    prompt = render(repo, "--- .pi/SYSTEM.md\nBe brief.\n")
    assert prompt["text"] == f"Be brief.\n\n\n<cwd>\n{repo.root.as_posix()}\n</cwd>"


def test_an_empty_system_md_hides_the_global_one_and_gives_the_default_prompt(repo):
    prompt = render(repo, "--- .pi/SYSTEM.md\n--- ~/.pi/agent/SYSTEM.md\nGlobal\n")
    assert section_names(prompt) == ["tools", "rules", "docs", "cwd"]
    assert "replaces it" in skipped(repo, prompt)["~/.pi/agent/SYSTEM.md"]


def test_a_link_to_the_home_file_is_sent_once(repo):
    prompt = render(repo, f"--- {HOME_FILE}\nMine\n--- AGENTS.md -> {repo.path(HOME_FILE)}\n")
    assert sent(repo, prompt) == [(HOME_FILE, "Mine\n")]
    assert "same file" in skipped(repo, prompt)["AGENTS.md"]


@pytest.mark.parametrize(
    ("text", "loaded"),
    [
        ("```\n@a.md\n```\n<!-- @b.md -->", ["a.md", "b.md"]),
        ("(@a.md) x@a.md\t@b.md", ["b.md"]),
        ("See @a.md: and @b.md.", []),
        ('@"my notes.md" and @"b.md\n', ["my notes.md", "b.md"]),
        ("@my notes.md", []),
        ("@LICENSE @./LICENSE", ["LICENSE"]),
        ("@a.md @a.md @./a.md", ["a.md", "a.md"]),
        ("@~mine/c.md", ["~/mine/c.md"]),
        ("@chain.md", ["chain.md"]),
        ("@gone.md @empty/", []),
        ("@docs/", ["docs/.hidden", "docs/Z.md", "docs/a.txt", "docs/😀.md", "docs/\uff5e.md"]),
    ],
)
def test_all_mode(repo, text, loaded):
    names = ["a.md", "b.md", "my notes.md", "LICENSE", "~/mine/c.md", "docs/deep/x.md"]
    for name in [*names, "docs/.hidden", "docs/Z.md", "docs/a.txt", "docs/😀.md", "docs/\uff5e.md"]:
        repo.write(name, "text")
    repo.write("AGENTS.md", text)
    prompt = render(repo, "--- chain.md\n@a.md\n--- empty/\n--- docs/link.md -> ../a.md\n")
    assert references(repo, prompt) == loaded


def test_markdown_mode_takes_small_markdown_files_under_its_own_tag(repo):
    repo.write("fits.md", "x" * 102_400)
    repo.write("large.md", "x" * 102_401)
    layout = """
        --- AGENTS.md
        @a.txt @./LICENSE @docs/ @fits.md @large.md
        --- a.txt
        --- LICENSE
        --- docs/.hidden.md
        --- docs/b.mdc
        --- docs/c.json
    """
    prompt = render(repo, layout, refs="markdown")
    assert references(repo, prompt) == ["LICENSE", "docs/b.mdc", "fits.md"]
    assert set(skipped(repo, prompt)) == {"a.txt", "docs/.hidden.md", "docs/c.json", "large.md"}
    assert prompt["text"].count("</project_references>") == 3
    assert "</project_reference>" not in prompt["text"]


def test_off_mode_leaves_refs_as_text(repo):
    prompt = render(repo, "--- AGENTS.md\n@a.md\n--- a.md\nA\n", refs="off")
    assert "@a.md\n\n</project_instructions>\n</project_context>" in prompt["text"]
    assert "as text" in skipped(repo, prompt)["a.md"]


@pytest.mark.parametrize(
    ("refs", "text", "is_noted"), [(None, "@a.md", True), (None, "No refs", False), ("all", "@a.md", False)]
)
def test_assumed_expansion_is_noted_where_it_changes_the_prompt(repo, refs, text, is_noted):
    prompt = render(repo, f"--- AGENTS.md\n{text}\n--- a.md\n", refs=refs)
    assert ("is assumed" in notes(prompt)) == is_noted


def test_a_spelling_that_the_home_file_took_is_skipped(repo):
    layout = f"""
        --- {HOME_FILE}
        @docs/style.md
        --- ~/.pi/agent/docs/style.md
        --- AGENTS.md
        @docs/style.md
        --- docs/style.md
    """
    prompt = render(repo, layout)
    assert references(repo, prompt) == ["~/.pi/agent/docs/style.md"]
    assert "seen before" in skipped(repo, prompt)["docs/style.md"]


def test_a_closing_tag_ends_the_search_and_references_go_before_the_last_one(repo):
    layout = f"""
        --- {HOME_FILE}
        @~/first.md
        --- ~/first.md
        --- AGENTS.md
        @a.md
        </project_context>
        --- a.md
        --- sub/AGENTS.md
        @b.md
        --- sub/b.md
    """
    prompt = render(repo, layout, start="sub")
    assert [name for name, _ in sent(repo, prompt)] == [HOME_FILE, "AGENTS.md", "sub/AGENTS.md", "~/first.md"]
    assert set(skipped(repo, prompt)) == {"a.md", "sub/b.md"}


@pytest.mark.parametrize("ref", ["@.env", "@./", "@settings.md"])
def test_a_secret_is_withheld_however_it_is_reached(repo, ref):
    repo.write("AGENTS.md", f"See {ref} now")
    layout = "--- .gitignore\n.env\n--- .env\nKEY=hunter2\n--- settings.md -> .env\n"
    prompt = render(repo, layout)
    assert "hunter2" not in str(prompt)
    assert "[agents-lsp: withheld" in prompt["text"] and "is withheld here" in notes(prompt)


def test_repo_only_reads_nothing_outside_the_repository(repo):
    for name in (HOME_FILE, "~/.pi/agent/APPEND_SYSTEM.md", "~/notes.md", "../AGENTS.md"):
        repo.write(name, "PRIVATE")
    layout = "--- AGENTS.md\n@~/notes.md @link.md @a.md\n--- a.md\n--- link.md -> ../home/notes.md\n"
    prompt = render(repo, layout, reach=Reach.REPOSITORY)
    assert "PRIVATE" not in str(prompt)
    assert references(repo, prompt) == ["a.md"]
    assert {"~/notes.md", "link.md"} <= set(skipped(repo, prompt))
    assert "Only the repository was read" in notes(prompt)
    assert render(repo)["text"].count("PRIVATE") == 5


@pytest.mark.parametrize(("byte", "copies"), [(b"x", 9), (b"\xff", 3)], ids=["on disk", "once decoded"])
def test_a_prompt_past_64_mib_is_refused(repo, byte, copies):
    repo.write("large.txt", byte * FILE_BYTES)
    repo.write("AGENTS.md", " ".join(f"@{'./' * count}large.txt" for count in range(copies)))
    with pytest.raises(RefusalError, match="64 MiB"):
        render(repo)


def test_a_tool_without_a_snippet_is_not_listed():
    tools = [ToolWording("alpha", "", Part("First")), ToolWording("beta", "")]
    section = tools_section(placeholders("none is needed"), tools)
    assert "".join(part.text for part in section.parts).startswith("- alpha: First\n\n[agents-lsp:")


@pytest.mark.parametrize(
    ("options", "cause"), [({"agent": "scout"}, "scout"), ({"model": "m"}, "PROVIDER/ID")]
)
def test_options_that_cannot_be_met_are_refused(repo, options, cause):
    with pytest.raises(RefusalError, match=cause):
        render(repo, **options)
