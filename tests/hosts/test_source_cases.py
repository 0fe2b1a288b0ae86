"""Our render, at the start and after an event, against what the real agents were recorded to send."""

import pytest

from agents_lsp.hosts.registry import HOSTS
from conformance.cases import recorded_run, recorded_source_cases
from conformance.comparison import differences

RUNS = [
    recorded_run(case, host) for case in recorded_source_cases() for host in case["hosts"] if host in HOSTS
]


@pytest.mark.parametrize(("case", "host"), RUNS)
def test_render_holds_what_the_agent_sent(case, host):
    assert differences(case, host, case["hosts"][host]) == []
