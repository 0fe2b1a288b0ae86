"""The file whose heading a half-typed `#anchor` is to name: after a ref, in a link or in backticks."""

from typing import NamedTuple
from urllib.parse import unquote

from agents_lsp.analysis.mentions import markdown_with_spans, resolve
from agents_lsp.analysis.verdicts import InstructionFile
from agents_lsp.syntax.headings import LONGEST_ANCHOR, Heading, anchor_at, headings_in
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert, local_path
from agents_lsp.syntax.mentions import PathMention
from agents_lsp.syntax.patterns import regex
from agents_lsp.syntax.redaction import redact
from agents_lsp.syntax.refs import LONGEST_NAME
from agents_lsp.workspace import paths
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_DESTINATION = regex(r"(?:\]\(|^ {0,3}\[[^\]^]+\]:)[ \t]*+(?:<([^<>]*)|((?:[^\s()]|\([^\s()]*\))*+))\Z")
_BACKTICKS = regex(r"`+")


class AnchorDraft(NamedTuple):
    span: Span
    """From after the `#` to the end of the anchor, which may lie past the cursor."""
    target: str


def anchor_draft_at(snap: Snapshot, file: InstructionFile, cursor: int) -> AnchorDraft | None:
    text = file.content.text
    mark = text.rfind("#", max(0, cursor - LONGEST_ANCHOR), cursor)
    if mark < 0 or (end := mark + 1 + len(anchor_at(text, mark + 1))) < cursor:
        return None
    target = _target_before(snap, file, mark)
    return AnchorDraft(Span(mark + 1, end), target) if target and snap.is_file(target) else None


@query
def headings_of(snap: Snapshot, path: str) -> list[Heading]:
    """None are known of a secret file, as it is never read."""
    content = snap.read(path)
    return headings_in(content.text) if content.is_legible else []


def headings_to_offer(snap: Snapshot, path: str) -> list[Heading]:
    """An anchor would spell out a credential in its title, in a form that nothing recognises later."""
    headings = headings_of(snap, path) if paths.is_markdown(path) else []
    return [each for each in headings if each.anchor and redact(each.title) == each.title]


def _target_before(snap: Snapshot, file: InstructionFile, mark: int) -> str | None:
    if ref := next((each for each in file.refs if each.span.end == mark), None):
        return ref.target
    lines, inert = snap.lines(file.path), markdown_with_spans(snap, file.path).inert_at(mark)
    if inert not in (None, Inert.CODE_SPAN):
        return None
    before = lines.text[max(lines.span(lines.line_of(mark)).start, mark - LONGEST_NAME) : mark]
    pieces = _BACKTICKS.split(before)
    # The closing backtick or bracket may be yet to come.
    if inert or len(pieces) % 2 == 0:
        names = filter(None, [pieces[-1].strip(), *pieces[-1].split(" ")[-1:]])
        mentions = (PathMention(Span(mark - len(name), mark), name) for name in names)
        found = (resolve(snap, file.path, file.bases, mention) for mention in mentions)
        return next((each.target for each in found if each), None)
    link = _DESTINATION.search(before)
    return _linked(snap, file, link[1] or link[2] or "") if link else None


def _linked(snap: Snapshot, file: InstructionFile, destination: str) -> str | None:
    if not destination:
        return file.path
    name = unquote(local_path(destination))
    bases = (snap.root,) if name.startswith("/") else (paths.parent(file.path), *file.bases)
    return next(filter(snap.is_file, (paths.resolve(base, name.lstrip("/")) for base in bases)), None)
