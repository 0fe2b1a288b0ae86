"""A case with a read, as the agent saw it and as we render it, in one form that can be compared.

Each marker is given with the name of its file. Those in skills are left out: a render's text has no listings.
"""

import tempfile

from conformance.cases import MARKER, Layout, in_order


def expected_read(case, host, seen):
    """What the agent sent, less the result of the read itself."""
    with tempfile.TemporaryDirectory() as base:
        own = MARKER.findall(Layout(case, base).path(case["event"]["read"]).read_text("utf-8"))
    # A read that is refused has no result.
    added = seen["event"][len(own) :] if seen["event"][: len(own)] == own else seen["event"]
    return _comparable(case, host, seen["start"], added)


def rendered_read(case, host):
    with tempfile.TemporaryDirectory() as base:
        layout = Layout(case, base)
        start = MARKER.findall(layout.rendered_text(host))
        path = str(layout.path(case["event"]["read"]))
        whole = MARKER.findall(layout.rendered_text(host, read_files=(path,)))
    assert whole[: len(start)] == start, "a read must leave the start as it is"
    return _comparable(case, host, start, whole[len(start) :])


def _comparable(case, host, start, added):
    names = {marker: name for name, text in case["files"].items() for marker in MARKER.findall(text)}

    def named(markers):
        kept = (f"{names[marker]} {marker}" for marker in markers if "/skills/" not in names[marker])
        return in_order(case, host, kept)

    return {"start": named(start), "event": named(added)}
