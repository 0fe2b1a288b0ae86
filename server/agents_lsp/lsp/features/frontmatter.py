"""Completion and hover in the frontmatter or TOML of rules and definitions: keys, and a scope's files."""

from itertools import islice

from lsprotocol import types

from agents_lsp.analysis.keys import known_keys, slot_at
from agents_lsp.analysis.scopes import files_in_scope, scope_of
from agents_lsp.analysis.verdicts import readings_by_use
from agents_lsp.hosts.base import Host
from agents_lsp.lsp.markup import Markup
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.view import FileView
from agents_lsp.model.sources import OnRead
from agents_lsp.syntax.display import code, listed, plural
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.loose_frontmatter import find_block

_MOST_LISTED = 30
_MOST_COUNTED = 1000


def complete_keys(server: Server, view: FileView, cursor: int) -> types.CompletionList | None:
    slot = slot_at(view.file, cursor)
    if slot is None:
        return None
    items: list[types.CompletionItem] = []
    for key, meanings in known_keys(view.snap, view.start, view.file).items():
        if key not in slot.others:
            page = Markup(capability(server, "text_document.completion.completion_item.documentation_format"))
            _explain(page, meanings)
            item = types.CompletionItem(
                key,
                kind=types.CompletionItemKind.Property,
                detail=listed([host.title for host, _ in meanings]),
                documentation=page.content(),
                sort_text=f"{len(items):04}",
                text_edit=types.TextEdit(view.positions.range(slot.span), key + slot.separator),
            )
            items.append(item)
    return types.CompletionList(False, items) if items else None


def describe_key_at(page: Markup, view: FileView, position: types.Position) -> types.Range | None:
    offset = view.positions.offset(position)
    span = _describe_scope(page, view, offset) or _describe_key(page, view, offset)
    return view.positions.range(span) if span else None


def _describe_key(page: Markup, view: FileView, offset: int) -> Span | None:
    slot = slot_at(view.file, offset)
    if slot is None or slot.separator:
        return None
    meanings = known_keys(view.snap, view.start, view.file).get(view.file.content.text[slice(*slot.span)])
    _explain(page, meanings or [])
    return slot.span if meanings else None


def _explain(page: Markup, meanings: list[tuple[Host, str]]) -> None:
    page.items(f"{host.title}: {meaning}." for host, meaning in meanings)


def _describe_scope(page: Markup, view: FileView, offset: int) -> Span | None:
    span = None
    for reading in readings_by_use(view.start, view.file):
        scope = scope_of(reading.source)
        block = scope and find_block(view.file.content.text)
        field = block.field(reading.host.scope_key_in(reading.source)) if block else None
        if scope and field and field.key_span.start <= offset <= field.value.end:
            span = Span(field.key_span.start, field.value.end)
            _list_matches(page, view, reading.host, scope)
    return span


def _list_matches(page: Markup, view: FileView, host: Host, scope: OnRead) -> None:
    snap = view.snap
    found = [*islice(files_in_scope(snap, host, scope), _MOST_COUNTED + 1)]
    count = f"over {_MOST_COUNTED:,} files" if len(found) > _MOST_COUNTED else plural(len(found), "file")
    where = "the repository" if scope.folder == snap.root else code(snap.label(scope.folder))
    page.paragraph(f"For {host.title} this scope matches {count if found else 'no file'} in {where}.")
    page.items(code(snap.label(path)) for path in found[:_MOST_LISTED])
    if len(found) > _MOST_LISTED:
        page.paragraph(f"Only the first {_MOST_LISTED} are shown.")
