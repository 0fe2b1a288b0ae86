"""Lines of loaded text that read like the boundaries of Pi's prompt."""

import re

from agents_lsp.hosts.base import SectionTag
from agents_lsp.hosts.pi.expansion import CONTEXT_END
from agents_lsp.model.sources import Source, SourceKind
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.patterns import regex
from agents_lsp.workspace import paths
from agents_lsp.workspace.refs import markdown_of
from agents_lsp.workspace.snapshot import Snapshot

_WRAPPERS = ("project_context", "project_instructions", "project_reference", "project_references")
_DROPPED_BY_CUSTOM_PROMPT = ("tools", "rules", "docs")
_SECTIONS = (
    *_DROPPED_BY_CUSTOM_PROMPT,
    "addendum",
    "skills",
    "available_skills",
    "model",
    "cwd",
    "tool_routing",
)
_TAG = regex(
    rf"^[ \t]*(</?({'|'.join(_WRAPPERS)})(?: [^<>\n]*)?>)[ \t]*\r?$"
    rf"|^(</?({'|'.join(_SECTIONS)})>)[ \t]*\r?$"
    rf"|({CONTEXT_END})",
    re.M,
)


def section_tags(snap: Snapshot, source: Source, mode: str) -> list[SectionTag]:
    text = source.content.text
    if "<" not in text or not source.content.is_legible:
        return []
    tags = []
    opened = set()
    for match in _TAG.finditer(text):
        group = 1 if match[1] else 3 if match[3] else 5
        tag, name, span = match[group], match[2] or match[4], Span(*match.span(group))
        if tag == CONTEXT_END and source.kind is not SourceKind.REFERENCE:
            refs = ", and no ref from this file on is expanded" if mode == "all" else ""
            tags.append(SectionTag(span, f"ends Pi's project context early{refs}"))
        elif name is None or (name in _SECTIONS and _is_harmless(snap, source, name, span)):
            continue
        elif not tag.startswith("</"):
            opened.add(name)
            tags.append(SectionTag(span, "reads like the start of one of Pi's own sections"))
        elif name not in opened:
            tags.append(SectionTag(span, "reads like the end of one of Pi's own sections"))
    return tags


def _is_harmless(snap: Snapshot, source: Source, name: str, span: Span) -> bool:
    if source.kind is SourceKind.SYSTEM and name in _DROPPED_BY_CUSTOM_PROMPT:
        return True
    return paths.is_markdown(source.path) and markdown_of(snap, source.real).inert_at(span.start) is not None
