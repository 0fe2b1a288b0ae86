import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents_lsp.syntax.jsonc import parse
from invariants import plain

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53), 2**53)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@given(VALUES, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_every_span_holds_the_json_of_its_value(value, indent, escaped):
    text = json.dumps(value, indent=indent, ensure_ascii=escaped)
    document = parse(text)
    assert (document.error, plain(document.root)) == (None, value)
    for node in document.root.walk():
        assert json.loads(text[slice(*node.span)]) == plain(node)
        assert all(json.loads(text[slice(*member.span)]) == member.key for member in node.members)


@given(VALUES, st.data())
def test_a_container_cut_short_is_an_error(value, data):
    text = json.dumps([value], indent=2)
    assert parse(text[: data.draw(st.integers(1, len(text) - 1))]).error


@pytest.mark.parametrize("text", ["", " \r\n", "// nothing yet", "/* a */\n// b\n"])
def test_a_file_with_no_value_is_valid(text):
    assert (parse(text).root, parse(text).error) == (None, None)


def test_comments_and_trailing_commas():
    text = '{ // one\r\n "a": ["//no", /* two */ 1e+5,], }'
    document = parse(text)
    assert (document.error, plain(document.root)) == (None, {"a": ["//no", 1e5]})
    assert [text[slice(*span)] for span in document.comments] == ["// one", "/* two */"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('"b": {}', "comma is missing"),
        ('"b', "does not end"),
        ('"b"', "has no value"),
        ('"b": ,', "value is missing"),
        ('"b": { "x": tru },', "no JSON value"),
        ('"b": { "x": 1,', "never closed"),
        ('"b": { "x": [1 },', "never closed"),
        ("b: 1,", "where a key belongs"),
        ('"b": "C:\\dir",', "bad escape"),
        ('"b":\xa01,', "U+00A0"),
    ],
)
def test_a_half_typed_line_is_blamed_and_its_neighbours_stay(line, cause):
    text = f'{{\n  "a": 1,\n  {line}\n  "c": 3\n}}'
    document = parse(text)
    assert cause in document.error.cause
    assert text.count("\n", 0, document.error.span.start) == 2
    assert (document.root.get("a").value, document.root.get("c").value) == (1, 3)


def test_a_repeated_key_is_noted_however_it_is_spelled():
    ((first, again),) = parse('{"a": 1, "\\u0061": 2, "b": {"a": 3}}').duplicates
    assert (first.value.value, again.value.value) == (1, 2)


def test_the_nesting_limit_is_named():
    assert parse("[" * 200 + "]" * 200).error is None
    for text in ("[" * 201 + "]" * 201, '{"a":' * 20_000):
        assert "limit of 200" in parse(text).error.cause
