"""Completion in the three JSONC files of a prompt folder."""

import json
import re

from lsprotocol import types

from agents_lsp.lsp.bundles import BundleView
from agents_lsp.lsp.markup import Markup
from agents_lsp.lsp.server import Server, capability
from agents_lsp.pi_tools.bundle.vocabulary import Offer, offers
from agents_lsp.syntax.display import printable
from agents_lsp.syntax.jsonc_cursor import Slot, slot_at
from agents_lsp.syntax.lines import Span

_SNIPPET_MARK = re.compile(r"[\\$}]")


def complete_config(
    server: Server, view: BundleView, position: types.Position
) -> types.CompletionList | None:
    slot = slot_at(view.positions.lines.text, view.positions.offset(position))
    if slot is None:
        return None
    found = offers(view.snap, view.bundle, view.path, slot)
    return types.CompletionList(
        False, [_item(server, view, slot, each, rank) for rank, each in enumerate(found)]
    )


def _item(server: Server, view: BundleView, slot: Slot, offer: Offer, rank: int) -> types.CompletionItem:
    written = json.dumps(offer.word, ensure_ascii=False)
    label = printable(offer.word) if isinstance(offer.word, str) else written
    item = types.CompletionItem(
        label,
        kind=types.CompletionItemKind.Property if slot.is_key else types.CompletionItemKind.Value,
        detail=printable(offer.detail),
        sort_text=f"{rank:04}",
        filter_text=written if slot.is_quoted else label,
    )
    head, tail = written, "," * slot.needs_comma_after
    # Two edits may not start at one place.
    if slot.missing_comma == slot.span.start:
        head = ", " + head
    elif (comma := slot.missing_comma) is not None:
        item.additional_text_edits = [types.TextEdit(view.positions.range(Span(comma, comma)), ",")]
    if slot.is_key and not slot.has_colon:
        head, tail = f"{head}: {offer.value[0]}", offer.value[1] + tail
        if capability(server, "text_document.completion.completion_item.snippet_support"):
            item.insert_text_format = types.InsertTextFormat.Snippet
            head = _SNIPPET_MARK.sub(r"\\\g<0>", head) + "$0"
    item.text_edit = types.TextEdit(view.positions.range(slot.span), head + tail)
    if offer.description:
        page = Markup(capability(server, "text_document.completion.completion_item.documentation_format"))
        page.verbatim(offer.description, "text")
        item.documentation = page.content()
    return item
