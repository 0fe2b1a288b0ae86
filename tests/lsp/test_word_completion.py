"""Completion of headings, of rule ids in ignore comments, and in `.agents-lsp.toml`."""

import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from agents_lsp.syntax.toml_words import words_in
from agents_lsp.workspace.config_schema import SCHEMA, violations
from agents_lsp.workspace.names import HOST_IDS, RULE_IDS
from lsp.harness import CODECS
from repository import PI_EXPANDS

CONFIG = ".agents-lsp.toml"
LEVELS = ["off", "info", "warning", "error"]
GUIDE = """\
---
# not: this
title: x
---
# Set-up & `make`
```sh
# nor this
```
## Usage
## Usage ##
> ### 😀 [Linked](b.md) *words*

规则 一
------
## हिन्दी
## 2024
<!--
# hidden
-->
""".replace("\n", "\r\n")
ANCHORS = {
    "set-up--make": 4,
    "usage": 8,
    "usage-1": 9,
    "-linked-words": 10,
    "规则-一": 12,
    "हिन्दी": 14,
    "2024": 15,
}


def open_at(editor, text, name):
    """`§` is the cursor."""
    editor.open(name, text.replace("§", ""))
    before, (codec, unit) = text.partition("§")[0].split("\n"), CODECS[editor.capabilities.position_encoding]
    return types.Position(len(before) - 1, len(before[-1].encode(codec)) // unit)


async def offered(editor, text, name="AGENTS.md", trigger=None):
    kind = types.CompletionTriggerKind.TriggerCharacter
    context = types.CompletionContext(kind, trigger) if trigger else None
    params = types.CompletionParams(editor.document(name), open_at(editor, text, name), context)
    found = await editor.request(types.TEXT_DOCUMENT_COMPLETION, params)
    return {item.label: item for item in sorted(found.items, key=lambda x: x.sort_text)} if found else {}


async def accepted(editor, text, label, name="AGENTS.md"):
    editor.apply_to(editor.uri(name), [(await offered(editor, text, name))[label].text_edit])
    return editor.repo.path(name).read_bytes().decode()


@pytest.fixture
async def editor(repo, start, request):
    repo.lay_out(PI_EXPANDS, "--- AGENTS.md\n--- docs/my notes.md\n# Mine\n--- run.sh\n# A comment\n")
    repo.write("docs/a.md", GUIDE)
    return await start(encoding=getattr(request, "param", "utf-16"))


async def test_headings_follow_a_ref_a_link_or_a_path(editor):
    for text in [
        "@docs/a.md#§",
        "(@docs/a.md#us§).",
        "[x](docs/a.md#§",
        '[x](./docs/a.md#§ "title")',
        "[`x`](/docs/a.md#§)",
        "[x]: docs/a.md#§",
        "`docs/a.md#§",
        "`a` and `docs/a.md#§`",
        "`cat docs/a.md#§`",
    ]:
        assert list(await offered(editor, text, trigger="#")) == list(ANCHORS), text
    for text in ["[x](docs/my%20notes.md#§)", "[x](<docs/my notes.md#§>)", "`docs/my notes.md#§`"]:
        assert list(await offered(editor, text)) == ["mine"], text
    assert (await offered(editor, "# Un*saved*\n[x](#§"))["unsaved"].detail == "Unsaved"


async def test_definition_follows_every_anchor_that_is_offered(editor):
    for anchor, line in {**ANCHORS, "linked-words": 10, "Usage": 8, "L3": 2}.items():
        for text in (f"@do§cs/a.md#{anchor}。", f"`do§cs/a.md#{anchor}`"):
            params = types.DefinitionParams(editor.document("AGENTS.md"), open_at(editor, text, "AGENTS.md"))
            [place] = await editor.request(types.TEXT_DOCUMENT_DEFINITION, params)
            assert place.range.start.line == line, text


async def test_no_list_opens_at_an_ordinary_hash_or_space(editor):
    assert {"#", " "} <= set(editor.capabilities.completion_provider.trigger_characters)
    for text in [
        "# A\n#§",
        "# A\n@docs/a.md\n##§",
        "# A\nissue #§",
        "`a` docs/a.md#§",
        "# A\n[x](https://example.com/docs/a.md#§)",
        "# A\n```\n[x](#§\n```",
        "# A\n[x](gone.md#§",
        "@run.sh#§",
    ]:
        assert await offered(editor, text, trigger="#") == {}, text
    assert await offered(editor, '@"docs/my §', trigger=" ") == {}


async def test_headings_give_no_secret_away(repo, editor):
    repo.write(".secrets/a.md", "# Hidden\n")
    repo.path("link.md").symlink_to(".secrets/a.md")
    repo.write("b.md", f"# Plain\n# ghp_{'aB3xZ9' * 6}\n")
    for text in ("@.secrets/a.md#§", "[x](link.md#§", "`.secrets/a.md#§`"):
        assert await offered(editor, text) == {}
    assert list(await offered(editor, "@b.md#§")) == ["plain"]


@pytest.mark.parametrize("editor", ["utf-8", "utf-16"], indirect=True)
async def test_the_whole_word_is_replaced_in_any_encoding(editor):
    text = await accepted(editor, "😀\r\n😀 见 @docs/a.md#规§x.\r\n", "规则-一")
    assert text == "😀\r\n😀 见 @docs/a.md#规则-一.\r\n"
    text = await accepted(editor, "😀\r\n😀 <!-- agents-lsp: ignore mis§s-x-->\r\n", "missing-ref")
    assert text == "😀\r\n😀 <!-- agents-lsp: ignore missing-ref-->\r\n"
    text = await accepted(editor, '\ufeffignore."😀" = ["de§x"]\r\n', "dead-glob", CONFIG)
    assert text == '\ufeffignore."😀" = ["dead-glob"]\r\n'


async def test_rules_with_a_finding_on_the_covered_lines_come_first(editor):
    for comment in (
        "<!-- agents-lsp: ignore § -->",
        "<!--agents-lsp:ignore §",
        "x <!-- agents-lsp: ignore §",
    ):
        items = await offered(editor, f"@gone.md\n\n{comment}\n[x](gone.md)\n\n<!-- x -->\n", trigger=" ")
        assert list(items) == ["broken-link", *(each for each in RULE_IDS if each != "broken-link")], comment
    assert items["broken-link"].detail == "A Markdown link leads to a local file that does not exist."


async def test_further_rules_leave_out_those_in_the_comment(editor):
    for name, text in [
        ("AGENTS.md", "<!-- agents-lsp: ignore missing-ref, § ref-cycle -- why -->"),
        ("AGENTS.md", "<!--\nagents-lsp: ignore missing-ref ref-cycle d§\n-->"),
        ("a.ts", "f(); // agents-lsp: ignore missing-ref,ref-cycle,§\n"),
        ("a.jsonc", "{ /* agents-lsp: ignore §, missing-ref, ref-cycle */ }"),
    ]:
        assert set(RULE_IDS) - set(await offered(editor, text, name)) == {"missing-ref", "ref-cycle"}, text


async def test_no_rules_where_they_would_suppress_nothing(editor):
    for name, text in [
        ("AGENTS.md", "```\n<!-- agents-lsp: ignore §\n```"),
        ("AGENTS.md", "`<!-- agents-lsp: ignore § -->`"),
        ("AGENTS.md", "// agents-lsp: ignore §"),
        ("AGENTS.md", "<!-- agents-lsp: ignore missing-ref -- §"),
        ("AGENTS.md", "<!-- agents-lsp: ignore missing-ref as §"),
        ("AGENTS.md", "<!-- agents-lsp: ignore missing-ref --> §"),
        ("a.ts", 'f("// agents-lsp: ignore §")'),
        ("a.json", "// agents-lsp: ignore §"),
    ]:
        assert await offered(editor, text, name) == {}, text
    assert await offered(editor, "<!-- agents-lsp: ignore missing-ref §", trigger=" ") == {}


async def test_settings_in_half_typed_files(editor):
    top, tables = list(SCHEMA["properties"]), ["rules", "ignore", "pi", "budget", "map"]
    for text, expected in [
        ("§", top),
        ('hosts = ["pi"\n§in = \n[map]\n', [each for each in top if each not in ("hosts", "map")]),
        ("budget.reserve = 1\nb§", top),
        ("[§", tables),
        ("pi.refs = 'all'\n[rules]\n[§]", ["ignore", "budget", "map"]),
        ("[budget] # x\r\n§\r\nreserve = 1\r\n[map]\r\nmax_tokens = 1", ["context_window", "max_tokens"]),
        ("budget.reserve = 1\nbudget . §", ["context_window", "max_tokens"]),
        ('pi = { forbid = ["a = b",\n "]"], owner = "x", § }', ["refs", "subagent_exclude_tools"]),
        ('[rules]\n"missing-ref" = "off"\nun§', list(RULE_IDS[1:])),
        ("rules = { dead-glob = § }", LEVELS),
        ("[rules]\ndead-glob = '§'", LEVELS),
        ('hosts = [\n  "pi", # x\n  "§\n]', list(HOST_IDS[1:])),
        ('hosts = ["c§, "pi"]', list(HOST_IDS[1:])),
        ('[ignore]\n"a.b/**" = ["missing-ref", §]\nb = ["dead-glob"]', list(RULE_IDS[1:])),
        ("[map]\npreload = §", ["true", "false"]),
        ("# §", []),
        ("hosts = [] #§", []),
        ('hosts = ["pi"§]', []),
        ("[map]§", []),
        ("[ignore]\n§", []),
        ("[nothing]\n§", []),
        ('baseline = """\n§\n"""', []),
        ('exclude = ["§"]', []),
    ]:
        assert list(await offered(editor, text, CONFIG)) == expected, text
    assert await offered(editor, "[map]\n §", CONFIG, trigger=" ") == {}
    assert await offered(editor, "§", "other.toml") == {}


async def test_a_completed_setting_is_valid(editor):
    for text, label, rest, expected in [
        ("ho§", "hosts", "[]", "hosts = "),
        ("[bu§", "budget", "", "[budget]"),
        ("[bu§]", "budget", "", "[budget]"),
        ("ma§", "map", "percent = 1", "map."),
        ("map.pe§x = 1", "percent", "", "map.percent = 1"),
        ("hosts = §", "codex", "", 'hosts = ["codex"]'),
        ('hosts = ["co§]', "codex", "", 'hosts = ["codex"]'),
        ("map.mode = st§", "strict", "", 'map.mode = "strict"'),
        ("pi.refs = '§'", "all", "", "pi.refs = 'all'"),
    ]:
        assert await accepted(editor, text, label, CONFIG) == expected
        assert [*violations(tomllib.loads(expected + rest))] == []


async def test_hover_explains_a_setting(editor):
    async def hover(text):
        position = open_at(editor, text, CONFIG)
        found = await editor.hover(CONFIG, position.line, position.character)
        return found and re.sub(r"[\\`]", "", found.contents.value)

    assert await hover("[map]\nmo§de = ") == (
        "mode · How firmly the map is offered.\n\nIt takes off, advisory, strong or strict."
    )
    for text in ("rules.broken-§link = 'off'", "[ignore]\na = ['broken-§link']"):
        assert "A Markdown link leads" in await hover(text)
        assert "default level is info" in await hover(text)
    assert await hover("hosts = ['cla§ude']") == "claude · Claude Code"
    assert await hover("unkn§own = 1") is None


@given(st.text("a-.=,[]{}\"'#\\ \r\n😀", max_size=30), st.integers(0, 30))
def test_words_lie_in_order_in_any_text(text, cursor):
    spans = [word.span for word in words_in(text, min(cursor, len(text)))]
    offsets = [0, *(offset for span in spans for offset in span), len(text)]
    assert offsets == sorted(offsets)
