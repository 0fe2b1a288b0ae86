import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents_lsp.syntax.lines import LineIndex
from agents_lsp.syntax.markdown import local_path
from invariants import PIECES, TARGETS


@pytest.mark.parametrize("target", TARGETS)
@given(data=st.data())
def test_what_the_fuzzer_demands_of_any_text(target, data):
    TARGETS[target](data.draw(st.lists(st.sampled_from(PIECES[target]), max_size=60).map("".join)))


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le"])
def test_sizes_within_a_long_line(codec):
    lines = LineIndex("aé€😀" * 256)
    for start in (0, 1, 255, 256, 257):
        for end in range(start, len(lines.text) + 1):
            assert lines.encoded_size(start, end, codec) == len(lines.text[start:end].encode(codec))


@pytest.mark.parametrize(
    ("destination", "path"),
    [("a.md:12:3#x", "a.md"), ("d/a-1:L2-L4", "d/a-1"), ("d/a:1x?b:2", "d/a:1x"), ("#top", ""), ("a:b", "")],
)
def test_the_path_of_a_link(destination, path):
    assert local_path(destination) == path


def test_only_three_kinds_of_line_end_count():
    lines = LineIndex("a\fb\u2028c\r\nd\re\n")
    assert [lines.line(number) for number in range(len(lines))] == ["a\fb\u2028c", "d", "e", ""]
