"""The baseline: the findings that a team has accepted, and what makes one the same in a later run.

Every release must read each version ever written. Code scanning services keep identities too, so a change
to them makes old findings look new.
"""

import re
from collections import Counter
from typing import NamedTuple

from agents_lsp.rules.model import Finding
from agents_lsp.syntax import jsonc
from agents_lsp.syntax.lines import LineIndex
from agents_lsp.workspace import paths
from agents_lsp.workspace.snapshot import Snapshot

KIND = "agents-lsp-baseline"
VERSION = 1
_ABOUT_THE_FILE = frozenset({"over-budget", "refs-not-expanded", "shadowed-file"})
"""These rules mark whichever line comes first or tips a sum, and that changes with any edit."""
_QUOTED = re.compile(r"`([^`]+)`")
_LINE_REFERENCE = re.compile(r"(?::\d+)+$")
_LONGEST_SUBJECT = 200


class Identity(NamedTuple):
    path: str
    rule: str
    subject: str


class UnusableError(Exception):
    """Holds the reason why a file is no baseline."""


def identity(snap: Snapshot, finding: Finding, root: str) -> Identity:
    return Identity(paths.relative(finding.path, root), finding.rule, _subject(snap, finding))


def _subject(snap: Snapshot, finding: Finding) -> str:
    """The faulty text or name. A message's own words are left out: they hold sizes and line numbers."""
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


def parse_entries(text: str) -> Counter[Identity]:
    def line(offset: int) -> str:
        return f"line {LineIndex(text).line_of(offset) + 1}"

    document = jsonc.parse(text)
    if document.error:
        raise UnusableError(f"it is not valid JSON ({line(document.error.span.start)})")
    root = document.root
    if root is None or _value(root, "kind") != KIND:
        raise UnusableError("it is not a file that `--write-baseline` wrote")
    version, findings = _whole_number(_value(root, "version")), root.get("findings")
    if version > VERSION:
        raise UnusableError(f"its format is version {version}, which needs a newer agents-lsp")
    if not version or findings is None or text[findings.span.start] != "[":
        raise UnusableError("it needs a `version` number and a list of `findings`")
    entries = Counter[Identity]()
    for item in findings.items:
        fields = [value for name in Identity._fields if isinstance(value := _value(item, name), str)]
        count = _whole_number(_value(item, "count"))
        if len(fields) < len(Identity._fields) or not count:
            wanted = "`path`, `rule` and `subject` as strings, and a `count` of 1 or more"
            raise UnusableError(f"the entry on {line(item.span.start)} needs {wanted}")
        entries[Identity(*fields)] += count
    return entries


def _value(node: jsonc.Node, key: str) -> object:
    member = node.get(key)
    return None if member is None else member.value


def _whole_number(value: object) -> int:
    """0 for anything but a whole number above 0."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    return int(value) if value > 0 and value % 1 == 0 else 0
