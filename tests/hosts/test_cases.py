"""Our render against what the real agents were recorded to send. `make conformance` asks them again."""

import pytest

from conformance.cases import Layout, expected_render, in_order, recorded_cases, recorded_run

RUNS = [recorded_run(case, host) for case in recorded_cases() for host in case["loaded"]]


@pytest.mark.parametrize(("case", "host"), RUNS)
def test_render_holds_the_files_that_the_agent_sent(case, host, tmp_path):
    rendered = Layout(case, tmp_path).rendered(host)
    expected = expected_render(case, host, case["loaded"][host])
    assert in_order(case, host, rendered) == in_order(case, host, expected)
