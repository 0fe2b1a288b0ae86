"""Where each rule is, so that a run imports only those that have a subject."""

from functools import cache
from importlib import import_module

from agents_lsp.rules.model import Rule, Scope
from agents_lsp.workspace.names import RULE_IDS, RULES_BY_PACKAGE

# Each rule names its scopes too, and a test holds the two together.
_IN_SCOPE = {
    Scope.FILE: (
        "secret-ref",
        "unreadable-file",
        "broken-link",
        "unclosed-fence",
        "shadowed-file",
        "damaged-file",
    ),
    Scope.REFS: ("missing-ref", "refs-not-expanded", "accidental-ref", "unportable-ref"),
    Scope.GLOBS: ("lost-scope", "dead-glob"),
    Scope.HISTORY: ("stale-path", "stale-script"),
    Scope.START: ("missed-instructions", "truncated-file", "prompt-tag"),
    Scope.IMPORTS: ("unloaded-ref", "duplicate-ref", "ref-cycle"),
    Scope.BUDGET: ("over-budget",),
    Scope.DEFINITION: ("unloaded-ref", "broken-frontmatter", "unknown-tool"),
    Scope.FOLDER: ("misplaced-file",),
    Scope.SETTINGS: ("invalid-settings",),
    Scope.MAP: ("map-incomplete",),
    Scope.REPORT: ("unused-ignore",),
}
_PACKAGES = {Scope.BUNDLE: "bundles", Scope.RUN: "live"}


@cache
def rules_for(scope: Scope) -> tuple[Rule, ...]:
    package = _PACKAGES.get(scope, "files")
    return tuple(_rule_in(package, each) for each in _IN_SCOPE.get(scope) or RULES_BY_PACKAGE[package])


def all_rules() -> dict[str, Rule]:
    """In the order of the reference."""
    return {rule_id: documented_rule(rule_id) for rule_id in RULE_IDS}


def documented_rule(rule_id: str) -> Rule:
    """A rule may have a half in each package, so that one need not import the other. The last has docs."""
    packages = [package for package, rule_ids in RULES_BY_PACKAGE.items() if rule_id in rule_ids]
    return _rule_in(packages[-1], rule_id)


def _rule_in(package: str, rule_id: str) -> Rule:
    """The rule `a-b` is `a_b` in the module of that name."""
    name = rule_id.replace("-", "_")
    found: Rule = getattr(import_module(f"agents_lsp.rules.{package}.{name}"), name)
    return found
