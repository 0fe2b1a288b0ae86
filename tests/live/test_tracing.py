"""Finding files in a request. A false drift is as bad as a missed one."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents_lsp.live.tracing import trace
from agents_lsp.model.prompt import TOOL_DESCRIPTION, UNTRACED, Listed, Part, Prompt
from agents_lsp.model.sources import Skip, SourceKind, Why

LONG = "".join(f'Rule number {n} says that a < b & "c" holds.\n' for n in range(20))
SKILL = Listed("skill", "ship", "/r/SKILL.md", "- ship: Ships a release to all of the users")


def traced(request, files=(), others=(), **expected):
    parts = tuple(Part(text, "instructions", path) for path, text in dict(files).items())
    found = trace(
        [Part("==== system ====\n"), Part(request, UNTRACED)],
        Prompt("x", parts, **expected),
        dict(others),
        (),
    )
    assert "".join(part.text for part in found.parts) == f"==== system ====\n{request}"
    return found


def drift(*arguments, **options):
    return [(each.path, each.sent) for each in traced(*arguments, **options).drift]


@pytest.mark.parametrize(
    "spell",
    [str, html.escape, lambda text: text.replace("\n", "\n    "), lambda text: text.replace("\n", "\r\n")],
    ids=["plain", "escaped", "indented", "CRLF"],
)
def test_a_file_is_found_however_it_is_wrapped(spell):
    found = traced(f"Vendor text.\n<file>{spell(LONG)}</file>\nMore of it.", {"/r/a.md": LONG})
    [own] = [part.text for part in found.parts if part.path]
    assert not found.drift and "number 0" in own and "number 19" in own and "Vendor" not in own


def test_a_file_that_is_cut_short_drifts():
    assert drift(LONG[: len(LONG) // 2], {"/r/a.md": LONG}) == [("/r/a.md", False)]


def test_a_few_words_count_only_on_a_line_of_their_own():
    assert drift("Always Be brief. in all things", {"/r/a.md": "Be brief.\n"}) == [("/r/a.md", False)]
    assert drift("Rules:\nBe brief.\nEnd", {"/r/a.md": "Be brief.\n"}) == []


def test_of_two_files_with_one_text_the_unnamed_one_is_missing():
    files = {"/r/one/AGENTS.md": LONG, "/r/two/AGENTS.md": LONG}
    assert drift(f"From /r/two/AGENTS.md:\n{LONG}", files) == [("/r/one/AGENTS.md", False)]


def test_a_short_piece_takes_nothing_out_of_a_longer_one():
    parts = [Part(text, "instructions", "/r/a.md") for text in ("Start\n\nsee", "see", "see")]
    request = [Part("/r/a.md\nStart\n\nsee<x>\nsee<x>\nsee<x>", UNTRACED)]
    assert trace(request, Prompt("x", tuple(parts)), {}, ()).drift == []


def test_a_file_that_we_only_mark_is_not_looked_for():
    assert drift("Nothing", {"/r/a.png": "[agents-lsp: a.png is not text]"}) == []


def test_a_copy_of_an_expected_file_is_no_drift():
    assert drift(LONG, {"/r/CLAUDE.md": LONG}, {"/r/AGENTS.md": LONG}) == []


def test_what_a_file_shares_with_the_vendors_text_is_no_drift():
    vendor = f"# Environment\n{LONG * 5}"
    assert drift(vendor, others={"/r/a.md": "# Environment\n", "/r/prompts/vendor.md": vendor}) == []


@pytest.mark.parametrize(
    "line",
    [
        *(SKILL.text, "* ship — Ships a release to all of the users", "- ship", "- ship: Ships a rel…"),
        *("Also: a, ship, b", "Also: ship, b", "Also: a, ship", "More skills: ship", "<name>ship</name>"),
    ],
)
def test_a_listing_may_change_its_form(line):
    assert drift(f"Skills:\n{line}\n", listed=(SKILL,)) == []


@pytest.mark.parametrize(
    "line",
    [
        *("- ship: Another one, which is built in", "Shell: ship", "<shell>ship</shell>", "- worship"),
        "<name>ship</name>\n<description>Another one, which is built in</description>",
    ],
)
def test_the_name_of_a_listing_in_the_vendors_text_proves_nothing(line):
    assert drift(f"Skills:\n{line}\n", listed=(SKILL,)) == [(SKILL.path, False)]


def test_a_listing_with_no_description_may_be_given_one():
    assert drift("- ship: Some stock words of the agent\n", listed=(SKILL._replace(text="- ship: "),)) == []


def test_a_copy_of_a_tools_description_is_no_drift():
    text = "Reads a file from the disk, and returns its lines.\n"
    assert trace([Part(text, TOOL_DESCRIPTION)], Prompt("x", ()), {"/r/read.md": text}, ()).drift == []
    assert drift(text, others={"/r/read.md": text}) == [("/r/read.md", True)]


def test_a_listing_drifts_both_ways():
    assert drift("Skills:\n- shipping: Another one\n", listed=(SKILL,)) == [(SKILL.path, False)]
    file = {SKILL.path: "---\nname: ship\ndescription: Ships a release to all of the users\n---\nBody\n"}
    skip = Skip(SKILL.path, Why.INVALID, "", kind=SourceKind.SKILL)
    assert drift(SKILL.text, others=file, skipped=(skip,)) == [(SKILL.path, True)]


@given(st.lists(st.text("ab<&\n :", max_size=60), max_size=5), st.text("ab\n", max_size=9))
def test_files_that_are_all_sent_never_lose_or_repeat_text(texts, filler):
    traced(filler.join(texts), {f"/r/{n}.md": text for n, text in enumerate(texts)}, {"/r/x.md": filler})
