"""The places that name a tool of a bundle: entries, routing rules, source, code spans and the config."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS
from agents_lsp.pi_tools.bundle.catalog import ToolEntry
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.pi_tools.source.model import Place, Tool
from agents_lsp.syntax.lines import Span
from agents_lsp.syntax.markdown import Inert, parse_markdown
from agents_lsp.workspace.snapshot import Snapshot

_TOOL_NAME = re.compile(r"`+ ?([\w.:-]+)(?:\(\))? ?`+")
_EXCLUDED = "subagent_exclude_tools"


class Mention(NamedTuple):
    span: Span
    names: tuple[str, ...]
    """The tools named here (several for a `registerTool` in a loop or helper), or an entry's key."""
    entry: ToolEntry | None = None
    """The catalog entry, if the mention is its key, which may be a glob."""
    is_registration: bool = False
    is_variable: bool = False
    """Whether the offset is on other code than a string that gives the name, as in `name: DEPLOY`."""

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
    """The mention at a tool's name, at `registerTool`, at the `name` property passed to it, or at a use."""
    tools = registered(snap, bundle)
    spans = [(place.span, tool) for tool in tools for place in (tool.place, tool.call) if place.path == path]
    hits = [(span, tool) for span, tool in spans if span.holds(offset)]
    is_variable = False
    if not hits and any(tool.call.path == path for tool in tools):
        for span, value, callee in _name_properties(snap, path, offset):
            is_variable = value.holds(offset)
            hits += [
                (span, tool)
                for tool in tools
                if tool.call.path == path and callee.holds(tool.call.span.start)
            ]
    if hits:
        names = tuple(dict.fromkeys(tool.name for _, tool in hits))
        return Mention(hits[0][0], names, is_registration=True, is_variable=is_variable)
    if all(path not in extension.files for extension in extensions_of(snap, bundle)):
        return None
    text = snap.read(path).text
    for name in (*BUILTIN_TOOLS, *(tool.name for tool in tools)):
        if name in text[max(offset - len(name), 0) : offset + len(name) + 1]:
            for span in uses_in_source(snap, path, name):
                if span.holds(offset):
                    return Mention(span, (name,))
    return None


def uses_in_source(snap: Snapshot, path: str, name: str) -> list[Span]:
    from agents_lsp.pi_tools.source.name_strings import name_strings

    return [each.span for each in name_strings(snap, path, name) if each.is_use]


def in_markdown(snap: Snapshot, bundle: Bundle, path: str, offset: int) -> Mention | None:
    mention = next((each for each in code_spans(snap.read(path).text) if each.span.holds(offset)), None)
    if mention is None:
        return None
    name = mention.names[0]
    is_known = name in BUILTIN_TOOLS or bundle.catalog.entry_for(name) is not None
    return mention if is_known or any(tool.name == name for tool in registered(snap, bundle)) else None


def code_spans(text: str) -> Iterator[Mention]:
    """Those that hold just a word that could be a tool's name."""
    # `markdown_of` does not parse a text that can hold no ref.
    for span, kind in parse_markdown(text).regions:
        if kind is Inert.CODE_SPAN and (word := _TOOL_NAME.fullmatch(text, *span)):
            yield Mention(span, (word[1],))


def excluded_tools(text: str) -> Iterator[Mention]:
    """The items of `pi.subagent_exclude_tools` in a config's text."""
    import tomllib

    from agents_lsp.syntax.toml_strings import strings_in

    if _EXCLUDED not in text:
        return
    # `tomllib` tells no places, so each string in turn is swapped for a mark, to see where that lands.
    for string in strings_in(text):
        span = Span(string.start, string.start + len(string.spelling))
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            if "\0" in tomllib.loads(f'{text[: span.start]}"\\u0000"{text[span.end :]}')["pi"][_EXCLUDED]:
                yield Mention(span, (string.decoded().text,))


def definitions(snap: Snapshot, bundle: Bundle, mention: Mention) -> list[Place]:
    """Go-to-definition targets: a registration's entry; elsewhere the registration, else the entry."""
    tools = [] if mention.is_registration else registered(snap, bundle)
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


def registered(snap: Snapshot, bundle: Bundle) -> list[Tool]:
    return [tool for extension in extensions_of(snap, bundle) for tool in extension.tools]


def _name_properties(snap: Snapshot, path: str, offset: int) -> Iterator[tuple[Span, Span, Span]]:
    """The `name: ...` at the offset and its value, with the callee of each call that gets its object."""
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
                yield script.span(pair), script.span(field(pair, "value") or pair), script.span(callee)
            holder = wrapped(call).parent
