"""Our render after a read against what the real agents were recorded to send."""

import pytest

from conformance.cases import recorded_source_cases
from conformance.reads import expected_read, rendered_read

RUNS = [
    pytest.param(case, host, id=f"{host}-{case['id']}")
    for case in recorded_source_cases()
    if "read" in case.get("event", ())
    for host in case["hosts"]
]


@pytest.mark.parametrize(("case", "host"), RUNS)
def test_render_adds_what_the_agent_added_after_a_read(case, host):
    assert rendered_read(case, host) == expected_read(case, host, case["hosts"][host])
