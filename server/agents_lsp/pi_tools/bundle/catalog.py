"""`tools.jsonc`: the tools whose wording was reviewed or replaced."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from agents_lsp.pi_tools.bundle.reader import SCHEMA_KEY, ConfigFile, Reader, Text
from agents_lsp.syntax.display import closest, code
from agents_lsp.syntax.globs import matches_name
from agents_lsp.syntax.jsonc import Member, Node
from agents_lsp.syntax.lines import Span
from agents_lsp.workspace.memo import query
from agents_lsp.workspace.snapshot import Snapshot

_KEYS = ("inherit", "snippet", "guidelines", "description")
ALIASES = {"promptSnippet": "snippet", "promptGuidelines": "guidelines"}
_SPELLINGS = (*_KEYS, *ALIASES)
_WILDCARD = re.compile(r"[*?\[]")
_WORD = re.compile(r"[\w.*?-]+")


class ToolEntry(NamedTuple):
    key: str
    span: Span
    body: Span
    registers: bool
    """False for an entry that neither inherits nor overrides."""
    snippet: Text | None = None
    guidelines: tuple[Text, ...] | None = None
    description: Text | None = None


class Catalog(NamedTuple):
    file: ConfigFile
    table: Node | None
    """The object that holds the entries."""
    entries: Mapping[str, ToolEntry]
    globs: tuple[ToolEntry, ...]
    """The entries whose key is a glob, the longest literal prefix first."""
    uncertain_keys: frozenset[str] | None
    """Names and globs that may be entries once errors are fixed. None if the file is unreadable."""

    @property
    def anchor(self) -> Span:
        """The span for a finding about the whole file."""
        return Span(self.table.span.start, self.table.span.start + 1) if self.table else Span(0, 0)

    def entry_for(self, tool: str) -> ToolEntry | None:
        """The entry that applies to a tool. An exact key beats a glob, even if it registers nothing."""
        fitting = (
            [] if tool in self.entries else [each for each in self.globs if matches_name(each.key, tool)]
        )
        return self.entries.get(tool) or max(fitting, key=lambda each: each.registers, default=None)

    def lacks(self, tool: str) -> bool:
        """Whether the tool is unregistered for certain, whatever else is wrong with the file."""
        if self.uncertain_keys is None or any(matches_name(key, tool) for key in self.uncertain_keys):
            return False
        entry = self.entry_for(tool)
        return entry is None or not entry.registers


@query
def read_catalog(snap: Snapshot, path: str) -> Catalog:
    reader, content = Reader(snap, path), snap.read(path)
    root = reader.document.root
    table = _table(reader, root) if root else None
    entries, uncertain_keys = {}, set()
    for member in table.members if table else ():
        if member.key == SCHEMA_KEY:
            continue
        if _prefix_length(member.key) == 0:
            cause = f"The key {code(member.key)} has no literal prefix"
            remedy = "Name a tool, or start the glob with text, as in `mcp__github__*`"
            reader.reject(member.value, cause, remedy, member.span)
        elif entry := _entry(reader, member):
            entries[member.key] = entry
        else:
            uncertain_keys.add(member.key)
    if reader.document.error:
        uncertain_keys.update(word for word in _WORD.findall(content.text) if _prefix_length(word))
    globs = sorted(filter(_WILDCARD.search, entries), key=_prefix_length, reverse=True)
    is_readable = content.is_legible and (table is not None or root is None)
    return Catalog(
        reader.finish(),
        table,
        entries,
        tuple(entries[key] for key in globs),
        frozenset(uncertain_keys) if is_readable else None,
    )


def is_wrapped(root: Node) -> bool:
    """Whether the entries stand under `tools`, which may also be the name of a tool."""
    inner = root.get("tools")
    return inner is not None and not any(
        key in _SPELLINGS and node.kind != "object" for key, _, node in inner.members
    )


def _table(reader: Reader, root: Node) -> Node | None:
    example = '{ "read": { "inherit": true } }'
    if not reader.expect(root, "object", "The catalog", example):
        return None
    wrapped = root.get("tools")
    if wrapped is None or not is_wrapped(root):
        return root
    reader.allow_only(root, "tools")
    return wrapped if reader.expect(wrapped, "object", "`tools`", example) else None


def _entry(reader: Reader, member: Member) -> ToolEntry | None:
    """Parse one entry. None if a value has the wrong type."""
    body = member.value
    if not reader.expect(body, "object", f"The entry for {code(member.key)}", '{ "inherit": true }'):
        return None
    known: dict[str, Member] = {}
    has_foreign_key = False
    for each in body.members:
        if each.key in _SPELLINGS:
            key = ALIASES.get(each.key, each.key)
            if key in known and known[key].key != each.key:
                reader.repeated(known[key], each)
            known[key] = each
        elif closest(each.key, _SPELLINGS):
            reader.unknown(each, _SPELLINGS, "it neither registers the tool nor changes its wording")
        else:
            has_foreign_key = True
            reader.unknown(each, _SPELLINGS, "it registers the tool but changes none of its wording")
    values = {key: each.value for key, each in known.items()}
    inherit = values.pop("inherit", None)
    overrides = (
        reader.text(values.get("snippet"), "`snippet`"),
        reader.texts(values.get("guidelines"), "`guidelines`"),
        reader.text(values.get("description"), "`description`"),
    )
    if inherit and not reader.expect(inherit, "boolean", "`inherit`", '"inherit": true'):
        return None
    if sum(each is not None for each in overrides) < len(values):
        return None
    registers = bool(values or has_foreign_key or (inherit and inherit.value))
    return ToolEntry(member.key, member.span, body.span, registers, *overrides)


def _prefix_length(key: str) -> int:
    wildcard = _WILDCARD.search(key)
    return wildcard.start() if wildcard else len(key)
