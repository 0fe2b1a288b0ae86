"""Hover, definition and completion for the tools and the JSONC files of a Pi bundle."""

import json
import os
import re
from collections.abc import Iterator
from functools import partial

from lsprotocol import types

from agents_lsp.hosts.pi.bundles import CONFIG_FILES
from agents_lsp.hosts.pi.host import PI
from agents_lsp.hosts.pi.wording import ToolWording, wording_of
from agents_lsp.live.pi.installed import ask_installed
from agents_lsp.lsp.features.render_prompt import detached_snapshot
from agents_lsp.lsp.markup import Markup
from agents_lsp.lsp.server import Server, capability
from agents_lsp.lsp.session import Session
from agents_lsp.lsp.view import BundlePlace
from agents_lsp.lsp.work import in_thread
from agents_lsp.model.sources import SourceKind
from agents_lsp.pi_tools.bundle import mentions
from agents_lsp.pi_tools.bundle.apply import why_not_applied
from agents_lsp.pi_tools.bundle.completions import Completion, completions_at
from agents_lsp.pi_tools.bundle.mentions import Mention
from agents_lsp.pi_tools.bundle.model import Bundle, bundle_at, bundle_for, read_entries
from agents_lsp.pi_tools.tools import PiTool, extensions_for, tools_of
from agents_lsp.syntax.display import code, listed, plural, printable
from agents_lsp.syntax.jsonc_edits import Slot, slot_at
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace import paths
from agents_lsp.workspace.config import config_for
from agents_lsp.workspace.snapshot import CONFIG_NAME, Snapshot

_MOST_TOOLS = 5
_MOST_CHARACTERS = 2000
_SNIPPET_MARK = re.compile(r"[\\$}]")


async def describe_tool_at(
    page: Markup, session: Session, places: list[BundlePlace], position: types.Position
) -> types.Range | None:
    """Off the event loop, as Pi may have to be asked for the wording of its own tools."""
    for place, bundle, mention in mentions_at(places, position):
        snap = detached_snapshot(session, place.snap)
        await in_thread(partial(_describe, page, snap, place.start or bundle.root, bundle.folder, mention))
        return place.positions.range(mention.span)
    return None


def tool_definitions(
    session: Session, places: list[BundlePlace], position: types.Position
) -> tuple[types.Range, list[types.Location]] | None:
    for place, bundle, mention in mentions_at(places, position):
        return place.positions.range(mention.span), [
            types.Location(session.uri_for(path), session.positions(place.snap, path).range(span))
            for path, span in mentions.definitions(place.snap, bundle, mention)
        ]
    return None


def extension_files(snap: Snapshot, folder: str, *, is_prompt_folder: bool) -> list[str]:
    """The source of a bundle's extensions, or of those that Pi loads in a start folder."""
    if is_prompt_folder:
        bundle = bundle_at(snap, folder)
        extensions = [extension for _, extension in read_entries(snap, bundle)] if bundle else []
    else:
        extensions = list(extensions_for(snap, folder, None))
    return [path for each in extensions for path in each.files if path.endswith(paths.SCRIPT_SUFFIXES)]


def mentions_at(
    places: list[BundlePlace], position: types.Position
) -> Iterator[tuple[BundlePlace, Bundle, Mention]]:
    for place in places:
        bundle, offset = bundle_at(place.snap, place.folder), place.positions.offset(position)
        if bundle is None:
            continue
        if os.path.basename(place.path) in CONFIG_FILES:
            mention = mentions.in_config(bundle, place.path, offset)
        elif os.path.basename(place.path) == CONFIG_NAME:
            excluded = mentions.excluded_tools(place.positions.lines.text)
            mention = next((each for each in excluded if each.span.holds(offset)), None)
        else:
            find = mentions.in_source if place.path.endswith(paths.SCRIPT_SUFFIXES) else mentions.in_markdown
            mention = find(place.snap, bundle, place.path, offset)
        if mention:
            yield place, bundle, mention


def _describe(page: Markup, snap: Snapshot, start: str, folder: str, mention: Mention) -> None:
    bundle = bundle_at(snap, folder)
    if bundle is None:
        return
    ask_installed(snap, PI.id)
    tools = [tool for tool in tools_of(snap, start, bundle) if mention.covers(bundle, tool.name)]
    if not tools:
        _describe_unseen(page, bundle, mention)
    elif len(tools) > 1:
        names = listed([code(tool.name) for tool in tools], most=50)
        page.paragraph(f"This stands for {plural(len(tools), 'tool')}: {names}.")
    for tool in tools[:_MOST_TOOLS]:
        _describe_tool(page, snap, tool)
        page.items(_remarks(snap, start, bundle, tool))
    if len(tools) > _MOST_TOOLS:
        page.paragraph(f"… and {len(tools) - _MOST_TOOLS:,} more.")
    applied = bundle_for(snap, start)
    if applied is None:
        page.paragraph("Pi does not trust this project, so the prompt folder changes nothing.")
    elif applied.folder != folder:
        page.paragraph(f"The prompt is built with {code(snap.label(applied.folder))}, not with this folder.")
    elif reason := why_not_applied(snap, bundle):
        page.paragraph(reason)


def _describe_unseen(page: Markup, bundle: Bundle, mention: Mention) -> None:
    name = mention.names[0]
    is_glob = mention.entry is not None and name in (each.key for each in bundle.catalog.globs)
    page.title(name, f"{'applies to' if is_glob else 'is'} no tool that reading the extensions shows.")
    entry = mention.entry or bundle.catalog.entry_for(name)
    if entry and (entry.snippet or entry.guidelines is not None or entry.description):
        page.paragraph(
            f"If one is registered when Pi runs, the entry {code(entry.key)} overrides its wording."
        )


def _describe_tool(page: Markup, snap: Snapshot, tool: PiTool) -> None:
    if tool.registration:
        path, span = tool.registration.place
        place = f"{snap.label(path)}:{snap.lines(path).line_of(span.start) + 1}"
        page.title(tool.name, f"· a tool from {code(place)}")
    else:
        page.title(tool.name, "· a tool built into Pi")

    if tool.entry is None or tool.effective == tool.own:
        page.paragraph("Its own wording, which is also the effective one:")
    else:
        page.paragraph(f"Effective wording, with the overrides of {code(tool.entry.key)}:")
        page.verbatim(_spelled(tool.effective), "text")
        page.paragraph("Its own wording:")
    page.verbatim(_spelled(tool.own), "text")


def _spelled(wording: ToolWording) -> str:
    guidelines = "".join(f"\n- {each.text}" for each in wording.guidelines)
    fields = (
        f"snippet: {wording.snippet.text if wording.snippet else '(none)'}",
        f"guidelines:{guidelines or ' (none)'}",
        f"description: {wording.description or '(none)'}",
    )
    return "\n".join(
        each if len(each) <= _MOST_CHARACTERS else each[:_MOST_CHARACTERS] + "…" for each in fields
    )


def _remarks(snap: Snapshot, start: str, bundle: Bundle, tool: PiTool) -> Iterator[str]:
    catalog, registration = bundle.catalog, tool.registration
    if catalog.file.exists and catalog.lacks(tool.name):
        yield f"It is not reviewed: no entry in {code(snap.label(catalog.file.path))} inherits or overrides."
    if not tool.is_active:
        yield "It is not active at the start, so the model gets none of this until it is switched on."
    elif tool.effective.snippet is None:
        cause = "it has no `promptSnippet`" if tool.own.snippet is None else "its entry's `snippet` is blank"
        yield (
            f"The model can call it, but it is absent from `<tools>`: {cause}, and Pi lists only tools with "
            "a snippet. Its description is still sent."
        )
    if any(each.kind is SourceKind.SYSTEM and each.text for each in PI.load(snap, start).sources):
        yield "`SYSTEM.md` replaces `<tools>` and `<rules>`, so no snippet or guideline reaches the model."
    if registration and not registration.is_certain:
        yield "Whether it is registered depends on what happens when the extension runs."
    if tool.name in config_for(snap, start).pi.subagent_exclude_tools:
        yield "Subagents do not get it."
    if (registration is None or registration.builtin) and (because := wording_of(snap).unknown_because):
        yield f"Placeholders stand for Pi's own wording, as {because}."


def complete_config(
    server: Server, places: list[BundlePlace], position: types.Position
) -> types.CompletionList | None:
    view = places[0]
    bundle = bundle_at(view.snap, view.folder)
    slot = slot_at(view.positions.lines.text, view.positions.offset(position))
    if slot is None or bundle is None:
        return None
    found = completions_at(view.snap, bundle, view.path, slot)
    return types.CompletionList(
        False, [_item(server, view, slot, each, rank) for rank, each in enumerate(found)]
    )


def _item(
    server: Server, view: BundlePlace, slot: Slot, completion: Completion, rank: int
) -> types.CompletionItem:
    written = json.dumps(completion.word, ensure_ascii=False)
    label = printable(completion.word) if isinstance(completion.word, str) else written
    item = types.CompletionItem(
        label,
        kind=types.CompletionItemKind.Property if slot.is_key else types.CompletionItemKind.Value,
        detail=printable(completion.detail),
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
        head, tail = f"{head}: {completion.value[0]}", completion.value[1] + tail
        if capability(server, "text_document.completion.completion_item.snippet_support"):
            item.insert_text_format = types.InsertTextFormat.Snippet
            head = _SNIPPET_MARK.sub(r"\\\g<0>", head) + "$0"
    item.text_edit = types.TextEdit(view.positions.range(slot.span), head + tail)
    if completion.description:
        page = Markup(capability(server, "text_document.completion.completion_item.documentation_format"))
        page.verbatim(completion.description, "text")
        item.documentation = page.content()
    return item
