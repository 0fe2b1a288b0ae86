"""What makes a finding the same one in a later run.

Baselines and code scanning services keep these values, so a change here makes old findings look new.
"""

import hashlib
import json
import re
from collections import Counter
from typing import NamedTuple

from agents_lsp.cli.results import Result, Results
from agents_lsp.workspace import paths

_ABOUT_THE_FILE = frozenset({"over-budget", "refs-not-expanded", "shadowed-file"})
"""These rules mark whichever line comes first or tips a sum, and that changes with any edit."""
_QUOTED = re.compile(r"`([^`]+)`")
_LINE_REFERENCE = re.compile(r"(?::\d+)+$")
_LONGEST_SUBJECT = 200


class Identity(NamedTuple):
    path: str
    rule: str
    subject: str


def identity(result: Result, root: str) -> Identity:
    finding = result.finding
    return Identity(paths.relative(finding.path, root), finding.rule, _subject(result))


def fingerprints(results: Results) -> list[str]:
    """One for each of `results.found`. Equal findings are numbered, those that a baseline hides first."""
    known = results.baseline.known if results.baseline else []
    seen = Counter[Identity]()
    prints = []
    for result in (*known, *results.found):
        key = identity(result, results.root)
        seen[key] += 1
        prints.append(f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}:{seen[key]}")
    return prints[len(known) :]


def _subject(result: Result) -> str:
    """The faulty text or name. A message's own words are left out: they hold sizes and line numbers."""
    snap, finding, _ = result
    if finding.rule in _ABOUT_THE_FILE:
        return ""
    start, end = finding.span
    marked = snap.read(finding.path).text[start:end].strip().splitlines() or [""]
    names = [_LINE_REFERENCE.sub("", name) for name in _QUOTED.findall(finding.problem)]
    is_named = len(marked) == 1 and any(name in marked[0] for name in names)
    if is_named or not names or marked[0].startswith("@"):
        return marked[0].strip()[:_LONGEST_SUBJECT]
    # The mark is only an anchor, such as the brace of a catalog that lacks a tool.
    return " ".join(names)
