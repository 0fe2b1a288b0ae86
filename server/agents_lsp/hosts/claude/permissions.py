"""`permissions.deny`, which keeps files out of the prompt as well as out of the tools' reach."""

import os
from fnmatch import fnmatchcase
from typing import NamedTuple

from agents_lsp.hosts.claude import settings
from agents_lsp.model.sources import Skip, Why
from agents_lsp.syntax.display import code
from agents_lsp.syntax.globs import CaselessPatternList
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import compared_query, query
from agents_lsp.workspace.snapshot import Snapshot


class Rule(NamedTuple):
    text: str
    settings_file: str

    def describe(self, snap: Snapshot) -> str:
        return f"`permissions.deny` in {code(snap.label(self.settings_file))} lists {code(self.text)}"


class _ReadRules(NamedTuple):
    """Those whose patterns start at one folder. They work like the lines of one `.gitignore`."""

    folder: str
    """Empty for the top of the disk."""
    patterns: dict[Rule, str]
    matcher: CaselessPatternList


def tool_denial(snap: Snapshot, start: str, *names: str, argument: str = "*") -> Rule | None:
    """The rule that takes a tool away, or just its use with `argument`. A tool may have several names."""
    for rule in _rules(snap, start):
        tool, _, rest = rule.text.partition("(")
        if rest in ("", "*)", f"{argument})") and any(fnmatchcase(name, tool) for name in names):
            return rule
    return None


def read_denial(snap: Snapshot, start: str, path: str) -> Skip | None:
    """For a link, a rule on either end counts."""
    if not _rules(snap, start):
        return None
    ends = dict.fromkeys((path, snap.entry(path).real))
    found = (_rule_on(rules, each) for rules in _read_rules(snap, start) for each in ends)
    rule = tool_denial(snap, start, "Read") or next(filter(None, found), None)
    return rule and Skip(path, Why.DISABLED, rule.describe(snap), "Narrow that rule", rule.settings_file)


@compared_query
def _rules(snap: Snapshot, start: str) -> tuple[Rule, ...]:
    lists = ((file.path, file.get("permissions", "deny")) for file in settings.layers(snap, start))
    found = (Rule(each, path) for path, rules in lists if isinstance(rules, list) for each in rules)
    return tuple(rule for rule in found if isinstance(rule.text, str))


@query
def _read_rules(snap: Snapshot, start: str) -> list[_ReadRules]:
    by_folder: dict[str, dict[Rule, str]] = {}
    for rule in _rules(snap, start):
        if rule.text.startswith("Read(") and rule.text.endswith(")"):
            folder, pattern = _anchored(snap, start, rule)
            by_folder.setdefault(folder, {})[rule] = pattern
    return [_ReadRules(folder, own, CaselessPatternList(own.values())) for folder, own in by_folder.items()]


def _anchored(snap: Snapshot, start: str, rule: Rule) -> tuple[str, str]:
    pattern = rule.text.removeprefix("Read(")[:-1]
    folder = start
    if pattern.startswith(("//", "~/")):
        folder, pattern = snap.inputs.home if pattern[0] == "~" else "", pattern[1:]
    elif pattern.startswith("/") and not _is_the_projects(snap, start, rule):
        folder = paths.parent(rule.settings_file)
    pattern = pattern.removeprefix("./")
    # With both ends cut off, a single name fits at any depth: `./docs/**` covers `web/docs` too.
    return folder, pattern.removesuffix("/**") or pattern


def _is_the_projects(snap: Snapshot, start: str, rule: Rule) -> bool:
    return any(file.path == rule.settings_file for file in settings.project_layers(snap, start))


def _rule_on(rules: _ReadRules, path: str) -> Rule | None:
    if not rules.folder:
        drive, rest = os.path.splitdrive(path)
        way = [*drive[:1], *rest.split(os.sep)[1:]]
    elif paths.is_within(path, rules.folder) and path != rules.folder:
        way = paths.segments(path, rules.folder)
    else:
        return None
    if not rules.matcher.covers(way):
        return None
    return next(
        rule for rule, pattern in rules.patterns.items() if CaselessPatternList([pattern]).covers(way)
    )
