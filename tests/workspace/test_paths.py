import os

from hypothesis import given
from hypothesis import strategies as st

from agents_lsp.workspace import paths

NAMES = st.lists(st.sampled_from(["a", "b.md", ".", "..", ".c", "/", "//"]), max_size=6).map("".join)


@given(st.sampled_from(["/", "/x", "/x/.y"]).map(os.path.abspath), NAMES)
def test_resolve_agrees_with_the_standard_library(folder, name):
    assert paths.resolve(folder, name) == os.path.normpath(os.path.join(folder, name)).replace("//", "/")
