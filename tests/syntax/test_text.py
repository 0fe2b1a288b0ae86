from hypothesis import given
from hypothesis import strategies as st

from agents_lsp.syntax.lines import LineIndex
from agents_lsp.syntax.markdown import parse_markdown
from agents_lsp.syntax.refs import find_tokens, names_with_spaces

PIECES = [*"@@@ \n\r\t`~*_\\\"'()[]<>#./-|:é😀\ud800\0", "a.md", "```", "<!--", "-->", "---\n", "](", "]: "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


@given(TEXTS)
def test_spans_lie_inside_the_text(text):
    markdown = parse_markdown(text)
    for span in [each.span for each in (*markdown.regions, *markdown.links)]:
        assert 0 <= span.start <= span.end <= len(text)
    for token in find_tokens(text, markdown):
        assert text[token.start] == "@"
        for name in (*token.names, *names_with_spaces(text, token)):
            assert name.text
            assert token.start < name.end <= len(text)


@given(TEXTS)
def test_a_position_leads_back_to_its_offset(text):
    lines = LineIndex(text)
    for offset in range(len(text) + 1):
        line, column = lines.position(offset)
        assert lines.span(line).start + column == offset


def test_only_three_kinds_of_line_end_count():
    lines = LineIndex("a\fb\u2028c\r\nd\re\n")
    assert [lines.line(number) for number in range(len(lines))] == ["a\fb\u2028c", "d", "e", ""]
