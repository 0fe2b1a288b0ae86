"""Completions for the three JSONC files of a prompt folder."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from agents_lsp.hosts.pi.builtins import BUILTIN_TOOLS, active_builtins
from agents_lsp.hosts.pi.bundles import ROUTING_FILE, TOOLS_FILE
from agents_lsp.hosts.pi.settings import project_settings
from agents_lsp.pi_tools.bundle.apply import ROUTING_SECTION
from agents_lsp.pi_tools.bundle.catalog import ALIASES, is_wrapped
from agents_lsp.pi_tools.bundle.model import Bundle, extensions_of
from agents_lsp.syntax.jsonc_edits import Slot
from agents_lsp.workspace.snapshot import Snapshot


class Completion(NamedTuple):
    word: str | bool
    detail: str
    value: tuple[str, str] = ("", "")
    """For a key: the start of its value, before and after the cursor."""
    description: str = ""


_TEXT, _TEXTS, _LIST, _OBJECT = ('"', '"'), ('["', '"]'), ("[", "]"), ("{ ", " }")
_INHERITS = "The tool's own wording was reviewed and stays"
_ENTRY_KEYS = (
    Completion("inherit", _INHERITS, ("true", "")),
    Completion("snippet", "Replaces the tool's line in <tools>", _TEXT),
    Completion("guidelines", "Replaces the tool's lines in <rules>", _TEXTS),
    Completion("description", "Replaces the description sent with the tool", _TEXT),
)
_RULE_KEYS = (
    Completion("text", "The line in <tool_routing>", _TEXT),
    Completion("scope", "Who gets the rule; both without it", _TEXT),
    Completion("tools", "The rule applies only if all of these are active", _TEXTS),
)
_SCOPES = (Completion("main", "Only the main agent"), Completion("subagent", "Only subagents"))
_SECTIONS_KEYS = (
    Completion("order", "Sections that come first, in this order", _TEXTS),
    Completion("subagentExclude", "Sections that a subagent does not get", _TEXTS),
)
_SECTIONS = (
    Completion("tools", "The tools' snippets"),
    Completion(ROUTING_SECTION, "The rules of routing.jsonc"),
    Completion("rules", "The tools' guidelines and Pi's own"),
    Completion("docs", "Where Pi's documentation is"),
    Completion("addendum", "APPEND_SYSTEM.md"),
    Completion("project_context", "AGENTS.md and the other context files"),
    Completion("skills", "The list of skills"),
    Completion("model", "The model's name"),
    Completion("cwd", "The working folder"),
    Completion("codemode", "Written by Pi's built-in extension for code mode"),
    Completion("mcp_servers", "Written by Pi's built-in extension for MCP"),
)


def completions_at(snap: Snapshot, bundle: Bundle, path: str, slot: Slot) -> list[Completion]:
    """The completions at a cursor, the likeliest first, without those that are already present."""
    name = os.path.basename(path)
    found = _in_catalog if name == TOOLS_FILE else _in_routing if name == ROUTING_FILE else _in_sections
    unique: dict[str | bool, Completion] = {}
    for completion in found(snap, bundle, slot):
        unique.setdefault(completion.word, completion)
    return [completion for word, completion in unique.items() if word not in slot.taken]


def _in_catalog(snap: Snapshot, bundle: Bundle, slot: Slot) -> Iterator[Completion]:
    path = slot.path
    if is_wrapped(slot.root):
        if path[:1] != ("tools",):
            return
        path = path[1:]
    match slot.is_key, path:
        case True, ():
            yield from sorted(_tools(snap, bundle), key=lambda each: not bundle.catalog.lacks(str(each.word)))
            if not slot.path and slot.taken <= {"$schema"}:
                yield Completion("tools", "Holds the entries; they may also stand without it", _OBJECT)
        case True, (str(),):
            aliased = {ALIASES.get(key) for key in slot.taken}
            yield from (each for each in _ENTRY_KEYS if each.word not in aliased)
        case False, (str(), "inherit") if not slot.is_quoted:
            yield from (Completion(True, _INHERITS), Completion(False, "Registers nothing by itself"))


def _in_routing(snap: Snapshot, bundle: Bundle, slot: Slot) -> Iterator[Completion]:
    match slot.is_key, slot.path[1:] if slot.path[:1] == ("rules",) else slot.path:
        case True, () if not slot.path:
            yield Completion("rules", "The lines of <tool_routing>", _LIST)
        case True, (None,):
            yield from _RULE_KEYS
        case False, (None, "scope"):
            yield from _SCOPES
        case False, (None, "tools", None):
            yield from _tools(snap, bundle)
            # The catalog also names the tools of packages whose source is not read.
            exact = (each for each in bundle.catalog.entries.values() if each not in bundle.catalog.globs)
            yield from (Completion(each.key, f"Listed in {TOOLS_FILE}") for each in exact)


def _in_sections(snap: Snapshot, bundle: Bundle, slot: Slot) -> Iterator[Completion]:
    match slot.is_key, slot.path:
        case True, ():
            yield from _SECTIONS_KEYS
        case False, ("order" | "subagentExclude" as key, None):
            yield from _SECTIONS
            yield from _written_sections(snap, bundle)
            other = "order" if key != "order" else "subagentExclude"
            listed = slot.root.get(other)
            names = (item.value for item in listed.items) if listed else ()
            yield from (
                Completion(name, f"Listed in {other}") for name in names if isinstance(name, str) and name
            )


def _written_sections(snap: Snapshot, bundle: Bundle) -> Iterator[Completion]:
    from agents_lsp.pi_tools.source.effects import Kind, effects_of

    for extension in extensions_of(snap, bundle):
        for effect in effects_of(snap, extension.path) if extension.is_read else ():
            if effect.kind is Kind.WRITES_SECTION:
                yield Completion(effect.name, f"Written by {snap.label(effect.place.path)}")


def _tools(snap: Snapshot, bundle: Bundle) -> Iterator[Completion]:
    for extension in extensions_of(snap, bundle):
        for tool in extension.tools:
            yield Completion(tool.name, snap.label(tool.place.path), _OBJECT, tool.description or "")
    active = active_builtins(project_settings(snap, bundle.root))
    for name in dict.fromkeys((*active, *BUILTIN_TOOLS)):
        yield Completion(name, "Built into Pi" + ("" if name in active else ", not active"), _OBJECT)
