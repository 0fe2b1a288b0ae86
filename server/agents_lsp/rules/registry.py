"""Every rule, in the order of the reference. The rule `a-b` is `a_b` in the module of that name."""

from functools import cache
from importlib import import_module

from agents_lsp.rules.model import Rule, Scope

_PACKAGES = {
    "files": (
        "missing-ref",
        "unloaded-ref",
        "refs-not-expanded",
        "accidental-ref",
        "secret-ref",
        "unportable-ref",
        "duplicate-ref",
        "ref-cycle",
        "unreadable-file",
        "broken-link",
        "unclosed-fence",
        "shadowed-file",
        "truncated-file",
        "over-budget",
        "prompt-tag",
        "unused-ignore",
    ),
    "maps": ("map-incomplete",),
    "bundles": (
        "unregistered-tool",
        "unregistered-builtin",
        "unknown-tool",
        "unresolved-tool",
        "duplicate-tool",
        "missing-extension",
        "invalid-config",
        "unknown-key",
        "prompt-owner",
        "owner-not-last",
        "context-injection",
        "unguarded-extension",
        "unlisted-section",
        "forbidden-text",
        "blank-preamble",
        "unpublished-prompt",
    ),
}


def all_rules() -> dict[str, Rule]:
    return {rule.id: rule for package in _PACKAGES for rule in _rules_in(package)}


@cache
def rules_for(scope: Scope) -> tuple[Rule, ...]:
    """The rules for bundles, and the parsers behind them, are imported only where there is one."""
    package = {Scope.BUNDLE: "bundles", Scope.MAP: "maps"}.get(scope, "files")
    return tuple(rule for rule in _rules_in(package) if rule.scope is scope)


def _rules_in(package: str) -> list[Rule]:
    names = [rule_id.replace("-", "_") for rule_id in _PACKAGES[package]]
    return [getattr(import_module(f"agents_lsp.rules.{package}.{name}"), name) for name in names]
