"""Paths in a definition that need not exist: examples, and files that the work is to create."""

import re

from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.syntax.lines import Span

_NEAR = 160
_SECTION = 3000
# Compiled on first use, as most runs of `check` need none of these.
_EXAMPLE = (
    r"(?i)\be\.g\b|\bexamples?\b|\bfor instance\b|\bsuch as\b|\blike\b|\busage\b|\bsyntax\b"
    r"|\binstead of\b|[✅❌✓✗]"
    r"|\b(?:good|bad|wrong|correct)\W*:|(?<![\w./`])/[a-z][\w:-]* +(?:\S+ +){0,3}\Z|例"
)
_CREATES = (
    r"(?i)\b(?:creat(?:e|es|ed|ing)|generat(?:e|es|ed)|writ(?:e|es|ten)|sav(?:e|es|ed)|outputs?|produces?"
    r"|append)\b(?:(?!\b(?:see|read|follow\w*|per|using|from|with|on|according)\b|[.:;] +[A-Z]).)*\Z"
)
_OPTIONAL = r"(?i)\b(?:if|when|unless)\b.{0,160}\b(?:exists?|present|available|missing)\b|\boptional\b"
_HEADING = r"(?m)^#+ .*"
_SAMPLE_HEADING = r"(?i)\b(?:examples?|samples?|templates?|output|format)\b"
_MADE_UP = (
    r"(?i)(?:^|/)(?:foo|bar|baz|files?\d?|filename|path|url|link|name|x+"
    r"|(?:my|your|some|other|another|example)[-_][\w-]+)(?:[./]|\Z)"
)


def need_not_exist(file: InstructionFile, span: Span, name: str) -> bool:
    """Judged by the words around it. Instruction files are taken at their word."""
    if file.definition is None:
        return False
    text = file.content.text
    before, after = _around(text, span)
    if re.search(_MADE_UP, name) or re.search(_EXAMPLE, before) or re.search(_OPTIONAL, before + after):
        return True
    # A list of links to templates or examples names real files.
    heading = "".join(re.compile(_HEADING).findall(text, max(0, span.start - _SECTION), span.start)[-1:])
    if re.search(_SAMPLE_HEADING, heading) and not re.search(_SAMPLE_HEADING, name):
        return True
    window = Span(max(0, span.start - _SECTION), span.end + _SECTION)
    uses = re.compile(re.escape(name.removeprefix("./"))).finditer(text, *window)
    return any(re.search(_CREATES, _around(text, Span(*use.span()))[0]) for use in uses)


def is_example(file: InstructionFile, span: Span) -> bool:
    return (
        file.definition is not None and re.search(_EXAMPLE, _around(file.content.text, span)[0]) is not None
    )


def _around(text: str, span: Span) -> tuple[str, str]:
    before = text[max(0, span.start - _NEAR) : span.start].rpartition("\n")[2]
    # Another cell of a table says what the file is for, and not whether it is there.
    before = before.rpartition("|")[2]
    return before, text[span.end : span.end + _NEAR].partition("\n")[0]
