"""Paths in a definition that need not exist: examples, and files that the work is to create."""

import re

from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.syntax.lines import Span

_NEAR = 160
_SECTION = 3000
_EXAMPLE = re.compile(
    r"\be\.g\b|\bexamples?\b|\bfor instance\b|\bsuch as\b|\blike\b|\busage\b|\bsyntax\b"
    r"|\binstead of\b|[✅❌✓✗]"
    r"|\b(?:good|bad|wrong|correct)\W*:|(?<![\w./`])/[a-z][\w:-]* +(?:\S+ +){0,3}\Z|例",
    re.I,
)
_CREATES = re.compile(
    r"\b(?:creat(?:e|es|ed|ing)|generat(?:e|es|ed)|writ(?:e|es|ten)|sav(?:e|es|ed)|outputs?|produces?"
    r"|append)\b(?:(?!\b(?:see|read|follow\w*|per|using|from|with|on|according)\b|[.:;] +[A-Z]).)*\Z",
    re.I,
)
_OPTIONAL = re.compile(
    r"\b(?:if|when|unless)\b.{0,160}\b(?:exists?|present|available|missing)\b|\boptional\b", re.I
)
_HEADING = re.compile(r"^#+ .*", re.M)
_SAMPLE_HEADING = re.compile(r"\b(?:examples?|samples?|templates?|output|format)\b", re.I)
_MADE_UP = re.compile(
    r"(?:^|/)(?:foo|bar|baz|files?\d?|filename|path|url|link|name|x+"
    r"|(?:my|your|some|other|another|example)[-_][\w-]+)(?:[./]|\Z)",
    re.I,
)


def need_not_exist(file: InstructionFile, span: Span, name: str) -> bool:
    """Judged by the words around it. Instruction files are taken at their word."""
    if file.definition is None:
        return False
    text = file.content.text
    before, after = _around(text, span)
    if _MADE_UP.search(name) or _EXAMPLE.search(before) or _OPTIONAL.search(before + after):
        return True
    # A list of links to templates or examples names real files.
    heading = "".join(_HEADING.findall(text, max(0, span.start - _SECTION), span.start)[-1:])
    if _SAMPLE_HEADING.search(heading) and not _SAMPLE_HEADING.search(name):
        return True
    window = Span(max(0, span.start - _SECTION), span.end + _SECTION)
    uses = re.compile(re.escape(name.removeprefix("./"))).finditer(text, *window)
    return any(_CREATES.search(_around(text, Span(*use.span()))[0]) for use in uses)


def is_example(file: InstructionFile, span: Span) -> bool:
    return file.definition is not None and _EXAMPLE.search(_around(file.content.text, span)[0]) is not None


def _around(text: str, span: Span) -> tuple[str, str]:
    before = text[max(0, span.start - _NEAR) : span.start].rpartition("\n")[2]
    # Another cell of a table says what the file is for, and not whether it is there.
    before = before.rpartition("|")[2]
    return before, text[span.end : span.end + _NEAR].partition("\n")[0]
