"""Completion of rule ids in `agents-lsp: ignore` comments."""

from lsprotocol import types

from agents_lsp.lsp.repository import Repository
from agents_lsp.lsp.session import Document, Session
from agents_lsp.rules.index import all_rules
from agents_lsp.rules.suppression import MARKER, RuleSlot, covered_lines, rule_slot_at
from agents_lsp.syntax.lines import Span


def complete_rule_ids(
    session: Session, uri: str, position: types.Position, *, after_space: bool
) -> types.CompletionList | None:
    document = session.document(uri)
    if document is None or MARKER not in document.text:
        return None
    repository = session.repository_of(document.spelled)
    positions = session.positions(repository.snap, document.real)
    slot = rule_slot_at(repository.snap, document.real, positions.offset(position))
    # After a rule and a space, people mostly go on to the reason or the comment's end.
    if slot is None or (after_space and not slot.is_due):
        return None
    found = _rules_found(repository, document, slot)
    rules = (rule for rule in all_rules().values() if rule.id not in slot.others)
    items = [
        types.CompletionItem(
            rule.id,
            kind=types.CompletionItemKind.Value,
            detail=rule.summary,
            sort_text=f"{rank:04}",
            text_edit=types.TextEdit(positions.range(slot.span), rule.id),
        )
        for rank, rule in enumerate(sorted(rules, key=lambda rule: rule.id not in found))
    ]
    # Neovim closes a complete list at the first hyphen.
    return types.CompletionList(True, items)


def _rules_found(repository: Repository, document: Document, slot: RuleSlot) -> set[str]:
    """Those with a finding on the lines that the comment covers."""
    snap, path, comment = repository.snap, document.real, slot.comment
    if slot.missing_end:
        # Until it is closed, the comment hides the very text that it is for.
        text = snap.read(path).text
        comment = Span(comment.start, slot.span.end + len(slot.missing_end))
        closed = text[: slot.span.end] + slot.missing_end + text[slot.span.end :]
        snap, findings = repository.findings_with(path, document.named, closed)
    else:
        findings = repository.first_findings(path, document.named) or []
    covered, lines = covered_lines(snap, path, comment), snap.lines(path)
    # The comment that is being typed is such a finding itself.
    return {each.rule for each in findings if lines.line_of(each.span.start) in covered} - {"unused-ignore"}
