import re
from pathlib import Path

import pytest

from agents_lsp.cli.rules import reference
from agents_lsp.hosts.registry import HOSTS
from agents_lsp.rules import engine
from agents_lsp.rules.index import all_rules, rules_for
from agents_lsp.rules.model import Rule, Scope, Severity
from agents_lsp.rules.report import check
from agents_lsp.workspace.names import HOST_IDS, RULE_IDS

PROJECT = Path(__file__).parents[2]


def test_a_failing_rule_is_reported_and_the_others_go_on(repo, monkeypatch):
    def broken(*arguments):
        raise KeyError("hunter2")

    real = engine.rules_for
    extra = Rule("broken", Severity.ERROR, Scope.REFS, broken)
    monkeypatch.setattr(
        engine, "rules_for", lambda scope: (extra, *real(scope)) if scope is Scope.REFS else real(scope)
    )
    report = check(repo.lay_out("--- AGENTS.md\n@gone.md\n").snapshot())
    assert [finding.rule for finding in report.findings] == ["missing-ref"]
    [failure] = report.failures
    assert "the rule broken" in failure.message
    assert "hunter2" not in failure.message


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_each_rule_has_its_docs_and_the_id_of_its_module(rule):
    assert rule.id in RULE_IDS and rule.check.__module__.endswith(rule.id.replace("-", "_"))
    assert re.findall(r"^## (.+)", rule.docs, re.M) == ["Why it matters", "Example", "How to mend it"]


def test_the_index_has_each_rule_in_its_own_scopes():
    indexed = {(rule, scope) for scope in Scope for rule in rules_for(scope)}
    assert indexed == {(rule, scope) for rule, _ in indexed for scope in rule.scopes}
    assert {rule.id for rule, _ in indexed} == set(RULE_IDS)


def test_the_config_knows_every_host():
    assert tuple(HOSTS) == HOST_IDS


def test_the_rule_reference_is_current():
    assert (PROJECT / "docs/rules.md").read_text(encoding="utf-8") == reference() + "\n", "run `make docs`"
