"""What Claude Code loads. The parser's tables agree with runs of Claude Code 2.1.358."""

import json
import random

import pytest

from agents_lsp.analysis.render import render_prompt
from agents_lsp.hosts.claude.frontmatter import path_patterns
from agents_lsp.hosts.claude.host import CLAUDE
from agents_lsp.hosts.claude.markup import text_as_sent
from agents_lsp.hosts.claude.parser import mentions, why_not_taken
from agents_lsp.model.prompt import RenderOptions
from agents_lsp.model.sources import Why
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.snapshot import Inputs, Reach, Snapshot

SCOPED = "---\npaths: src/*\n---\n"


def load(repo, files, start="", reach=Reach.MACHINE):
    for name, content in files.items():
        repo.write(name, content if isinstance(content, str) else json.dumps(content))
    return CLAUDE.load(repo.snapshot(reach), str(repo.path(start)))


def sent(repo, loaded):
    return [repo.snapshot().label(source.path) for source in loaded.sources if source.is_at_start]


def skips(repo, loaded):
    return {repo.snapshot().label(skip.path): skip.why for skip in loaded.all_skipped()}


def option(value):
    plugin = {"cc-plugin-agents-md@builtin": {"options": {"instructionFiles": value}}}
    return {"~/.claude/settings.json": {"pluginConfigs": plugin}}


@pytest.mark.parametrize(
    "text",
    [
        "é\u3000@a.md).",
        "**Note:** @a.md#part",
        "[@a.md](x)",
        "\\*@a.md",
        ">x\n>@a.md",
        "x\r@a.md",
        "<!-- c -->@a.md",
        "- `see @a.md now`\n\n- y",
        "- x\n</rules>\n- @a.md",
        "x\n  <div>\n@a.md",
        "---\na: b --- @a.md\n---\n",
    ],
)
def test_a_ref_is_taken(text):
    at = text.index("@")
    assert mentions(text) == [(Span(at, at + 5), "a.md")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(@a.md)", "follows `(`"),
        ('@"a.md"', "no quoted paths"),
        ("@文.md", "starts with `文`"),
        ("<project_rules>\n@a.md", "HTML block"),
        ("- x\n</rules>\n@a.md", "HTML block"),
        ("- <div>\n@a.md", "HTML block"),
        ("- x\n  - y\n\n  `see @a.md now`", "code span"),
        ("![see @a.md now](x)", "image"),
        ("[^1]: @a.md", "link definition"),
        ("---\n\n@a.md\n\n---\nx", "frontmatter"),
    ],
)
def test_a_ref_is_passed_over_with_a_reason(text, reason):
    at = text.index("@")
    assert mentions(text) == []
    assert reason in why_not_taken(text, Span(at, at + 5))


def test_emphasis_cuts_a_name_except_in_a_list_item(repo):
    assert [each.name for each in mentions("@x/__init__.py")] == ["x/"]
    loaded = load(repo, {"CLAUDE.md": "- @x/__init__.py", "x/__init__.py": "x"})
    assert loaded.sources[0].imports[2].files == (str(repo.path("x/__init__.py")),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\na: b\n---\n\nx\n", "x"),
        ("x\r\n<!-- c -->\r\n\r\ny\r\nz", "x\ny\nz"),
        ("<!-- c --> x\n\ny", "x\n\ny"),
        *((kept, kept) for kept in ("x <!-- c -->\r\ny", "x\n  <!-- c -->", "- <!-- c -->", "<!-- c\n\nx")),
    ],
)
def test_the_text_as_sent(text, expected):
    assert text_as_sent(text) == expected


def test_any_text_parses_and_each_span_starts_at_its_at_sign():
    chance = random.Random(7)
    marks = [
        *"@@\n\n\r\t *_`\\[]()>é\0\ud800😀",
        "a.md",
        "- ",
        "<a_b>",
        "</é>",
        "</b>",
        "<!--",
        "-->",
        "---",
        "  ",
    ]
    for _ in range(3000):
        text = "".join(chance.choices(marks, k=chance.randint(1, 25)))
        text_as_sent(text)
        assert all(text[span.start] == "@" and span.end <= len(text) for span, _ in mentions(text))
        assert "@" not in text or why_not_taken(text, Span(text.index("@"), len(text)))


@pytest.mark.parametrize(
    ("yaml", "patterns"),
    [
        ("paths: **/*.{ts,js}, b", ["**/*.{ts,js}", "b"]),
        ("paths:\n\t- a\ndescription: a: b", ["a"]),
        ("paths: a\npaths: b", ["b"]),
        ('paths: "**"', []),
        ("globs: a", []),
        ("paths:\n  - **/*.ts", []),
    ],
)
def test_the_paths_of_a_rule(yaml, patterns):
    assert path_patterns(f"---\n{yaml}\n---\nx") == patterns


def test_each_import_that_is_not_sent_says_why(repo):
    files = {"CLAUDE.md": "@a.md @./a.md @b.mdx @e.md @no.md @../out.md", "a.md": "@CLAUDE.md", "b.mdx": "x"}
    files |= {"e.md": "<!-- later -->", "../out.md": "x"}
    expected = {"a.md": Why.ALREADY_SENT, "CLAUDE.md": Why.CYCLE, "no.md": Why.MISSING}
    expected |= {"b.mdx": Why.FILE_TYPE, "e.md": Why.EMPTY}
    outside = str(repo.root.parent / "out.md")
    assert skips(repo, load(repo, files)) == {**expected, outside: Why.APPROVAL}
    assert skips(repo, load(repo, files, reach=Reach.SHARED)) == {**expected, outside: Why.UNSEEN}


def test_the_refs_of_a_file_at_the_last_hop_stay_dead(repo):
    loaded = load(repo, {"CLAUDE.md": "@1.md @4.md", **{f"{n}.md": f"@{n + 1}.md" for n in range(1, 6)}})
    assert sent(repo, loaded) == ["CLAUDE.md", "1.md", "2.md", "3.md", "4.md"]
    assert [bool(source.unfollowed) for source in loaded.sources] == [False] * 4 + [True]


def test_agents_md_is_a_fallback(repo):
    files = {"AGENTS.md": "a", "sub/AGENTS.md": "s", "CLAUDE.md": "<!-- c -->"}
    assert sent(repo, load(repo, files, "sub")) == ["AGENTS.md", "sub/AGENTS.md"]
    loaded = load(repo, {"CLAUDE.md": "c"}, "sub")
    assert skips(repo, loaded) == {"AGENTS.md": Why.SHADOWED, "sub/AGENTS.md": Why.OVERRIDDEN}
    assert {skip.cause for skip in loaded.skipped} == {str(repo.path("CLAUDE.md"))}
    assert skips(repo, load(repo, {"CLAUDE.md": "@AGENTS.md"})) == {}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("claude-md-and-agents-md", ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"]),
        ("claude-md", ["CLAUDE.md", "CLAUDE.local.md"]),
        ("managed-only", []),
    ],
)
def test_the_users_option_chooses_the_files(repo, value, expected):
    files = {"CLAUDE.md": "c", "CLAUDE.local.md": "l", "AGENTS.md": "a", ".claude/AGENTS.md": "c\n"}
    assert sent(repo, load(repo, files | option(value))) == expected


def test_excludes_match_absolute_paths_and_come_from_the_start_folder(repo):
    files = {"CLAUDE.md": "c", "AGENTS.md": "@a.md @b.md", "a.md": "a", "b.md": "b", "sub/x": ""}
    files[".claude/settings.json"] = {"claudeMdExcludes": ["**/{CLAUDE,a}.md", "b.md"]}
    assert sent(repo, load(repo, files)) == ["AGENTS.md", "b.md"]
    assert sent(repo, load(repo, files, "sub")) == ["CLAUDE.md"]


def test_approval_and_home_files_come_from_the_config_folder(repo):
    repo.git("init")
    approved = {
        "key": "hush",
        "projects": {repo.root.as_posix(): {"hasClaudeMdExternalIncludesApproved": True}},
    }
    files = {"CLAUDE.md": "@a.md @~/c/.claude.json", "a.md": "a", "sub/x": "", "~/c/CLAUDE.md": "h"}
    assert sent(repo, load(repo, files | {"~/c/.claude.json": approved}, "sub")) == ["CLAUDE.md"]
    inputs = Inputs({"CLAUDE_CONFIG_DIR": str(repo.path("~/c"))}, str(repo.home))
    snap = Snapshot(str(repo.root), inputs, Reach.MACHINE)
    prompt = render_prompt(snap, str(repo.path("sub")), "claude", RenderOptions())
    paths = [snap.label(part.path) for part in prompt.parts if part.path]
    assert paths == ["~/c/CLAUDE.md", "CLAUDE.md", "a.md", "~/c/.claude.json"]
    assert "hush" not in json.dumps(prompt.to_json())


def test_a_worktree_in_its_main_checkout_gets_only_the_local_file_from_there(repo):
    files = {"CLAUDE.md": "c", "CLAUDE.local.md": "l", "w/CLAUDE.md": "w"}
    files["w/.git"] = f"gitdir: {repo.root}/.git/worktrees/w\n"
    assert sent(repo, load(repo, files, "w")) == ["CLAUDE.local.md", "w/CLAUDE.md"]


def test_render_lists_what_loads_on_demand(repo):
    files = {
        "CLAUDE.md": "c",
        ".claude/rules/r.md": SCOPED + "@../../a.md",
        "a.md": "a",
        "sub/CLAUDE.md": "s",
    }
    assert sent(repo, load(repo, files)) == ["CLAUDE.md", "a.md"]
    prompt = render_prompt(repo.snapshot(), str(repo.root), "claude", RenderOptions())
    assert prompt.text == "==== CLAUDE.md ====\nc\n\n==== a.md ====\na"
    later = [(repo.snapshot().label(skip.path), skip.why) for skip in prompt.skipped]
    assert later == [(".claude/rules/r.md", Why.DEFERRED), ("sub/CLAUDE.md", Why.DEFERRED)]


def test_a_line_is_tried_from_the_start_folder(repo):
    loaded = load(repo, {"sub/CLAUDE.md": "c", "sub/a b.md": "a", "up.md": "u"}, "sub", Reach.SHARED)
    inside, outside = CLAUDE.try_line(loaded, loaded.sources[0], "    - @a\\ b.md @../up.md")
    assert (inside.span, inside.files) == (Span(6, 14), (str(repo.path("sub/a b.md")),))
    assert outside.skip.why is Why.APPROVAL
