"""Completion of paths after `@` and of headings after `#`, and the way in to all other completion."""

from lsprotocol import types

from agents_lsp.analysis.anchors import AnchorDraft, anchor_draft_at, headings_to_offer
from agents_lsp.analysis.cost import new_ref_cost
from agents_lsp.analysis.suggestions import Draft, Suggestion, draft_at, suggestions
from agents_lsp.lsp.features.config_file import complete_setting, config_at
from agents_lsp.lsp.features.frontmatter import complete_keys
from agents_lsp.lsp.features.ignore_comments import complete_rule_ids
from agents_lsp.lsp.markup import Markup, measure, only_elsewhere, short_tokens, show_text
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.view import FileView, bundle_places, view_of
from agents_lsp.syntax.display import printable
from agents_lsp.syntax.lines import Span

_PREVIEW_LINES = 15
_TRIGGERS = ["@", "/", '"', "#", " "]
"""A client shows nothing for an empty answer, which is what nearly every `#` and space gets."""


def register(server: Server) -> None:
    session = server.session

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=_TRIGGERS))
    def complete(params: types.CompletionParams) -> types.CompletionList | None:
        uri, position = params.text_document.uri, params.position
        trigger = params.context.trigger_character if params.context else None
        if config := config_at(session, uri):
            return complete_setting(config, position, after_space=trigger == " ")
        rules = complete_rule_ids(session, uri, position, after_space=trigger == " ")
        if rules or trigger == " ":
            return rules
        if uri.endswith(".jsonc") and trigger != "#" and (places := bundle_places(session, uri)):
            from agents_lsp.lsp.features.bundles import complete_config

            return complete_config(server, places, position)
        view = view_of(session, uri)
        if view is None:
            return None
        cursor = view.positions.offset(position)
        if anchor := anchor_draft_at(view.snap, view.file, cursor):
            return _headings(view, anchor)
        if draft := draft_at(view.snap, view.file, cursor):
            return _paths(server, view, draft, cursor)
        return complete_keys(server, view, cursor)


def _headings(view: FileView, draft: AnchorDraft) -> types.CompletionList:
    items = [
        types.CompletionItem(
            heading.anchor,
            kind=types.CompletionItemKind.Reference,
            detail=printable(heading.title),
            sort_text=f"{heading.line:07}",
            text_edit=types.TextEdit(view.positions.range(draft.span), heading.anchor),
        )
        for heading in headings_to_offer(view.snap, draft.target)
    ]
    # Neovim closes a complete list at the first hyphen.
    return types.CompletionList(True, items)


def _paths(server: Server, view: FileView, draft: Draft, cursor: int) -> types.CompletionList:
    written = view.file.content.text[draft.span.start + 1 : cursor]
    found = suggestions(view.snap, view.file, draft)
    # We match and rank, so the client has to ask again at each key.
    return types.CompletionList(
        True, [_item(server, view, draft, written, each, rank) for rank, each in enumerate(found)]
    )


def _item(
    server: Server, view: FileView, draft: Draft, written: str, suggestion: Suggestion, rank: int
) -> types.CompletionItem:
    padding, _, text = suggestion.text.partition("@")
    at, end = draft.span
    item = types.CompletionItem(
        printable(suggestion.name),
        kind=types.CompletionItemKind.Folder if suggestion.is_folder else types.CompletionItemKind.File,
        sort_text=f"{rank:04}",
        filter_text=text if text.startswith(written) else written + text,
        text_edit=types.TextEdit(view.positions.range(Span(at + 1, end)), text),
        additional_text_edits=[types.TextEdit(view.positions.range(Span(at, at)), padding)]
        if padding
        else None,
    )
    if suggestion.is_folder:
        item.command = _suggest_again(server)
        return item
    cost = new_ref_cost(view.snap, view.start, view.file, suggestion.target)
    is_elsewhere = cost.host and cost.host is not view.hosts[0]
    item.detail = only_elsewhere(view.hosts[0], [cost]) if is_elsewhere else short_tokens(cost.tokens)
    if capability(server, "text_document.completion.completion_item.label_details_support"):
        item.label_details = types.CompletionItemLabelDetails(description=item.detail)
    page = Markup(capability(server, "text_document.completion.completion_item.documentation_format"))
    page.title(view.snap.label(suggestion.target), f"· {measure(cost)}")
    show_text(page, suggestion.target, cost.sources[0].content, _PREVIEW_LINES)
    item.documentation = page.content()
    return item


def _suggest_again(server: Server) -> types.Command | None:
    """VS Code does not take a completed `/` for a trigger, and no other client knows this command."""
    client = server.client_info.name if server.client_info else ""
    is_vs_code = any(name in client for name in ("Visual Studio Code", "VSCodium", "code-server"))
    return types.Command("Suggest", "editor.action.triggerSuggest") if is_vs_code else None
