"""Every rule, in the order of the reference. The rule `a-b` is `a_b` in the module of that name."""

from functools import cache
from importlib import import_module

from agents_lsp.rules.model import Rule, Scope
from agents_lsp.workspace.names import RULES_BY_PACKAGE


def all_rules() -> dict[str, Rule]:
    return {rule.id: rule for package in RULES_BY_PACKAGE for rule in _rules_in(package)}


@cache
def rules_for(scope: Scope) -> tuple[Rule, ...]:
    """The rules for bundles, and the parsers behind them, are imported only where there is one."""
    package = {Scope.BUNDLE: "bundles", Scope.MAP: "maps"}.get(scope, "files")
    return tuple(rule for rule in _rules_in(package) if rule.scope is scope)


def _rules_in(package: str) -> list[Rule]:
    names = [rule_id.replace("-", "_") for rule_id in RULES_BY_PACKAGE[package]]
    return [getattr(import_module(f"agents_lsp.rules.{package}.{name}"), name) for name in names]
