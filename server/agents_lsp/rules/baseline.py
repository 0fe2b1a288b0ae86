"""The baseline: the findings that a team has accepted, and what makes one the same in a later run.

Every release must read each version ever written. Code scanning services keep identities too, so a change
to them makes old findings look new.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from agents_lsp.rules.model import Finding
from agents_lsp.syntax import jsonc
from agents_lsp.syntax.display import code, shortened
from agents_lsp.syntax.lines import LineIndex
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import redact
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import Config, ConfigProblem, config_for
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.secrets import quotable_text
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot
from agents_lsp.workspace.storage import Kind

KIND = "agents-lsp-baseline"
VERSION = 1
_ABOUT_THE_FILE = frozenset({"over-budget", "refs-not-expanded", "shadowed-file"})
"""These rules mark whichever line comes first or tips a sum, and that changes with any edit."""
_QUOTED = regex(r"`([^`]+)`")
_LINE_REFERENCE = regex(r"(?::\d+)+$")
_LONGEST_SUBJECT = 200


class Identity(NamedTuple):
    path: str
    rule: str
    subject: str


class UnusableError(Exception):
    """Holds the reason why a file is no baseline."""


def identity(snap: Snapshot, finding: Finding, root: str) -> Identity:
    return Identity(paths.relative(finding.path, root), finding.rule, _subject(snap, finding))


def take(unmatched: Counter[Identity], snap: Snapshot, finding: Finding, root: str) -> bool:
    """Uses up the entry that accepts a finding, if one is left."""
    key = identity(snap, finding, root)
    if not unmatched[key]:
        # Older baselines hide nothing, and may have cut a name short in the middle of its credential.
        marked = snap.read(finding.path).text[slice(*finding.span)]
        subjects = (_subject(snap, finding, masked=False), shortened(marked.strip('"')))
        older = (key._replace(subject=redact(subject)) for subject in subjects)
        key = next((each for each in older if unmatched[each]), key)
    if not unmatched[key]:
        return False
    unmatched[key] -= 1
    return True


def configured_entries(snap: Snapshot, baseline: str) -> Mapping[str, Counter[Identity]]:
    """By file, the entries of a baseline that a config names. Another config's files do not count."""
    return _read_configured(snap, baseline)[0]


def without_known(snap: Snapshot, path: str, findings: list[Finding]) -> list[Finding]:
    """The findings of one file that its config's baseline lacks. An unusable baseline hides nothing."""
    baseline = config_for(snap, os.path.dirname(path)).baseline if findings else None
    unmatched = Counter(configured_entries(snap, baseline).get(path)) if baseline else None
    return [each for each in findings if not (unmatched and take(unmatched, snap, each, snap.root))]


def baseline_problems(snap: Snapshot, config: Config) -> list[ConfigProblem]:
    if not (config.baseline and (cause := _read_configured(snap, config.baseline)[1])):
        return []
    from agents_lsp.workspace.config_schema import locate

    path = paths.child(config.folder, CONFIG_NAME)
    message = f"{code(snap.label(config.baseline))} cannot be used as a baseline: {cause}."
    return [ConfigProblem(path, locate(snap.read(path).text, ["baseline"]), message)]


@query
def _read_configured(snap: Snapshot, baseline: str) -> tuple[dict[str, Counter[Identity]], str | None]:
    if snap.entry(baseline).kind is Kind.MISSING:
        return {}, "it does not exist, and `agents-lsp check --write-baseline` makes one"
    content = snap.read(baseline)
    if content.fault:
        return {}, f"it is {content.fault.cause}"
    try:
        entries = parse_entries(content.text)
    except UnusableError as error:
        return {}, str(error)
    by_file: dict[str, Counter[Identity]] = {}
    for key, count in entries.items():
        path = paths.resolve(snap.root, key.path)
        if config_for(snap, os.path.dirname(path)).baseline == baseline:
            by_file.setdefault(path, Counter())[key] = count
    return by_file, None


def _subject(snap: Snapshot, finding: Finding, *, masked: bool = True) -> str:
    """The faulty text or name. A message's own words are left out: they hold sizes and line numbers."""
    if finding.rule in _ABOUT_THE_FILE:
        return ""
    start, end = finding.span
    whole = snap.read(finding.path).text
    text = whole[start:end]
    if masked and (safe := quotable_text(finding.path, whole)[start:end]) != text:
        text = re.sub(r"\*+", "***", safe)
    marked = text.strip().splitlines() or [""]
    names = [_LINE_REFERENCE.sub("", name) for name in _QUOTED.findall(finding.problem)]
    is_named = len(marked) == 1 and any(name in redact(marked[0]) for name in names)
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
        path, rule, subject = fields
        entries[Identity(path, rule, redact(subject))] += count
    return entries


def _value(node: jsonc.Node, key: str) -> object:
    member = node.get(key)
    return None if member is None else member.value


def _whole_number(value: object) -> int:
    """0 for anything but a whole number above 0."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return 0
    return int(value) if value > 0 and value % 1 == 0 else 0
