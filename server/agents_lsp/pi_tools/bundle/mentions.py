"""The places that name a tool of a bundle: entries, routing rules, registrations and code spans."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS
from agents_lsp.pi_tools.bundle.catalog import ToolEntry
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.pi_tools.source.model import Place, Tool
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert, parse_markdown
from agents_lsp.workspace.snapshot import Snapshot

_TOOL_NAME = re.compile(r"`+ ?([\w.:-]+)(?:\(\))? ?`+")


class Mention(NamedTuple):
    span: Span
    names: tuple[str, ...]
    """The tools named here (several for a `registerTool` in a loop or helper), or an entry's key."""
    entry: ToolEntry | None = None
    """The catalog entry, if the mention is its key, which may be a glob."""
    is_registration: bool = False

    def covers(self, bundle: Bundle, tool: str) -> bool:
        if self.entry is None:
            return tool in self.names
        return (found := bundle.catalog.entry_for(tool)) is not None and found.key == self.entry.key


def in_config(bundle: Bundle, path: str, offset: int) -> Mention | None:
    if path == bundle.catalog.file.path:
        entries = bundle.catalog.entries.values()
        return next(
            (Mention(each.span, (each.key,), each) for each in entries if each.span.holds(offset)), None
        )
    rules = bundle.routing.rules if path == bundle.routing.file.path else ()
    named = (tool for rule in rules for tool in rule.tools if tool.span.holds(offset))
    return next((Mention(tool.span, (tool.value,)) for tool in named), None)


def in_source(snap: Snapshot, bundle: Bundle, path: str, offset: int) -> Mention | None:
    """The mention at a tool's name, at `registerTool`, or at the `name` property passed to it."""
    tools = _registered(snap, bundle)
    spans = [(place.span, tool) for tool in tools for place in (tool.place, tool.call) if place.path == path]
    hits = [(span, tool) for span, tool in spans if span.holds(offset)]
    if not hits and any(tool.call.path == path for tool in tools):
        hits = [
            (span, tool)
            for span, callee in _name_properties(snap, path, offset)
            for tool in tools
            if tool.call.path == path and callee.holds(tool.call.span.start)
        ]
    names = tuple(dict.fromkeys(tool.name for _, tool in hits))
    return Mention(hits[0][0], names, is_registration=True) if hits else None


def in_markdown(snap: Snapshot, bundle: Bundle, path: str, offset: int) -> Mention | None:
    text = snap.read(path).text
    # `markdown_of` does not parse a text that can hold no ref.
    region = parse_markdown(text).region_at(offset)
    if region is None or region.kind is not Inert.CODE_SPAN:
        return None
    word = _TOOL_NAME.fullmatch(text, *region.span)
    if word is None:
        return None
    name = word[1]
    is_known = name in BUILTIN_TOOLS or bundle.catalog.entry_for(name) is not None
    if is_known or any(tool.name == name for tool in _registered(snap, bundle)):
        return Mention(region.span, (name,))
    return None


def definitions(snap: Snapshot, bundle: Bundle, mention: Mention) -> list[Place]:
    """Go-to-definition targets: a registration's entry; elsewhere the registration, else the entry."""
    tools = [] if mention.is_registration else _registered(snap, bundle)
    # Where one call registers several tools, the tool's name is the more useful target.
    served = Counter(call for call, _ in {(tool.call, tool.name) for tool in tools})
    places = [
        tool.call if served[tool.call] == 1 else tool.place
        for tool in tools
        if mention.covers(bundle, tool.name)
    ]
    if not places and mention.entry is None:
        entries = filter(None, map(bundle.catalog.entry_for, mention.names))
        places = [Place(bundle.catalog.file.path, entry.span) for entry in entries]
    return list(dict.fromkeys(places))


def _registered(snap: Snapshot, bundle: Bundle) -> list[Tool]:
    return [tool for extension in extensions_of(snap, bundle) for tool in extension.tools]


def _name_properties(snap: Snapshot, path: str, offset: int) -> Iterator[tuple[Span, Span]]:
    """The `name: ...` at the offset, with the callee of each call that its object is handed to."""
    from agents_lsp.pi_tools.source.modules import module_at
    from agents_lsp.syntax.typescript import field, wrapped

    script = module_at(snap, path).script
    for token in script.mentions("name"):
        pair = token if token.type == "shorthand_property_identifier" else token.parent
        if not (pair and pair.parent and pair.parent.type == "object" and script.span(pair).holds(offset)):
            continue
        holder = wrapped(pair.parent).parent if token in (pair, field(pair, "key")) else None
        while holder and holder.type == "arguments" and (call := holder.parent):
            if callee := field(call, "function"):
                yield script.span(pair), script.span(callee)
            holder = wrapped(call).parent
